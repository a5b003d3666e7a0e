"""A pattern is where the picture changed in one step of time, whatever by how much.

Arrays of changes end in the axes (time, row, column), and those of patterns in (time, cell).
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.signature.motion import STEP_MS

STEP = STEP_MS / 1000
STEADY_SAMPLES, STEADY_SHARE = 5, 0.8  # most of a second's mean change is taken off
FAINT = 0.04  # grey levels: a change this small is the codec's, and its pattern is shortened
QUIET = 0.3  # grey levels: quieter samples count alike towards the steady change


class View(NamedTuple):
    """A query's changes and a video's, cell for cell."""

    query: np.ndarray
    video: np.ndarray
    seen: np.ndarray  # which cells the query shows, as (1, cell)


def resampled(pictures: np.ndarray, every_ms: int, seconds: np.ndarray) -> np.ndarray:
    """The changes between the pictures at these times, which run along the last axis."""
    position = np.clip(seconds * 1000 / every_ms, 0, len(pictures) - 1)
    before = np.minimum(position.astype(int), len(pictures) - 2)
    share = (position - before).astype(np.float32)
    share = share.reshape(share.shape + (1,) * (pictures.ndim - 1))
    between = pictures[before] * (1 - share) + pictures[before + 1] * share
    return np.diff(between, axis=seconds.ndim - 1)


def flat(changes: np.ndarray) -> np.ndarray:
    return changes.reshape(*changes.shape[:-2], changes.shape[-2] * changes.shape[-1])


def magnitudes(values: np.ndarray) -> np.ndarray:
    """Each sample's root mean square, with the axis of cells kept."""
    return np.sqrt(dot(values, values) / values.shape[-1])[..., np.newaxis]


def dot(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.einsum("...c,...c->...", some, others)


def unsteady(changes: np.ndarray) -> np.ndarray:
    """Signed roots of what is not a steady drift: that would fit any moment of a pan."""
    values = flat(changes)
    weights = 1 / (magnitudes(values) + QUIET)  # or a cut would swamp its neighbours
    steady = moving_mean(values * weights, STEADY_SAMPLES) / moving_mean(weights, STEADY_SAMPLES)
    rest = values - STEADY_SHARE * steady
    return rest / np.sqrt(np.abs(rest) + FAINT)


def without_shift(changes: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Less all that a shift of the picture explains, given its `slopes` as (time, 2, cell)."""
    products = slopes.astype(float) @ slopes.swapaxes(1, 2) + 1e-3 * np.eye(2)
    shifts = np.linalg.solve(products, slopes @ flat(changes)[..., np.newaxis])
    return changes - (shifts * slopes).sum(axis=1, dtype=np.float32).reshape(changes.shape)


def as_patterns(roots: np.ndarray, seen: np.ndarray | None = None) -> np.ndarray:
    """Each sample at about unit length, over the cells that are `seen`."""
    cells = roots.shape[-1] if seen is None else seen.sum(axis=-1)
    roots = roots if seen is None else roots * seen
    return roots / np.sqrt(dot(roots, roots) + FAINT * cells + 1e-9)[..., np.newaxis]


def moving_mean(values: np.ndarray, samples: int) -> np.ndarray:
    """Along the last axis but one. The first and last samples stand in for those beyond."""
    length, reach = values.shape[-2], samples // 2
    padded = values[..., np.clip(np.arange(-reach, length + reach), 0, length - 1), :]
    total = padded[..., :length, :].copy()
    for shift in range(1, samples):
        total += padded[..., shift : shift + length, :]
    return total / samples
