"""A probe is a window of a query, as terms to be summed over the curves of a video's timeline."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.compiled.vectors import WIDTH
from facesig_spark.matching.lanes import MS, first_at_least
from facesig_spark.matching.shortlist.windows import cut_windows
from facesig_spark.signature.arrays import Floats, Ints, Signatures

CELL = WIDTH  # seconds: a cell of displacements is one vector of one-second bins
CAST_UNIT = 255  # a probe's cast weights sum to this, where one person fills every cell


class Terms(NamedTuple):
    """Probe `p` adds up terms `first[p] : first[p + 1]`; a shift counts from its centre."""

    first: Ints
    curve: Ints  # a slot; for edges, `2 * slot` for starts and one more for ends
    shift: Ints
    weight: Ints


class Probes(NamedTuple):
    """A window at one group of speeds. `edges.shift` holds one run of all terms for each speed."""

    query: Ints
    low: Floats
    high: Floats
    speeds: Floats
    cast: Terms
    edges: Terms
    edge_time: Floats  # [term of edges]: seconds from the centre, before any speed or rounding


@kernel
def make_probes(queries: Signatures, slot: Ints, speed_groups: Floats, long_from: int) -> Probes:
    """`slot` numbers each lane's person from 1; slot 0 stands for everybody.

    A query of more than `long_from` pulses is searched for parts of itself too.
    """
    windows = cut_windows(queries, long_from)
    groups, variants = speed_groups.shape
    size = len(windows.query) * groups
    owner, low, high = np.empty(size, np.int64), np.empty(size), np.empty(size)
    speeds = np.empty((size, variants))
    first_edge = np.zeros(size + 1, np.int64)
    for probe in range(size):
        window = probe // groups
        owner[probe], low[probe] = windows.query[window], windows.low[window]
        high[probe] = windows.high[window]
        for variant in range(variants):
            speeds[probe, variant] = speed_groups[probe % groups, variant]
        first_edge[probe + 1] = first_edge[probe] + 2
        for lane in range(queries.first_lane[owner[probe]], queries.first_lane[owner[probe] + 1]):
            begin, stop = _pulses_within(queries, lane, low[probe], high[probe])
            first_edge[probe + 1] += 2 * (stop - begin)

    total = first_edge[size]
    edges = Terms(
        first=first_edge,
        curve=np.empty(total, np.int32),
        shift=np.empty(variants * total, np.int16),
        weight=np.empty(0, np.int16),
    )
    most = total + size * 64
    cast = Terms(
        first=np.zeros(size + 1, np.int64),
        curve=np.empty(most, np.int32),
        shift=np.empty(most, np.int16),
        weight=np.empty(most, np.int16),
    )
    probes = Probes(owner, low, high, speeds, cast, edges, np.empty(total, np.float32))
    for probe in range(size):
        _fill_edge_terms(queries, slot, probes, probe)
        _fill_cast_terms(probes, probe)
    return probes


@inner
def _pulses_within(queries: Signatures, lane: int, low: float, high: float) -> tuple[int, int]:
    first, last = queries.first_quartet[lane], queries.first_quartet[lane + 1]
    begin = first_at_least(queries.end_ms, first, last, low / MS + 0.5)
    return begin, first_at_least(queries.start_ms, begin, last, high / MS - 0.5)


@inner
def _fill_edge_terms(queries: Signatures, slot: Ints, probes: Probes, probe: int) -> None:
    """A pair of terms for the window itself, then a pair for each pulse: its start and its end."""
    low, high, query = probes.low[probe], probes.high[probe], probes.query[probe]
    curve, shift, speeds = probes.edges.curve, probes.edges.shift, probes.speeds
    first = term = probes.edges.first[probe]
    times, centre = probes.edge_time, (low + high) / 2
    curve[term], curve[term + 1], times[term], times[term + 1] = 0, 1, low - centre, high - centre
    term += 2
    for lane in range(queries.first_lane[query], queries.first_lane[query + 1]):
        begin, stop = _pulses_within(queries, lane, low, high)
        for pulse in range(begin, stop):
            curve[term], curve[term + 1] = 2 * slot[lane], 2 * slot[lane] + 1
            times[term] = max(low, queries.start_ms[pulse] * MS) - centre
            times[term + 1] = min(high, queries.end_ms[pulse] * MS) - centre
            term += 2
    for variant in range(speeds.shape[1]):
        for index in range(first, term):
            shift[variant * len(curve) + index] = np.rint(times[index] * speeds[probe, variant])


@kernel
def _fill_cast_terms(probes: Probes, probe: int) -> None:
    """A term for each person and cell, weighed by the root of that person's share of the cell."""
    edges, cast = probes.edges, probes.cast
    first, last = edges.first[probe], edges.first[probe + 1]
    lowest, highest = edges.shift[first] // CELL, edges.shift[first + 1] // CELL
    everyone, own = np.zeros(highest - lowest + 1), np.zeros(highest - lowest + 1)
    for term in range(first + 2, last, 2):
        add_presence(
            everyone, edges.shift[term] - lowest * CELL, edges.shift[term + 1] - lowest * CELL
        )
    total = everyone.sum()
    count, room = cast.first[probe], cast.first[probe] + last - first + 64
    for term in range(first + 2, last, 2):
        add_presence(own, edges.shift[term] - lowest * CELL, edges.shift[term + 1] - lowest * CELL)
        if term + 2 < last and edges.curve[term + 2] == edges.curve[term]:
            continue
        for cell in range(len(own)):
            weight = int(CAST_UNIT * np.sqrt(own[cell] * everyone[cell]) / total + 0.5)
            own[cell] = 0.0
            if weight > 0 and count < room:
                cast.curve[count], cast.shift[count] = edges.curve[term] // 2, cell + lowest
                cast.weight[count] = weight
                count += 1
    cast.first[probe + 1] = count


@inner
def add_presence(cells: Floats, start: float, end: float) -> None:
    """Add a pulse's seconds to the cells that it touches, and one more: brief ones count too."""
    for cell in range(int(start / CELL), int(end / CELL) + 1):
        cells[cell] += min(end, (cell + 1) * CELL) - max(start, cell * CELL)
    cells[int(start / CELL)] += 1.0
