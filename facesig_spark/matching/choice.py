"""Which of a scan's seeds are followed."""

from collections.abc import Callable

import numpy as np

from facesig_spark.matching.probes import Probes
from facesig_spark.matching.sieves import Sieve
from facesig_spark.matching.verify import LIKELY
from facesig_spark.signature.arrays import Floats


def in_waves(
    followed: Callable[[np.ndarray], np.ndarray],
    strong: np.ndarray,
    others: np.ndarray,
    probes: Probes,
    first_wave: Floats,
) -> np.ndarray:
    """Follow each probe's best strong seeds, and lesser ones only while its query finds matches.

    Where a whole panel comes and goes together, chance makes a strong seed of nearly every cell.
    """
    strong = strong[np.lexsort((-strong["score"], strong["probe"]))]
    rank = np.arange(len(strong)) - np.searchsorted(strong["probe"], strong["probe"])
    rank, size = rank / first_wave[strong["probe"]], 1
    waves = [followed(np.concatenate([strong[rank < size], others]))]
    while True:
        is_fruitful = np.isin(
            probes.query[strong["probe"]], waves[-1]["query"][waves[-1]["nats"] > LIKELY]
        )
        is_left = is_fruitful & (rank >= size)
        if not is_left.any():
            return np.concatenate(waves)
        strong, rank, size = strong[is_left], rank[is_left], 4 * size
        waves.append(followed(strong[rank < size]))


def contenders(best: np.ndarray, strong: np.ndarray, probes: Probes, sieve: Sieve) -> np.ndarray:
    """Flags those of each probe's `best` that are near its leading seed, and not hopeless."""
    leading = best["score"].max(axis=1, initial=-np.inf)
    np.maximum.at(leading, strong["probe"], strong["score"])
    hopeless = np.minimum(sieve.hopeless_score, sieve.hopeless_edge * np.diff(probes.edges.first))
    return (
        best["score"]
        > np.maximum(np.minimum(leading, sieve.highest_lead) - sieve.margin, hopeless)[
            :, np.newaxis
        ]
    )
