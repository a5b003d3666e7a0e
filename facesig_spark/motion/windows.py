"""Four seconds of motion as one vector: six numbers a sample, which bear a rough box."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facesig_spark.motion.borders import bordered_boxes
from facesig_spark.motion.patterns import STEP, as_patterns, flat, moving_mean, resampled, unsteady
from facesig_spark.motion.placements import in_boxes
from facesig_spark.signature.motion import COLUMNS, ROWS, Clip

WINDOW = 20  # samples
LONGEST_WINDOW_SECONDS = 4.9  # of the query, at the slowest speed
# A window's ends are then never more than 0.1 s out, at any speed from 0.8 to 1.25.
TIMINGS = np.array(list(product(1.25 ** np.linspace(-0.8, 0.8, 5), (0, STEP / 2))))  # speed, delay

# Half-cycles (down, across) of the cosines that a pattern is cut down to. A mirror turns the sign
# of the odd ones alone, so it needs no search of its own.
EVEN_WAVES, ODD_WAVES = ((0, 0), (1, 0), (0, 2)), ((0, 1), (1, 1))
EVEN = (1 + len(EVEN_WAVES)) * WINDOW

WHOLE, MIDDLE = (0, 1, 0, 1), (0.34, 0.66, 0, 1)
PADDED = [(0.12, 0.88, 0.12, 0.88), (0, 1, 0.12, 0.88), (0, 1, 0.34, 0.66), MIDDLE]
# For some of the video's columns, the boxes of the query that they may fill.
BOXES: dict[tuple[int, int], list[Any]] = {
    (0, COLUMNS): [WHOLE, *PADDED],
    **{(left, left + 8): [WHOLE] for left in (0, 2, 4)},
    **{(left, left + 4): [WHOLE] for left in (0, 2, 3, 5, 6, 8)},
    (4, 8): [WHOLE, MIDDLE],
}
# Thumbnails show enough of an inset to try these too, and so many boxes that they suggest.
INSETS = [(x, x + 0.5, y, y + 0.5) for x, y in product((0.04, 0.25, 0.46), repeat=2)]
BORDERED, WINDOWS_A_LAYOUT = 4, 5


class Request(NamedTuple):
    clip: Clip
    hop: float  # seconds between its windows
    videos: int  # so many of the first are searched
    holders: int  # the most further candidates, which the first videos get


class Window(NamedTuple):
    number: int  # of its request
    request: Request
    starts: np.ndarray  # in the clip, at each timing
    vectors: list[np.ndarray]  # for each crop, as (box, timing, value)


def windows_of(number: int, request: Request) -> Iterator[Window]:
    """A few at a time, as the boxes that a clip offers may change along it."""
    clip = request.clip
    spare = max(0, clip.seconds - LONGEST_WINDOW_SECONDS)
    starts = np.linspace(0, spare, 1 + int(np.ceil(spare / request.hop - 0.1)))
    for some in np.array_split(starts, -(-len(starts) // WINDOWS_A_LAYOUT)):
        first = int(some[0] * 1000 / clip.every_ms)
        last = int(np.ceil((some[-1] + LONGEST_WINDOW_SECONDS) * 1000 / clip.every_ms))
        part, delay = clip._replace(pictures=clip.pictures[first : last + 1]), first * clip.every_ms
        own_starts, vectors = _vectors_of(part, some - delay / 1000 + LONGEST_WINDOW_SECONDS / 2)
        for window, timed in enumerate(own_starts + delay / 1000):
            yield Window(number, request, timed, [crop[window] for crop in vectors])


def _vectors_of(clip: Clip, middles: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """When each window starts at each timing, and for each crop (window, box, timing, value)."""
    speed, delay = TIMINGS.T
    lengths = np.maximum(WINDOW, (clip.seconds - delay) * speed / STEP).astype(int)
    firsts = np.rint(np.outer(middles, speed) / STEP - WINDOW / 2).clip(0, lengths - WINDOW)
    times = delay[:, None] + np.arange(lengths.max() + 1) * STEP / speed[:, None]
    vectors, boxes_of = [], dict(BOXES)
    if clip.has_thumbnails:
        boxes_of[0, COLUMNS] = [
            *BOXES[0, COLUMNS],
            *INSETS,
            *bordered_boxes(clip.pictures, BORDERED),
        ]
    for (low, high), boxes in boxes_of.items():
        cells = in_boxes(clip.pictures, np.array(boxes), (ROWS, high - low))[0].swapaxes(0, 1)
        outlines = outline_of(resampled(cells, clip.every_ms, times).swapaxes(1, 2))
        timed = [
            vectors_at(one, own) for one, own in zip(outlines, firsts.T.astype(int), strict=True)
        ]
        vectors.append(np.ascontiguousarray(np.transpose(timed, (2, 1, 0, 3))))
    return delay + firsts * STEP / speed, vectors


def outline_of(changes: np.ndarray) -> np.ndarray:
    """For each sample: how much more changes than in the two seconds around, and roughly where."""
    amount = np.log(0.15 + np.abs(flat(changes)).mean(axis=-1, keepdims=True))
    surge = np.tanh(1.5 * (amount - moving_mean(amount, 9))) / 2
    return np.concatenate([surge, as_patterns(unsteady(changes)) @ _waves(*changes.shape[-2:])], -1)


def vectors_at(outline: np.ndarray, firsts: np.ndarray | slice) -> np.ndarray:
    values = flat(sliding_window_view(outline, WINDOW, axis=-2)[..., firsts, :, :])
    return values / np.sqrt(np.square(values).sum(axis=-1, keepdims=True) + 0.05)


def correlations(vectors: np.ndarray, moments: np.ndarray) -> np.ndarray:
    rows = vectors.reshape(-1, vectors.shape[-1])
    odd = rows[:, EVEN:] @ moments[EVEN:]
    np.abs(odd, out=odd)
    odd += rows[:, :EVEN] @ moments[:EVEN]
    return odd


@cache
def _waves(rows: int, columns: int) -> np.ndarray:
    down, across = ((np.arange(count) + 0.5) * np.pi / count for count in (rows, columns))
    waves = [np.outer(np.cos(a * down), np.cos(b * across)) for a, b in EVEN_WAVES + ODD_WAVES]
    return np.array([wave.ravel() / np.linalg.norm(wave) for wave in waves], np.float32).T
