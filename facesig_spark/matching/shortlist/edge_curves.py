"""Everyone's starts in a section as one curve, and their ends as another."""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import MS
from facesig_spark.matching.shortlist.probes import CELL
from facesig_spark.matching.shortlist.timeline import EDGE_BINS, NAT
from facesig_spark.signature.arrays import Ints

BLUR = 0.6  # seconds: timing noise, and the rounding of a probe's edges to whole seconds
UNPAIRED = 0.25  # the share of a copy's edges that have no partner
SURROUNDINGS = 24  # seconds on each side, over which the rate of edges is taken
MET = 0.1 * NAT  # an edge that earns this much has met another


@kernel
def draw_curve(curve: Ints, edge_ms: Ints, origin: int, bins: int) -> None:
    """For an edge in each second: the log odds that it is one of these, against chance."""
    density = np.zeros(bins + 1)
    for milliseconds in edge_ms:
        time = milliseconds * MS - origin
        for second in range(max(0, int(time) - 2), min(bins, int(time) + 4)):
            density[second + 1] += np.exp(-0.5 * ((second - time) / BLUR) ** 2) / (BLUR * 2.5066)
    total = np.cumsum(density)
    curve[:EDGE_BINS] = int(NAT * np.log(UNPAIRED))
    for second in range(bins):
        low, high = max(0, second - SURROUNDINGS), min(bins, second + SURROUNDINGS)
        rate = (total[high] - total[low] + 1) / (high - low)
        curve[second] = np.rint(
            NAT * np.log(UNPAIRED + (1 - UNPAIRED) * density[second + 1] / rate)
        )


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
