"""The scan for people who have no names: by when anyone enters, and when anyone leaves.

No cast can narrow it, so it reads every second of every video.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.compiled.vectors import WIDE, sum_wide_rows
from facesig_spark.matching.lanes import MS
from facesig_spark.matching.shortlist.inverted_index import Scope
from facesig_spark.matching.shortlist.probes import BRIEF_PULSES, CELL, Probes
from facesig_spark.matching.shortlist.scan import (
    OFF_SPEED,
    Scratch,
    Stretch,
    gather_edge_rows,
    new_scratch,
)
from facesig_spark.matching.shortlist.seeds import SEED, Place, Shortlist, is_worth_keeping, keep
from facesig_spark.matching.shortlist.timeline import (
    EDGE_BINS,
    MARGIN_CELLS,
    NAT,
    REEL_CELLS,
    cells_of,
)
from facesig_spark.signature.arrays import Floats, Ints, Signatures

BLUR = 0.6  # seconds: timing noise, and the rounding of a probe's edges to whole seconds
UNPAIRED = 0.25  # the share of a copy's edges that have no partner
SURROUNDINGS = 24  # seconds on each side, over which the rate of edges is taken
HEAD_START = 5.0  # nats: without names a true seed scores lower


def is_unnamed(signatures: Signatures) -> np.ndarray:
    """Whether labels account for half a signature's quartets. With fewer, its names find it."""
    labelled = np.append(0, np.cumsum(np.diff(signatures.first_quartet) * (signatures.person < 0)))
    totals = np.diff(signatures.first_quartet[signatures.first_lane])
    return 2 * np.diff(labelled[signatures.first_lane]) >= np.maximum(totals, 1)


@kernel
def scan_unnamed(
    probes: Probes,
    unnamed_probe: np.ndarray,
    videos: Signatures,
    unnamed_video: np.ndarray,
    extent: Floats,
    first_video: int,
    last_video: int,
    scope: Scope,
    shortlist: Shortlist,
) -> np.ndarray:
    """Like `scan`, for the pairs in which either side is unnamed."""
    planes, scratch = np.zeros(3 * EDGE_BINS + WIDE, np.int16), new_scratch(probes)
    plane_of = np.zeros(probes.edges.plane.max() + 1, np.int32)
    plane_of[2::2], plane_of[3::2] = EDGE_BINS, 2 * EDGE_BINS
    strong, found = np.empty(1024, SEED), 0
    is_brief = np.diff(probes.edges.first) <= 2 * BRIEF_PULSES + 2
    for video in range(first_video, last_video):
        is_visitor = (unnamed_probe | unnamed_video[video]) & (video < scope.before)
        is_visitor &= (scope.fresh_probe | scope.fresh_video[video]) & ~(is_brief & scope.is_part)
        visitors: Ints = np.flatnonzero(is_visitor)
        first_cell, last_cell = cells_of(extent, video)
        for begin in range(first_cell, last_cell if len(visitors) else first_cell, REEL_CELLS):
            cells, origin = min(REEL_CELLS, last_cell - begin), (begin - MARGIN_CELLS) * CELL
            first = videos.first_quartet[videos.first_lane[video]]
            last = videos.first_quartet[videos.first_lane[video + 1]]
            bins = (cells + 2 * MARGIN_CELLS) * CELL
            _draw(planes[EDGE_BINS:], videos.start_ms[first:last], origin, bins)
            _draw(planes[2 * EDGE_BINS :], videos.end_ms[first:last], origin, bins)
            stretch = Stretch(video, origin, cells)
            for probe in visitors:
                if found + cells > len(strong):
                    strong = np.concatenate((strong, strong))
                count = gather_edge_rows(probes.edges, probe, plane_of, scratch)
                found = _visit(probe, count, planes, stretch, shortlist, scratch, strong, found)
    return strong[:found]


@kernel
def _draw(plane: Ints, edge_ms: Ints, origin: int, bins: int) -> None:
    """For an edge in each second: the log odds that it is one of these, against chance."""
    density = np.zeros(bins + 1)
    for milliseconds in edge_ms:
        time = milliseconds * MS - origin
        for second in range(max(0, int(time) - 2), min(bins, int(time) + 4)):
            density[second + 1] += np.exp(-0.5 * ((second - time) / BLUR) ** 2) / (BLUR * 2.5066)
    total = np.cumsum(density)
    plane[:EDGE_BINS] = int(NAT * np.log(UNPAIRED))
    for second in range(bins):
        low, high = max(0, second - SURROUNDINGS), min(bins, second + SURROUNDINGS)
        rate = (total[high] - total[low] + 1) / (high - low)
        plane[second] = np.rint(
            NAT * np.log(UNPAIRED + (1 - UNPAIRED) * density[second + 1] / rate)
        )


@inner
def _visit(
    probe: int,
    terms: int,
    planes: Ints,
    stretch: Stretch,
    shortlist: Shortlist,
    scratch: Scratch,
    strong: np.ndarray,
    found: int,
) -> int:
    shortlist.searched[probe, 0] += stretch.cells
    for at in range(MARGIN_CELLS * CELL, (MARGIN_CELLS + stretch.cells) * CELL, WIDE):
        peak, fastest = -(2**20), 0
        for variant in range(len(scratch.rows)):
            rows, sums = scratch.rows[variant], scratch.sums[variant]
            value = sum_wide_rows(planes, at, rows, None, terms, sums) - OFF_SPEED * (variant > 0)
            peak, fastest = (value, variant) if value > peak else (peak, fastest)
        score = peak / NAT + HEAD_START
        if is_worth_keeping(shortlist, probe, score):
            place = Place(probe, stretch.video, stretch.origin + at, 0)
            found = keep(shortlist, strong, found, place, fastest, score, scratch.sums[fastest])
    return found
