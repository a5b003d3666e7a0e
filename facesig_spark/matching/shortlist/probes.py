"""Queries cut into probes: windows short enough to be scanned at one displacement and speed."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.compiled.vectors import WIDTH
from facesig_spark.matching.lanes import MS, first_at_least, sorted_order
from facesig_spark.signature.arrays import Floats, Ints, Signatures
from facesig_spark.signature.trusted import WINDOW_PULSES

PART_PULSES = 24  # a long query may be copied in part only, so its windows are shorter
SPARSE_WINDOW, SPARSE_PULSES = 165.0, 12
BRIEF_PULSES = 8
MINOR_SHARE = 0.04
LONGEST_WINDOW = 640.0
CELL = WIDTH  # seconds: a cell of displacements is one vector of one-second bins
CAST_UNIT = 255  # a probe's cast weights sum to this, where one person fills every cell


class Windows(NamedTuple):
    query: Ints
    low: Floats
    high: Floats


class Terms(NamedTuple):
    """Probe `p` adds up terms `first[p] : first[p + 1]`; a shift counts from its centre."""

    first: Ints
    plane: Ints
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


@kernel
def cut_windows(queries: Signatures, long_from: int) -> Windows:
    most = 3 * len(queries.start_ms) + len(queries.first_lane)
    owner, low, high = np.empty(most, np.int64), np.empty(most), np.empty(most)
    count = 0
    for query in range(len(queries.first_lane) - 1):
        first = queries.first_quartet[queries.first_lane[query]]
        last = queries.first_quartet[queries.first_lane[query + 1]]
        if first == last:
            continue
        start, end = queries.start_ms[first:last] * MS, queries.end_ms[first:last] * MS
        if (
            len(start) <= min(WINDOW_PULSES, long_from)
            and end.max() - start.min() <= LONGEST_WINDOW
        ):
            owner[count], low[count], high[count] = query, start.min(), end.max()
            count += 1
            continue
        order, is_minor = sorted_order(start), np.empty(len(start), np.bool_)
        for lane in range(queries.first_lane[query], queries.first_lane[query + 1]):
            begin, stop = (
                queries.first_quartet[lane] - first,
                queries.first_quartet[lane + 1] - first,
            )
            is_minor[begin:stop] = stop - begin <= max(BRIEF_PULSES, MINOR_SHARE * len(start))
        start, end = start[order], end[order]
        for begin, stop in _pulse_ranges(start, is_minor[order], long_from):
            owner[count], low[count] = query, start[begin]
            high[count] = min(end[begin:stop].max(), start[begin] + LONGEST_WINDOW)
            count += 1
    return Windows(owner[:count].copy(), low[:count].copy(), high[:count].copy())


@kernel
def _pulse_ranges(start: Floats, is_minor: np.ndarray, long_from: int) -> list[tuple[int, int]]:
    total = len(start)
    is_long = total > long_from
    ranges = _tiled(start, 0, total, PART_PULSES if is_long else WINDOW_PULSES)
    if is_long:
        # Where few appear, a window spans several scenes, of which one alone may be a copy.
        for index in range(len(ranges)):
            begin, stop = ranges[index]
            if start[stop - 1] - start[begin] > SPARSE_WINDOW and stop - begin > SPARSE_PULSES:
                ranges += _tiled(start, begin, stop, SPARSE_PULSES)
        # Titles sit at the ends, and adverts are runs of people who are hardly seen elsewhere.
        ranges += _tiled(start, 0, BRIEF_PULSES, BRIEF_PULSES)
        ranges += _tiled(start, total - BRIEF_PULSES, total, BRIEF_PULSES)
        begin = 0
        for stop in range(total + 1):
            if stop == total or not is_minor[stop]:
                if stop - begin > BRIEF_PULSES // 2:
                    ranges += _tiled(start, begin, stop, BRIEF_PULSES)
                begin = stop + 1
    return ranges


@kernel
def _tiled(start: Floats, first: int, last: int, size: int) -> list[tuple[int, int]]:
    """Overlapping ranges of `size` pulses, or fewer where those would last too long."""
    hops = max(1, -((size + first - last) // (size * 5 // 8)))
    hop = max(1, -((size + first - last) // hops))
    ranges = []
    begin = stop = first
    while stop < last:
        fits = first_at_least(start, begin, last, start[begin] + LONGEST_WINDOW)
        stop = min(begin + size, fits)
        ranges.append((begin, stop))
        begin += hop if stop == begin + size else max(1, (stop - begin) * 5 // 8)
    return ranges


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
        first_edge,
        np.empty(total, np.int32),
        np.empty(variants * total, np.int16),
        np.empty(0, np.int16),
    )
    most = total + size * 64
    cast = Terms(
        np.zeros(size + 1, np.int64),
        np.empty(most, np.int32),
        np.empty(most, np.int16),
        np.empty(most, np.int16),
    )
    probes = Probes(owner, low, high, speeds, cast, edges)
    for probe in range(size):
        _fill_edge_terms(queries, slot, probes, probe)
        _fill_cast_terms(probes, probe)
    return probes


@inner
def _pulses_within(queries: Signatures, lane: int, low: float, high: float) -> tuple[int, int]:
    first, last = queries.first_quartet[lane], queries.first_quartet[lane + 1]
    begin = first_at_least(queries.end_ms, first, last, low / MS + 0.5)
    return begin, first_at_least(queries.start_ms, begin, last, high / MS - 0.5)


@kernel
def _fill_edge_terms(queries: Signatures, slot: Ints, probes: Probes, probe: int) -> None:
    """A pair of terms for the window itself, then a pair for each pulse: its start and its end."""
    low, high, query = probes.low[probe], probes.high[probe], probes.query[probe]
    plane, shift, speeds = probes.edges.plane, probes.edges.shift, probes.speeds
    first = term = probes.edges.first[probe]
    times = np.empty(probes.edges.first[probe + 1] - first)
    plane[term], plane[term + 1], times[0], times[1] = 0, 1, low, high
    term += 2
    for lane in range(queries.first_lane[query], queries.first_lane[query + 1]):
        begin, stop = _pulses_within(queries, lane, low, high)
        for pulse in range(begin, stop):
            plane[term], plane[term + 1] = 2 * slot[lane], 2 * slot[lane] + 1
            times[term - first] = max(low, queries.start_ms[pulse] * MS)
            times[term - first + 1] = min(high, queries.end_ms[pulse] * MS)
            term += 2
    for variant in range(speeds.shape[1]):
        run = variant * len(plane) + first
        for index in range(len(times)):
            shift[run + index] = np.rint((times[index] - (low + high) / 2) * speeds[probe, variant])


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
        if term + 2 < last and edges.plane[term + 2] == edges.plane[term]:
            continue
        for cell in range(len(own)):
            weight = int(CAST_UNIT * np.sqrt(own[cell] * everyone[cell]) / total + 0.5)
            own[cell] = 0.0
            if weight > 0 and count < room:
                cast.plane[count], cast.shift[count] = edges.plane[term] // 2, cell + lowest
                cast.weight[count] = weight
                count += 1
    cast.first[probe + 1] = count


@inner
def add_presence(cells: Floats, start: float, end: float) -> None:
    """Add a pulse's seconds to the cells that it touches, and one more: brief ones count too."""
    for cell in range(int(start / CELL), int(end / CELL) + 1):
        cells[cell] += min(end, (cell + 1) * CELL) - max(start, cell * CELL)
    cells[int(start / CELL)] += 1.0
