"""Everyone's starts in a section as one curve, and their ends as another."""

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.lanes import MS
from facesig_spark.matching.shortlist.probes import CELL
from facesig_spark.matching.shortlist.timeline import EDGE_BINS, NAT
from facesig_spark.signature.arrays import Ints

BLUR = 0.5  # seconds: timing noise, and the rounding of a probe's edges to whole seconds
WIDE_BLUR, WIDE_SHARE = 1.1, 0.3  # and so many edges are less precise
UNPAIRED = 0.2  # the share of a copy's edges that have no partner
SURROUNDINGS = 24  # seconds on each side, over which the rate of edges is taken
MET = 0.1 * NAT  # an edge that earns this much has met another


@kernel
def draw_curve(curve: Ints, edge_ms: Ints, origin: int, bins: int) -> None:
    """For an edge in each second: the log odds that it is one of these, against chance."""
    density = np.zeros(bins + 1)
    for milliseconds in edge_ms:
        time = milliseconds * MS - origin
        for second in range(max(0, int(time) - 3), min(bins, int(time) + 5)):
            near, far = _normal(second - time, BLUR), _normal(second - time, WIDE_BLUR)
            density[second + 1] += near + WIDE_SHARE * (far - near)
    total = np.cumsum(density)
    curve[:EDGE_BINS] = int(NAT * np.log(UNPAIRED))
    for second in range(bins):
        low, high = max(0, second - SURROUNDINGS), min(bins, second + SURROUNDINGS)
        rate = (total[high] - total[low] + 1) / (high - low)
        curve[second] = np.rint(
            NAT * np.log(UNPAIRED + (1 - UNPAIRED) * density[second + 1] / rate)
        )


@inlined
def _normal(error: float, deviation: float) -> float:
    return np.exp(-0.5 * (error / deviation) ** 2) / (deviation * np.sqrt(2 * np.pi))


@inner
def chance_to_meet(curves: Ints) -> float:
    """That an edge meets one, at a time when anyone enters or leaves at all."""
    met = busy = 0
    for first in range(0, len(curves), CELL):
        own = 0
        for second in range(first, first + CELL):
            own += curves[second] >= MET
        met, busy = met + own, busy + CELL * (own > 0)
    return met / max(1, busy)
