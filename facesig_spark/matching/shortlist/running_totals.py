"""The running total of what some pulses are worth, for each second of a timeline.

It bends only where a pulse starts or ends. So each bend is drawn within its own cell, and the later
cells inherit a straight line. A cell is then a few vector instructions, and no chain of additions.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.compiled.vectors import add_ramp
from facesig_spark.matching.shortlist.probes import CELL
from facesig_spark.signature.arrays import Ints

FRACTION_BITS = 10


class Bends(NamedTuple):
    within: Ints  # [second]: what a cell's own bends add
    slope: Ints  # [cell]: by how much they change the slope
    rise: Ints  # [cell]: and what they have added by its end


@kernel
def no_bends(cells: int) -> Bends:
    within = np.zeros((cells + 1) * CELL, np.int32)
    return Bends(within, np.zeros(cells + 1, np.int32), np.zeros(cells + 1, np.int32))


@inlined
def spread(bends: Bends, start: float, end: float, worth: float) -> None:
    """Evenly, over the pulse's seconds."""
    first = int(start + 0.5)
    last = max(first + 1, int(end + 0.5))
    slope = np.int32(worth * 2**FRACTION_BITS / (last - first) + 0.5)
    _bend(bends, np.uint32(first), slope)
    _bend(bends, np.uint32(last), np.int32(-slope))


@inlined
def _bend(bends: Bends, time: np.uint32, slope: np.int32) -> None:
    cell, own = np.uint32(time // CELL), np.uint32(time % CELL)
    add_ramp(bends.within, cell * CELL, 0, slope, own)
    bends.slope[cell] += slope
    bends.rise[cell] += slope * (CELL - own)


@inner
def add_total(bends: Bends, minus: Ints, plus: Ints) -> None:
    """To one curve, and its negative to another. The bends are used up."""
    slope = total = 0
    for cell in range(len(bends.slope) - 1):
        add_ramp(bends.within, cell * CELL, total, slope, 0)
        total += slope * CELL + bends.rise[cell]
        slope += bends.slope[cell]
    for second in range(len(bends.within) - CELL):
        value = bends.within[second] >> FRACTION_BITS
        minus[second] -= value
        plus[second] += value
        bends.within[second] = 0
    bends.slope[:], bends.rise[:] = 0, 0
