"""From a match's evidence and the size of its search to a bound on chance.

The evidence is a likelihood ratio, summed over offsets. So by Markov's inequality, chance gives
at most `seconds searched / ratio` matches this good. `calibration` measures how many it does give.
"""

import numpy as np

from facesig_spark.signature.arrays import Floats, Ints

METHOD = "5"  # raise it when the search changes, and dedup gathers its evidence again
ALIKE_RATIO = 1.5  # of lengths, within which two videos may be duplicates
LEAST_SEARCH = 32.0  # seconds
ENOUGH_DISTINCT_EDGES = 5.0  # in a query
ENOUGH_PAIRED_EDGES = 3.0  # in a match
# Of a match's pulses, the share that belong to persons whom the other side does not show.
SOME_STRANGERS, MANY_STRANGERS = 0.2, 0.5
NAMELESS = -1  # in place of a guest's code: most of the match rests on labels
SOME_LIKENESS = 3.0  # nats, which few of chance's seeds reach
LIKELY_LOG_BOUND = 1.5  # about one non-copy in a hundred does so well, on the hardest data known


def log_bounds(nats: Floats, tier: Ints, query: Ints, searched: Floats) -> Floats:
    """A match competes with the displacements at which the cast agreed about as well."""
    at_or_above = searched[:, ::-1].cumsum(axis=1)[:, ::-1]
    return np.log(at_or_above[query, np.maximum(tier - 1, 0)] + LEAST_SEARCH) - nats
