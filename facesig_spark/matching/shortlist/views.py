"""The forms in which a query is scanned. Each view becomes probes, with seeds of their own."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.lanes import TOUCHING_MS, as_pulses
from facesig_spark.signature.arrays import (
    Ints,
    Signatures,
    concatenated,
    keep_lanes,
    keep_signatures,
    sizes,
)

# A view bridges briefer gaps, or a splitting tracker's would drown its edges.
GAP_MS, UNNAMED_GAP_MS = 500, 1500
# But where one person's shots touch, those gaps may be all that there is to go by. So if closing
# them leaves few pulses, and not most of them, the query is scanned as it is too.
FEW_PULSES, MOST = 16, 0.75


class Views(NamedTuple):
    signatures: Signatures
    query: Ints  # [view]
    by_timing: np.ndarray  # [view]: it is scanned without regard to who is who


def names_only(signatures: Signatures) -> Signatures:
    is_named = signatures.person >= 0
    return signatures if is_named.all() else keep_lanes(signatures, is_named)


def views_of(queries: Signatures, needs_timing: np.ndarray) -> Views:
    """Each query by its names, and those that need it by their timing too.

    So labels take nothing away from what the names alone would find.
    """
    parts = _bridged_and_not(names_only(queries), np.ones(queries.size, bool), by_timing=False)
    parts += _bridged_and_not(queries, needs_timing, by_timing=True)
    signatures, query, by_timing = zip(*parts, strict=True)
    return Views(concatenated(signatures), np.concatenate(query), np.concatenate(by_timing))


def _bridged_and_not(queries: Signatures, is_wanted: np.ndarray, *, by_timing: bool) -> list[Views]:
    query, whole = np.flatnonzero(is_wanted), keep_signatures(queries, is_wanted)
    bridged = as_pulses(whole, UNNAMED_GAP_MS if by_timing else GAP_MS)
    needs_gaps = sizes(as_pulses(whole, TOUCHING_MS)) < np.minimum(FEW_PULSES, MOST * sizes(whole))
    flags = np.full(len(query), by_timing)
    return [
        Views(bridged, query, flags),
        Views(keep_signatures(whole, needs_gaps), query[needs_gaps], flags[needs_gaps]),
    ]
