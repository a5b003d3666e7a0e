"""The paper's similarity: the area that two signatures' pulses share (equations 2 and 3)."""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import MS, first_at_least, is_disjoint
from facesig_spark.matching.score.assignment import by_name, of_segment
from facesig_spark.signature.arrays import Floats, Ints, Record, Records, Signatures


@kernel
def as_signal(signatures: Signatures, hard: bool) -> Signatures:
    """The same signal in disjoint quartets: where two overlap, the higher confidence holds.

    A `hard` signal is 1 wherever the person appears.
    """
    if not hard and is_disjoint(signatures):
        return signatures
    start_ms, end_ms = signatures.start_ms, signatures.end_ms
    level = np.ones_like(signatures.confidence) if hard else signatures.confidence
    room = 2 * len(start_ms)
    start, end, height = (
        np.empty(room, np.int32),
        np.empty(room, np.int32),
        np.empty(room, np.float32),
    )
    first_quartet = np.zeros_like(signatures.first_quartet)
    active = np.empty(len(start_ms), np.int64)
    count = 0
    for lane in range(len(signatures.person)):
        row, last = signatures.first_quartet[lane], signatures.first_quartet[lane + 1]
        alive = now = 0
        while row < last or alive:
            if alive == 0:
                now = start_ms[row]
            while row < last and start_ms[row] <= now:
                active[alive], alive, row = row, alive + 1, row + 1
            top, still = -1, 0
            for index in range(alive):
                other = active[index]
                if end_ms[other] > now:
                    active[still], still = other, still + 1
                    top = other if top < 0 or level[other] > level[top] else top
            alive = still
            if alive:
                until = min(end_ms[top], start_ms[row]) if row < last else end_ms[top]
                start[count], end[count], height[count] = now, until, level[top]
                count, now = count + 1, until
        first_quartet[lane + 1] = count
    return Signatures(
        signatures.first_lane,
        signatures.person,
        first_quartet,
        start[:count],
        end[:count],
        height[:count],
    )


@inner
def _similarity(queries: Signatures, videos: Signatures, segment: Record, partner: Ints) -> float:
    shared = area = 0.0
    offset, speed, low, high = segment.offset, segment.speed, segment.low, segment.high
    for own in range(queries.first_lane[segment.query], queries.first_lane[segment.query + 1]):
        lane = partner[own - queries.first_lane[segment.query]]
        first, last = (
            (videos.first_quartet[lane], videos.first_quartet[lane + 1]) if lane >= 0 else (0, 0)
        )
        stop = queries.first_quartet[own + 1]
        for row in range(
            first_at_least(queries.end_ms, queries.first_quartet[own], stop, low / MS), stop
        ):
            start = offset + speed * max(low, queries.start_ms[row] * MS)
            end = offset + speed * min(high, queries.end_ms[row] * MS)
            if end < start:
                break
            area += (end - start) * queries.confidence[row]
            first = first_at_least(videos.end_ms, first, last, start / MS)
            for other in range(first, first_at_least(videos.start_ms, first, last, end / MS)):
                seconds = min(end, videos.end_ms[other] * MS) - max(
                    start, videos.start_ms[other] * MS
                )
                shared += seconds * min(queries.confidence[row], videos.confidence[other])
    return min(1.0, shared / area) if area > 0 else 0.0


@kernel
def similarities(
    queries: Signatures, videos: Signatures, segments: Records, assigns: bool
) -> Floats:
    """Overlap over the query's area, within each segment. Both sides come from `as_signal`."""
    result = np.empty(len(segments))
    for index in range(len(segments)):
        segment = segments[index]
        if assigns:
            partner = of_segment(queries, videos, segment)
        else:
            partner = by_name(queries, segment.query, videos, segment.video)
        result[index] = _similarity(queries, videos, segment, partner)
    return result
