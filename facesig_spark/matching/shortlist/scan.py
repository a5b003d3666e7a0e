"""The scan: for each probe, the few places in a set of videos that deserve a full score.

Each video is drawn once as a timeline, for all the probes that share its cast. A probe first
compares who is present in each 32-second cell, then sums its edges only where the cast agrees.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.compiled.vectors import (
    WIDE,
    WIDTH,
    bits_at_least,
    lowest_bit,
    prefetch,
    sum_wide_rows,
)
from facesig_spark.matching.shortlist.inverted_index import (
    InvertedIndex,
    candidates_for,
    new_lookup,
)
from facesig_spark.matching.shortlist.probes import CAST_UNIT, CELL, Probes, Terms
from facesig_spark.matching.shortlist.scope import Scope, Videos
from facesig_spark.matching.shortlist.seeds import (
    TIERS,
    Place,
    Shortlist,
    enlarged,
    has_room,
    is_worth_keeping,
    keep,
)
from facesig_spark.matching.shortlist.sums import (
    Scratch,
    best_speed,
    gather_edge_rows,
    new_scratch,
    peak_second,
)
from facesig_spark.matching.shortlist.timeline import (
    MARGIN_CELLS,
    SECTION_CELLS,
    SHARE_UNIT,
    Section,
    Timeline,
    cells_of,
    draw,
    empty_timeline,
    erase,
    section_from,
)
from facesig_spark.signature.arrays import Records

FULL_AGREEMENT = CAST_UNIT * SHARE_UNIT
QUERY_EDGE = 1.0  # what the scan charges for each of a probe's edges
# Cells that a video counts for though none agreed well enough. Otherwise pruning would lower the
# e-value of a partial match, which it makes no less likely by chance.
PASSED_OVER = 4
MOST_SEEDS = 2_000_000  # held at once: 40 MB
AHEAD = 3  # candidates


@kernel
def scan(
    probes: Probes,
    index: InvertedIndex,
    videos: Videos,
    between: tuple[int, int],
    scope: Scope,
    near_the_best: float,
    shortlist: Shortlist,
) -> tuple[Shortlist, int]:
    """Add the seeds of a range of videos. Also returns the video before which it stopped."""
    (first_video, last_video), first_lane = between, videos.signatures.first_lane
    most_persons = 0
    for video in range(first_video, last_video):
        most_persons = max(most_persons, first_lane[video + 1] - first_lane[video])
    timeline = empty_timeline(videos.is_unknown, most_persons)
    lookup, scratch = new_lookup(len(probes.query)), new_scratch(probes)
    for video in range(first_video, last_video):
        cast = videos.slot[first_lane[video] : first_lane[video + 1]]
        candidates = candidates_for(index, cast, video, scope, lookup)
        first_cell, last_cell = cells_of(videos.extent, video)
        for begin in range(first_cell, last_cell if len(candidates) else first_cell, SECTION_CELLS):
            section, waiting = section_from(video, begin, last_cell), candidates
            draw(timeline, videos.signatures, videos.slot, section)
            while len(waiting):
                if not has_room(shortlist, section.cells):
                    shortlist = enlarged(shortlist)
                done = _compare(
                    probes, waiting, near_the_best, timeline, section, shortlist, scratch
                )
                waiting = waiting[done:]
            erase(timeline, cast)
        if shortlist.strong_count[0] > MOST_SEEDS:
            return shortlist, video + 1
    return shortlist, last_video


@inner
def _compare(
    probes: Probes,
    candidates: Records,
    near_the_best: float,
    timeline: Timeline,
    section: Section,
    shortlist: Shortlist,
    scratch: Scratch,
) -> int:
    """Compare candidates with the timeline while the shortlist has room. Returns how many."""
    for turn in range(len(candidates)):
        if not has_room(shortlist, section.cells):
            return turn
        _fetch_ahead(probes, candidates, turn, shortlist)
        probe, asked = candidates[turn].probe, candidates[turn].least_agreement
        top = _compare_casts(probes.cast, probe, timeline, section.cells, scratch)
        least = np.int16(max(top - near_the_best * FULL_AGREEMENT, asked * FULL_AGREEMENT))
        if top >= least:
            _compare_edges(probes.edges, probe, least, timeline, section, shortlist, scratch)
        else:
            shortlist.searched[probe, 0] += PASSED_OVER
    return len(candidates)


@inlined
def _fetch_ahead(probes: Probes, candidates: Records, turn: int, shortlist: Shortlist) -> None:
    """A video's candidates lie all over memory, and waiting for one takes as long as its sums."""
    cast, edges, last = probes.cast, probes.edges, len(candidates) - 1
    probe = candidates[min(turn + 2 * AHEAD, last)].probe
    prefetch(cast.first, probe)
    prefetch(edges.first, probe)
    prefetch(shortlist.searched, probe * TIERS)
    prefetch(shortlist.best, (probe + 1) * shortlist.best.shape[1] - 1)
    probe = candidates[min(turn + AHEAD, last)].probe
    prefetch(cast.shift, cast.first[probe])
    prefetch(cast.weight, cast.first[probe])
    for term in range(cast.first[probe], cast.first[probe + 1], 16):
        prefetch(cast.curve, term)
    for term in range(edges.first[probe], edges.first[probe + 1] + 15, 16):
        prefetch(edges.curve, term)
    for term in range(edges.first[probe], edges.first[probe + 1] + 31, 32):
        for variant in range(probes.speeds.shape[1]):
            prefetch(edges.shift, variant * len(edges.curve) + term)


@inlined
def _compare_casts(
    cast: Terms, probe: int, timeline: Timeline, cells: int, scratch: Scratch
) -> int:
    """Fill `scratch.agreement`, and return the best."""
    rows, count = scratch.rows[0], np.uint32(0)
    for term in range(np.uint64(cast.first[probe]), np.uint64(cast.first[probe + 1])):
        at = timeline.cast_at[np.uint32(cast.curve[term])]
        rows[count], scratch.weight[count] = at + cast.shift[term], cast.weight[term]
        count = np.uint32(count + (at > 0))
    top = 0
    for cell in range(0, cells, WIDE):
        sums, first = scratch.agreement[cell:], MARGIN_CELLS + cell
        top = max(top, sum_wide_rows(timeline.cast, first, rows, scratch.weight, count, sums))
    return top


@inlined
def _compare_edges(
    edges: Terms,
    probe: int,
    least_agreement: np.int16,
    timeline: Timeline,
    section: Section,
    shortlist: Shortlist,
    scratch: Scratch,
) -> None:
    terms = gather_edge_rows(edges, probe, timeline.edges_at, scratch)
    charge = QUERY_EDGE * (edges.first[probe + 1] - edges.first[probe] - 2)
    for begin in range(0, section.cells, WIDTH):
        agreeing = bits_at_least(scratch.agreement, begin, least_agreement)
        agreeing &= (1 << min(WIDTH, section.cells - begin)) - 1
        while agreeing:
            cell, agreeing = begin + lowest_bit(agreeing), agreeing & (agreeing - 1)
            tier = min(TIERS - 1, scratch.agreement[cell] * TIERS // FULL_AGREEMENT)
            shortlist.searched[probe, tier] += 1
            at = (MARGIN_CELLS + cell) * CELL
            peak, variant = best_speed(timeline.edges, at, terms, scratch)
            score = peak - charge
            if is_worth_keeping(shortlist, probe, score):
                centre = float(section.origin + at + peak_second(scratch.sums[variant]))
                keep(shortlist, Place(probe, section.video, centre, tier), variant, score)
