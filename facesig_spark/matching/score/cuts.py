"""The second score, for poor recognisers: how many of a query's cuts the video has too.

A diariser loses short turns, breaks long ones and gives some to the wrong person, so few of its
pulses pair up whole. But the edges that it does find are well timed:

    query    a __####__###_______    b ___________####__
    video    a __#########_______    c ___________#####_
                 ^       ^                        ^

An edge's ratio is the density of the video's edges close to it, over their rate in the seconds
around. By chance that is 1 on average. A cut is all the edges of one moment, and its ratio is the
mean of theirs, so it counts once however many persons it moves.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.score.alignment import Reference
from facesig_spark.matching.score.chance import Edges
from facesig_spark.matching.score.fitting import BOUND_NATS, best_run, clipped, inner_bounds
from facesig_spark.matching.score.neighbours import Neighbours, commonest_shift, neighbours
from facesig_spark.matching.segments import Line
from facesig_spark.signature.arrays import Floats, Record, Records

# The score is averaged over each of these, and over the offset.
SCALES = np.array([0.025, 0.06, 0.15, 0.35])  # seconds of timing noise
SHARP_SCALES = 2  # the first so many are under a tenth of a second
FOUND_SHARES = (0.3, 0.6, 0.85)  # of the query's cuts, those that the video has
MISNAMED_SHARES = (0.05, 0.5)  # of those, the ones that it gives to someone else
# What a cut's ratio is made of: nothing, the same person's edges, and anyone's.
MIXTURES = np.array(
    [
        (1 - found, found * (1 - misnamed), found * misnamed)
        for found in FOUND_SHARES
        for misnamed in MISNAMED_SHARES
    ]
)
SEED_ERROR = 2.5  # seconds
CUT_SCALES, TAIL_SCALES = 4.0, 6.0  # how long a cut lasts, and how far its edges may stray
STEPS = 2  # offsets tried on each side of the commonest, half a scale apart
WORTH_FITTING = 2.0  # standard deviations; it spares seven in eight of chance's seeds
WORTH_REFINING, WORTH_GROWING = 3.0, 5.0  # nats

CUT = np.dtype([("time", np.float64), ("own_ratio", np.float32), ("any_ratio", np.float32)])


class CutFit(NamedTuple):
    line: Line
    nats: float
    scale: float  # the likeliest
    mixture: int  # likewise
    shared_cuts: float
    sharpness: float  # the nats by which the sharp scales fit better than the others


@kernel
def follow_cuts(edges: Edges, reference: Reference, seed: Line) -> CutFit:
    """Fit the seed's window, and then the run of cuts around it that agree."""
    line = clipped(edges, reference, seed, seed.low, seed.high)
    shift, prominence = commonest_shift(edges, reference, line, SEED_ERROR)
    if prominence < WORTH_FITTING:
        return CutFit(line, -np.inf, SCALES[-1], 0, 0.0, 0.0)
    line = Line(seed.offset + shift, seed.speed, seed.low, seed.high)
    fit = _fitted(edges, reference, clipped(edges, reference, line, seed.low, seed.high))
    if fit.nats - BOUND_NATS * inner_bounds(edges, reference, fit.line) < WORTH_GROWING:
        return fit
    whole = clipped(edges, reference, fit.line, -np.inf, np.inf)
    low, high, _ = best_run(_profile(edges, reference, whole, fit), whole, seed.low, seed.high)
    grown = _fitted(edges, reference, clipped(edges, reference, whole, low, high))
    return grown if grown.nats > fit.nats else fit


@kernel
def _fitted(edges: Edges, reference: Reference, line: Line) -> CutFit:
    near = neighbours(edges, reference, line, TAIL_SCALES * SCALES[-1])
    room = np.empty(len(near.edges), CUT)
    nats = np.full((len(SCALES), 2 * STEPS + 1, len(MIXTURES)), -np.inf)
    for index, scale in enumerate(SCALES):
        for step in range(2 * STEPS + 1):
            if step and nats[index, 0].max() < WORTH_REFINING:
                break
            _weigh(_cuts(near, scale, _shift(step, scale), room), nats[index, step])
            for mixture in range(len(MIXTURES)):
                nats[index, step, mixture] += np.log(scale / 2)
    best, peak, mass = int(nats.argmax()), nats.max(), 0.0
    for value in nats.ravel():
        mass += np.exp(value - peak) if value > peak - 10 else 0.0
    scale, mixture = SCALES[best // nats[0].size], best % len(MIXTURES)
    shift = _shift(best // len(MIXTURES) % nats.shape[1], scale)
    shared = 0.0
    for cut in _cuts(near, scale, shift, room):
        shared += _ratio(cut, mixture) > 2
    total = peak + np.log(mass / (len(SCALES) * len(MIXTURES)))
    return CutFit(
        line=Line(line.offset + shift, line.speed, line.low, line.high),
        nats=total + BOUND_NATS * inner_bounds(edges, reference, line),
        scale=scale,
        mixture=mixture,
        shared_cuts=shared,
        sharpness=nats[:SHARP_SCALES].max() - nats[SHARP_SCALES:].max(),
    )


@inner
def _shift(step: int, scale: float) -> float:
    """None, then further and further out on each side in turn."""
    return (step + 1) // 2 * scale / 2 * (1 if step & 1 else -1)


@kernel
def _cuts(near: Neighbours, scale: float, shift: float, room: Records) -> Records:
    count = members = 0
    for index, edge in enumerate(near.edges):
        own = anyone = np.float32(0)
        for other in range(near.first[index], near.first[index + 1]):
            distance = abs(near.residual[other] - np.float32(shift)) / np.float32(scale)
            if distance < TAIL_SCALES:
                spread = np.float32(2) + distance * distance  # Student's t, with two degrees
                density = min(edge.most_density, np.float32(1 / scale) / (spread * np.sqrt(spread)))
                own, anyone = own + density * near.is_own[other], anyone + density
        if count == 0 or not (
            edge.is_same_cut or edge.time <= room[count - 1].time + CUT_SCALES * scale
        ):
            room[count].time, room[count].own_ratio, room[count].any_ratio = edge.time, 0, 0
            count, members = count + 1, 0
        cut, members = room[count - 1], members + 1
        cut.own_ratio += (min(edge.most_ratio, own / edge.own_rate) - cut.own_ratio) / members
        cut.any_ratio += (min(edge.most_ratio, anyone / edge.any_rate) - cut.any_ratio) / members
    return room[:count]


@inner
def _ratio(cut: Record, mixture: int) -> float:
    missing, own, anyone = MIXTURES[mixture, 0], MIXTURES[mixture, 1], MIXTURES[mixture, 2]
    return float(missing + own * cut.own_ratio + anyone * cut.any_ratio)


@inner
def _weigh(cuts: Records, nats: Floats) -> None:
    """Fill in the log of the cuts' product under each mixture."""
    for mixture in range(len(MIXTURES)):
        nats[mixture] = 0.0
        for first in range(0, len(cuts), 64):  # a longer product might overflow
            product = 1.0
            for cut in cuts[first : first + 64]:
                product *= _ratio(cut, mixture)
            nats[mixture] += np.log(product)


@kernel
def _profile(edges: Edges, reference: Reference, line: Line, fit: CutFit) -> Floats:
    near = neighbours(edges, reference, line, TAIL_SCALES * fit.scale)
    profile = np.zeros(int(line.high - line.low) + 1)
    for cut in _cuts(near, fit.scale, 0.0, np.empty(len(near.edges), CUT)):
        profile[int(cut.time - line.low)] += np.log(_ratio(cut, fit.mixture))
    return profile
