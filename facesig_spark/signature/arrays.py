"""Many signatures as flat arrays, the form that the kernels read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Records = NDArray[Any]  # of a structured dtype
Record = Any  # one of them: in a kernel, its fields are attributes


class Signatures(NamedTuple):
    """A lane is one person's quartets in one signature.

    Signature `s` owns lanes `first_lane[s] : first_lane[s + 1]`, ordered by person.
    Lane `k` owns quartets `first_quartet[k] : first_quartet[k + 1]`, ordered by start.
    """

    first_lane: NDArray[np.int64]
    person: NDArray[np.int64]
    first_quartet: NDArray[np.int64]
    start_ms: NDArray[np.int32]
    end_ms: NDArray[np.int32]
    confidence: NDArray[np.float32]

    @property
    def size(self) -> int:
        return len(self.first_lane) - 1


def offsets(counts: Ints) -> NDArray[np.int64]:
    """Where each run begins, and the last one ends, given the runs' lengths."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def from_rows(
    size: int, owner: Ints, person: Ints, start_ms: Ints, end_ms: Ints, confidence: Floats
) -> Signatures:
    """Group flat quartets, in any order, into `size` signatures numbered by `owner`."""
    people, rank = np.unique(person, return_inverse=True)
    return from_ranked_rows(size, owner, people, rank, start_ms, end_ms, confidence)


def from_ranked_rows(
    size: int,
    owner: Ints,
    people: Ints,
    rank: Ints,
    start_ms: Ints,
    end_ms: Ints,
    confidence: Floats,
) -> Signatures:
    """The same, with each row's person given as an index into the sorted `people`."""
    lane = owner.astype(np.int64) * len(people) + rank
    order = _order(lane, start_ms, end_ms, confidence)
    lane = lane[order]
    first_quartet = np.flatnonzero(np.diff(lane, prepend=-1, append=-1))
    first_quartet = first_quartet if len(lane) else np.zeros(1, np.int64)
    lane_owner, lane_rank = np.divmod(lane[first_quartet[:-1]], max(1, len(people)))
    return Signatures(
        first_lane=offsets(np.bincount(lane_owner, minlength=size)),
        person=people[lane_rank].astype(np.int64),
        first_quartet=first_quartet,
        start_ms=start_ms[order].astype(np.int32, copy=False),
        end_ms=end_ms[order].astype(np.int32, copy=False),
        confidence=confidence[order].astype(np.float32, copy=False),
    )


def _order(lane: Ints, start_ms: Ints, end_ms: Ints, confidence: Floats) -> Ints:
    """One order for any arrival order, so that equal content has equal bytes."""
    order = np.argsort(lane, kind="stable")
    sorted_lane = lane[order]
    # Rows mostly arrive in time order, so only the lanes that don't pay for the full sort.
    unordered = (np.diff(start_ms[order]) <= 0) & (np.diff(sorted_lane) == 0)
    redo = np.isin(sorted_lane, sorted_lane[1:][unordered])
    rows = order[redo]
    order[redo] = rows[np.lexsort((confidence[rows], end_ms[rows], start_ms[rows], lane[rows]))]
    return order


def cut(signatures: Signatures, low_ms: Ints, high_ms: Ints) -> Signatures:
    """Each signature's part between its own two times."""
    counts = np.diff(signatures.first_quartet)
    owner = np.repeat(np.repeat(np.arange(signatures.size), np.diff(signatures.first_lane)), counts)
    start, end = (
        np.maximum(signatures.start_ms, low_ms[owner]),
        np.minimum(signatures.end_ms, high_ms[owner]),
    )
    kept = start < end
    person, confidence = np.repeat(signatures.person, counts)[kept], signatures.confidence[kept]
    return from_rows(signatures.size, owner[kept], person, start[kept], end[kept], confidence)


def keep_lanes(signatures: Signatures, stays: np.ndarray) -> Signatures:
    counts = np.diff(signatures.first_quartet)
    rows = np.repeat(stays, counts)
    return Signatures(
        offsets(stays)[signatures.first_lane],
        signatures.person[stays],
        offsets(counts[stays]),
        signatures.start_ms[rows],
        signatures.end_ms[rows],
        signatures.confidence[rows] if len(signatures.confidence) else signatures.confidence,
    )


def keep_signatures(signatures: Signatures, stays: np.ndarray) -> Signatures:
    if stays.all():
        return signatures
    lanes = np.diff(signatures.first_lane)
    kept = keep_lanes(signatures, np.repeat(stays, lanes))
    return kept._replace(first_lane=offsets(lanes[stays]))


def concatenated(parts: Sequence[Signatures]) -> Signatures:
    """Without their confidences, which the search does not read."""
    return Signatures(
        offsets(np.concatenate([np.diff(part.first_lane) for part in parts])),
        np.concatenate([part.person for part in parts]),
        offsets(np.concatenate([np.diff(part.first_quartet) for part in parts])),
        np.concatenate([part.start_ms for part in parts]),
        np.concatenate([part.end_ms for part in parts]),
        np.empty(0, np.float32),
    )


def sizes(signatures: Signatures) -> NDArray[np.int64]:
    """The number of quartets in each."""
    return np.diff(signatures.first_quartet[signatures.first_lane])
