"""From a seed to a segment: fit its line, and grow it outward until the evidence ends."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.alignment import (
    LOST_PULSE_NATS,
    LOST_PULSES,
    PAIRS,
    QUERY_PULSES,
    RESIDUAL,
    TIME,
    Line,
    Reference,
    align,
)
from facesig_spark.matching.chance import Edges
from facesig_spark.matching.channels import BROAD, SCALES
from facesig_spark.matching.compiled import inner, kernel
from facesig_spark.matching.evidence import best_channel, informative_edges, slope, weigh
from facesig_spark.matching.faults import TYPICAL_COSTS, fitted_costs
from facesig_spark.matching.lanes import first_at_least
from facesig_spark.matching.probes import LONGEST_WINDOW
from facesig_spark.matching.speeds import choose_speed
from facesig_spark.signature.arrays import Floats

# A first look that finds neither the evidence nor the pairs gets no second one.
HOPELESS, FEW_PAIRED = -8.0, 0.4
SURE = 25.0  # nats
MOST_REFITS = 3
PROMISING = 14.0  # nats in some stretch, for it to be followed by itself
GIVE_UP = 25.0  # nats lost in a row that end a stretch, whatever comes after
BOUND_NATS = -5.0  # the prior of a bound that is not the end of either recording
REACH = 64  # edges: the least that a stretch is widened by, to see whether it goes on
MOST_ROUNDS = 16


class Fit(NamedTuple):
    line: Line
    channel: int
    costs: Floats
    nats: float
    profile: Floats
    lost_pulses: int
    informative_edges: float
    paired_share: float  # of the query's edges, those that are informative


@kernel
def follow(edges: Edges, reference: Reference, seed: Line, any_speed: bool) -> Fit:
    seen = Fit(seed, BROAD, TYPICAL_COSTS.copy(), 0.0, np.empty(0), 0, 0.0, 0.0)
    seen = _settle(edges, reference, seen, seed.low, seed.high, any_speed)
    low, high, gain = _best_stretch(seen, seed.low, seed.high)
    if seen.nats < HOPELESS and gain < PROMISING and seen.paired_share < FEW_PAIRED:
        return seen
    for _ in range(MOST_REFITS):
        first, seen = seen, _settle(edges, reference, seen, seed.low, seed.high, any_speed)
        if seen.nats < first.nats + 2 or seen.nats > SURE:
            break
    best = seen
    low, high = seed.low, seed.high
    for turn in range(MOST_ROUNDS):
        length = high - low
        low, high, gain = _best_stretch(seen, low, high)
        if gain < PROMISING:
            break
        is_all = low == seen.line.low and high == seen.line.high
        core = seen if is_all else _settle(edges, reference, seen, low, high, any_speed)
        best = _better(best, core)
        if is_whole(edges, reference, core.line) or (turn and high - low < length + 1):
            break
        before, after = _widened(edges, low, high)
        seen = _settle(edges, reference, core, before, after, any_speed)
        best = _better(best, seen)
    low, high = _limits(edges, reference, best.line)
    if (
        not is_whole(edges, reference, best.line)
        and high - low < 2 * LONGEST_WINDOW
        and best.nats > 0
    ):
        # A recogniser that misses most faces leaves no stretch standing out, yet all of it agrees.
        whole = _settle(edges, reference, best, low, high, any_speed)
        best = _better(best, _settle(edges, reference, whole, low, high, any_speed))
    return best


@inner
def _widened(edges: Edges, low: float, high: float) -> tuple[float, float]:
    """By its own length, and across any time in which nobody appears."""
    times = edges.in_order
    before = times[max(0, first_at_least(times, 0, len(times), low) - REACH)]
    after = times[min(len(times) - 1, first_at_least(times, 0, len(times), high) + REACH)]
    return min(before, 2 * low - high), max(after, 2 * high - low)


@kernel
def _better(one: Fit, other: Fit) -> Fit:
    """Lost persons cost a match little, but must not stretch its bounds over other footage."""
    handicap = LOST_PULSE_NATS / 2
    return (
        other
        if other.nats + handicap * other.lost_pulses > one.nats + handicap * one.lost_pulses
        else one
    )


@inner
def _limits(edges: Edges, reference: Reference, line: Line) -> tuple[float, float]:
    """The query times at which both recordings run."""
    low = max(edges.low, (min(0.0, reference.low) - line.offset) / line.speed)
    return low, max(low, min(edges.high, (reference.high - line.offset) / line.speed))


@inner
def _inner_bounds(edges: Edges, reference: Reference, line: Line) -> int:
    low, high = _limits(edges, reference, line)
    return int(line.low > low + 2) + int(line.high < high - 2)


@inner
def is_whole(edges: Edges, reference: Reference, line: Line) -> bool:
    return _inner_bounds(edges, reference, line) == 0


@kernel
def _settle(
    edges: Edges, reference: Reference, guess: Fit, low: float, high: float, any_speed: bool
) -> Fit:
    """Align from `low` to `high` as `guess` has it, then fit everything afresh to the pairs."""
    first, last = _limits(edges, reference, guess.line)
    low, high = min(max(low, first), last), max(min(high, last), first)
    offset, speed = guess.line.offset, guess.line.speed
    alignment = align(edges, reference, Line(offset, speed, low, high), guess.channel, guess.costs)
    pairs, size = alignment.pairs, alignment.counts[PAIRS]

    gradient, error, pivot = slope(pairs, size, SCALES[guess.channel])
    chosen, speed_nats = choose_speed(speed - gradient, error, any_speed)
    _move(pairs, size, -(chosen - speed) * pivot, chosen - speed)
    channel, shift = best_channel(alignment)
    _move(pairs, size, shift, 0.0)
    nats, mean_shift = weigh(alignment, channel)

    informative = informative_edges(pairs, size, channel)
    line = Line(offset - (chosen - speed) * (low + pivot) + shift + mean_shift, chosen, low, high)
    return Fit(
        line,
        channel,
        fitted_costs(alignment.tally),
        nats + speed_nats + BOUND_NATS * _inner_bounds(edges, reference, line),
        alignment.profile,
        alignment.counts[LOST_PULSES],
        informative,
        informative / max(1, 2 * alignment.counts[QUERY_PULSES]),
    )


@inner
def _move(pairs: Floats, size: int, shift: float, gradient: float) -> None:
    for kind in range(2):
        for pair in range(size):
            pairs[kind, RESIDUAL, pair] += shift + gradient * pairs[kind, TIME, pair]


@inner
def _best_stretch(fit: Fit, low: float, high: float) -> tuple[float, float, float]:
    """The run of the profile with the greatest sum, among those that reach into `low:high`.

    It is drawn out to the profile's ends where that costs less than a bound does.
    """
    profile, origin = fit.profile, fit.line.low
    best, best_begin, best_stop = 0.0, 0, len(profile)
    total = peak = 0.0
    begin = 0
    for second in range(len(profile)):
        total += profile[second]
        peak = max(peak, total)
        if total <= 0 or total < peak - GIVE_UP:
            total, peak, begin = 0.0, 0.0, second + 1
        elif total > best and origin + second >= low and origin + begin <= high:
            best, best_begin, best_stop = total, begin, second + 1
    lead = tail = 0.0
    for second in range(best_begin):
        lead += profile[second]
    for second in range(best_stop, len(profile)):
        tail += profile[second]
    low = origin if lead > BOUND_NATS else origin + best_begin
    return low, fit.line.high if tail > BOUND_NATS else origin + best_stop, best
