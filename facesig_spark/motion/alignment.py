"""From a rough place to its exact timing and box, and to both ends of what is shared."""

from typing import NamedTuple

import numpy as np

from facesig_spark.motion.bounds import shared_run
from facesig_spark.motion.patterns import (
    STEP,
    View,
    as_patterns,
    dot,
    flat,
    resampled,
    unsteady,
    without_shift,
)
from facesig_spark.motion.placements import in_boxes
from facesig_spark.signature.motion import COLUMNS, ROWS, Clip, Motion

SPEEDS = (0.78, 1.28)
MIN_SAMPLES = 8
MOST_SAMPLES_FOR_A_BOX = 100

_SHIFTS = 0.05 * np.array(  # seconds, at each end
    [(0, 0), (1, 1), (-1, -1), (1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)]
)
_MOVES = np.vstack([np.eye(4), [(1, 1, 0, 0), (0, 0, 1, 1), (-1, 1, -1, 1)]])
_NUDGES = np.vstack([np.zeros(4), _MOVES, -_MOVES]) * np.repeat([0.4 / COLUMNS, 0.3 / ROWS], 2)


class Alignment(NamedTuple):
    offset: float  # video time = offset + speed * clip time
    speed: float
    first: int  # the video's samples
    end: int
    box: np.ndarray

    def clip_seconds(self, samples: np.ndarray) -> np.ndarray:
        return (samples * STEP - self.offset) / self.speed

    def times(self) -> np.ndarray:
        return self.clip_seconds(np.arange(self.first, self.end + 1))

    def within(self, clip: Clip, video: Motion) -> "Alignment":
        earliest = int(np.ceil(self.offset / STEP - 0.25))
        latest = int((self.offset + self.speed * clip.seconds) / STEP + 0.25)
        first = max(self.first, earliest, 0)
        return self._replace(first=first, end=max(first, min(self.end, latest, len(video.changes))))

    def compared(self, clip: Clip, video: Motion) -> View:
        cells, seen = in_boxes(resampled(clip.pictures, clip.every_ms, self.times()), self.box)
        return View(cells, video.changes[self.first : self.end], seen)

    def views(self, clip: Clip, video: Motion) -> list[View]:
        """As `compared`, and again without what a shaking camera would add to the query."""
        plain = self.compared(clip, video)
        if not clip.has_thumbnails or not len(plain.video):
            return [plain]
        middles = np.rint((self.times()[1:] - STEP / 2) * 1000 / clip.every_ms).astype(int)
        pictures = clip.pictures.take(middles, axis=0, mode="clip").astype(np.float32)
        slopes = flat(in_boxes(np.array(np.gradient(pictures, axis=(1, 2))), self.box)[0])
        query, stored = (without_shift(side, slopes.swapaxes(0, 1)) for side in plain[:2])
        return [plain, View(query, stored, plain.seen)]


def fit(query: np.ndarray, video: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A quick measure, for choosing among alignments. It is not calibrated."""
    some, others = (flat(as_patterns(unsteady(side), seen)) for side in (query, video))
    own, other = dot(some, some), dot(others, others)
    correlation = np.clip(dot(some, others) / np.sqrt(own * other + 1e-3), -0.95, 0.95)
    share_seen = seen.mean(axis=(-2, -1))
    return np.arctanh(correlation) * np.sqrt(np.minimum(own, other)) * share_seen**0.25


def grown(clip: Clip, video: Motion, rough: Alignment) -> Alignment | None:
    """Refine, then reach as far again on each side, for as long as the stretch grows."""
    found, strides = rough.within(clip, video), (1.0, 1.0, 0.5)
    anchor = (rough.first + rough.end) // 2
    while (length := found.end - found.first) >= MIN_SAMPLES:
        found, strides = refined(clip, video, found, strides), (1.0, 0.5, 0.25)
        wider = found._replace(first=found.first - length, end=found.end + length)
        found = _shared_part(clip, video, wider.within(clip, video), anchor)
        if MIN_SAMPLES <= found.end - found.first < 1.15 * length:
            return found
    return None


def refined(clip: Clip, video: Motion, rough: Alignment, strides: tuple[float, ...]) -> Alignment:
    for stride in strides:
        rough = _reboxed(clip, video, _retimed(clip, video, rough, stride), stride)
    return rough


def _retimed(clip: Clip, video: Motion, rough: Alignment, stride: float) -> Alignment:
    ends = rough.times()[[0, -1]] + _SHIFTS * stride
    speeds = np.clip((rough.end - rough.first) * STEP / (ends[:, 1] - ends[:, 0]), *SPEEDS)
    offsets = (rough.first + rough.end) * STEP / 2 - speeds * ends.mean(axis=1)
    times = (np.arange(rough.first, rough.end + 1) * STEP - offsets[:, None]) / speeds[:, None]
    low, high = np.maximum(np.array([times.min(), times.max()]) * 1000 // clip.every_ms, 0)
    low = min(int(low), len(clip.pictures) - 2)
    cells, seen = in_boxes(clip.pictures[low : int(high) + 2], rough.box)
    query = resampled(cells, clip.every_ms, times - low * clip.every_ms / 1000)
    best = fit(query, video.changes[rough.first : rough.end], seen).argmax()
    return rough._replace(offset=float(offsets[best]), speed=float(speeds[best]))


def _reboxed(clip: Clip, video: Motion, rough: Alignment, stride: float) -> Alignment:
    if rough.end - rough.first > MOST_SAMPLES_FOR_A_BOX:
        return rough
    left, right, top, bottom = rough.box
    boxes = rough.box + stride * _NUDGES * np.repeat([abs(right - left), bottom - top], 2)
    return rough._replace(box=boxes[fit(*rough._replace(box=boxes).compared(clip, video)).argmax()])


def _shared_part(clip: Clip, video: Motion, whole: Alignment, anchor: int) -> Alignment:
    if whole.end == whole.first:
        return whole
    runs = (shared_run(*view, anchor - whole.first) for view in whole.views(clip, video))
    run = max(runs, key=len)
    return whole._replace(first=whole.first + run.start, end=whole.first + max(run.start, run.stop))
