"""The parts of `make refit` that need no trial."""

import numpy as np
from bench import refit


def test_a_constant_is_changed_in_place_and_nothing_else_is():
    source = "SIZE = 4\nLOW, HIGH = -8.0, 0.5  # nats\n\n\ndef f():\n    return 0.5\n"
    assert refit.scaled(source, 0, 1.4) == (
        source.replace("HIGH = -8.0, 0.5", "HIGH = -8.0, 0.7"),
        0.5,
        0.7,
    )


def test_the_fitted_constants_are_found_and_units_are_not():
    names = {constant.name for constant in refit.constants(refit.PACKAGE)}
    assert {"STRAY_NATS", "STRONG_SCORE", "GREATEST_SCALE"} <= names and "MS" not in names


def test_a_gain_must_stand_out_from_the_noise():
    assert refit.is_better(np.zeros(9), np.ones(9))
    assert not refit.is_better(np.array([0, 0, 0, 1, 1]), np.array([1, 1, 1, 0, 0]))
