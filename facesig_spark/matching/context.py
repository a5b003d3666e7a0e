"""What surrounds a stretch in the videos that hold it.

Copies of one work agree around the stretch as well. Episodes that share a title do not.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import kernel
from facesig_spark.matching.lanes import MS, first_at_least
from facesig_spark.signature.arrays import Ints, Records, Signatures

SAMPLES, STEP = 128, 5.0  # half of them before the stretch, half after it; seconds apart


@kernel
def contexts(videos: Signatures, segments: Records, extent: Records) -> Ints:
    """Who is on screen at each sample, a bit a person. `extent` holds each query's bounds."""
    result = np.zeros((len(segments), SAMPLES), np.uint16)
    for index, segment in enumerate(segments):
        stretch, unnamed = extent[segment.query], np.zeros(SAMPLES, np.int64)
        steps = STEP * (np.arange(SAMPLES) - (SAMPLES - 1) / 2)
        times = np.where(steps < 0, stretch.low, stretch.high) + steps
        at_ms = (segment.offset + segment.speed * times) / MS
        for lane in range(videos.first_lane[segment.video], videos.first_lane[segment.video + 1]):
            person, last, sample = videos.person[lane], videos.first_quartet[lane + 1], 0
            row = first_at_least(videos.end_ms, videos.first_quartet[lane], last, at_ms[0])
            while row < last and sample < SAMPLES:
                sample = first_at_least(at_ms, sample, SAMPLES, float(videos.start_ms[row]))
                while sample < SAMPLES and at_ms[sample] <= videos.end_ms[row]:
                    result[index, sample] |= 1 << (person & 15) if person >= 0 else 0
                    unnamed[sample] += person < 0
                    sample += 1
                row += 1
        for sample in range(SAMPLES):  # labels differ between copies, but their number doesn't
            result[index, sample] |= (1 << min(unnamed[sample], 15)) & ~1
    return result
