"""The playback rates that a copy may have, and what each costs in evidence."""

import numpy as np

from facesig_spark.matching.compiled.jit import inner
from facesig_spark.signature.arrays import Floats

FILM_TO_PAL = 25 / 23.976
SLOWEST, FASTEST = 0.8, 1.25
DRIFT = 0.01  # how far from a standard rate a copy is followed by default
STANDARD = np.array([1.0, FILM_TO_PAL, 1 / FILM_TO_PAL])
STANDARD_PRIOR = np.array([0.9, 0.025, 0.025])
DRIFT_PRIOR, ANY_SPEED_PRIOR = 0.05, 0.5


def speed_groups(any_speed: bool) -> Floats:
    """The rates to scan, in rows that share one comparison of casts."""
    if not any_speed:
        return STANDARD[np.newaxis].copy()
    # A step that leaves the ends of a typical window within a second or so of their place.
    step = (FASTEST / SLOWEST) ** (1 / 20)
    return step ** (np.arange(-9, 10, 3)[:, np.newaxis] + np.array([0, 1, -1]))


@inner
def choose_speed(fitted: float, error: float, any_speed: bool) -> tuple[float, float]:
    """The likeliest rate given a fitted one, and the nats to add for having chosen it."""
    best, best_prior, best_fit = 1.0, 0.0, -np.inf
    for index in range(2 * len(STANDARD)):
        standard, prior = STANDARD[index // 2], STANDARD_PRIOR[index // 2]
        if index % 2 == 0:
            speed, prior = standard, prior * (1 - ANY_SPEED_PRIOR * any_speed)
        else:
            low, high = standard * (1 - DRIFT), standard * (1 + DRIFT)
            low, high, prior = (
                (SLOWEST, FASTEST, ANY_SPEED_PRIOR)
                if any_speed
                else (low, high, prior * DRIFT_PRIOR)
            )
            speed = min(max(fitted, low), high)
            prior *= min(1.0, np.sqrt(2 * np.pi) * error / (high - low))
        fit = np.log(prior) - 0.5 * ((speed - fitted) / error) ** 2
        if fit > best_fit:
            best, best_prior, best_fit = speed, np.log(prior), fit
    return best, best_prior


@inner
def nearest_standard(speed: float, any_speed: bool) -> tuple[float, float]:
    """The standard rate that is nearest, and the nats to add for having chosen it."""
    nearest = 0
    for index in range(len(STANDARD)):
        if abs(STANDARD[index] - speed) < abs(STANDARD[nearest] - speed):
            nearest = index
    return STANDARD[nearest], np.log(STANDARD_PRIOR[nearest] * (1 - ANY_SPEED_PRIOR * any_speed))
