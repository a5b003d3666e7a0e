"""From a match's evidence and the size of its search to an e-value. docs/method.md explains it."""

import numpy as np

from facesig_spark.signature.arrays import Floats, Ints

# Markov's bound on a likelihood ratio is loose. On the hardest non-copies measured, short
# excerpts of a series, it overstates chance by a little more than this factor.
TIGHTENING = 110.0
TIGHTENED_FROM = (3, 9)  # informative edges: the bound is tight for a match that rests on few
# It is looser still where a longer query must agree from end to end.
LONG_TIGHTENING, LONG_FROM, PAIRED_SHARE = 12.0, (22, 28), 0.6
METHOD = "2"  # raise it when the search changes, and dedup gathers its evidence again
ALIKE_RATIO = 1.5  # of lengths, within which two videos may be duplicates
LEAST_SEARCH = 32.0  # seconds
ENOUGH_DISTINCT_EDGES = 5.0  # in a query
ENOUGH_PAIRED_EDGES = 3.0  # in a match


def log_evalues(
    nats: Floats, edges: Floats, tier: Ints, query: Ints, searched: Floats, distinct: Floats
) -> Floats:
    """For matches with so many informative `edges`, of queries with so many `distinct` ones.

    A match competes with the displacements at which the cast agreed about as well.
    """
    at_or_above = searched[:, ::-1].cumsum(axis=1)[:, ::-1]
    seconds = at_or_above[query, np.maximum(tier - 1, 0)] + LEAST_SEARCH
    whole_length = np.minimum(distinct[query], edges / PAIRED_SHARE) * (tier > 0)
    looseness = np.interp(edges, TIGHTENED_FROM, (0, np.log(TIGHTENING)))
    looseness += np.interp(whole_length, LONG_FROM, (0, np.log(LONG_TIGHTENING)))
    return np.log(seconds) - nats - looseness


def self_join_log_size(seconds: float) -> float:
    """Dedup tries every two minutes of a catalogue at every second of the rest."""
    return float(np.log((seconds + LEAST_SEARCH) * (1 + seconds / 120) / TIGHTENING))
