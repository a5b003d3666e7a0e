"""What motion says of a place that faces proposed: it may confirm it, refute it, or not know."""

from typing import NamedTuple

import numpy as np

from facesig_spark.motion.alignment import MIN_SAMPLES, Alignment, fit, refined
from facesig_spark.motion.evidence import STILL, agreement, worth
from facesig_spark.motion.patterns import STEP, flat, magnitudes, moving_mean, resampled
from facesig_spark.motion.placements import in_boxes, likeliest_boxes
from facesig_spark.signature.motion import Clip, Motion

SHIFTS = np.arange(-3, 4) / 10  # seconds: faces time a copy about this well
SAMPLES_FOR_A_BOX = 100
# An edit can hide motion too. So pictures plainly differ only if both move for long enough, by
# about as much, and agree neither in where they change nor in when.
LEAST_MOVING_SAMPLES = 40
LIKE_AMOUNTS = 2.5
UNLIKE_PATTERNS, UNLIKE_TIMING = 0.08, 0.25


class Opinion(NamedTuple):
    score: float = 0.0
    seconds_alike: float = 0.0  # on which it can't be said that the pictures differ
    seconds_unlike: float = 0.0


def opinion(
    clip: Clip, video: Motion, offset: float, speed: float, start: float, end: float
) -> Opinion:
    """Of the part of `start` to `end` that the clip holds. Times are the query's, as in a Place."""
    first, last = (round((offset + speed * time) / STEP) for time in (start, end))
    own_offset = offset + speed * clip.start_ms / 1000
    whole = Alignment(own_offset, speed, first, last, np.array([0, 1, 0, 1])).within(clip, video)
    if whole.end - whole.first < MIN_SAMPLES:
        return Opinion()
    probe = _best_of_busiest_part(clip, video, whole)
    whole = refined(clip, video, whole._replace(offset=probe.offset, box=probe.box), (1, 1, 0.5))
    shared, seconds = agreement(*whole.views(clip, video)), (whole.end - whole.first) * STEP / speed
    in_frame, stored, _ = whole._replace(box=np.array([0, 1, 0, 1])).compared(clip, video)
    if shared.similarity < UNLIKE_PATTERNS and _move_differently(flat(in_frame), flat(stored)):
        return Opinion(shared.score, 0, seconds)
    return Opinion(shared.score, seconds, 0)


def _best_of_busiest_part(clip: Clip, video: Motion, whole: Alignment) -> Alignment:
    length = min(SAMPLES_FOR_A_BOX, whole.end - whole.first)
    is_moving = magnitudes(flat(video.changes[whole.first : whole.end])).ravel() > STILL
    first = whole.first + int(np.convolve(is_moving, np.ones(length), "valid").argmax())
    part = whole._replace(first=first, end=first + length)
    query = resampled(clip.pictures, clip.every_ms, part.times() + SHIFTS[:, np.newaxis])
    stored = np.stack([video.changes[first : first + length]] * len(SHIFTS))
    boxes = likeliest_boxes(query, stored, round(video.aspect / clip.aspect, 1), 1)[:, 0]
    cells, seen = in_boxes(query, boxes)
    best = fit(cells, stored, seen).argmax()
    return part._replace(offset=part.offset - part.speed * SHIFTS[best], box=boxes[best])


def _move_differently(query: np.ndarray, video: np.ndarray) -> bool:
    """Cuts are left out: the faces have already shown that those coincide."""
    amounts = np.hstack([magnitudes(query), magnitudes(video)])
    usable = np.minimum(worth(query), worth(video)).ravel() > 0.5
    if np.sum(usable & (amounts > STILL).all(axis=1)) < LEAST_MOVING_SAMPLES:
        return False
    levels = np.log(amounts[usable] + STILL)
    surges = levels - moving_mean(levels, 11)
    timing = np.prod(surges, axis=1).sum() / (np.prod(np.linalg.norm(surges, axis=0)) + 1e-9)
    return bool(np.ptp(np.median(levels, axis=0)) < np.log(LIKE_AMOUNTS) and timing < UNLIKE_TIMING)
