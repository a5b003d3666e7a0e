"""From an alignment to nats: the log likelihood ratio of a copy against chance.

Whatever is fitted to the match (displacement, timing noise, rates of faults) is averaged over
its prior, so that fitting earns nothing by itself.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.score.alignment import UNSURPRISING, Alignment, of_kind
from facesig_spark.matching.score.chance import TELLING
from facesig_spark.matching.score.channels import SCALES, log_density, log_erased, shape_of
from facesig_spark.matching.score.faults import (
    DROPPED,
    STRAY,
    STRAY_NATS,
    TYPICAL_COSTS,
    tally_nats,
)
from facesig_spark.matching.score.pairing import QUERY, VIDEO, edge_evidence
from facesig_spark.signature.arrays import Floats


@inner
def timing_evidence(pairs: Floats, size: int, channel: int, shift: float) -> float:
    """What the pairs earn when the query is moved later by `shift`."""
    total = np.float32(0)
    for kind in range(2):
        own, shape = of_kind(pairs, kind), shape_of(channel, kind)
        for pair in range(size):
            density = log_density(shape, own.residual[pair] + np.float32(shift))
            total += edge_evidence(density, own.surprise[pair], own.ceiling[pair], own.weight[pair])
    return float(total)


@inner
def best_channel(alignment: Alignment) -> tuple[int, float]:
    """The channel and shift under which these pairs earn most."""
    pairs, size = alignment.pairs, alignment.totals[0].pairs
    sharp = -_commonest_residual(pairs, size)
    best, best_shift, best_nats = 0, 0.0, -np.inf
    for channel in range(len(SCALES)):
        scale = SCALES[channel]
        shift = sharp if scale < 0.3 else 0.0
        nats = timing_evidence(pairs, size, channel, shift)
        for step in (scale / 2, scale / 2, scale / 5):
            for trial in (shift - step, shift + step):
                value = timing_evidence(pairs, size, channel, trial)
                if value > nats:
                    shift, nats = trial, value
                    break
        nats += np.log(scale)  # a sharper channel has had more displacements to choose from
        for side in (QUERY, VIDEO):
            for pulse in alignment.leftovers[side, : alignment.leftover_count[side]]:
                if pulse.nats != 0:
                    nats += max(
                        TYPICAL_COSTS[DROPPED], log_erased(channel, side, pulse.end - pulse.start)
                    )
        if nats > best_nats:
            best, best_shift, best_nats = channel, shift, nats
    return best, best_shift


@inner
def _commonest_residual(pairs: Floats, size: int) -> float:
    commonest, most = 0.0, np.float32(-1)
    for pair in range(0, 2 * size, 1 + size // 32):
        at, near = of_kind(pairs, pair & 1).residual[pair // 2], np.float32(0)
        for kind in range(2):
            own = of_kind(pairs, kind)
            for other in range(size):
                closeness = np.float32(0.15) - abs(own.residual[other] - at)
                near += max(np.float32(0), closeness) * own.weight[other]
        if near > most:
            commonest, most = at, near
    return commonest


@inner
def weigh(alignment: Alignment, channel: int) -> tuple[float, float]:
    """The log of the likelihood ratio integrated over displacements, and the mean shift."""
    pairs, size = alignment.pairs, alignment.totals[0].pairs
    step = SCALES[channel] / (2 * np.sqrt(2 * size + 1))
    peak = timing_evidence(pairs, size, channel, 0.0)
    mass, moment = 1.0, 0.0
    for direction in (-step, step):
        for steps in range(1, 40):
            nats = timing_evidence(pairs, size, channel, steps * direction)
            if nats < peak - 4:
                break
            if nats > peak:
                mass, moment, peak = mass * np.exp(peak - nats), moment * np.exp(peak - nats), nats
            mass += np.exp(nats - peak)
            moment += np.exp(nats - peak) * steps * direction
    shift = moment / mass

    strays = alignment.tally[STRAY]
    strays.faults = strays.chances = 0.0
    for kind in range(2):
        own, shape = of_kind(pairs, kind), shape_of(channel, kind)
        for pair in range(size):
            density = log_density(shape, own.residual[pair] + np.float32(shift))
            strays.faults += density + own.surprise[pair] <= STRAY_NATS
            strays.chances += 1
    nats = peak + np.log(mass * step) - np.log(len(SCALES)) - strays.faults * STRAY_NATS
    return nats + tally_nats(alignment.tally, alignment.totals[0].priced_nats), shift


@inner
def informative_edges(pairs: Floats, size: int, channel: int) -> float:
    """How many separate coincidences the match rests on."""
    count = 0.0
    for kind in range(2):
        own, shape = of_kind(pairs, kind), shape_of(channel, kind)
        for pair in range(size):
            nats = log_density(shape, own.residual[pair]) + own.surprise[pair]
            count += own.weight[pair] * (nats > 0 and own.ceiling[pair] > TELLING)
    return count


@kernel
def slope(pairs: Floats, size: int, scale: float) -> tuple[float, float, float]:
    """A robust fit of residual against time: its slope, that slope's error, and the mean time.

    Starts and ends have an intercept each, as their delays differ.
    """
    gradient = centre = 0.0
    spread = 1e-9
    levels, centres = np.zeros(2), np.zeros(2)
    for tolerance in (4 * scale + 0.5, 2 * scale + 0.1, 2 * scale):
        covariance, spread = 0.0, 1e-9
        for kind in range(2):
            own = of_kind(pairs, kind)
            mass, sum_t, sum_r, sum_tt, sum_tr = 1e-9, 0.0, 0.0, 0.0, 0.0
            for pair in range(size):
                time, residual = float(own.time[pair]), float(own.residual[pair])
                error = (residual - levels[kind] - gradient * (time - centres[kind])) / tolerance
                weight = (own.surprise[pair] < UNSURPRISING) / (1 + error * error) ** 2
                mass, sum_t, sum_r = mass + weight, sum_t + weight * time, sum_r + weight * residual
                sum_tt, sum_tr = sum_tt + weight * time * time, sum_tr + weight * time * residual
            centres[kind], levels[kind] = sum_t / mass, sum_r / mass
            covariance += sum_tr - sum_t * sum_r / mass
            spread += sum_tt - sum_t * sum_t / mass
        gradient = covariance / max(spread, 1e-9)
        centre = (centres[0] + centres[1]) / 2
    return gradient, 1.3 * scale / np.sqrt(max(spread, 1e-9)), centre
