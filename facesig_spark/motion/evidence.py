"""How much an alignment proves: about the number of distinct patterns that both sides share.

Unrelated videos share cuts, slides, fades and countdowns. So a sample counts for nothing if it is
a jump, or comes again within two seconds, and the rest count once for all that they have in common.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.motion.patterns import FAINT, View, dot, flat, magnitudes

STILL = 0.25  # grey levels, at which a sample counts half
JUMP = 3.0  # times the change of both its neighbours, beyond which a sample counts ever less
REPEAT_LAGS = range(4, 12)  # samples
REPEAT_COSINES = (0.8, 0.93)  # from counting in full to not at all
BLOCK = 25  # samples that are made independent of each other
LEAST_VARIANCE = 0.2  # of a pattern, below which it is taken for noise in the others
CHANCE_AGREEMENT = 0.2  # what the best of many alignments reaches in the same set, unrelated
FEW_PATTERNS = 12  # beyond these, chance reaches half of that


class Agreement(NamedTuple):
    shared: float  # distinct patterns that both show
    possible: float  # what that would be, were the two sides the same

    @property
    def score(self) -> float:
        chance = CHANCE_AGREEMENT * (self.possible + min(self.possible, FEW_PATTERNS)) / 2
        return self.shared - chance

    @property
    def similarity(self) -> float:
        return max(0.0, self.shared / self.possible) if self.possible else 0.0


def agreement(*views: View) -> Agreement:
    """The best of some views. The first is as filmed, and says what each sample can be worth."""
    if not views[0].video.size or not views[0].seen.any():
        return Agreement(0, 0)
    most, found = 1.0, []
    for query, video, seen in views:
        sides = [flat(side)[:, seen.ravel() > 0] for side in (query, video)]
        of_query, of_video = (worth(side) * _is_moving(side) for side in sides)
        most = np.minimum(most, of_video)
        found.append(_weighed(sides, np.minimum(of_query, most)))
    return max(found, key=lambda one: one.score)


def _weighed(sides: list[np.ndarray], weights: np.ndarray) -> Agreement:
    shared = possible = 0.0
    for block in np.array_split(np.arange(len(weights)), max(1, round(len(weights) / BLOCK))):
        some, others = (_independent(side[block], weights[block]) for side in sides)
        shared += float(np.vdot(some, others))
        possible += float(np.linalg.norm(some) * np.linalg.norm(others))
    return Agreement(shared, possible)


def _is_moving(changes: np.ndarray) -> np.ndarray:
    """One encoder gives one still the same flicker every time, so faint change must not count."""
    power = magnitudes(changes) ** 4
    return power / (power + STILL**4)


def worth(changes: np.ndarray) -> np.ndarray:
    """From 0 to 1 for each sample, as (time, 1)."""
    size = magnitudes(changes)
    padded = np.pad(size, ((1, 1), (0, 0)))
    is_smooth = np.minimum(1, JUMP * np.maximum(padded[:-2], padded[2:]) / (size + 1e-9)) ** 2
    roots = changes / np.sqrt(np.abs(changes) + FAINT)
    roots /= np.sqrt(dot(roots, roots) + 1e-9)[:, np.newaxis]
    likeness = np.zeros(len(changes))
    for lag in REPEAT_LAGS:
        cosines = np.abs(dot(roots[lag:], roots[:-lag]))
        likeness[lag:] = np.maximum(likeness[lag:], cosines)
        likeness[:-lag] = np.maximum(likeness[:-lag], cosines)
    is_new = np.interp(likeness, REPEAT_COSINES, (1, 0))[:, np.newaxis]
    return is_smooth * is_new


def _independent(changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whitened patterns: their energy is about their rank, so a pan or a fade counts once."""
    roots = changes / (np.abs(changes) + FAINT)  # nearly the sign, which no contrast alters
    patterns = roots / (magnitudes(roots) + 1e-9)
    activity = np.square(patterns * weights).mean(axis=0)
    patterns /= np.sqrt(activity + 0.2 * activity.mean() + 1e-9)  # or one busy cell would rule
    patterns *= np.sqrt(_is_moving(changes)) / np.sqrt(dot(patterns, patterns) + 1e-9)[:, None]
    left, values, right = np.linalg.svd(patterns, full_matrices=False)
    return (left * (values / np.sqrt(values**2 + LEAST_VARIANCE))) @ right * weights
