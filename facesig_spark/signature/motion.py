"""How a video's picture changes: what the catalogue keeps of it, and what a query offers."""

import bz2
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

ROWS, COLUMNS = 6, 12
STEP_MS = 200
# A query is seen more finely, to be resampled at any speed and in any part of its frame.
QUERY_STEP_MS = 100
THUMBNAIL = (48, 48)
SAMPLES_PER_BLOCK = 300  # a minute, which can be read by itself

# A sample is stored as its own scale, and each cell's signed root in whole steps of that scale.
# So quiet and busy footage are equally exact, and even noise takes under two bits a cell.
STEP_PER_RMS = 1.3
FINEST_STEP = 0.35
SCALES_PER_OCTAVE = 4


class Motion(NamedTuple):
    """Change k is each cell's mean grey level at (k + 1) * STEP_MS, less that at k * STEP_MS."""

    changes: np.ndarray  # float32 of (sample, row, column)
    aspect: float  # the picture's width over its height

    @classmethod
    def unpacked(cls, blocks: Iterable[bytes], aspect: float) -> Self:
        packed = b"".join(map(bz2.decompress, blocks))
        codes = np.frombuffer(packed, np.int8).reshape(-1, 1 + ROWS * COLUMNS).astype(np.float32)
        roots = codes[:, 1:] * _step(codes[:, :1])
        return cls((roots * np.abs(roots)).reshape(-1, ROWS, COLUMNS), aspect)

    def packed(self) -> list[bytes]:
        changes = self.changes.reshape(-1, ROWS * COLUMNS)
        wanted = STEP_PER_RMS * np.sqrt(np.abs(changes).mean(axis=1, keepdims=True))
        scale = np.rint(SCALES_PER_OCTAVE * np.log2(np.maximum(wanted / FINEST_STEP, 1)))
        steps = np.rint(np.sign(changes) * np.sqrt(np.abs(changes)) / _step(scale))
        codes = np.hstack([scale, steps]).astype(np.int8)
        firsts = range(0, len(codes), SAMPLES_PER_BLOCK)
        return [bz2.compress(codes[at : at + SAMPLES_PER_BLOCK].tobytes()) for at in firsts]

    @property
    def seconds(self) -> float:
        return len(self.changes) * STEP_MS / 1000


class Clip(NamedTuple):
    """Part of a query, as small grey pictures."""

    pictures: np.ndarray  # of (time, row, column)
    every_ms: int
    aspect: float
    start_ms: int = 0  # in the query

    @classmethod
    def of(cls, motion: Motion, first: int = 0, last: int | None = None) -> Self:
        """Stored motion as a query. It is coarser, and so shows less of an inset."""
        sums = np.cumsum(motion.changes[first:last], axis=0, dtype=np.float64)
        pictures = np.concatenate([np.zeros((1, ROWS, COLUMNS)), sums], dtype=np.float32)
        return cls(pictures, STEP_MS, motion.aspect, first * STEP_MS)

    @property
    def has_thumbnails(self) -> bool:
        return self.pictures.shape[1:] == THUMBNAIL

    @property
    def seconds(self) -> float:
        return max(0, len(self.pictures) - 1) * self.every_ms / 1000


def cell_means(thumbnails: np.ndarray) -> np.ndarray:
    cells = thumbnails.reshape(-1, ROWS, THUMBNAIL[0] // ROWS, COLUMNS, THUMBNAIL[1] // COLUMNS)
    return cells.mean(axis=(2, 4), dtype=np.float32)


def _step(scale: np.ndarray) -> np.ndarray:
    return FINEST_STEP * 2 ** (scale / SCALES_PER_OCTAVE)
