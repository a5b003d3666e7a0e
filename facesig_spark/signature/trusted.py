"""The persons through whom a query is looked up."""

import numpy as np

from facesig_spark.signature.arrays import Signatures

# A video is searched only if its cast accounts for this share of the quartets in a query's window.
LEAST_SHARE = 0.1
WINDOW_PULSES = 48


def trusted_lanes(queries: Signatures) -> np.ndarray:
    """Flags all but a short query's least seen persons, who together fall below LEAST_SHARE.

    Those are mostly misrecognitions, and a video that shows only them would not be searched.
    """
    counts = np.diff(queries.first_quartet)
    owner = np.repeat(np.arange(queries.size), np.diff(queries.first_lane))
    before = queries.first_quartet[queries.first_lane]
    total = np.diff(before)[owner]
    order = np.lexsort((counts, owner))
    so_far = np.empty_like(counts)
    so_far[order] = np.cumsum(counts[order]) - before[owner]
    return (so_far >= LEAST_SHARE * total) | (total > WINDOW_PULSES)
