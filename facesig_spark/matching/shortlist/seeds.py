"""The places that a scan keeps for a full score: all strong ones, and each probe's best others."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.segments import Line
from facesig_spark.matching.shortlist.probes import Probes
from facesig_spark.signature.arrays import Floats, Ints, Record, Records

TIERS = 16  # levels of cast agreement
STRONG_SCORE = 17.0

SEED = np.dtype(
    [
        ("probe", np.int32),
        ("video", np.int32),
        ("centre", np.float32),  # the video's time at the centre of the probe's window
        ("variant", np.int16),  # which of the probe's speeds
        ("tier", np.int16),
        ("score", np.float32),
    ],
    align=True,
)


class Shortlist(NamedTuple):
    strong: Records  # room for the strong seeds
    strong_count: Ints  # a single number: how many there are
    best: Records  # [probe, rank]: the best seeds that are not strong
    searched: Floats  # [probe, tier]: cells scanned


class Place(NamedTuple):
    probe: int
    video: int
    centre: float
    tier: int


@inlined
def line_of(seed: Record, probes: Probes) -> Line:
    low, high = probes.low[seed.probe], probes.high[seed.probe]
    speed = probes.speeds[seed.probe, seed.variant]
    return Line(seed.centre - speed * (low + high) / 2, speed, low, high)


def new_shortlist(probes: int, keep: int) -> Shortlist:
    best = np.zeros((probes, keep), SEED)
    best["score"] = -np.inf
    searched = np.zeros((probes, TIERS), np.float32)
    return Shortlist(np.empty(1024, SEED), np.zeros(1, np.int64), best, searched)


def take_strong(shortlist: Shortlist) -> Records:
    """They are valid until the next scan."""
    count, shortlist.strong_count[0] = shortlist.strong_count[0], 0
    return shortlist.strong[:count]


@inlined
def has_room(shortlist: Shortlist, seeds: int) -> bool:
    return shortlist.strong_count[0] + seeds <= len(shortlist.strong)


@kernel
def enlarged(shortlist: Shortlist) -> Shortlist:
    strong, strong_count, best, searched = shortlist
    return Shortlist(np.concatenate((strong, strong)), strong_count, best, searched)


@inlined
def is_worth_keeping(shortlist: Shortlist, probe: int, score: float) -> bool:
    best = shortlist.best
    return score >= STRONG_SCORE or (best.shape[1] > 0 and score > best[probe, -1].score)


@inner
def keep(shortlist: Shortlist, place: Place, variant: int, score: float) -> None:
    if score >= STRONG_SCORE:
        seed = shortlist.strong[shortlist.strong_count[0]]
        shortlist.strong_count[0] += 1
    else:
        best = shortlist.best[place.probe]
        rank = len(best) - 1
        while rank and best[rank - 1].score < score:
            best[rank], rank = best[rank - 1], rank - 1
        seed = best[rank]
    seed.probe, seed.video, seed.centre = place.probe, place.video, place.centre
    seed.variant, seed.tier, seed.score = variant, place.tier, score
