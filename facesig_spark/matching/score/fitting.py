"""From a seed to a segment: fit its line, and grow it outward until the evidence ends.

A profile is the evidence in each second of a query, and a run is a range of it that agrees.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import first_at_least
from facesig_spark.matching.score.alignment import (
    LOST_PULSE_NATS,
    Alignment,
    Hypothesis,
    Reference,
    align,
    of_kind,
)
from facesig_spark.matching.score.chance import Edges
from facesig_spark.matching.score.channels import BROAD, LATE, SCALES
from facesig_spark.matching.score.evidence import best_channel, informative_edges, slope, weigh
from facesig_spark.matching.score.faults import (
    DROPPED,
    INVENTED,
    LOST,
    TYPICAL_COSTS,
    fitted_costs,
    new_tally,
)
from facesig_spark.matching.segments import Line
from facesig_spark.matching.shortlist.windows import LONGEST_WINDOW
from facesig_spark.matching.speeds import choose_speed, nearest_standard
from facesig_spark.signature.arrays import Floats

# A first look that finds neither the evidence nor the pairs gets no second one.
HOPELESS, FEW_PAIRED = -8.0, 0.4
SURE = 25.0  # nats
MOST_REFITS = 3
UNDECIDED, LATE_SHIFT = -18.0, 1.5  # nats; seconds
PROMISING = 14.0  # nats in some run, for it to be followed by itself
GIVE_UP = 25.0  # nats lost in a row that end a run, whatever comes after
BOUND_NATS = -5.0  # the prior of a bound that is not the end of either recording
REACH = 64  # edges: the least that a run is widened by, to see whether it goes on
MOST_ROUNDS = 24
# With fewer of its edges paired, a window's rates may be those of other footage.
MOSTLY_PAIRED = 0.6
UNPAIRED_NATS = -1.2  # the least that a pulse left over costs a run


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
    """The best fit that can be reached from a seed. Each step is one `_settle`."""
    fit = _unfitted(seed, BROAD, TYPICAL_COSTS.copy())
    fit = _settle(edges, reference, fit, seed.low, seed.high, any_speed)
    _, _, gain = best_run(fit.profile, fit.line, seed.low, seed.high)
    if fit.nats < HOPELESS and gain < PROMISING and fit.paired_share < FEW_PAIRED:
        return fit
    fit = _refitted(edges, reference, fit, any_speed)
    if UNDECIDED < fit.nats < SURE / 2:
        # Where starts are late by seconds, the scan lines them up and the first look follows it.
        earlier = Line(seed.offset - LATE_SHIFT, seed.speed, seed.low, seed.high)
        other = _refitted(
            edges,
            reference,
            _unfitted(earlier, LATE, fitted_costs(new_tally())),
            any_speed,
        )
        fit = _better(fit, other)
    best = _better(fit, _grown(edges, reference, fit, any_speed))
    low, high = limits(edges, reference, best.line)
    if (
        best.nats > 0
        and high - low < 2 * LONGEST_WINDOW
        and not is_whole(edges, reference, best.line)
    ):
        # A recogniser that misses most faces leaves no run standing out, yet all of it agrees.
        whole = _settle(edges, reference, best, low, high, any_speed)
        best = _better(best, _settle(edges, reference, whole, low, high, any_speed))
    return best


@kernel
def _unfitted(line: Line, channel: int, costs: Floats) -> Fit:
    return Fit(line, channel, costs, -np.inf, np.empty(0), 0, 0.0, 0.0)


@kernel
def _refitted(edges: Edges, reference: Reference, fit: Fit, any_speed: bool) -> Fit:
    for _ in range(MOST_REFITS):
        first, fit = fit, _settle(edges, reference, fit, fit.line.low, fit.line.high, any_speed)
        if fit.nats < first.nats + 2 or fit.nats > SURE:
            break
    return fit


@kernel
def _grown(edges: Edges, reference: Reference, core: Fit, any_speed: bool) -> Fit:
    """Find the run that agrees, fit to it alone, and look beyond it, until it stays put."""
    line, profile, best = core.line, core.profile, core
    low, high = line.low, line.high
    if core.lost_pulses or core.paired_share < MOSTLY_PAIRED:
        line, profile = _explore(edges, reference, core, low, high)
    for turn in range(MOST_ROUNDS):
        low, high, gain = best_run(profile, line, low, high)
        has_moved = abs(low - core.line.low) + abs(high - core.line.high) > 1.5
        if gain < PROMISING or (turn and not has_moved):
            break
        if has_moved:
            length = core.line.high - core.line.low
            core = _settle(edges, reference, core, low, high, any_speed)
            best = _better(best, core)
            if turn > 1 and high - low < length:
                break
        if is_whole(edges, reference, core.line):
            break
        before, after = widened(edges, low, high)
        line, profile = _explore(edges, reference, core, before, after)
    return best


@kernel
def _explore(
    edges: Edges, reference: Reference, core: Fit, low: float, high: float
) -> tuple[Line, Floats]:
    """The evidence over time, where part of the range may be other footage."""
    costs = core.costs.copy()
    costs[INVENTED], costs[DROPPED] = (
        min(costs[INVENTED], UNPAIRED_NATS),
        min(costs[DROPPED], UNPAIRED_NATS),
    )
    costs[LOST] = -np.inf  # whoever disagrees outside the run may still agree inside it
    line = clipped(edges, reference, core.line, low, high)
    return line, align(edges, reference, Hypothesis(line, core.channel, costs)).profile


@inner
def clipped(edges: Edges, reference: Reference, line: Line, low: float, high: float) -> Line:
    first, last = limits(edges, reference, line)
    return Line(line.offset, line.speed, min(max(low, first), last), max(min(high, last), first))


@inner
def widened(edges: Edges, low: float, high: float) -> tuple[float, float]:
    """By its own length, and across any time in which nobody appears."""
    times = edges.in_order
    before = times[max(0, first_at_least(times, 0, len(times), low) - REACH)]
    after = times[min(len(times) - 1, first_at_least(times, 0, len(times), high) + REACH)]
    return min(before, 2 * low - high), max(after, 2 * high - low)


@kernel
def _better(one: Fit, other: Fit) -> Fit:
    """Lost persons cost a match little, but must not run its bounds over other footage."""
    handicap = LOST_PULSE_NATS / 3
    return (
        other
        if other.nats + handicap * other.lost_pulses > one.nats + handicap * one.lost_pulses
        else one
    )


@inner
def limits(edges: Edges, reference: Reference, line: Line) -> tuple[float, float]:
    """The query times at which both recordings run."""
    low = max(edges.low, (min(0.0, reference.low) - line.offset) / line.speed)
    return low, max(low, min(edges.high, (reference.high - line.offset) / line.speed))


@inner
def inner_bounds(edges: Edges, reference: Reference, line: Line) -> int:
    low, high = limits(edges, reference, line)
    return int(line.low > low + 2) + int(line.high < high - 2)


@inner
def is_whole(edges: Edges, reference: Reference, line: Line) -> bool:
    return inner_bounds(edges, reference, line) == 0


@kernel
def _settle(
    edges: Edges, reference: Reference, guess: Fit, low: float, high: float, any_speed: bool
) -> Fit:
    """Align from `low` to `high` as `guess` has it, then fit everything afresh to the pairs."""
    line = clipped(edges, reference, guess.line, low, high)
    alignment = align(edges, reference, Hypothesis(line, guess.channel, guess.costs))
    gradient, error, pivot = slope(
        alignment.pairs, alignment.totals[0].pairs, SCALES[guess.channel]
    )
    chosen = choose_speed(line.speed - gradient, error, any_speed)
    fit = _at_speed(edges, reference, alignment, line, pivot, chosen)
    # The error is that of the guessed channel. Where that is too broad, the prior wins unfairly.
    nearest = nearest_standard(line.speed - gradient, any_speed)
    if chosen[0] == 1 and nearest[0] == line.speed != 1:
        fit = _better(fit, _at_speed(edges, reference, alignment, line, pivot, nearest))
    return fit


@kernel
def _at_speed(
    edges: Edges,
    reference: Reference,
    alignment: Alignment,
    aligned: Line,
    pivot: float,
    speed_and_nats: tuple[float, float],
) -> Fit:
    """Turn the line about `pivot`, and fit the rest. The alignment is left as it was."""
    (offset, speed, low, high), (chosen, speed_nats) = aligned, speed_and_nats
    pairs, size, turn = alignment.pairs, alignment.totals[0].pairs, chosen - speed
    _move(pairs, size, -turn * pivot, turn)
    channel, shift = best_channel(alignment)
    _move(pairs, size, shift, 0.0)
    nats, mean_shift = weigh(alignment, channel)
    informative = informative_edges(pairs, size, channel)
    _move(pairs, size, turn * pivot - shift, -turn)

    line = Line(offset - turn * (low + pivot) + shift + mean_shift, chosen, low, high)
    return Fit(
        line=line,
        channel=channel,
        costs=fitted_costs(alignment.tally),
        nats=nats + speed_nats + BOUND_NATS * inner_bounds(edges, reference, line),
        profile=alignment.profile,
        lost_pulses=alignment.totals[0].lost_pulses,
        informative_edges=informative,
        paired_share=informative / max(1, 2 * alignment.totals[0].query_pulses),
    )


@inner
def _move(pairs: Floats, size: int, shift: float, gradient: float) -> None:
    for kind in range(2):
        own = of_kind(pairs, kind)
        for pair in range(size):
            own.residual[pair] += shift + gradient * own.time[pair]


@inner
def best_run(profile: Floats, line: Line, low: float, high: float) -> tuple[float, float, float]:
    """The run of the profile with the greatest sum, among those that reach into `low:high`.

    It is drawn out to the profile's ends where that costs less than a bound does.
    """
    origin = line.low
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
    return low, line.high if tail > BOUND_NATS else origin + best_stop, best
