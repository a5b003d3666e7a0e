"""For each edge of a query on a line, the video's edges of the same kind that lie near it."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import MS, NOBODY, first_at_least, sorted_order
from facesig_spark.matching.score.alignment import Reference
from facesig_spark.matching.score.chance import Edges, judge_between
from facesig_spark.matching.segments import Line
from facesig_spark.signature.arrays import Floats, Ints, Records

SURROUNDINGS = 20.0  # seconds on each side, over which the rate of edges is taken
VOTE_BIN = 0.04  # seconds
OTHERS_VOTE = 0.4  # an edge of another person's, beside 1 for the same person's

PLACED_EDGE = np.dtype(
    [
        ("time", np.float64),  # the query's
        ("own_rate", np.float32),  # of the video's edges of this kind and this person, a second
        ("any_rate", np.float32),  # and of anyone's
        ("most_density", np.float32),  # a grid makes coincidences cheap
        ("most_ratio", np.float32),  # and so does a loop
        ("is_same_cut", np.bool_),  # as the edge before, to judge by how often edges come so close
    ],
    align=True,
)


class Neighbours(NamedTuple):
    """Edge `k` has the neighbours `first[k] : first[k + 1]`."""

    edges: Records  # of PLACED_EDGE, in order of time
    first: Ints
    residual: Floats  # the video's edge less the query's, on the video's clock
    is_own: np.ndarray  # it is the same person's


@kernel
def neighbours(edges: Edges, reference: Reference, line: Line, reach: float) -> Neighbours:
    times, streams = _video_edges(edges, reference, line, SURROUNDINGS)
    order = sorted_order(times)
    times, streams = times[order], streams[order]
    begin, stop = _ranks_within(edges, line)
    placed, first = np.empty(stop - begin, PLACED_EDGE), np.zeros(stop - begin + 1, np.int64)
    residual, is_own = np.empty(4 * len(times), np.float32), np.empty(4 * len(times), np.bool_)
    low = high = count = 0
    for index, timing in enumerate(edges.timing[begin:stop]):
        edge, at = placed[index], line.offset + line.speed * edges.in_order[begin + index]
        while low < len(times) and times[low] < at - SURROUNDINGS:
            low += 1
        while high < len(times) and times[high] < at + SURROUNDINGS:
            high += 1
        if count + high - low > len(residual):
            residual, is_own = (
                np.concatenate((residual, residual)),
                np.concatenate((is_own, is_own)),
            )
        own_rate = any_rate = 1e-6
        for other in range(low, high):
            apart, is_alike = times[other] - at, (streams[other] ^ timing.stream) & 1 == 0
            rate = (SURROUNDINGS - abs(apart)) / SURROUNDINGS**2
            residual[count], is_own[count] = apart, streams[other] == timing.stream
            own_rate, any_rate = own_rate + rate * is_own[count], any_rate + rate * is_alike
            count += is_alike & (abs(apart) < reach)
        judge_between(edges, timing.edge, timing.edge + 1)
        chance, first[index + 1] = edges.chance[timing.edge], count
        edge.time, edge.own_rate, edge.any_rate = edges.in_order[begin + index], own_rate, any_rate
        edge.most_density = np.exp(chance.ceiling - chance.surprise)
        edge.most_ratio, edge.is_same_cut = np.exp(chance.ceiling), chance.weight < 0.5
    return Neighbours(placed, first, residual, is_own)


@kernel
def commonest_shift(
    edges: Edges, reference: Reference, line: Line, reach: float
) -> tuple[float, float]:
    """The change of offset, within `reach`, that brings most edges together.

    Also returns about how many standard deviations it stands above the other offsets.
    """
    times, streams = _video_edges(edges, reference, line, reach)
    begin, stop = _ranks_within(edges, line)
    spread = 4  # bins on each side that a vote is felt in
    votes = np.zeros(int(2 * reach / VOTE_BIN) + 2 * spread + 2)
    for other in range(len(times)):
        at = (times[other] - line.offset) / line.speed
        for rank in range(first_at_least(edges.in_order, begin, stop, at - reach), stop):
            if edges.in_order[rank] > at + reach:
                break
            stream = edges.timing[rank].stream
            if (stream ^ streams[other]) & 1 == 0:
                vote = 1.0 if stream == streams[other] else OTHERS_VOTE
                lowest = int((at - edges.in_order[rank] + reach) / VOTE_BIN + 0.5)
                for step in range(2 * spread + 1):
                    votes[lowest + step] += vote / (1 + (step - spread) ** 2 / 3)
    usual = votes.sum() * VOTE_BIN / (2 * reach)
    shift = ((votes.argmax() - spread) * VOTE_BIN - reach) * line.speed
    return shift, (votes.max() - usual) / np.sqrt(usual + 1)


@inner
def _ranks_within(edges: Edges, line: Line) -> tuple[int, int]:
    """The query's own first and last edges are left out: they may be where it was cut."""
    low, high = max(line.low, edges.low + MS), min(line.high, edges.high - MS)
    begin = first_at_least(edges.in_order, 0, len(edges.in_order), low)
    return begin, first_at_least(edges.in_order, begin, len(edges.in_order), high)


@kernel
def _video_edges(
    edges: Edges, reference: Reference, line: Line, margin: float
) -> tuple[Floats, Ints]:
    """Their times, and the query's stream that each belongs to: negative for a stranger's."""
    videos, first_lane = reference.videos, reference.videos.first_lane[reference.video]
    owner = np.full(videos.first_lane[reference.video + 1] - first_lane, NOBODY)
    for own, lane in enumerate(reference.partner):
        if lane != NOBODY:
            owner[lane - first_lane] = own
    low_ms = (line.offset + line.speed * line.low - margin) / MS
    high_ms = (line.offset + line.speed * line.high + margin) / MS
    pulses = videos.first_quartet[first_lane + len(owner)] - videos.first_quartet[first_lane]
    times, streams, count = np.empty(2 * pulses), np.empty(2 * pulses, np.int32), 0
    for lane in range(first_lane, first_lane + len(owner)):
        last = videos.first_quartet[lane + 1]
        for row in range(
            first_at_least(videos.end_ms, videos.first_quartet[lane], last, low_ms), last
        ):
            if videos.start_ms[row] > high_ms:
                break
            times[count], times[count + 1] = videos.start_ms[row] * MS, videos.end_ms[row] * MS
            streams[count] = 2 * owner[lane - first_lane]
            streams[count + 1], count = streams[count] + 1, count + 2
    return times[:count], streams[:count]
