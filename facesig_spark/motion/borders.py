"""Guess the box of an inset or a padded picture from the straight edges that stay in a query."""

from itertools import combinations

import numpy as np

CONTRAST = 12.0  # grey levels, at which an edge counts nearly in full
LINES = 6  # the strongest in each direction, among which boxes are formed
LEAST_SIDE = 0.25
FRAME_STRENGTH = 0.1  # for a side that is the query's own edge


def bordered_boxes(pictures: np.ndarray, count: int) -> np.ndarray:
    """The boxes with the clearest borders, as (left, right, top, bottom)."""
    upright, level = _edges(pictures), _edges(pictures.swapaxes(1, 2))
    across, down = _spans(upright), _spans(level)
    strength = _sides(upright, across, down) + _sides(level, down, across).T
    best = np.argsort(-strength, axis=None, kind="stable")[:count]
    height, width = pictures.shape[1:]
    return np.hstack([across[best // len(down)] / width, down[best % len(down)] / height])


def _edges(pictures: np.ndarray) -> np.ndarray:
    """How much more of an edge there is at each pixel than beside it, for upright lines."""
    grey = pictures.astype(np.float32)
    contrast = np.tanh(np.abs(np.diff(grey, axis=2)) / CONTRAST).mean(axis=0)
    beside = np.pad(contrast, ((0, 0), (2, 2)), mode="reflect")
    ridges = contrast - (beside[:, :-4] + beside[:, 4:]) / 2
    return np.pad(ridges, ((0, 0), (1, 1)), constant_values=FRAME_STRENGTH)


def _spans(edges: np.ndarray) -> np.ndarray:
    """Pairs of lines that are strong over some stretch."""
    size, run = edges.shape[1] - 1, round(LEAST_SIDE * 1.5 * len(edges))
    totals = np.cumsum(edges, axis=0)
    strength = (totals[run:] - totals[:-run]).max(axis=0)
    inner = strength[1:-1] * ((strength[1:-1] >= strength[:-2]) & (strength[1:-1] >= strength[2:]))
    lines = sorted([0, size, *(1 + np.argsort(-inner, kind="stable")[:LINES])])
    return np.array([(a, b) for a, b in combinations(lines, 2) if b - a >= LEAST_SIDE * size])


def _sides(edges: np.ndarray, lines: np.ndarray, extents: np.ndarray) -> np.ndarray:
    """For each pair of `lines`, over each of the `extents`. A weak side costs more than it adds."""
    totals = np.vstack([np.zeros(edges.shape[1]), np.cumsum(edges, axis=0)])
    means = (totals[extents[:, 1]] - totals[extents[:, 0]]) / np.diff(extents)
    return np.log(np.maximum(means.T, 0) + 0.05)[lines].sum(axis=1)
