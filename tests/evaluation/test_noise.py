from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from facesig_spark import InputError, Noise
from facesig_spark.evaluation.appearances import QUARTET
from facesig_spark.evaluation.noise import degrade
from facesig_spark.evaluation.options import NO_NOISE

CAST = np.array([7, 3, 5])
CLEAN = np.array([(7, 100 * k, 100 * k + 40, 0.5) for k in range(5000)], QUARTET)


def degraded(quartets=CLEAN, **levels):
    return degrade(np.random.default_rng(0), quartets, CAST, replace(NO_NOISE, **levels))


def changed(rows):
    return [name for name in QUARTET.names if not np.array_equal(rows[name], CLEAN[name])]


def test_no_noise_changes_nothing():
    assert changed(degraded()) == []


def test_splits_leave_gaps_inside_an_appearance_and_strike_doubtful_ones_more():
    rows = degraded(split=0.05)
    assert len(rows) / len(CLEAN) == approx(1 + 0.05 * 40, rel=0.05)
    assert (rows["start"][1:] > rows["end"][:-1]).all() and (rows["end"] % 100 <= 40).all()
    clear = CLEAN.copy()
    clear["confidence"] = 1
    assert len(degraded(clear, split=0.05)) < 0.75 * len(rows)


def test_confidence_noise():
    rows = degraded(confidence=0.1)
    assert changed(rows) == ["confidence"]
    assert rows["confidence"].std() == approx(0.1, rel=0.05)


def test_spurious_quartets_join_the_true_ones():
    rows = degraded(spurious=0.3)
    assert np.isin(CLEAN, rows).all() and set(rows["person"]) == set(CAST)
    assert len(rows) / len(CLEAN) == approx(1.3, rel=0.02)


def test_starts_are_exponentially_late_and_ends_normally_off():
    rows = degraded(detector=2)
    late, off = rows["start"] - CLEAN["start"], rows["end"] - CLEAN["end"]
    assert changed(rows) == ["start", "end"] and late.min() >= 0
    assert [late.mean(), late.std(), off.mean(), off.std()] == approx([2, 2, 0, 2], abs=0.12)


def test_deletions_leave_the_rest_alone():
    rows = degraded(deletion=0.3)
    assert np.isin(rows, CLEAN).all() and len(rows) / len(CLEAN) == approx(0.7, abs=0.02)


def test_a_wrong_name_is_another_of_the_cast():
    rows = degraded(recogniser=0.4)
    assert changed(rows) == ["person"]
    assert [(rows["person"] == person).mean() for person in CAST] == approx(
        [0.6, 0.2, 0.2], abs=0.02
    )


def test_merges_bridge_only_one_persons_short_gaps():
    rows = np.array(
        [(7, 0, 2, 1), (7, 3, 4, 1), (3, 4, 5, 1), (7, 5, 6, 1), (7, 9, 10, 1)], QUARTET
    )
    assert degraded(rows, merge=1).tolist() == [(7, 0, 6, 1), (3, 4, 5, 1), (7, 9, 10, 1)]


def test_noise_may_leave_nothing():
    assert len(degraded(deletion=1, merge=1, split=1, recogniser=1)) == 0


@pytest.mark.parametrize("level", [-0.1, 1.5, float("nan")])
def test_a_chance_outside_0_to_1_is_refused(level):
    with pytest.raises(InputError, match="recogniser noise must be from 0 to 1"):
        Noise(recogniser=level)
