"""A query against a video along a given line: every person's pairing, gathered into one record."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel, view
from facesig_spark.matching.lanes import MS, NOBODY, first_at_least, sorted_order
from facesig_spark.matching.score.chance import Edges, judge_between
from facesig_spark.matching.score.channels import SCALES, log_density, shape_of
from facesig_spark.matching.score.faults import DROPPED, LOST, LOST_NATS, PRICED, new_tally
from facesig_spark.matching.score.pairing import (
    OFF,
    PAIR,
    QUERY,
    VIDEO,
    Frame,
    Tables,
    edge_evidence,
    is_cut_off,
    pair_up,
    price_leftovers,
    tables_for,
)
from facesig_spark.matching.segments import Line
from facesig_spark.signature.arrays import Floats, Ints, Record, Records, Signatures

UNSURPRISING = 1e6  # marks a pair that was cut off; with no ceiling it earns nothing
LOST_PULSE_NATS = -1.0  # what a person seen on one side alone does to a segment's bounds
MOST_FOR_RENAMED = 3.0  # about what its drop cost: a match must rest on agreeing names

# One person's pulses along the line: the first on each side, and how many.
PULSE_RANGES = np.dtype(
    [
        ("query_first", np.int64),
        ("query_count", np.int64),
        ("video_first", np.int64),
        ("video_count", np.int64),
    ]
)
# A pulse that found no partner.
LEFTOVER = np.dtype(
    [
        ("start", np.float64),  # on the video's clock
        ("end", np.float64),
        ("nats", np.float64),  # what that cost
        ("fault", np.int64),
        ("edge", np.int64),  # the number of its start, if it is the query's
        ("renaming_nats", np.float64),  # what it would cost to take it for another person's
    ]
)
TOTALS = np.dtype(
    [
        ("pairs", np.int64),
        ("query_pulses", np.int64),
        ("lost_pulses", np.int64),  # of persons who are missed or misnamed throughout
        ("priced_nats", np.float64),  # for what the tally leaves out
    ]
)


class Reference(NamedTuple):
    """The video that a query is compared with."""

    videos: Signatures
    video: int
    low: float
    high: float
    partner: Ints  # the video's lane for each of the query's


class Hypothesis(NamedTuple):
    """That the query is a copy along this line, with this timing noise and these faults."""

    line: Line
    channel: int
    costs: Floats  # [kind of fault]: nats


class Pairs(NamedTuple):
    """The starts, or the ends, that were paired: an array for each field, to vectorise sums."""

    surprise: Floats  # these three are the query edge's `chance.CHANCE`
    ceiling: Floats
    weight: Floats
    time: Floats  # in the query, from the line's `low`
    residual: Floats


PAIR_FIELDS = len(Pairs._fields)


class Alignment(NamedTuple):
    pairs: Floats  # read with `of_kind`: one array passes between kernels far faster than ten
    tally: Records  # [kind of fault] of `faults.TALLY`
    profile: Floats  # nats for each second of the query, from the line's `low`
    leftovers: Records  # [side, pulse] of LEFTOVER
    leftover_count: Ints  # [side]
    totals: Records  # a single one of TOTALS


@view
def of_kind(pairs: Floats, kind: int) -> Pairs:
    """The starts of an alignment's `pairs`, of kind 0, or their ends."""
    return Pairs(pairs[kind, 0], pairs[kind, 1], pairs[kind, 2], pairs[kind, 3], pairs[kind, 4])


@kernel
def align(edges: Edges, reference: Reference, hypothesis: Hypothesis) -> Alignment:
    first_lane, line = reference.videos.first_lane, hypothesis.line
    video_lanes = first_lane[reference.video + 1] - first_lane[reference.video]
    ranges = np.empty(len(edges.person) + video_lanes, PULSE_RANGES)
    is_partner = np.zeros(video_lanes, np.bool_)
    for lane in reference.partner:
        if lane != NOBODY:
            is_partner[lane - first_lane[reference.video]] = True
    persons, pulses = _find_ranges(edges, reference, line, is_partner, ranges)

    alignment = Alignment(
        pairs=np.empty((2, PAIR_FIELDS, pulses), np.float32),
        tally=new_tally(),
        profile=np.zeros(int(line.high - line.low) + 1),
        leftovers=np.empty((2, pulses), LEFTOVER),
        leftover_count=np.zeros(2, np.int64),
        totals=np.zeros(1, TOTALS),
    )
    _pair_everyone(edges, reference, hypothesis, ranges[:persons], tables_for(pulses), alignment)
    if alignment.leftover_count[QUERY] and alignment.leftover_count[VIDEO]:
        starts = np.empty(alignment.leftover_count[VIDEO])
        for index in range(len(starts)):
            starts[index] = alignment.leftovers[VIDEO, index].start
        _credit_renamed(edges, hypothesis, alignment, sorted_order(starts))
    return alignment


@inner
def _find_ranges(
    edges: Edges, reference: Reference, line: Line, is_partner: np.ndarray, ranges: Records
) -> tuple[int, int]:
    """Fill `ranges`: the query's persons, then the video's others. Counts persons and pulses."""
    videos = reference.videos
    low_ms = (line.offset + line.speed * line.low) / MS
    high_ms = (line.offset + line.speed * line.high) / MS
    first_lane, query_lanes = videos.first_lane[reference.video], len(edges.person)
    starts, ends = edges.time[::2], edges.time[1::2]
    persons = pulses = 0
    for turn in range(len(ranges)):
        query_first = query_stop = video_first = video_stop = 0
        if turn < query_lanes:
            lane, last = reference.partner[turn], edges.first[turn + 1]
            if last == edges.first[turn]:
                continue  # `crowds` left this person out, so what the video shows of them is too
            query_first = first_at_least(ends, edges.first[turn], last, line.low + MS / 2)
            query_stop = first_at_least(starts, query_first, last, line.high - MS / 2)
        else:
            lane = NOBODY if is_partner[turn - query_lanes] else first_lane + turn - query_lanes
        if lane != NOBODY:
            last = videos.first_quartet[lane + 1]
            video_first = first_at_least(videos.end_ms, videos.first_quartet[lane], last, low_ms)
            video_stop = first_at_least(videos.start_ms, video_first, last, high_ms)
        if query_stop > query_first or video_stop > video_first:
            person = ranges[persons]
            person.query_first, person.query_count = query_first, query_stop - query_first
            person.video_first, person.video_count = video_first, video_stop - video_first
            persons, pulses = persons + 1, pulses + person.query_count + person.video_count
    return persons, pulses


@inner
def _pair_everyone(
    edges: Edges,
    reference: Reference,
    hypothesis: Hypothesis,
    ranges: Records,
    tables: Tables,
    alignment: Alignment,
) -> None:
    line, channel, costs = hypothesis
    offset, speed, time = line.offset, line.speed, tables.time
    videos, tally, totals = reference.videos, alignment.tally, alignment.totals[0]
    frame = Frame(offset + speed * edges.low, offset + speed * edges.high, reference.high)
    margin = 2 * min(SCALES[channel], 1.0)
    low, high = offset + speed * line.low + margin, offset + speed * line.high - margin
    query_low = low if line.low > edges.low else -np.inf
    query_high = high if line.high < edges.high else np.inf
    for index in range(len(ranges)):
        person = ranges[index]
        first_edge, mine, theirs = 2 * person.query_first, person.query_count, person.video_count
        judge_between(edges, first_edge, first_edge + 2 * mine)
        for edge in range(2 * mine):
            time[QUERY, edge] = offset + speed * edges.time[first_edge + edge]
        for pulse in range(theirs):
            time[VIDEO, 2 * pulse] = videos.start_ms[person.video_first + pulse] * MS
            time[VIDEO, 2 * pulse + 1] = videos.end_ms[person.video_first + pulse] * MS
        price_leftovers(tables, QUERY, mine, query_low, query_high, channel, costs)
        price_leftovers(tables, VIDEO, theirs, low, high, channel, costs)
        best, every = pair_up(tables, mine, theirs, edges.chance[first_edge:], frame, channel)
        tally[LOST].chances += 1
        totals.query_pulses += mine
        # Missed or misnamed throughout is one fault, however often the person appears.
        if mine + theirs > 2 and every < (costs[LOST] if mine and theirs else LOST_NATS):
            tally[LOST].faults += 1
            totals.lost_pulses += mine + theirs
            for side in (QUERY, VIDEO):
                for pulse in range(theirs if side == VIDEO else mine):
                    _add_at(alignment.profile, line, time[side, 2 * pulse], LOST_PULSE_NATS)
        else:
            totals.priced_nats += every - best
            # A name that the query uses only here could have been anyone's by chance, too.
            renaming_nats = -0.5 - (np.log(len(ranges)) if mine > 1 else 0.0)
            _trace(tables, ranges[index], edges, frame, hypothesis, renaming_nats, alignment)


@inner
def _add_at(profile: Floats, line: Line, video_time: float, nats: float | np.float32) -> None:
    second = int((video_time - line.offset) / line.speed - line.low)
    profile[min(max(second, 0), len(profile) - 1)] += nats


@inner
def _trace(
    tables: Tables,
    person: Record,
    edges: Edges,
    frame: Frame,
    hypothesis: Hypothesis,
    renaming_nats: float,
    alignment: Alignment,
) -> None:
    """Walk one person's best path backwards, and record its pairs and faults."""
    time, skip, fault = tables.time, tables.skip, tables.fault
    tally, profile, totals = alignment.tally, alignment.profile, alignment.totals[0]
    line, channel = hypothesis.line, hypothesis.channel
    first_edge, mine, theirs = 2 * person.query_first, person.query_count, person.video_count
    state, i, j = OFF, mine, theirs
    while i or j or state != OFF:
        step = tables.step[state, tables.row[i] + j]
        if step == PAIR:
            kind = state = 1 - state  # a start leads back to OFF, an end to ON
            i, j = i - kind, j - kind
            edge, pair = first_edge + 2 * i + kind, totals.pairs
            x, y = time[QUERY, 2 * i + kind], time[VIDEO, 2 * j + kind]
            chance, pairs = edges.chance[edge], of_kind(alignment.pairs, kind)
            surprise, ceiling, weight = chance.surprise, chance.ceiling, chance.weight
            if is_cut_off(frame, kind, x, y, 2 * SCALES[channel]):
                surprise, ceiling = np.float32(UNSURPRISING), np.float32(0)
            pairs.surprise[pair], pairs.ceiling[pair] = surprise, ceiling
            pairs.weight[pair], pairs.residual[pair] = weight, x - y
            pairs.time[pair] = edges.time[edge] - line.low
            density = log_density(shape_of(channel, kind), np.float32(x - y))
            _add_at(profile, line, x, edge_evidence(density, surprise, ceiling, weight))
            totals.pairs += 1 - kind
            # The pulse that a start opens, or the gap that an end opens, has survived.
            if i + kind < mine:
                tally[fault[QUERY, 2 * i + kind]].chances += 1
            if j + kind < theirs:
                tally[fault[VIDEO, 2 * j + kind]].chances += 1
        else:
            side = step
            i, j = i - (side == QUERY), j - (side == VIDEO)
            at = 2 * (j if side == VIDEO else i) + state
            kind, nats = fault[side, at], skip[side, at]
            if kind == PRICED:
                totals.priced_nats += nats
            else:
                tally[kind].faults += 1
                tally[kind].chances += 1
            _add_at(profile, line, (time[side, at] + time[side, at + 1]) / 2, nats)
            if state == OFF:
                pulse = alignment.leftovers[side, alignment.leftover_count[side]]
                pulse.start, pulse.end, pulse.nats = time[side, at], time[side, at + 1], nats
                pulse.fault, pulse.edge, pulse.renaming_nats = kind, first_edge + at, renaming_nats
                alignment.leftover_count[side] += 1


@inner
def _credit_renamed(
    edges: Edges, hypothesis: Hypothesis, alignment: Alignment, order: Ints
) -> None:
    """An invented pulse that coincides with a dropped one is one fault: a wrong name.

    `order` sorts the video's leftovers by their starts.
    """
    line, channel, costs = hypothesis
    leftovers, totals = alignment.leftovers, alignment.totals[0]
    reach = 1.0 + 4 * SCALES[channel]
    for index in range(alignment.leftover_count[QUERY]):
        mine = leftovers[QUERY, index]
        low, high = 0, len(order)
        while low < high:
            middle = (low + high) >> 1
            is_early = leftovers[VIDEO, order[middle]].start < mine.start - reach
            low, high = (middle + 1, high) if is_early else (low, middle)
        best, partner = mine.nats, -1
        for other in order[low:]:
            theirs = leftovers[VIDEO, other]
            if theirs.start > mine.start + reach:
                break
            nats = mine.renaming_nats + min(0.0, costs[DROPPED] - theirs.nats)
            residuals = mine.start - theirs.start, mine.end - theirs.end
            for kind in range(2):
                chance = edges.chance[mine.edge + kind]
                density = log_density(shape_of(channel, kind), np.float32(residuals[kind]))
                nats += edge_evidence(density, chance.surprise, chance.ceiling, chance.weight)
            if nats > best:
                best, partner = min(nats, MOST_FOR_RENAMED), other
        if partner >= 0:
            leftovers[VIDEO, partner].nats = np.inf  # taken
            if mine.fault == PRICED:
                totals.priced_nats -= mine.nats
            else:
                alignment.tally[mine.fault].faults -= 1
            totals.priced_nats += best
            _add_at(alignment.profile, line, (mine.start + mine.end) / 2, best - mine.nats)
