"""The fast inner loops against slow, plain versions."""

import re
from functools import cache

import numba
import numpy as np
import pytest

from facesig_spark.matching.compiled.vectors import WIDTH, bits_at_least, lowest_bit, sum_rows
from facesig_spark.matching.score import pairing
from facesig_spark.matching.score.chance import CHANCE
from facesig_spark.matching.score.channels import SCALES, log_density, shape_of
from facesig_spark.matching.score.faults import STRAY_NATS, TYPICAL_COSTS


@numba.njit
def both_sums(curves, at, rows, weight, count, out):
    weighted = sum_rows(curves, at, rows, weight, count, out[0])
    return weighted, sum_rows(curves, at, rows, None, count, out[1])


@numba.njit
def places_at_least(sums, at, bar):
    bits, places = bits_at_least(sums, at, bar), []
    while bits:
        places.append(lowest_bit(bits))
        bits &= bits - 1
    return places


@pytest.mark.parametrize("seed", range(10))
def test_the_vector_sum_is_the_plain_sum_with_wrapping(seed):
    rng = np.random.default_rng(seed)
    curves = rng.integers(-(2**15), 2**15, 1000).astype(np.int16)
    rows, weight = rng.integers(900, size=40, dtype=np.int32), curves[:40]
    out = np.zeros((2, WIDTH), np.int16)
    greatest = both_sums(curves, 7, rows, weight, 38, out)

    terms = curves[rows[:38, None] + 7 + np.arange(WIDTH)].astype(int)
    expected = np.array([(terms * weight[:38, None]).sum(axis=0), terms.sum(axis=0)])
    assert out.tolist() == expected.astype(np.int16).tolist()
    assert list(greatest) == out.max(axis=1).tolist()
    at_least = np.flatnonzero(curves[5 : 5 + WIDTH] >= curves[9]).tolist()
    assert places_at_least(curves, 5, curves[9]) == at_least


def test_the_sums_compile_to_vector_instructions():
    numbers = np.zeros((2, WIDTH), np.int16)
    both_sums(numbers[0], 0, np.zeros(1, np.int32), numbers[1], 1, numbers)
    (code,) = both_sums.inspect_asm().values()
    assert re.search(r"paddw|add\s+v\d+\.8h|add\.8h", code)  # x86, or ARM in either syntax


@pytest.mark.parametrize("channel", range(len(SCALES)))
@pytest.mark.parametrize("kind", [0, 1])
def test_each_channel_is_a_density(channel, kind):
    residuals, step = np.linspace(-40 * SCALES[channel], 40 * SCALES[channel], 8001, retstep=True)
    shape = shape_of(channel, kind)
    mass = step * sum(np.exp(log_density(shape, np.float32(residual))) for residual in residuals)
    assert 0.85 < mass < 1.001


def best_pairing(time, skip, mine, theirs, channel, surprise):
    """Every order-keeping pairing, tried by recursion."""
    near = (1 + 3 * SCALES[channel]) / 2

    def earns(kind, i, j):
        residual = np.float32(time[0, 2 * i + kind] - time[1, 2 * j + kind])
        return max(STRAY_NATS, log_density(shape_of(channel, kind), residual) + surprise)

    @cache
    def between(i, j):
        ways = [0.0] if (i, j) == (mine, theirs) else []
        ways += [skip[0, 2 * i] + between(i + 1, j)] if i < mine else []
        ways += [skip[1, 2 * j] + between(i, j + 1)] if j < theirs else []
        ways += [earns(0, i, j) + inside(i, j)] if i < mine and j < theirs else []
        return max(ways)

    @cache
    def inside(i, j):
        if max(time[1, 2 * j] - time[0, 2 * i + 1], time[0, 2 * i] - time[1, 2 * j + 1]) >= near:
            return -np.inf
        ways = [earns(1, i, j) + between(i + 1, j + 1)]
        ways += [skip[0, 2 * i + 1] + inside(i + 1, j)] if i + 1 < mine else []
        ways += [skip[1, 2 * j + 1] + inside(i, j + 1)] if j + 1 < theirs else []
        return max(ways)

    return between(0, 0)


@pytest.mark.parametrize("seed", range(150))
def test_the_banded_pairing_finds_the_best_of_all_pairings(seed):
    rng = np.random.default_rng(seed)
    channel, (mine, theirs) = int(rng.integers(len(SCALES))), map(int, rng.integers(0, 12, 2))
    tables = pairing.tables_for(mine + theirs)
    for side, pulses in enumerate((mine, theirs)):
        tables.time[side, : 2 * pulses] = (
            10 + rng.exponential(40 / (pulses + 1), 2 * pulses).cumsum()
        )
        pairing.price_leftovers(tables, side, pulses, -np.inf, np.inf, channel, TYPICAL_COSTS)
    chance = np.zeros(2 * mine, CHANCE)
    chance["surprise"], chance["ceiling"], chance["weight"] = 3, 99, 1

    best, every = pairing.pair_up(
        tables, mine, theirs, chance, pairing.Frame(0.0, 1e9, 1e9), channel
    )
    assert best == pytest.approx(
        best_pairing(tables.time, tables.skip, mine, theirs, channel, 3.0), abs=1e-3
    )
    assert best <= every <= best + 0.7 * 2 * min(mine, theirs) + 1e-6
