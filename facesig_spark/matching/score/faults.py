"""What can befall a pulse, a gap, an edge or a person in a copy, and what that costs.

A tally has a row for each kind: how often it happened, and how often it could have.
"""

import math

import numpy as np

from facesig_spark.matching.compiled.jit import kernel
from facesig_spark.signature.arrays import Floats, Records

# The brief form of each of the first four, which tools lose more easily, is that number plus one.
INVENTED, DROPPED, SPLIT, MERGED, LOST, STRAY = 0, 2, 4, 6, 8, 9
PRICED = 10  # a pulse that timing noise erased: it has a price of its own, and no rate
KINDS = 11
TALLY = np.dtype([("faults", np.float64), ("chances", np.float64)])
BRIEF_PULSE, BRIEF_GAP = 1.0, 1.5

# A rate's prior, as faults and survivals seen before any data. Weak, as tools differ widely.
PRIOR_FAULTS, PRIOR_SURVIVALS = np.array(
    [
        (0.5, 6.0),  # invented
        (0.5, 5.0),
        (0.7, 4.0),  # dropped
        (1.0, 2.0),
        (0.1, 10.0),  # split
        (0.1, 0.7),
        (0.1, 10.0),  # merged
        (0.1, 0.7),
        (0.3, 4.0),  # lost
        (0.2, 10.0),  # stray
    ]
).T.copy()
STRAY_NATS = -3.5
LOST_NATS = -3.0
# For a first pairing, before any rate is known. Nobody is given up for lost yet.
TYPICAL_COSTS = np.array([-2.0, -2.0, -2.2, -1.5, -4.0, -1.0, -4.0, -1.8, -np.inf])


@kernel
def new_tally() -> Records:
    return np.zeros(KINDS, TALLY)


@kernel
def _adds_edges(kind: int) -> bool:
    return kind // 2 == INVENTED // 2 or kind // 2 == SPLIT // 2


@kernel
def fitted_costs(tally: Records) -> Floats:
    """What one more fault of each kind costs, at the rates seen so far."""
    costs = np.full(len(TYPICAL_COSTS), LOST_NATS)
    for kind in range(LOST):
        # One fewer, or a fault that the last pairing merely tried out would pay for itself.
        faults = PRIOR_FAULTS[kind] + max(0.0, tally[kind].faults - 1)
        rate = faults / (PRIOR_FAULTS[kind] + PRIOR_SURVIVALS[kind] + tally[kind].chances)
        costs[kind] = np.log(rate) + (1 - rate if _adds_edges(kind) else 0.0)
    return costs


@kernel
def tally_nats(tally: Records, priced_nats: float) -> float:
    """The log likelihood of the faults, with each rate averaged over its prior."""
    nats = priced_nats
    for kind in range(PRICED):
        faults, chances = tally[kind].faults, tally[kind].chances
        if chances == 0:
            continue
        bad, good = PRIOR_FAULTS[kind], PRIOR_SURVIVALS[kind]
        if faults:
            nats += math.lgamma(bad + faults) - math.lgamma(bad)
        if _adds_edges(kind):
            # A Poisson stream with a gamma prior, against chance's own stream of such edges.
            nats += (
                faults + bad * np.log(bad + good) - (bad + faults) * np.log(bad + good + chances)
            )
        else:
            nats += math.lgamma(good + chances - faults) - math.lgamma(good)
            nats += math.lgamma(bad + good) - math.lgamma(bad + good + chances)
    return nats
