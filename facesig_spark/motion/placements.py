"""Where a video's picture lies in a query's: cropped, inset, padded or mirrored.

+--------- query ---------+      A box is (left, right, top, bottom) of the video's frame, in
|           +-- video --+ |      shares of the query's. A crop's box reaches beyond 0 and 1.
|           |           | |      A mirrored one has its left to the right of its right.
|           +-----------+ |
+-------------------------+
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from facesig_spark.motion.patterns import as_patterns, flat, unsteady
from facesig_spark.signature.motion import COLUMNS, ROWS

MIN_SHARE_OF_CELL = 0.6  # inside the query, for the cell to be seen
MIN_SHARE_SEEN = 0.2  # of the video's frame
ZOOMS = 1.13 ** np.arange(-8, 14)  # from the size at which the video just fits the query
MAX_ZOOM = 1.55  # beyond the size at which it just covers it
CELLS_BETWEEN_POSITIONS = 0.75
COARSE = (2 * ROWS, 2 * COLUMNS)  # the query's pixels, while every box is tried


class _Size(NamedTuple):
    """All the boxes of one size: any of these spans across, with any of those down."""

    across: np.ndarray  # of (left, right)
    down: np.ndarray
    to_columns: np.ndarray  # the `averaging` for each
    to_rows: np.ndarray


def averaging(spans: np.ndarray, cells: int, pixels: int) -> np.ndarray:
    """For each (from, to), the matrix that takes a line of pixels to so many cells across it."""
    start, end = (np.asarray(spans, np.float32)[..., side, np.newaxis] for side in (0, 1))
    edges = (start + (end - start) * np.arange(cells + 1, dtype=np.float32) / cells) * pixels
    low = np.minimum(edges[..., :-1], edges[..., 1:])[..., np.newaxis]
    high = np.maximum(edges[..., :-1], edges[..., 1:])[..., np.newaxis]
    pixel = np.arange(pixels, dtype=np.float32)
    shares = np.maximum(np.minimum(high, pixel + 1) - np.maximum(low, pixel), 0)
    inside = shares.sum(axis=-1, keepdims=True)
    return shares * (inside >= MIN_SHARE_OF_CELL * (high - low)) / (inside + 1e-9)


def in_boxes(
    pictures: np.ndarray, boxes: np.ndarray, grid: tuple[int, int] = (ROWS, COLUMNS)
) -> tuple[np.ndarray, np.ndarray]:
    """The video's cells as the query shows them, and which are seen, as (..., 1, cell)."""
    to_rows = averaging(boxes[..., np.newaxis, 2:], grid[0], pictures.shape[-2])
    to_columns = averaging(boxes[..., np.newaxis, :2], grid[1], pictures.shape[-1])
    seen = to_rows.sum(axis=-1)[..., np.newaxis] * to_columns.sum(axis=-1)[..., np.newaxis, :]
    return to_rows @ pictures @ to_columns.swapaxes(-1, -2), flat(seen).round()


def likeliest_boxes(
    query: np.ndarray, video: np.ndarray, aspect_ratio: float, count: int = 2
) -> np.ndarray:
    """For each of a stack of runs of changes, the best few boxes of some thousands.

    Every pixel is correlated with every cell once. A box then only adds up some of those sums.
    `aspect_ratio` is the video's aspect over the query's.
    """
    runs = np.arange(len(query))
    pixels = as_patterns(unsteady(in_boxes(query, np.array([0, 1, 0, 1]), COARSE)[0]))
    cells = as_patterns(unsteady(video))
    products = (pixels.swapaxes(1, 2) @ cells).reshape(len(runs), *COARSE, ROWS, COLUMNS)
    products = products.transpose(0, 3, 1, 4, 2).reshape(len(runs), ROWS * COARSE[0], -1)
    pixel_energy = np.square(pixels).sum(axis=1).reshape(-1, *COARSE)
    cell_energy = np.square(cells).sum(axis=1).reshape(-1, ROWS, COLUMNS)
    scores, boxes = [], []
    for across, down, to_columns, to_rows in _sizes(round(aspect_ratio, 2)):
        sums = (flat(to_rows) @ products).reshape(-1, products.shape[-1]) @ flat(to_columns).T
        energy = to_rows.sum(axis=1) @ pixel_energy @ to_columns.sum(axis=1).T
        energy *= to_rows.sum(axis=2) @ cell_energy @ to_columns.sum(axis=2).T
        seen = np.outer(to_rows.sum(axis=(1, 2)), to_columns.sum(axis=(1, 2)))
        score = flat(sums.reshape(energy.shape) / np.sqrt(energy + 1e-3) * seen**0.25)
        best = score.argmax(axis=1)
        scores.append(score[runs, best])
        boxes.append(np.hstack([across[best % len(across)], down[best // len(across)]]))
    order = np.argsort(-np.array(scores), axis=0, kind="stable")[:count]
    return np.array(boxes)[order, runs].swapaxes(0, 1)


@lru_cache(maxsize=64)
def _sizes(aspect_ratio: float) -> list[_Size]:
    aspect_ratio = max(aspect_ratio, 0.01)
    fitting, covering = min(aspect_ratio, 1), max(aspect_ratio, 1)
    widths = [width for width in fitting * ZOOMS if width <= MAX_ZOOM * covering] + [covering]
    sizes = []
    for width, height in [(width, width / aspect_ratio) for width in widths] + [(1, 1)]:
        if min(1, 1 / width) * min(1, 1 / height) >= MIN_SHARE_SEEN and min(width, height) > 0.1:
            across, down = _spans(width, COLUMNS), _spans(height, ROWS)
            across = np.vstack([across, across[:, ::-1]])
            matrices = averaging(across, COLUMNS, COARSE[1]), averaging(down, ROWS, COARSE[0])
            sizes.append(_Size(across, down, *matrices))
    return sizes


def _spans(length: float, cells: int) -> np.ndarray:
    """From one edge to the other, with one in the middle."""
    each_way = round(abs(1 - length) / length * cells / CELLS_BETWEEN_POSITIONS / 2)
    starts = (1 - length) * (0.5 + np.arange(-each_way, each_way + 1) / max(1, 2 * each_way))
    return np.column_stack([starts, starts + length])
