"""The scan: for each probe, the few places in a set of videos that deserve a full score.

Each video is drawn once and visited by the probes that share its cast. A probe first compares
who is present in each 32-second cell, then sums the edge planes only where the cast agrees.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled import inner, kernel
from facesig_spark.matching.planes import (
    CAST_CELLS,
    MARGIN_CELLS,
    NAT,
    REEL_CELLS,
    SHARE_UNIT,
    Reel,
    draw,
    empty_reel,
    erase,
)
from facesig_spark.matching.probes import CAST_UNIT, CELL, Probes
from facesig_spark.matching.vectors import WIDTH, sum_shifted
from facesig_spark.signature.arrays import Floats, Ints, Signatures
from facesig_spark.signature.trusted import LEAST_SHARE

TIERS = 16  # levels of cast agreement
FULL_AGREEMENT = CAST_UNIT * SHARE_UNIT
NEAR_THE_BEST = 0.75  # of a video's best agreement: the least that is still scanned
QUERY_EDGE = 1.0  # what the scan charges for each of a probe's edges
OFF_SPEED = 2 * NAT  # and for a speed other than its group's first
# A probe scans its best-agreeing cells: this many, and some more for each video that it visits.
BASE_CELLS, CELLS_PER_VIDEO = 150, 0.4

SEED = np.dtype(
    [
        ("probe", np.int32),
        ("video", np.int32),
        ("centre", np.int32),  # the video's time at the centre of the probe's window
        ("variant", np.int16),
        ("tier", np.int16),
        ("score", np.float32),
    ],
    align=True,
)


class Postings(NamedTuple):
    """The probes that show each slot's person, with that person's share of the probe's pulses."""

    first: Ints
    probe: Ints
    share: Floats


class Scope(NamedTuple):
    """A probe visits the videos numbered below its `before`, if it or the video is fresh."""

    before: Ints
    fresh_probe: np.ndarray
    fresh_video: np.ndarray
    is_part: np.ndarray  # [probe]: other probes cover more of its query


class Shortlist(NamedTuple):
    best: np.ndarray  # [probe, rank]: the best seeds that are not strong
    strong_score: float  # every seed that scores this is returned, however many there are
    searched: Floats  # [probe, tier]: cells scanned
    lowest_tier: Ints  # [probe]: raised as the probe's budget fills
    budget: Floats  # [probe]: cells left to scan


def new_shortlist(
    probes: int, keep: int, strong_score: float, lowest_tier: int, budgeted: bool
) -> Shortlist:
    best = np.zeros((probes, keep), SEED)
    best["score"] = -np.inf
    return Shortlist(
        best,
        strong_score,
        np.zeros((probes, TIERS), np.float32),
        np.full(probes, lowest_tier, np.int32),
        np.full(probes, BASE_CELLS if budgeted else np.inf, np.float32),
    )


@kernel
def make_postings(probes: Probes, slots: int) -> Postings:
    first_edge, plane = probes.edges.first, probes.edges.plane
    first = np.zeros(slots + 2, np.int64)
    for probe in range(len(probes.query)):
        for term in range(first_edge[probe] + 2, first_edge[probe + 1], 2):
            first[plane[term] // 2 + 2] += plane[term] != plane[term - 2]
    for slot in range(slots + 1):
        first[slot + 1] += first[slot]
    owner, share = np.empty(first[-1], np.int32), np.zeros(first[-1], np.float32)
    for probe in range(len(probes.query)):
        pulses = (first_edge[probe + 1] - first_edge[probe]) // 2 - 1
        for term in range(first_edge[probe] + 2, first_edge[probe + 1], 2):
            slot = plane[term] // 2
            first[slot + 1] += plane[term] != plane[term - 2]
            owner[first[slot + 1] - 1] = probe
            share[first[slot + 1] - 1] += 1 / pulses
    return Postings(first, owner, share)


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
    shortlist: Shortlist,
) -> np.ndarray:
    """Update the shortlist, and return the strong seeds. `slot` numbers the videos' lanes."""
    most_persons = 0
    for video in range(first_video, last_video):
        most_persons = max(most_persons, videos.first_lane[video + 1] - videos.first_lane[video])
    reel = empty_reel(len(postings.first), most_persons)
    shared = np.zeros(len(probes.query), np.float32)
    visitors = np.empty(len(probes.query) + 1, np.int32)
    scratch = np.empty((3, CAST_CELLS), np.int16)
    strong, found = np.empty(1024, SEED), 0
    for video in range(first_video, last_video):
        cast = slot[videos.first_lane[video] : videos.first_lane[video + 1]]
        waiting = _choose_visitors(postings, cast, video, scope, shared, visitors)
        first_cell, last_cell = cells_of(extent, video)
        for begin in range(first_cell, last_cell if waiting else first_cell, REEL_CELLS):
            cells, origin = min(REEL_CELLS, last_cell - begin), (begin - MARGIN_CELLS) * CELL
            draw(reel, videos, video, slot, float(origin), cells + 2 * MARGIN_CELLS)
            for probe in visitors[:waiting]:
                if found + cells > len(strong):
                    strong = np.concatenate((strong, strong))
                found = _visit(
                    probes, probe, reel, video, origin, cells, shortlist, scratch, strong, found
                )
            erase(reel, cast)
    return strong[:found]


@inner
def _choose_visitors(
    postings: Postings, cast: Ints, video: int, scope: Scope, shared: Floats, visitors: Ints
) -> int:
    met = chosen = 0
    for person in cast:
        for posting in range(postings.first[person], postings.first[person + 1]):
            probe = visitors[met] = postings.probe[posting]
            met += shared[probe] == 0
            shared[probe] += postings.share[posting]
    for index in range(met):
        probe = visitors[chosen] = visitors[index]
        in_scope = (video < scope.before[probe]) & (
            scope.fresh_probe[probe] | scope.fresh_video[video]
        )
        chosen += in_scope & (shared[probe] >= LEAST_SHARE)
        shared[probe] = 0
    return chosen


@inner
def _visit(
    probes: Probes,
    probe: int,
    reel: Reel,
    video: int,
    origin: int,
    cells: int,
    shortlist: Shortlist,
    scratch: Ints,
    strong: np.ndarray,
    found: int,
) -> int:
    cast, edges = probes.cast, probes.edges
    agreement, worth_it, sums = scratch[0], scratch[1], scratch[2]
    first, last = cast.first[probe], cast.first[probe + 1]
    for cell in range(0, cells, WIDTH):
        sum_shifted(
            reel.cast,
            MARGIN_CELLS + cell,
            reel.cast_of,
            cast.plane,
            cast.shift,
            cast.weight,
            first,
            last,
            agreement,
            cell,
        )
    top = np.int16(0)
    for cell in range(cells):
        top = max(top, agreement[cell])
    bar = int(max(NEAR_THE_BEST * top, shortlist.lowest_tier[probe] * FULL_AGREEMENT / TIERS))
    shortlist.budget[probe] += CELLS_PER_VIDEO
    if top < bar:
        return found
    count = 0
    for cell in range(cells):
        worth_it[count] = cell
        count += agreement[cell] >= bar

    first, last, run = edges.first[probe], edges.first[probe + 1], len(edges.plane)
    for cell in worth_it[:count]:
        tier = min(TIERS - 1, agreement[cell] * TIERS // FULL_AGREEMENT)
        shortlist.searched[probe, tier] += 1
        at = (MARGIN_CELLS + cell) * CELL
        peak, fastest = -(2**20), 0
        for variant in range(probes.speeds.shape[1]):
            shift = edges.shift[variant * run :]
            value = sum_shifted(
                reel.edges,
                at,
                reel.edges_of,
                edges.plane,
                shift,
                None,
                first,
                last,
                sums,
                variant * WIDTH,
            )
            value -= OFF_SPEED if variant else 0
            if value > peak:
                peak, fastest = value, variant
        score = peak / NAT - QUERY_EDGE * (last - first - 2)
        row = sums[fastest * WIDTH : (fastest + 1) * WIDTH]
        found = offer(
            shortlist, strong, found, score, row, probe, video, origin + at, fastest, tier
        )
    _spend(shortlist, probe, count)
    return found


@inner
def offer(
    shortlist: Shortlist,
    strong: np.ndarray,
    found: int,
    score: float,
    sums: Ints,
    probe: int,
    video: int,
    first_second: int,
    variant: int,
    tier: int,
) -> int:
    """Keep the peak of `sums` if it is strong or among the probe's best. Updates `found`."""
    best = shortlist.best[probe]
    if score >= shortlist.strong_score:
        seed, found = strong[found], found + 1
    elif len(best) and score > best[-1].score:
        place = len(best) - 1
        while place and best[place - 1].score < score:
            best[place], place = best[place - 1], place - 1
        seed = best[place]
    else:
        return found
    second = 0
    for other in range(len(sums)):
        second = other if sums[other] > sums[second] else second
    seed.probe, seed.video, seed.centre = probe, video, first_second + second
    seed.variant, seed.tier, seed.score = variant, tier, score
    return found


@inner
def cells_of(extent: Floats, video: int) -> tuple[int, int]:
    """A window's centre may lie outside a video that it only partly overlaps."""
    return int(extent[video, 0] // CELL) - 4, int(extent[video, 1] // CELL) + 5


@inner
def _spend(shortlist: Shortlist, probe: int, cells: int) -> None:
    """Give up the lowest tier when the tiers above it have filled the budget by themselves."""
    shortlist.budget[probe] -= cells
    tier = shortlist.lowest_tier[probe]
    while tier < TIERS - 1 and shortlist.budget[probe] + shortlist.searched[probe, tier] < 0:
        shortlist.budget[probe] += shortlist.searched[probe, tier]
        tier += 1
    shortlist.lowest_tier[probe] = tier
