"""A query against a video along a given line: every person's pairing, gathered into one record."""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inner, kernel
from facesig_spark.matching.lanes import MS, first_at_least, sorted_order
from facesig_spark.matching.score.assignment import NOBODY
from facesig_spark.matching.score.chance import CEILING, SURPRISE, WEIGHT, Edges, judge_between
from facesig_spark.matching.score.channels import SCALES, log_density, shape_of
from facesig_spark.matching.score.faults import DROPPED, KINDS, LOST, LOST_NATS, PRICED
from facesig_spark.matching.score.pairing import (
    OFF,
    PAIR,
    QUERY,
    VIDEO,
    Frame,
    Tables,
    earned,
    is_cut_off,
    pair_up,
    price_leftovers,
    tables_for,
)
from facesig_spark.signature.arrays import Floats, Ints, Signatures

TIME, RESIDUAL = 3, 4  # rows of Alignment.pairs, after the three of Edges.chance
UNSURPRISING = 1e6  # marks a pair that was cut off; with no ceiling it earns nothing
LOST_PULSE_NATS = -1.0  # what a person seen on one side alone does to a segment's bounds
MOST_FOR_RENAMED = 3.0  # about what its drop cost: a match must rest on agreeing names
START, END, NATS, FAULT, EDGE, NAMING = range(6)  # columns of a leftover pulse


class Line(NamedTuple):
    """Video time = offset + speed * query time, for query times from `low` to `high`."""

    offset: float
    speed: float
    low: float
    high: float


class Reference(NamedTuple):
    videos: Signatures
    video: int
    low: float
    high: float
    partner: Ints  # the video's lane for each of the query's


class Alignment(NamedTuple):
    pairs: Floats  # [start or end, row, pair]; times count from the line's `low`
    tally: Floats
    profile: Floats  # nats for each second of the query, from the line's `low`
    leftovers: Floats  # [side, pulse, column]
    counts: Ints  # leftovers on each side, then as named below


PAIRS, QUERY_PULSES, LOST_PULSES = 2, 3, 4


@kernel
def align(edges: Edges, reference: Reference, line: Line, channel: int, costs: Floats) -> Alignment:
    videos = reference.videos
    spans = np.empty(
        (
            len(edges.person)
            + videos.first_lane[reference.video + 1]
            - videos.first_lane[reference.video],
            4,
        ),
        np.int64,
    )
    persons, pulses = _find_spans(edges, reference, line, spans)
    alignment = Alignment(
        np.empty((2, 5, pulses), np.float32),
        np.zeros((KINDS, 2)),
        np.zeros(int(line.high - line.low) + 1),
        np.empty((2, pulses, 6)),
        np.zeros(5, np.int64),
    )
    _pair_everyone(
        edges, reference, line, channel, costs, spans[:persons], tables_for(pulses), alignment
    )
    if alignment.counts[QUERY] and alignment.counts[VIDEO]:
        order = sorted_order(alignment.leftovers[VIDEO, : alignment.counts[VIDEO], START].copy())
        _credit_renamed(edges, line, channel, costs, alignment, order)
    return alignment


@inner
def _find_spans(edges: Edges, reference: Reference, line: Line, spans: Ints) -> tuple[int, int]:
    """Each person's pulses along the line, as a range of the query's and one of the video's."""
    videos = reference.videos
    low_ms = (line.offset + line.speed * line.low) / MS
    high_ms = (line.offset + line.speed * line.high) / MS
    first_lane, lanes = videos.first_lane[reference.video], len(edges.person)
    is_paired = spans[lanes:, 0]  # lent until each row's own turn comes
    is_paired[:] = 0
    for lane in reference.partner:
        if lane != NOBODY:
            is_paired[lane - first_lane] = 1
    persons = pulses = 0
    for turn in range(len(spans)):
        a = b = c = d = 0
        if turn < lanes:
            lane, last = reference.partner[turn], edges.first[turn + 1]
            a = first_at_least(edges.time[1::2], edges.first[turn], last, line.low + MS / 2)
            b = first_at_least(edges.time[::2], a, last, line.high - MS / 2)
        else:
            lane = NOBODY if is_paired[turn - lanes] else first_lane + turn - lanes
        if lane != NOBODY:
            last = videos.first_quartet[lane + 1]
            c = first_at_least(videos.end_ms, videos.first_quartet[lane], last, low_ms)
            d = first_at_least(videos.start_ms, c, last, high_ms)
        if b > a or d > c:
            spans[persons, 0], spans[persons, 1] = a, b - a
            spans[persons, 2], spans[persons, 3] = c, d - c
            persons, pulses = persons + 1, pulses + b - a + d - c
    return persons, pulses


@inner
def _pair_everyone(
    edges: Edges,
    reference: Reference,
    line: Line,
    channel: int,
    costs: Floats,
    spans: Ints,
    tables: Tables,
    alignment: Alignment,
) -> None:
    offset, speed, time, tally = line.offset, line.speed, tables.time, alignment.tally
    frame = Frame(offset + speed * edges.low, offset + speed * edges.high, reference.high)
    margin = 2 * min(SCALES[channel], 1.0)
    low, high = offset + speed * line.low + margin, offset + speed * line.high - margin
    query_low = low if line.low > edges.low else -np.inf
    query_high = high if line.high < edges.high else np.inf
    for person in range(len(spans)):
        base, mine, row, theirs = (
            2 * spans[person, 0],
            spans[person, 1],
            spans[person, 2],
            spans[person, 3],
        )
        judge_between(edges, base, base + 2 * mine)
        for edge in range(2 * mine):
            time[QUERY, edge] = offset + speed * edges.time[base + edge]
        for pulse in range(theirs):
            time[VIDEO, 2 * pulse] = reference.videos.start_ms[row + pulse] * MS
            time[VIDEO, 2 * pulse + 1] = reference.videos.end_ms[row + pulse] * MS
        price_leftovers(tables, QUERY, mine, query_low, query_high, channel, costs)
        price_leftovers(tables, VIDEO, theirs, low, high, channel, costs)
        best, every = pair_up(tables, mine, theirs, edges.chance, base, frame, channel)
        tally[LOST, 1] += 1
        alignment.counts[QUERY_PULSES] += mine
        # Missed or misnamed throughout is one fault, however often the person appears.
        if mine + theirs > 2 and every < (costs[LOST] if mine and theirs else LOST_NATS):
            tally[LOST, 0] += 1
            alignment.counts[LOST_PULSES] += mine + theirs
            for side in (QUERY, VIDEO):
                for pulse in range(theirs if side == VIDEO else mine):
                    _add_at(alignment.profile, line, time[side, 2 * pulse], LOST_PULSE_NATS)
        else:
            tally[PRICED, 0] += every - best
            # A name that the query uses only here could have been anyone's by chance, too.
            naming = -0.5 - (np.log(len(spans)) if mine > 1 else 0.0)
            _trace(tables, mine, theirs, edges, base, frame, line, channel, naming, alignment)


@inner
def _add_at(profile: Floats, line: Line, video_time: float, nats: float | np.float32) -> None:
    second = int((video_time - line.offset) / line.speed - line.low)
    profile[min(max(second, 0), len(profile) - 1)] += nats


@inner
def _trace(
    tables: Tables,
    mine: int,
    theirs: int,
    edges: Edges,
    base: int,
    frame: Frame,
    line: Line,
    channel: int,
    naming: float,
    alignment: Alignment,
) -> None:
    """Walk the best path backwards, and record its pairs and faults."""
    time, skip, fault, chance = tables.time, tables.skip, tables.fault, edges.chance
    pairs, tally, profile, leftovers, counts = alignment
    state, i, j = OFF, mine, theirs
    while i or j or state != OFF:
        step = tables.step[state, tables.row[i] + j]
        if step == PAIR:
            kind = state = 1 - state  # a start leads back to OFF, an end to ON
            i, j = i - kind, j - kind
            edge, pair = base + 2 * i + kind, counts[PAIRS]
            x, y = time[QUERY, 2 * i + kind], time[VIDEO, 2 * j + kind]
            surprise, ceiling = chance[SURPRISE, edge], chance[CEILING, edge]
            if is_cut_off(frame, kind, x, y, 2 * SCALES[channel]):
                surprise, ceiling = np.float32(UNSURPRISING), np.float32(0)
            pairs[kind, SURPRISE, pair], pairs[kind, CEILING, pair] = surprise, ceiling
            pairs[kind, WEIGHT, pair], pairs[kind, RESIDUAL, pair] = chance[WEIGHT, edge], x - y
            pairs[kind, TIME, pair] = edges.time[edge] - line.low
            density = log_density(shape_of(channel, kind), np.float32(x - y))
            _add_at(profile, line, x, earned(density, surprise, ceiling, chance[WEIGHT, edge]))
            counts[PAIRS] += 1 - kind
            # The pulse that a start opens, or the gap that an end opens, has survived.
            if i + kind < mine:
                tally[fault[QUERY, 2 * i + kind], 1] += 1
            if j + kind < theirs:
                tally[fault[VIDEO, 2 * j + kind], 1] += 1
        else:
            side = step
            i, j = i - (side == QUERY), j - (side == VIDEO)
            at = 2 * (j if side == VIDEO else i) + state
            kind, nats = fault[side, at], skip[side, at]
            tally[kind, 0] += nats if kind == PRICED else 1
            tally[kind, 1] += 1
            _add_at(profile, line, (time[side, at] + time[side, at + 1]) / 2, nats)
            if state == OFF:
                pulse = leftovers[side, counts[side]]
                pulse[START], pulse[END], pulse[NATS] = time[side, at], time[side, at + 1], nats
                pulse[FAULT], pulse[EDGE], pulse[NAMING] = kind, base + at, naming
                counts[side] += 1


@inner
def _credit_renamed(
    edges: Edges, line: Line, channel: int, costs: Floats, alignment: Alignment, order: Ints
) -> None:
    """An invented pulse that coincides with a dropped one is one fault: a wrong name."""
    leftovers, tally, chance = alignment.leftovers, alignment.tally, edges.chance
    reach = 1.0 + 4 * SCALES[channel]
    for index in range(alignment.counts[QUERY]):
        mine = leftovers[QUERY, index]
        low, high = 0, len(order)
        while low < high:
            middle = (low + high) >> 1
            is_early = leftovers[VIDEO, order[middle], START] < mine[START] - reach
            low, high = (middle + 1, high) if is_early else (low, middle)
        best, partner = mine[NATS], -1
        for other in order[low:]:
            theirs = leftovers[VIDEO, other]
            if theirs[START] > mine[START] + reach:
                break
            nats = mine[NAMING] + min(0.0, costs[DROPPED] - theirs[NATS])
            for kind in (START, END):
                edge = int(mine[EDGE]) + kind
                density = log_density(
                    shape_of(channel, kind), np.float32(mine[kind] - theirs[kind])
                )
                nats += earned(
                    density, chance[SURPRISE, edge], chance[CEILING, edge], chance[WEIGHT, edge]
                )
            if nats > best:
                best, partner = min(nats, MOST_FOR_RENAMED), other
        if partner >= 0:
            leftovers[VIDEO, partner, NATS] = np.inf  # taken
            tally[int(mine[FAULT]), 0] -= mine[NATS] if mine[FAULT] == PRICED else 1
            tally[PRICED, 0] += best
            _add_at(alignment.profile, line, (mine[START] + mine[END]) / 2, best - mine[NATS])
