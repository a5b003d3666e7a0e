"""The paper's search (section 3): trusted quartets, base quartets, displacements and overlap."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import MS, extents, find_lane, first_at_least, sorted_order
from facesig_spark.matching.segments import SEGMENT
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

POPULAR = 4.0  # times the appearances of the query's typical person


class Rules(NamedTuple):
    trusted: int  # the most trusted quartets to try
    reject_share: float  # T_reject, as a share of the query's quartets
    threshold: float  # T_v: a search that reaches it tries no further trusted quartet
    top: int


class PersonIndex(NamedTuple):
    """The videos' lanes, ordered by person."""

    person: Ints
    lane: Ints
    video: Ints
    quartets_before: Ints


class Trusted(NamedTuple):
    """A query's quartets in the order to try them, and each one's range of the index."""

    row: Ints
    first_posting: Ints
    last_posting: Ints


class Trial(NamedTuple):
    """The displacements at which a trusted quartet of the query touches a base quartet."""

    query: int
    video: int
    low_ms: int
    high_ms: int


class Corners(NamedTuple):
    """Where the overlap, as a function of the displacement, changes its slope."""

    at_ms: Floats
    change: Floats


def search(queries: Signatures, videos: Signatures, rules: Rules) -> Records:
    """Each query's best videos. Both sides come from `as_signal`; `nats` holds the overlap."""
    lane = np.argsort(videos.person, kind="stable")
    video = np.repeat(np.arange(videos.size), np.diff(videos.first_lane))
    before = np.concatenate([[0], np.cumsum(np.diff(videos.first_quartet)[lane])])
    return _search(
        queries, videos, PersonIndex(videos.person[lane], lane, video[lane], before), rules
    )


@kernel
def _search(queries: Signatures, videos: Signatures, index: PersonIndex, rules: Rules) -> Records:
    extent = extents(queries)
    found, count = np.zeros(1024, SEGMENT), 0
    best, displacement_ms = (
        np.zeros(len(videos.first_lane) - 1),
        np.zeros(len(videos.first_lane) - 1),
    )
    corners = Corners(np.empty(1024), np.empty(1024))
    for query in range(len(extent)):
        trusted, area = _rank_trusted(queries, query, index)
        met = [0][:0]
        for rank in range(min(rules.trusted, len(trusted.row))):
            row, reached = trusted.row[rank], 0
            for posting in range(trusted.first_posting[rank], trusted.last_posting[rank]):
                video, lane = index.video[posting], index.lane[posting]
                for base in range(videos.first_quartet[lane], videos.first_quartet[lane + 1]):
                    low_ms = np.int64(videos.start_ms[base]) - queries.end_ms[row]
                    high_ms = np.int64(videos.end_ms[base]) - queries.start_ms[row]
                    trial = Trial(query, video, low_ms, high_ms)
                    size = _list_corners(queries, videos, trial, rules.reject_share, corners)
                    if size > len(corners.at_ms):
                        corners = Corners(np.empty(2 * size), np.empty(2 * size))
                        _list_corners(queries, videos, trial, rules.reject_share, corners)
                    shared, at_ms = _greatest_overlap(corners, size, trial) if size else (0.0, 0.0)
                    if shared > best[video]:
                        if best[video] == 0:
                            met.append(video)
                        best[video], displacement_ms[video] = shared, at_ms
            for video in met:
                reached += best[video] >= rules.threshold * area
            if reached >= rules.top:
                break
        met.sort()
        for place in sorted_order(np.array([-best[video] for video in met]))[: rules.top]:
            if count == len(found):
                found = np.concatenate((found, found))
            segment, video, count = found[count], met[place], count + 1
            segment.query, segment.video, segment.nats = query, video, best[video] * MS
            segment.offset, segment.speed = displacement_ms[video] * MS, 1.0
            segment.low, segment.high = extent[query].low, extent[query].high
        for video in met:
            best[video] = 0.0
    return found[:count]


@kernel
def _rank_trusted(queries: Signatures, query: int, index: PersonIndex) -> tuple[Trusted, float]:
    """The quartets of known persons, by falling area, with those of very popular persons last.

    Also returns the query's whole area.
    """
    first_lane, last_lane = queries.first_lane[query], queries.first_lane[query + 1]
    first, last = queries.first_quartet[first_lane], queries.first_quartet[last_lane]
    first_posting, last_posting = np.empty(last - first, np.int64), np.empty(last - first, np.int64)
    key, appearances = np.empty(last - first), np.empty(last - first)
    for lane in range(first_lane, last_lane):
        low = high = first_at_least(index.person, 0, len(index.person), queries.person[lane])
        while high < len(index.person) and index.person[high] == queries.person[lane]:
            high += 1
        for row in range(queries.first_quartet[lane], queries.first_quartet[lane + 1]):
            first_posting[row - first], last_posting[row - first] = low, high
            appearances[row - first] = index.quartets_before[high] - index.quartets_before[low]
            key[row - first] = -queries.confidence[row] * (
                queries.end_ms[row] - queries.start_ms[row]
            )
    area, known = -key.sum(), np.flatnonzero(appearances)
    if len(known):
        counts = appearances[known]
        key += (area + 1) * (
            appearances > POPULAR * counts[sorted_order(counts)[(len(counts) - 1) // 2]]
        )
    order = known[sorted_order(key[known])]
    return Trusted(first + order, first_posting[order], last_posting[order]), area


@inner
def _list_corners(
    queries: Signatures, videos: Signatures, trial: Trial, reject_share: float, corners: Corners
) -> int:
    """The overlap of two quartets is a trapezoid in the displacement: list its changes of slope.

    Returns their number, even if `corners` is too small, or 0 if the base quartet is rejected.
    """
    query, video, low_ms, high_ms = trial
    first_lane, last_lane = queries.first_lane[query], queries.first_lane[query + 1]
    allowed = reject_share * (queries.first_quartet[last_lane] - queries.first_quartet[first_lane])
    size = 0
    for own in range(first_lane, last_lane):
        lane = find_lane(videos, video, queries.person[own])
        first, last = (
            (videos.first_quartet[lane], videos.first_quartet[lane + 1]) if lane >= 0 else (0, 0)
        )
        for row in range(queries.first_quartet[own], queries.first_quartet[own + 1]):
            start, end = np.int64(queries.start_ms[row]), np.int64(queries.end_ms[row])
            first = other = first_at_least(videos.end_ms, first, last, float(start + low_ms + 1))
            while other < last and videos.start_ms[other] < end + high_ms:
                if size + 4 <= len(corners.at_ms):
                    height = min(queries.confidence[row], videos.confidence[other])
                    a, b = videos.start_ms[other], videos.end_ms[other]
                    for corner, at_ms in enumerate((a - end, b - start, a - start, b - end)):
                        corners.at_ms[size + corner] = at_ms
                        corners.change[size + corner] = height if corner < 2 else -height
                size, other = size + 4, other + 1
            allowed -= other == first
            if allowed < 0:
                return 0
    return size


@kernel
def _greatest_overlap(corners: Corners, size: int, trial: Trial) -> tuple[float, float]:
    """Appendix A: a maximum lies where two starts or two ends coincide and the slope falls."""
    best = best_ms = shared = gradient = previous_ms = 0.0
    for corner in sorted_order(corners.at_ms[:size]):
        at_ms, change = corners.at_ms[corner], corners.change[corner]
        shared, gradient, previous_ms = (
            shared + gradient * (at_ms - previous_ms),
            gradient + change,
            at_ms,
        )
        if change < 0 and trial.low_ms <= at_ms <= trial.high_ms and shared > best:
            best, best_ms = shared, at_ms
    return best, best_ms
