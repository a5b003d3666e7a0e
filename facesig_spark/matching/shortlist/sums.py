"""A probe's edges summed over a timeline, at many displacements at once and at each speed."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, kernel
from facesig_spark.matching.compiled.vectors import WIDTH, sum_rows
from facesig_spark.matching.shortlist.probes import Probes, Terms
from facesig_spark.matching.shortlist.timeline import CAST_CELLS, NAT
from facesig_spark.signature.arrays import Ints

OFF_SPEED = 2 * NAT  # the charge for a speed other than its group's first


class Scratch(NamedTuple):
    """One probe's terms, without those of persons whom the timeline lacks, and its sums."""

    rows: Ints  # [variant, term]
    weight: Ints
    agreement: Ints  # [cell]
    sums: Ints  # [variant, second]


@kernel
def new_scratch(probes: Probes) -> Scratch:
    terms, variants = 1, probes.speeds.shape[1]
    for probe in range(len(probes.query)):
        for first in (probes.edges.first, probes.cast.first):
            terms = max(terms, first[probe + 1] - first[probe] + 1)
    return Scratch(
        rows=np.empty((variants, terms), np.int32),
        weight=np.empty(terms, np.int16),
        agreement=np.empty(CAST_CELLS, np.int16),
        sums=np.empty((variants, WIDTH), np.int16),
    )


@inlined
def gather_edge_rows(edges: Terms, probe: int, curve_at: Ints, scratch: Scratch) -> int:
    """Note where each of the probe's edges reads the curves. Returns how many do."""
    count = np.uint32(0)
    first, last = edges.first[probe], edges.first[probe + 1]
    curves, all_terms = edges.curve[first:last], len(edges.curve)
    for variant in range(len(scratch.rows)):
        rows, shift = scratch.rows[variant], edges.shift[variant * all_terms + first :]
        count = np.uint32(0)
        for term in range(len(curves)):
            at = curve_at[np.uint32(curves[term])]
            rows[count] = at + shift[term]
            count = np.uint32(count + (at > 0))
    return int(count)


@inlined
def best_speed(curves: Ints, at: int, terms: int, scratch: Scratch) -> tuple[float, int]:
    """The greatest sum in the WIDTH seconds from `at`, roughly in nats, and its speed's variant.

    Each second's sum is left in `scratch.sums`.
    """
    peak, best = -(2**20), 0
    for variant in range(len(scratch.rows)):
        rows, sums = scratch.rows[variant], scratch.sums[variant]
        value = sum_rows(curves, at, rows, None, terms, sums) - OFF_SPEED * (variant > 0)
        peak, best = (value, variant) if value > peak else (peak, best)
    return peak / NAT, best


@inlined
def peak_second(sums: Ints) -> int:
    second = 0
    for other in range(len(sums)):
        second = other if sums[other] > sums[second] else second
    return second
