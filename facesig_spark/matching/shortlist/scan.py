"""The scan: for each probe, the few places in a set of videos that deserve a full score.

Each video is drawn once and visited by the probes that share its cast. A probe first compares
who is present in each 32-second cell, then sums the edge planes only where the cast agrees.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.compiled.vectors import (
    WIDE,
    WIDTH,
    bits_at_least,
    lowest_bit,
    sum_rows,
    sum_wide_rows,
)
from facesig_spark.matching.shortlist.inverted_index import (
    Postings,
    Scope,
    choose_visitors,
    no_visitors,
)
from facesig_spark.matching.shortlist.probes import CAST_UNIT, CELL, Probes, Terms
from facesig_spark.matching.shortlist.seeds import (
    SEED,
    TIERS,
    Place,
    Shortlist,
    is_worth_keeping,
    keep,
)
from facesig_spark.matching.shortlist.timeline import (
    CAST_CELLS,
    MARGIN_CELLS,
    NAT,
    REEL_CELLS,
    SHARE_UNIT,
    Reel,
    cells_of,
    draw,
    empty_reel,
    erase,
)
from facesig_spark.signature.arrays import Floats, Ints, Signatures

FULL_AGREEMENT = CAST_UNIT * SHARE_UNIT
QUERY_EDGE = 1.0  # what the scan charges for each of a probe's edges
OFF_SPEED = 2 * NAT  # and for a speed other than its group's first
# Cells that a video counts for though none agreed well enough. Otherwise pruning would lower the
# e-value of a partial match, which it makes no less likely by chance.
PASSED_OVER = 4
MOST_SEEDS = 2_000_000  # held at once: 40 MB


class Scratch(NamedTuple):
    """One visit's terms, without those of persons whom the reel lacks, and its sums."""

    rows: Ints  # [variant, term]
    weight: Ints
    agreement: Ints  # [cell]
    sums: Ints  # [variant, second]


class Stretch(NamedTuple):
    """The part of a video that the reel holds."""

    video: int
    origin: int
    cells: int


@kernel
def new_scratch(probes: Probes) -> Scratch:
    terms, variants = 1, probes.speeds.shape[1]
    for probe in range(len(probes.query)):
        for first in (probes.edges.first, probes.cast.first):
            terms = max(terms, first[probe + 1] - first[probe] + 1)
    return Scratch(
        np.empty((variants, terms), np.int32),
        np.empty(terms, np.int16),
        np.empty(CAST_CELLS, np.int16),
        np.empty((variants, WIDE), np.int16),
    )


@kernel
def scan(
    probes: Probes,
    postings: Postings,
    videos: Signatures,
    extent: Floats,
    slot: Ints,
    first_video: int,
    last_video: int,
    scope: Scope,
    near_the_best: float,
    shortlist: Shortlist,
) -> tuple[np.ndarray, int]:
    """Update the shortlist. Returns the strong seeds, and the video before which it stopped.

    `slot` numbers the videos' lanes.
    """
    most_persons = 0
    for video in range(first_video, last_video):
        most_persons = max(most_persons, videos.first_lane[video + 1] - videos.first_lane[video])
    reel = empty_reel(len(postings.first), most_persons)
    visitors, scratch = no_visitors(len(probes.query)), new_scratch(probes)
    strong, found = np.empty(4 * REEL_CELLS, SEED), 0
    for video in range(first_video, last_video):
        cast = slot[videos.first_lane[video] : videos.first_lane[video + 1]]
        chosen = choose_visitors(postings, cast, video, scope, visitors)
        first_cell, last_cell = cells_of(extent, video)
        for begin in range(first_cell, last_cell if len(chosen) else first_cell, REEL_CELLS):
            cells, origin = min(REEL_CELLS, last_cell - begin), (begin - MARGIN_CELLS) * CELL
            draw(reel, videos, video, slot, float(origin), cells + 2 * MARGIN_CELLS)
            stretch, waiting = Stretch(video, origin, cells), chosen
            while len(waiting):
                if 2 * found > len(strong):
                    strong = np.concatenate((strong, strong))
                done, found = _visit_while_there_is_room(
                    probes,
                    waiting,
                    visitors.bar,
                    near_the_best,
                    reel,
                    stretch,
                    shortlist,
                    scratch,
                    strong,
                    found,
                )
                waiting = waiting[done:]
            erase(reel, cast)
        if found > MOST_SEEDS:
            return strong[:found], video + 1
    return strong[:found], last_video


@inner
def _visit_while_there_is_room(
    probes: Probes,
    waiting: Ints,
    bars: Floats,
    near_the_best: float,
    reel: Reel,
    stretch: Stretch,
    shortlist: Shortlist,
    scratch: Scratch,
    strong: np.ndarray,
    found: int,
) -> tuple[int, int]:
    """Returns the number of probes done, and of strong seeds."""
    for index in range(len(waiting)):
        if found + stretch.cells > len(strong):
            return index, found
        probe = waiting[index]
        top = _compare_casts(probes.cast, probe, reel, stretch.cells, scratch)
        bar = np.int16(max(near_the_best * top, bars[probe] * FULL_AGREEMENT))
        if top >= bar:
            found = _compare_edges(
                probes.edges, probe, reel, stretch, bar, shortlist, scratch, strong, found
            )
        else:
            shortlist.searched[probe, 0] += PASSED_OVER
    return len(waiting), found


@inlined
def _compare_casts(cast: Terms, probe: int, reel: Reel, cells: int, scratch: Scratch) -> int:
    rows, count = scratch.rows[0], np.uint32(0)
    for term in range(np.uint64(cast.first[probe]), np.uint64(cast.first[probe + 1])):
        plane = reel.cast_of[np.uint32(cast.plane[term])]
        rows[count], scratch.weight[count] = plane + cast.shift[term], cast.weight[term]
        count = np.uint32(count + (plane > 0))
    top = 0
    for cell in range(0, cells, WIDE):
        sums = scratch.agreement[cell:]
        at = MARGIN_CELLS + cell
        top = max(top, sum_wide_rows(reel.cast, at, rows, scratch.weight, count, sums))
    return top


@inlined
def gather_edge_rows(edges: Terms, probe: int, plane_of: Ints, scratch: Scratch) -> int:
    count = np.uint32(0)
    first, last = edges.first[probe], edges.first[probe + 1]
    planes, run = edges.plane[first:last], len(edges.plane)
    for variant in range(len(scratch.rows)):
        rows, shift, count = (
            scratch.rows[variant],
            edges.shift[variant * run + first :],
            np.uint32(0),
        )
        for term in range(len(planes)):
            plane = plane_of[np.uint32(planes[term])]
            rows[count] = plane + shift[term]
            count = np.uint32(count + (plane > 0))
    return int(count)


@inlined
def _compare_edges(
    edges: Terms,
    probe: int,
    reel: Reel,
    stretch: Stretch,
    bar: np.int16,
    shortlist: Shortlist,
    scratch: Scratch,
    strong: np.ndarray,
    found: int,
) -> int:
    count = gather_edge_rows(edges, probe, reel.edges_of, scratch)
    charge = QUERY_EDGE * (edges.first[probe + 1] - edges.first[probe] - 2)
    for begin in range(0, stretch.cells, WIDTH):
        agreeing = bits_at_least(scratch.agreement, begin, bar)
        agreeing &= (1 << min(WIDTH, stretch.cells - begin)) - 1
        while agreeing:
            cell, agreeing = begin + lowest_bit(agreeing), agreeing & (agreeing - 1)
            tier = min(TIERS - 1, scratch.agreement[cell] * TIERS // FULL_AGREEMENT)
            shortlist.searched[probe, tier] += 1
            at, peak, fastest = (MARGIN_CELLS + cell) * CELL, -(2**20), 0
            for variant in range(len(scratch.rows)):
                rows, sums = scratch.rows[variant], scratch.sums[variant]
                value = sum_rows(reel.edges, at, rows, None, count, sums) - OFF_SPEED * (
                    variant > 0
                )
                peak, fastest = (value, variant) if value > peak else (peak, fastest)
            score = peak / NAT - charge
            if is_worth_keeping(shortlist, probe, score):
                place = Place(probe, stretch.video, stretch.origin + at, tier)
                sums = scratch.sums[fastest][:WIDTH]
                found = keep(shortlist, strong, found, place, fastest, score, sums)
    return found
