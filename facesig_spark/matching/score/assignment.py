"""Which of a video's persons each of a query's is: by name, or else by when they appear.

A label that holds in one video only has a negative key, and may be anyone whom no name has taken.
"""

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import NOBODY, find_lane
from facesig_spark.matching.score.agreement import add_agreements, appearing
from facesig_spark.matching.segments import Line
from facesig_spark.signature.arrays import Floats, Ints, Record, Records, Signatures

SHOWN_PULSE = 0.3  # what a pulse of the video's must earn, as a busy scene agrees with anything

ASSIGNED = np.dtype([("segment", np.int64), ("query_person", np.int64), ("video_person", np.int64)])


@kernel
def by_name(queries: Signatures, query: int, videos: Signatures, video: int) -> Ints:
    """The video's lane for each of the query's."""
    people = queries.person[queries.first_lane[query] : queries.first_lane[query + 1]]
    partner = np.empty(len(people), np.int64)
    for own, person in enumerate(people):
        partner[own] = find_lane(videos, video, person) if person >= 0 else NOBODY
    return partner


@inner
def has_labels(signatures: Signatures, index: int) -> bool:
    first = signatures.first_lane[index]
    return bool(first < signatures.first_lane[index + 1] and signatures.person[first] < 0)


@kernel
def by_timing(
    queries: Signatures,
    query: int,
    videos: Signatures,
    video: int,
    line: Line,
    given: Ints,
) -> tuple[Ints, float]:
    """The `given` partners, and the best one-to-one assignment of the others on the line.

    Also returns the log of that assignment's prior: each label could have been any of those left.
    """
    partner = given.copy()
    if not (has_labels(queries, query) or has_labels(videos, video)):
        return partner, 0.0
    mine, theirs, gain = _gains(queries, query, videos, video, line, given)
    nats, left = 0.0, len(theirs)
    for row, column in enumerate(best_assignment(gain)):
        if gain[row, column] > 0:
            partner[mine[row].lane - queries.first_lane[query]] = theirs[column].lane
            nats, left = nats - np.log(left), left - 1
    return partner, nats


@kernel
def cast_agreement(
    queries: Signatures, query: int, videos: Signatures, video: int, line: Line
) -> float:
    """How well the persons pair up on the line, by name or else greedily, the best two first."""
    nobody = np.full(queries.first_lane[query + 1] - queries.first_lane[query], NOBODY)
    _, theirs, gain = _gains(queries, query, videos, video, line, nobody)
    total = 0.0
    for _ in range(min(len(gain), len(theirs))):
        row, column = divmod(gain.argmax(), gain.shape[1])
        total += gain[row, column]
        gain[row], gain[:, column] = 0, 0
    for lane in theirs:
        total -= SHOWN_PULSE * (lane.stop - lane.begin)
    return total


@kernel
def _gains(
    queries: Signatures, query: int, videos: Signatures, video: int, line: Line, given: Ints
) -> tuple[Records, Records, Floats]:
    """The free lanes of each side on the line, and the agreement of each two that may be one."""
    offset, speed, low, high = line
    is_taken = np.zeros(videos.first_lane[video + 1] - videos.first_lane[video], np.bool_)
    for lane in given:
        if lane != NOBODY:
            is_taken[lane - videos.first_lane[video]] = True
    mine = appearing(queries, query, low, high, given != NOBODY)
    theirs = appearing(videos, video, offset + speed * low, offset + speed * high, is_taken)

    # No gain is negative, so spare columns are needed only if the video has too few persons.
    gain = np.zeros((len(mine), max(len(mine), len(theirs))))
    add_agreements(gain, queries, mine, videos, theirs, line)
    for row in range(len(mine)):
        for column in range(len(theirs)):
            one, other = queries.person[mine[row].lane], videos.person[theirs[column].lane]
            if min(one, other) >= 0 and one != other:
                gain[row, column] = 0
    return mine, theirs, gain


@kernel
def best_assignment(gain: Floats) -> Ints:
    """Each row's column, for the greatest total: the Hungarian method, by shortest paths."""
    rows, columns = gain.shape
    row_price, price = np.zeros(rows), np.zeros(columns + 1)
    holder, previous = np.full(columns + 1, NOBODY), np.zeros(columns + 1, np.int64)
    slack, is_reached = np.empty(columns), np.empty(columns + 1, np.bool_)
    for row in range(rows):
        at = columns  # a spare column holds the new row until a path frees a real one
        holder[at], slack[:], is_reached[:] = row, np.inf, False
        while holder[at] != NOBODY:
            is_reached[at] = True
            step, nearest = np.inf, 0
            for column in range(columns):
                if not is_reached[column]:
                    cost = -gain[holder[at], column] - row_price[holder[at]] - price[column]
                    if cost < slack[column]:
                        slack[column], previous[column] = cost, at
                    if slack[column] < step:
                        step, nearest = slack[column], column
            for column in range(columns + 1):
                if is_reached[column]:
                    row_price[holder[column]] += step
                    price[column] -= step
                else:
                    slack[column] -= step
            at = nearest
        while at != columns:
            holder[at], at = holder[previous[at]], previous[at]
    chosen = np.empty(rows, np.int64)
    for column in range(columns):
        if holder[column] != NOBODY:
            chosen[holder[column]] = column
    return chosen


@kernel
def of_segment(queries: Signatures, videos: Signatures, segment: Record) -> Ints:
    query, video = int(np.int64(segment.query)), int(np.int64(segment.video))
    line = Line(segment.offset, segment.speed, segment.low, segment.high)
    named = by_name(queries, query, videos, video)
    partner, _ = by_timing(queries, query, videos, video, line, named)
    return partner


@kernel
def assigned(queries: Signatures, videos: Signatures, segments: Records) -> Records:
    """Each pair of persons that timing made, as ASSIGNED."""
    pairs, count = np.empty(1024, ASSIGNED), 0
    for index in range(len(segments)):
        query, video = segments[index].query, segments[index].video
        if has_labels(queries, query) or has_labels(videos, video):
            for own, lane in enumerate(of_segment(queries, videos, segments[index])):
                mine = queries.person[queries.first_lane[query] + own]
                if lane != NOBODY and min(mine, videos.person[lane]) < 0:
                    if count == len(pairs):
                        pairs = np.concatenate((pairs, pairs))
                    pair, count = pairs[count], count + 1
                    pair.segment, pair.query_person = index, mine
                    pair.video_person = videos.person[lane]
    return pairs[:count]
