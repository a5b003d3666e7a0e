"""Decoys: queries that are like the real ones, but can't be copies. They show what chance gives.

A decoy is its query run backwards, with waits of about one length swapped among themselves. It
keeps the cast, the pace, the sampling grid and who comes and goes with whom.
"""

import numpy as np

from facesig_spark.matching.calibration import LONGEST_DECOY
from facesig_spark.matching.compiled.jit import kernel
from facesig_spark.matching.lanes import sorted_order
from facesig_spark.signature.arrays import Ints, Signatures, from_rows, sizes

ONE_CUT_MS = 300  # edges that follow each other sooner stay together
SWAP_SPREAD = 0.7  # waits trade places with those of about half to twice their length


def decoys_of(queries: Signatures, source: Ints, seeds: Ints) -> Signatures:
    """A decoy of each query in `source`. It depends on that query and its seed alone."""
    room = np.empty((4, np.minimum(sizes(queries)[source], LONGEST_DECOY).sum()), np.int64)
    owner, person, start_ms, end_ms = room[:, : _fill(queries, source, seeds, room)]
    return from_rows(len(source), owner, person, start_ms, end_ms, np.ones(len(owner)))


@kernel
def _fill(queries: Signatures, source: Ints, seeds: Ints, room: Ints) -> int:
    """Write a column of owner, person, start and end for each quartet. Returns how many."""
    count = 0
    for decoy, query in enumerate(source):
        np.random.seed(seeds[decoy])
        rows = _excerpt(queries, query)
        times = np.concatenate((queries.start_ms[rows], queries.end_ms[rows]))
        times = _reversed_and_swapped(times.astype(np.float64))
        for index, row in enumerate(rows):
            lane = np.searchsorted(queries.first_quartet, row, "right") - 1
            room[0, count], room[1, count] = decoy, queries.person[lane]
            room[2, count], room[3, count] = times[len(rows) + index], times[index]
            count += 1
    return count


@kernel
def _excerpt(queries: Signatures, query: int) -> Ints:
    first = queries.first_quartet[queries.first_lane[query]]
    last = queries.first_quartet[queries.first_lane[query + 1]]
    begin = np.random.randint(max(0, last - first - LONGEST_DECOY) + 1)
    order = sorted_order(queries.start_ms[first:last].astype(np.float64))
    return first + order[begin : begin + LONGEST_DECOY]


@kernel
def _reversed_and_swapped(times: np.ndarray) -> np.ndarray:
    order = sorted_order(times)
    waits = np.zeros(len(times))
    for rank in range(1, len(times)):
        waits[rank] = times[order[rank]] - times[order[rank - 1]]
    places = np.flatnonzero(waits > ONE_CUT_MS)
    lengths, blurred = waits[places], np.empty(len(places))
    for index, length in enumerate(lengths):
        blurred[index] = np.log(length) + np.random.normal(0.0, SWAP_SPREAD)
    for taker, giver in zip(sorted_order(blurred), sorted_order(lengths)):  # noqa: B905
        waits[places[taker]] = lengths[giver]
    result, now = np.empty(len(times)), times[order[-1]]
    for rank, edge in enumerate(order):
        now -= waits[rank]
        result[edge] = now
    return result
