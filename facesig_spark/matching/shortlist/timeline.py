"""A timeline: up to two hours of one video, drawn as int16 curves that probes are summed over.

Each person has a cast curve, with a value for each cell, and two edge curves, with a value for
each second. Reading the first edge curve at a query's start and the second at its end rewards
edges that coincide, and the presence between them:

    pulses    ______######________###_____
    starts    _____/\\____________/\\______  minus the running total of presence
    ends      ___________/\\_________/\\___  plus the running total of presence

The curves of slot 0 charge for all that the timeline shows in the window, so the sum is two-sided.
A name that no video has may be a recogniser's mistake, so its edges are read against anyone's.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.compiled.vectors import NARROW, copy_narrow
from facesig_spark.matching.lanes import MS, first_at_least
from facesig_spark.matching.shortlist.probes import CELL, add_presence
from facesig_spark.matching.shortlist.running_totals import add_total, no_bends, spread
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

SECTION_CELLS = 256
MARGIN_CELLS = 16  # half the longest window at the highest speed, and a cell to spare
CAST_CELLS = SECTION_CELLS + 4 * MARGIN_CELLS
EDGE_BINS = CAST_CELLS * CELL
SHARE_UNIT = 127
NAT = 16  # edge curves count in sixteenths of a nat

# Roughly nats. Fitted so that the source ranks high on simulated series, meetings and news alike.
SHARED_SECOND, SHOWN_SECOND, SHOWN_PULSE = 0.55, 0.1, 0.6
LONG = 20.0  # seconds: a longer pulse counts no more than this
REACH = 5  # seconds over which an edge is felt
ANYONES_EDGE, NOBODYS_EDGE, ANYONES_REACH = 1.6, -0.6, 1.3  # nats, nats and seconds
ANYONE_AT = 3 * EDGE_BINS  # where those two curves begin, after slot 0's


def _bump(late: float) -> Floats:
    seconds = np.arange(2 * NARROW) - REACH
    nats = 1.25 * np.exp(-0.5 * ((seconds - late) / 1.5) ** 2) + 1.1 * np.exp(-(seconds**2))
    return nats * (seconds <= REACH)


BUMPS = (NAT * np.array([_bump(late=0.7), _bump(late=0.0)])).astype(np.int16)


class Timeline(NamedTuple):
    """`cast_at` and `edges_at` say where a slot's curves begin; at 0 lies a curve of zeros."""

    cast: Ints
    cast_at: Ints
    edges: Ints
    edges_at: Ints


class Section(NamedTuple):
    """The part of a video that a timeline holds: so many cells, with a margin on each side."""

    video: int
    origin: int  # the video's time at which the first margin begins
    cells: int


@inner
def section_from(video: int, first_cell: int, last_cell: int) -> Section:
    origin = (first_cell - MARGIN_CELLS) * CELL
    return Section(video, origin, min(SECTION_CELLS, last_cell - first_cell))


@inner
def cells_of(extent: Records, video: int) -> tuple[int, int]:
    """A window's centre may lie outside a video that it only partly overlaps."""
    return int(extent[video].low // CELL) - 4, int(extent[video].high // CELL) + 5


@kernel
def empty_timeline(is_unknown: np.ndarray, most_persons: int) -> Timeline:
    """`is_unknown` flags the slots whose persons no video shows."""
    edges_at = np.zeros(2 * len(is_unknown), np.int32)
    for slot in np.flatnonzero(is_unknown):
        edges_at[2 * slot], edges_at[2 * slot + 1] = ANYONE_AT, ANYONE_AT + EDGE_BINS
    return Timeline(
        np.zeros((most_persons + 1) * CAST_CELLS, np.int16),
        np.zeros(len(is_unknown), np.int32),
        np.zeros((2 * most_persons + 5) * EDGE_BINS, np.int16),
        edges_at,
    )


@kernel
def draw(timeline: Timeline, videos: Signatures, slot: Ints, section: Section) -> None:
    """Draw the persons whose lane's `slot` isn't 0."""
    video, origin, cells = section.video, float(section.origin), section.cells + 2 * MARGIN_CELLS
    bins = cells * CELL
    lanes = range(videos.first_lane[video], videos.first_lane[video + 1])
    everyone, bends = np.zeros(cells + 1), no_bends(cells)
    timeline.edges[ANYONE_AT : ANYONE_AT + 2 * EDGE_BINS] = int(NAT * NOBODYS_EDGE)
    for lane in lanes:
        for pulse in _pulses_on(videos, lane, origin, bins):
            start, end = _clipped(videos, pulse, origin, bins)
            _draw_anyones_edge(timeline.edges, ANYONE_AT, start)
            _draw_anyones_edge(timeline.edges, ANYONE_AT + EDGE_BINS, end)
            add_presence(everyone, start, end)
            spread(bends, start, end, NAT * (SHOWN_SECOND * min(end - start, LONG) + SHOWN_PULSE))
    timeline.edges_at[0], timeline.edges_at[1] = EDGE_BINS, 2 * EDGE_BINS
    timeline.edges[EDGE_BINS:ANYONE_AT] = 0
    add_total(bends, timeline.edges[2 * EDGE_BINS :], timeline.edges[EDGE_BINS:])

    drawn = 0
    own = np.zeros(cells + 1)
    for lane in lanes:
        pulses = _pulses_on(videos, lane, origin, bins)
        if slot[lane] == 0 or len(pulses) == 0:
            continue
        drawn += 1
        cast_at, starts_at = drawn * CAST_CELLS, (2 * drawn + 3) * EDGE_BINS
        timeline.cast_at[slot[lane]] = cast_at
        timeline.edges_at[2 * slot[lane]] = starts_at
        timeline.edges_at[2 * slot[lane] + 1] = starts_at + EDGE_BINS
        own[:] = 0.0
        for pulse in pulses:
            start, end = _clipped(videos, pulse, origin, bins)
            add_presence(own, start, end)
            spread(bends, start, end, NAT * SHARED_SECOND * min(end - start, LONG))
        # A block of displacements moves a query's cell across two of the timeline's.
        for cell in range(cells):
            share = (own[cell] + own[cell + 1]) / max(everyone[cell] + everyone[cell + 1], 1e-9)
            timeline.cast[cast_at + cell] = SHARE_UNIT * np.sqrt(share)
        timeline.cast[cast_at + cells : cast_at + CAST_CELLS] = 0
        for kind, edge_ms in enumerate((videos.start_ms, videos.end_ms)):
            curve = timeline.edges[starts_at + kind * EDGE_BINS :][:bins]
            _draw_bumps(curve, edge_ms[pulses.start : pulses.stop], origin, BUMPS[kind])
        add_total(bends, timeline.edges[starts_at:], timeline.edges[starts_at + EDGE_BINS :])


@inner
def erase(timeline: Timeline, slots: Ints) -> None:
    for slot in slots:
        timeline.cast_at[slot] = timeline.edges_at[2 * slot] = timeline.edges_at[2 * slot + 1] = 0


@inner
def _pulses_on(videos: Signatures, lane: int, origin: float, bins: int) -> range:
    first, last = videos.first_quartet[lane], videos.first_quartet[lane + 1]
    begin = first_at_least(videos.end_ms, first, last, (origin + 1) / MS)
    return range(begin, first_at_least(videos.start_ms, begin, last, (origin + bins - 2) / MS))


@inner
def _clipped(videos: Signatures, pulse: int, origin: float, bins: int) -> tuple[float, float]:
    start, end = videos.start_ms[pulse] * MS - origin, videos.end_ms[pulse] * MS - origin
    return max(start, 0.0), min(end, bins - 1.0)


@inner
def _draw_anyones_edge(curves: Ints, at: int, time: float) -> None:
    for second in (int(time), int(time) + 1):
        nats = ANYONES_EDGE - (ANYONES_EDGE - NOBODYS_EDGE) * abs(second - time) / ANYONES_REACH
        curves[at + second] = max(curves[at + second], int(NAT * nats))


@inner
def _draw_bumps(curve: Ints, edge_ms: Ints, origin: float, bump: Ints) -> None:
    """Each second feels only the nearest edge, so a crowd of edges earns no more than one."""
    curve[:], previous = 0, -2 * NARROW
    for pulse in range(len(edge_ms)):
        first = int(edge_ms[pulse] * MS - origin + 0.5) - REACH
        own_from = max(first, (previous + first) // 2 + REACH + 1)  # over the last one's tail
        if 0 <= first <= len(curve) - 2 * NARROW:  # no window reaches the timeline's very ends
            copy_narrow(bump, own_from - first, curve, own_from)
            previous = first
