"""Kernels that are shaped for vector instructions, against the plain sums that they stand for."""

from itertools import product

import numpy as np
import pytest
from footage import episode, noisy, part, signatures

from facesig_spark.matching.score.agreement import LONG, NEAR, add_agreements, appearing
from facesig_spark.matching.segments import Line
from facesig_spark.matching.shortlist import edge_counts, edge_curves, running_totals
from facesig_spark.matching.shortlist.edge_counts import BYTE_BINS, MOST_EDGES, PARTS
from facesig_spark.matching.shortlist.edge_curves import BINS_A_SECOND, CURVE_BINS
from facesig_spark.matching.shortlist.probes import CELL, make_probes
from facesig_spark.matching.shortlist.timeline import NAT
from facesig_spark.matching.speeds import speed_groups


def counted_terms(probes):
    terms = range(2, probes.edges.first[1])
    distinct = {(probes.edges.shift[term], term % 2): term for term in terms}
    in_order = [distinct[edge] for edge in sorted(distinct)]
    return in_order[max(0, len(in_order) - MOST_EDGES) // 2 :][:MOST_EDGES]


@pytest.mark.parametrize("seed", range(12))
def test_counting_in_bits_marks_the_places_that_plain_counting_does(seed):
    rng, is_thorough = np.random.default_rng(seed), seed % 2 == 0
    query = signatures(part(episode(seed), 100, 100 + rng.integers(20, 300)))
    probes = make_probes(query, np.ones(len(query.person), np.int64), speed_groups(False), 64)
    curves, width = edge_curves.new_curves(), edge_counts.part_bytes(rng.integers(1, 4097))
    curves.is_met[:] = rng.random(len(curves.is_met)) < 0.3
    table, marks = np.zeros(edge_counts.TABLE_BYTES, np.uint8), np.empty(width // 4, np.uint32)
    edge_counts.fold(table, curves, width)
    bins, terms = edge_curves.edge_bins(probes), counted_terms(probes)
    counted = edge_counts.counted_edges(probes, bins)

    seconds = BINS_A_SECOND * np.array([0, 1] if is_thorough else [1])
    places = BYTE_BINS * np.arange(PARTS * width).reshape(PARTS, width, 1) + seconds
    for own, reads in zip(bins, counted.reads[0], strict=True):
        met = [curves.is_met[term % 2 * CURVE_BINS + places + own[term]] for term in terms]
        counts = np.sum(met, axis=0).max(axis=-1)
        for least in (1, int(np.quantile(counts, 0.98)), counts.max(), len(terms)):
            words = edge_counts.mark(table, reads, len(terms), least, width, is_thorough, marks)
            marked = np.unpackbits(marks.view(np.uint8), bitorder="little").reshape(width, PARTS)
            assert ((counts >= least) == marked.T).all()
            assert [words >> word & 1 for word in range(len(marks))] == (marks > 0).tolist()


@pytest.mark.parametrize("seed", range(3))
def test_the_curves_are_the_log_odds_of_blurred_edges(seed):
    edge_ms, origin, bins = signatures(episode(seed, 400)).start_ms, -40, 1000
    curves = edge_curves.new_curves()
    edge_curves.draw_curves(curves, 1, edge_ms, origin, bins)
    apart = (origin + np.arange(bins) / BINS_A_SECOND)[:, np.newaxis] - edge_ms / 1000
    reach = edge_curves.SURROUNDINGS / BINS_A_SECOND
    rate = (((apart > -reach) & (apart <= reach)).sum(axis=1) + 1) / (2 * reach)

    def ratio(blur):
        return np.exp(-0.5 * (apart / blur) ** 2).sum(axis=1) / (blur * np.sqrt(2 * np.pi) * rate)

    paired = (ratio(edge_curves.SHARP) + ratio(edge_curves.ROUGH)) / 2
    nats = np.log(edge_curves.UNPAIRED + (1 - edge_curves.UNPAIRED) * paired)
    assert curves.log_odds[CURVE_BINS:][:bins] / NAT == pytest.approx(nats, abs=0.1)
    meets = ratio(edge_curves.MEETING_BLUR) / edge_curves.MEETING_RATIO
    is_clear = abs(meets - 1) > 0.05
    assert (curves.is_met[CURVE_BINS:][:bins] == (meets > 1))[is_clear].all()


def plain_agreement(mine, theirs):
    total = 0.0
    for (start, end), (begins, ends) in product(mine, theirs):
        if (shared := min(end, ends) - max(start, begins)) >= 0:
            total += min(shared, LONG) / LONG * shared / max(end - start, ends - begins)
            total += sum(max(0, 1 - abs(gap) / NEAR) for gap in (start - begins, end - ends))
    return total


@pytest.mark.parametrize("seconds", [20, 255, 256, 900])
@pytest.mark.parametrize("speed", [1.0, 1.04])
def test_agreement_is_the_sum_over_all_pairs_of_pulses(seconds, speed):
    source = episode(seconds)
    query, video = signatures(noisy(part(source, 100, 1200, speed=speed))), signatures(source)
    line = Line(100.0001, speed, 30.0, 30.0 + seconds)
    bounds = line.offset + speed * np.array([line.low, line.high])
    mine = appearing(query, 0, line.low, line.high, np.zeros(len(query.person), bool))
    theirs = appearing(video, 0, *bounds, np.zeros(len(video.person), bool))
    total = np.zeros((len(mine), len(theirs)))
    add_agreements(total, query, mine, video, theirs, line)

    def pulses(side, lane):
        return np.c_[side.start_ms, side.end_ms][lane["begin"] : lane["stop"]] / 1000

    plain = [
        plain_agreement(line.offset + speed * pulses(query, own), pulses(video, other))
        for own, other in product(mine, theirs)
    ]
    assert total.ravel() == pytest.approx(plain, abs=0.01) and total.max() > 2


@pytest.mark.parametrize("seed", range(5))
def test_running_totals_are_the_cumulative_sums_of_evenly_spread_worth(seed):
    rng, cells = np.random.default_rng(seed), 6
    bends, worth_a_second = running_totals.no_bends(cells), np.zeros(cells * CELL)
    for start, length in zip(rng.integers(0, 100, 20), rng.integers(1, 90, 20), strict=True):
        worth = rng.uniform(0, 200)
        running_totals.spread(bends, float(start), float(start + length), worth)
        worth_a_second[start : start + length] += worth / length
    minus, plus = np.zeros((2, cells * CELL), np.int16)
    running_totals.add_total(bends, minus, plus)
    assert plus == pytest.approx(np.cumsum(worth_a_second) - worth_a_second, abs=1.5)
    assert (minus == -plus).all() and not any(array.any() for array in bends)
