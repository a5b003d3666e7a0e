"""Everyone's starts in a section as one curve, and their ends as another, by half seconds."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.lanes import MS
from facesig_spark.matching.shortlist.probes import CELL, Probes
from facesig_spark.matching.shortlist.timeline import MARGIN_CELLS, NAT
from facesig_spark.signature.arrays import Floats, Ints

BINS_A_SECOND = 2
SECTION_SECONDS = 4096
MARGIN_BINS = MARGIN_CELLS * CELL * BINS_A_SECOND
CURVE_BINS = SECTION_SECONDS * BINS_A_SECOND + 2 * MARGIN_BINS

UNPAIRED = 0.25  # the share of a copy's edges that have no partner
SURROUNDINGS = 24 * BINS_A_SECOND  # on each side, over which the rate of edges is taken
# Seconds of timing noise. Systems differ, so the curves allow for a sharp one and a rough one.
SHARP, ROUGH = 0.3, 0.9
# An edge meets others where their density, blurred by so many seconds, is so many times their rate.
MEETING_BLUR, MEETING_RATIO = 0.7, 1.2

REACH, FRACTIONS = 8, 16  # the bins on each side of an edge's own, and its places within that
RATIO_STEPS, HIGHEST_RATIO = 32, 40


def _blurred(seconds: float) -> Floats:
    """An edge's density, by its place within its bin and by the bins from REACH before that."""
    place = (np.arange(FRACTIONS)[:, np.newaxis] + 0.5) / FRACTIONS
    apart = (np.arange(2 * REACH) - REACH + 1 - place) / BINS_A_SECOND
    density = np.exp(-0.5 * (apart / seconds) ** 2) / (seconds * np.sqrt(2 * np.pi))
    return density.astype(np.float32)


SCORED_BUMPS, MEETING_BUMPS = (_blurred(SHARP) + _blurred(ROUGH)) / 2, _blurred(MEETING_BLUR)
_RATIOS = (np.arange(RATIO_STEPS * HIGHEST_RATIO) + 0.5) / RATIO_STEPS
LOG_ODDS = np.rint(NAT * np.log(UNPAIRED + (1 - UNPAIRED) * _RATIOS)).astype(np.int8)


class Curves(NamedTuple):
    """Each holds CURVE_BINS for starts, and as many for ends."""

    log_odds: Ints  # that an edge here is one of the video's, against chance
    is_met: np.ndarray


def edge_bins(probes: Probes) -> Ints:
    """[variant, term]: each edge's bin, if its probe's centre is where the first margin ends."""
    speeds = np.repeat(probes.speeds.T, np.diff(probes.edges.first), axis=1)
    bins = MARGIN_BINS + np.rint(probes.edge_time * speeds * BINS_A_SECOND)
    return np.ascontiguousarray(bins, np.int16)


@kernel
def new_curves() -> Curves:
    return Curves(np.zeros(2 * CURVE_BINS, np.int8), np.zeros(2 * CURVE_BINS, np.bool_))


@kernel
def draw_curves(curves: Curves, kind: int, edge_ms: Ints, origin: int, bins: int) -> None:
    """Of starts or of ends, for so many bins from the video's second `origin`."""
    scored, meeting = np.zeros((2, bins + 2 * REACH), np.float32)
    before = np.zeros(bins + 2 * SURROUNDINGS + 1, np.float32)  # edges, as a running total
    for milliseconds in edge_ms:
        place = (milliseconds * MS - origin) * BINS_A_SECOND
        if 0 <= place < bins:
            own, fraction = divmod(int(place * FRACTIONS), FRACTIONS)
            _add(scored[own + 1 :], SCORED_BUMPS[fraction])
            _add(meeting[own + 1 :], MEETING_BUMPS[fraction])
            before[own + SURROUNDINGS + 1] += 1
    before = np.cumsum(before)
    log_odds, is_met = curves.log_odds[kind * CURVE_BINS :], curves.is_met[kind * CURVE_BINS :]
    for at in range(bins):
        rate = (before[at + 2 * SURROUNDINGS] - before[at] + 1) * BINS_A_SECOND / (2 * SURROUNDINGS)
        step = min(int(scored[at + REACH] / rate * RATIO_STEPS), len(LOG_ODDS) - 1)
        log_odds[at], is_met[at] = LOG_ODDS[step], meeting[at + REACH] >= MEETING_RATIO * rate


@inlined
def _add(density: Floats, bump: Floats) -> None:
    for at in range(2 * REACH):
        density[at] += bump[at]


@inner
def chance_to_meet(curves: Curves, bins: int) -> float:
    """That an edge meets one, at a time when anyone enters or leaves at all."""
    met = busy = 0
    cell = CELL * BINS_A_SECOND
    for kind in range(2):
        for first in range(kind * CURVE_BINS, kind * CURVE_BINS + bins, cell):
            own = curves.is_met[first : first + cell].sum()
            met, busy = met + own, busy + cell * (own > 0)
    return met / max(1, busy)
