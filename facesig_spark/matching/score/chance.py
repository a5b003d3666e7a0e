"""How predictable each edge of a query is without any reference: the score's null model.

An edge is a start or an end. Edge `2 * pulse` is that pulse's start, and the next is its end.
"""

from typing import NamedTuple

import numpy as np

from facesig_spark.matching.compiled.jit import inlined, inner, kernel
from facesig_spark.matching.lanes import MS, sorted_order
from facesig_spark.signature.arrays import Floats, Ints, Records, Signatures

BLOCK = 96  # edges that are judged among each other
PLENTY = 48.0  # distinct edges: enough to estimate the rest from
GREATEST_SURPRISE = 4.5  # nats; longer absences are the cast's pattern, which the search pays for
FIRST_SURPRISE = 3.5  # of a person's first entry, which follows nothing
WIDEST_BANDWIDTH = 0.9  # on the scale log(1 + seconds)
FINEST_GRID = 0.04  # seconds: one frame
TELLING = 0.7  # nats: an edge that can't earn more could be guessed every other time
TIE_RINGS = (0.002, 0.05, 0.15, 0.4, 1.0)  # seconds

CHANCE = np.dtype(
    [
        ("surprise", np.float32),  # minus the log of the chance density of this edge, per second
        ("ceiling", np.float32),  # the most that it can earn, given grids and repeats
        ("weight", np.float32),  # the chance that it is not the same cut as the edge before it
        ("block", np.int32),  # the others are unset until this block is judged
    ]
)
TIMING = np.dtype(
    [
        ("edge", np.int32),
        ("stream", np.int32),  # `2 * lane` for a person's starts, and one more for their ends
        ("wait", np.float32),  # since this person's last edge
        ("gap", np.float32),  # since anyone's
    ]
)


class Edges(NamedTuple):
    """One query. Lane `k` owns pulses `first[k] : first[k + 1]`. A rank is a place in time."""

    person: Ints
    first: Ints
    time: Floats  # [edge]
    chance: Records  # [edge] of CHANCE, once `judge_between` has reached it
    timing: Records  # [rank] of TIMING
    in_order: Floats  # [rank]: the times again
    is_judged: np.ndarray  # [block]
    low: float
    high: float


@kernel
def describe(queries: Signatures, query: int) -> Edges:
    first_lane, last_lane = queries.first_lane[query], queries.first_lane[query + 1]
    base = queries.first_quartet[first_lane]
    first = np.empty(last_lane - first_lane + 1, np.int64)
    for lane in range(len(first)):
        first[lane] = queries.first_quartet[first_lane + lane] - base
    size = 2 * first[-1]
    time, stream = np.empty(size), np.empty(size, np.int32)
    for lane in range(len(first) - 1):
        for edge in range(2 * first[lane], 2 * first[lane + 1], 2):
            time[edge] = queries.start_ms[base + edge // 2] * MS
            time[edge + 1] = queries.end_ms[base + edge // 2] * MS
            stream[edge], stream[edge + 1] = 2 * lane, 2 * lane + 1

    order, in_order = sorted_order(time), np.empty(size)
    timing, chance = np.empty(size, TIMING), np.empty(size, CHANCE)
    for rank, edge in enumerate(order):
        timing[rank].edge, timing[rank].stream = edge, stream[edge]
        chance[edge].block, in_order[rank] = rank // BLOCK, time[edge]
        follows = edge > 2 * first[stream[edge] // 2]
        timing[rank].wait = time[edge] - time[edge - 1] if follows else 1e9
        timing[rank].gap = time[edge] - time[order[rank - 1]] if rank else 1e9

    return Edges(
        person=queries.person[first_lane:last_lane],
        first=first,
        time=time,
        chance=chance,
        timing=timing,
        in_order=in_order,
        is_judged=np.zeros(size // BLOCK + 1, np.bool_),
        low=in_order[0],
        high=in_order[-1],
    )


@inlined
def judge_between(edges: Edges, first_edge: int, last_edge: int) -> None:
    """Only on demand: most seeds in a long query concern a minute of it."""
    for edge in range(first_edge, last_edge):
        block = edges.chance[edge].block
        if not edges.is_judged[block]:
            edges.is_judged[block] = True
            _judge(edges.timing, edges.chance, block)


@kernel
def _judge(timing: Records, chance: Records, block: int) -> None:
    low = max(0, min(block * BLOCK, len(timing) - BLOCK))
    size = min(len(timing) - low, BLOCK)
    # An array for each field, so that the loops over them vectorise.
    stream, log_wait = np.empty(size, np.int32), np.empty(size, np.float32)
    wait, gap = np.empty(size, np.float32), np.empty(size, np.float32)
    for rank in range(size):
        own = timing[low + rank]
        stream[rank], wait[rank], gap[rank] = own.stream, own.wait, own.gap
        log_wait[rank] = np.copysign(np.log(np.float32(1) + abs(own.wait)), own.wait)
    log_grid, tied, widths = np.log(_grid(gap)), _tied_shares(gap), _bandwidths(stream, log_wait)
    for rank in range(block * BLOCK - low, size):
        edge = timing[low + rank].edge
        chance[edge].surprise = _surprise(stream, log_wait, rank, widths[edge & 1])
        ceiling = max(0.0, chance[edge].surprise - log_grid)
        repeats = _repeated_share(stream, wait, gap, rank)
        chance[edge].ceiling = min(ceiling, -np.log(repeats)) if repeats > 0 else ceiling
        chance[edge].weight = 1 - tied[_ring(gap[rank])]


@inner
def distinct_edges(edges: Edges) -> float:
    """How many separate moments in the query could tell it from another."""
    count = 0.0
    for rank, timing in enumerate(edges.timing):
        judge_between(edges, timing.edge, timing.edge + 1)
        chance = edges.chance[timing.edge]
        if edges.low < edges.in_order[rank] < edges.high and chance.ceiling > TELLING:
            count += chance.weight
        if count >= PLENTY:
            return count * len(edges.timing) / (rank + 1)
    return count


@inner
def _surprise(stream: Ints, log_wait: Floats, edge: int, width: float) -> float:
    """From the smoothed density of other waits for this kind of edge, the person's own first."""
    own, at = stream[edge], log_wait[edge]
    if at > 20:
        return FIRST_SURPRISE
    near = total = np.float32(0)
    folds = np.float32(own & 1)
    for other in range(len(stream)):
        counts = np.float32(
            ((stream[other] ^ own) & 1 == 0) & (log_wait[other] < 20) & (other != edge)
        )
        counts *= np.float32(1) if stream[other] == own else np.float32(0.5)
        # The second term folds back what smoothing would put below zero.
        near += counts * (
            _triangle(log_wait[other] - at, width) + folds * _triangle(log_wait[other] + at, width)
        )
        total += counts
    prior_count, prior_density = 2.0, 0.3
    density = (near / width + prior_count * prior_density) / (total + prior_count)
    return min(GREATEST_SURPRISE, abs(at) - np.log(density))


@inner
def _triangle(distance: np.float32, width: float) -> np.float32:
    return max(np.float32(0), np.float32(1) - abs(distance) * np.float32(1 / width))


@inner
def _repeated_share(stream: Ints, wait: Floats, gap: Floats, edge: int) -> float:
    """How often this edge's timing recurs, where that is more than chance: a beat, or a loop."""
    own, waited, gapped = stream[edge], wait[edge], gap[edge]
    near_wait = np.float32(0.03) + np.float32(0.1) * abs(waited)
    near_gap = np.float32(0.03) + np.float32(0.1) * gapped
    same_wait = kin = same_own_wait = own_kin = same_gap = cuts = np.float32(-1)
    for other in range(len(stream)):
        is_kin, is_own = (
            np.float32((stream[other] ^ own) & 1 == 0),
            np.float32(stream[other] == own),
        )
        is_alike = np.float32(abs(wait[other] - waited) <= near_wait)
        is_cut = np.float32(gap[other] > np.float32(0.4))
        kin, same_wait = kin + is_kin, same_wait + is_kin * is_alike
        own_kin, same_own_wait = own_kin + is_own, same_own_wait + is_own * is_alike
        cuts, same_gap = (
            cuts + is_cut,
            same_gap + is_cut * np.float32(abs(gap[other] - gapped) <= near_gap),
        )
    share = _beyond_chance(same_gap, cuts) if gapped > 0.4 else 0.0
    if waited < 1e8:
        share = max(share, _beyond_chance(same_wait, kin), _beyond_chance(same_own_wait, own_kin))
    return share


@inner
def _beyond_chance(alike: np.float32, others: np.float32) -> float:
    # Irregular waits fall within a tenth of each other about 7% of the time.
    return float(alike / others) if alike >= 2 and alike >= 1.5 + 0.2 * others else 0.0


@inner
def _grid(gaps: Floats) -> float:
    """The coarsest step that nearly all gaps are multiples of, such as a sampling interval."""
    coarsest, smallest = FINEST_GRID, 1.5 * FINEST_GRID
    for _ in range(3):  # the two smallest gaps may be at a clip's ends, and off the grid
        above, smallest = 1.05 * smallest, 1e8
        for gap in gaps:
            smallest = gap if above < gap < smallest else smallest
        for parts in range(1, 13):
            if smallest / parts < 1.5 * coarsest:
                break
            if _is_grid(gaps, smallest / parts):
                coarsest = smallest / parts
    return coarsest


@inner
def _is_grid(gaps: Floats, step: float) -> np.bool_:
    on_grid = cuts = np.int32(0)
    for index in range(len(gaps)):
        steps = gaps[index] * np.float32(1 / step)
        is_cut = (gaps[index] > np.float32(1.5 * FINEST_GRID)) & (steps < np.float32(60))
        is_on = is_cut & (abs(steps - np.rint(steps)) < np.float32(0.06))
        cuts, on_grid = np.int32(cuts + is_cut), np.int32(on_grid + is_on)
    return on_grid >= 3 and on_grid >= 1 + 0.8 * (cuts - 3) and 2 * on_grid > cuts


@inner
def _ring(gap: float) -> int:
    ring = 0
    for bound in TIE_RINGS:
        ring += gap > bound
    return ring


@inner
def _tied_shares(gaps: Floats) -> tuple[float, ...]:
    """For each ring of short gaps, the share that independent edges would not have put there."""

    def share(ring: int) -> float:
        inner_bound, bound = TIE_RINGS[ring - 1] if ring else -1e-3, TIE_RINGS[ring]
        within = longer = np.float32(0)
        beyond = np.float32(1)
        for index in range(len(gaps)):
            gap = gaps[index]
            is_longer = np.float32((gap > bound) & (gap < 1e8))
            within += np.float32((gap > inner_bound) & (gap <= bound))
            longer += is_longer
            beyond += is_longer * (min(gap, np.float32(30)) - np.float32(bound))
        # Independent gaps are exponential, so the longer ones say how many should be this short.
        expected = longer * np.expm1(longer / beyond * (bound - inner_bound))
        return max(0.0, within - expected - np.sqrt(expected) * (ring > 1)) / max(
            float(within), 1.0
        )

    return share(0), share(1), share(2), share(3), share(4), 0.0


@inner
def _bandwidths(stream: Ints, log_wait: Floats) -> tuple[float, float]:
    """For starts and for ends: narrower where the waits are much alike."""

    def of_kind(kind: int) -> float:
        count, total, squares = 1.0, 0.0, 0.0
        for edge in range(len(stream)):
            if stream[edge] & 1 == kind and log_wait[edge] < 20:
                count, total, squares = (
                    count + 1,
                    total + log_wait[edge],
                    squares + log_wait[edge] ** 2,
                )
        variance = (squares - total * total / max(1.0, count - 1) + 0.3) / count
        return min(WIDEST_BANDWIDTH, 1.5 * np.sqrt(variance))

    return of_kind(0), of_kind(1)
