"""How much a search may pass over. docs/method.md gives the reasons."""

from typing import NamedTuple

import numpy as np

from facesig_spark.signature.arrays import Floats


class Pruning(NamedTuple):
    appearances: tuple[int, ...]  # a person who is seen this many times in the videos...
    agreements: tuple[float, ...]  # ...asks for this agreement of casts
    near_the_best: float = 0.25  # a cell that agrees this much less than its video's best is passed
    least_share: float = 0.1  # of a window's pulses, whose persons a video must show
    seeds: int = 8  # kept for each probe
    margin: float = 5.0  # a seed that scores this much below its probe's best is not followed
    highest_lead: float = np.inf  # a best seed counts as no better than this
    # Nor is one below both of these. About one true match in a thousand is, from a poor recogniser.
    hopeless_score: float = -55.0
    hopeless_edge: float = -0.85
    faint_score: float = -10.0  # a seed below this is followed only if it has shared cuts
    promising: float = 4  # of the seeds found without names, those followed if two videos hold it
    promising_by_names: float = 2  # and of those that were found by names, among labels
    # A query that has names follows a seed without them only if it promises more than this.
    # A mostly named one asks as much of its score.
    least_timing_score: float = 12.0
    # Without names, a probe may take exact sums in vain at this share of all seconds and speeds.
    # Among few videos that costs little, and it may take so many in all.
    vain_share: float = 0.001
    vain_sums: float = 10_000
    thorough_share: float = 0.002  # above this, other speeds are tried at every second too
    patience: float = 32.0  # strong seeds that may fail before a probe asks for stronger

    def least_agreement(self, seen: np.ndarray) -> Floats:
        agreements = np.interp(
            np.log(np.maximum(seen, 1)), np.log(self.appearances), self.agreements
        )
        return agreements.astype(np.float32)


# A poor recogniser's copy may agree at 0.1. Under the paper's noise, 99.7% of excerpts of 32
# quartets agree at 0.7, and of 48 at 0.76. A regular is seen about 75 times an hour.
USUAL = Pruning((4_000, 12_000, 600_000), (0.0625, 0.64, 0.75))
EVERY_HOLDER = USUAL._replace(margin=12.0, highest_lead=12.0, faint_score=-np.inf)
RETRIEVAL = Pruning(
    (1,),
    (0.0625,),
    margin=np.inf,
    hopeless_score=-np.inf,
    faint_score=-np.inf,
    promising=np.inf,
    promising_by_names=np.inf,
    least_timing_score=-np.inf,
    vain_share=0.01,
)
# Steps, so that a pair's least agreement stays put as the catalogue grows.
SELF_JOIN = Pruning((3_999, 4_000, 99_999, 100_000), (0.0625, 0.66, 0.66, 0.76), seeds=4)


def unless_exhaustive(pruning: Pruning, is_exhaustive: bool) -> Pruning:
    none = RETRIEVAL._replace(
        agreements=(0.0,),
        near_the_best=1.0,
        least_share=0.0,
        seeds=4 * pruning.seeds,
        vain_share=1.0,
        patience=np.inf,
    )
    return none if is_exhaustive else pruning
