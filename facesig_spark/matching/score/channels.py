"""How far a copy's edges lie from its source's: a small family of timing-noise models.

A residual is the query's edge, placed on the video's clock, minus the video's edge.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner

SHORTEST_PULSE = 0.2  # seconds: tools report nothing shorter
TAIL_SHARE, TAIL_WIDTH = 0.1, 6.0


class Shape(NamedTuple):
    """A log density of residuals: the greater of a core and a wide tail."""

    peak: float  # the core at zero
    late: float  # its fall for each second late
    early: float  # and early
    square: float  # and for each second squared
    tail_peak: float
    tail: float  # the tail's fall for each second


NO_TAIL = {"tail_peak": -99.0, "tail": 0.0}


def _laplace(scale: float) -> Shape:
    return Shape(
        peak=np.log((1 - TAIL_SHARE) / (2 * scale)),
        late=1 / scale,
        early=1 / scale,
        square=0.0,
        tail_peak=np.log(TAIL_SHARE / (2 * scale * TAIL_WIDTH)),
        tail=1 / (scale * TAIL_WIDTH),
    )


def _normal(scale: float) -> Shape:
    peak = -np.log(scale * np.sqrt(2 * np.pi))
    return Shape(peak, late=0.0, early=0.0, square=0.5 / scale**2, **NO_TAIL)


def _skewed(late: float, early: float) -> Shape:
    return Shape(-np.log(late + early), late=1 / late, early=1 / early, square=0.0, **NO_TAIL)


# Each is a scale in seconds, the shape of starts and the shape of ends. A detector that takes
# time to notice a face starts late; where the catalogue's is the slower one, the query is early.
_FAMILY = (
    [(scale, _laplace(scale), _laplace(scale)) for scale in (0.02, 0.06, 0.2, 0.6, 1.5)]
    + [(scale, _skewed(scale, scale / 12), _normal(scale)) for scale in (0.25, 0.5, 1, 2, 4)]
    + [(scale, _skewed(scale / 12, scale), _normal(scale)) for scale in (0.5, 1, 2)]
)
SCALES = np.array([scale for scale, _, _ in _FAMILY], np.float64)
SHAPES = np.array([shapes for _, *shapes in _FAMILY], np.float32)
# How readily noise erases a pulse altogether, on the query's side and on the video's.
ERASES = np.array([(-0.8, -0.8)] * 5 + [(-99, 0.5)] * 5 + [(0.5, -99)] * 3)
LATE = 8  # starts two seconds late
BROAD = 4  # the channel for a first look, when the displacement is known to a second or so


@inner
def shape_of(channel: int, kind: int) -> Shape:
    """For starts, of kind 0, or for ends."""
    row = SHAPES[channel, kind]
    return Shape(row[0], row[1], row[2], row[3], row[4], row[5])


@inner
def log_density(shape: Shape, residual: np.float32) -> np.float32:
    peak, late, early, square, tail_peak, tail = shape
    core = peak - max(late * residual, -early * residual) - square * residual * residual
    return max(core, tail_peak - tail * abs(residual))


@inner
def log_erased(channel: int, side: int, seconds: float) -> float:
    """The log of the chance that timing noise alone leaves a pulse of this side unpaired."""
    return min(-0.25, ERASES[channel, side] - (seconds - SHORTEST_PULSE) / SCALES[channel])
