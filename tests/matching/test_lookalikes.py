"""Programmes whose episodes resemble each other by design, and footage that resembles itself."""

from itertools import pairwise

import numpy as np
import pytest
from footage import episode, noisy, part, quartets, signatures, spliced
from judging import LENIENT, SOURCE, accepted, bounds, copies, decided
from patterns import in_running_order, out_of_step, with_free_reports, with_wide_shots

from facesig_spark.matching.crowds import MOST_TOGETHER, without_crowds
from facesig_spark.matching.lanes import as_pulses
from facesig_spark.tasks import decisions


@pytest.mark.parametrize("cast", [12, 30])
def test_a_wide_shot_counts_once(cast):
    rng = np.random.default_rng(cast)
    shows = [with_wide_shots(rng, cast) for _ in range(30)]
    videos = [out_of_step(show, rng, 0.2) for show in shows[:10]]
    queries = [out_of_step(part(show, 200, 320), rng, 0.2) for show in shows]
    found = accepted(queries, videos, max_evalue=LENIENT)
    assert found[["query", "video"]].to_numpy().tolist() == [[n, n] for n in range(10)]


@pytest.mark.parametrize("seed", range(10))
def test_a_pulse_is_dropped_if_enough_of_lower_keys_coincide_with_it(seed):
    rng = np.random.default_rng(seed)
    crowd = as_pulses(signatures(out_of_step(with_wide_shots(rng, 9, 60), rng, 1.0)))
    start, end = crowd.start_ms, crowd.end_ms
    shared = np.minimum.outer(end, end) - np.maximum.outer(start, start)
    spanned = np.maximum.outer(end, end) - np.minimum.outer(start, start)
    stays = np.tril(2 * shared >= spanned, -1).sum(axis=1) < MOST_TOGETHER
    assert without_crowds(crowd).start_ms.tolist() == start[stays].tolist() != start.tolist()


@pytest.mark.parametrize("apart", [0, 0.1])
@pytest.mark.parametrize("names", [2, 4, 20])
@pytest.mark.parametrize("seed", range(3))
def test_repeating_a_lane_under_further_names_adds_no_evidence(seed, names, apart):
    rng, video = np.random.default_rng(seed), episode(seed, 600)
    query = noisy(part(video, 200, 400), seed, recogniser=0)
    lead = query.person.mode()[0]

    def repeated(rows):
        lane = rows[rows.person == lead]
        more = (out_of_step(lane.assign(person=100 + n), rng, apart) for n in range(1, names))
        return spliced(rows, *more)

    once, often = (
        copies(q, [v]).evidence.sum()
        for q, v in ((query, video), (repeated(query), repeated(video)))
    )
    assert 0.5 * once < often <= 1.03 * once  # a crowd may hide a badly timed pulse


@pytest.mark.parametrize(
    ("days", "slip", "guest_share", "reason"),
    [
        (1, 0.2, 0.75, decisions.OTHER_NAMES),
        (8, 0.2, 0.35, decisions.RUNNING_ORDER),
        (8, 0.0, 0.75, decisions.RUNNING_ORDER),
    ],
)
def test_another_day_of_a_running_order_is_no_copy(days, slip, guest_share, reason):
    videos = [in_running_order(day, slip, guest_share) for day in range(days)]
    other_day = in_running_order(99, slip, guest_share)
    rows = decided([part(day, 100, 600) for day in (videos[0], other_day)], videos)
    assert rows.query("accepted")[["query", "video"]].to_numpy().tolist() == [[0, 0]]
    assert rows.query("query == 1").reason.tolist() == [reason]


def test_copies_of_one_work_are_not_rivals_though_the_query_misnames_its_guests():
    day = in_running_order(0, guest_share=0.35)
    misnamed = day.assign(person=day.person.where(day.person < 100, day.person + 5000))
    assert len(copies(noisy(misnamed, recogniser=0), [day] * 5)) == 5


@pytest.mark.parametrize("seconds", [45, 200])
def test_a_whole_copy_of_a_looping_video_is_aligned_whole(seconds):
    looping = spliced(*(part(SOURCE, 400, 400 + seconds, at=seconds * turn) for turn in range(6)))
    found = copies(noisy(looping), [looping])
    assert found.offset.tolist() == pytest.approx([0], abs=0.3)
    assert bounds(found) == pytest.approx([0, 6 * seconds], abs=10)


@pytest.mark.parametrize("gap", [0, 0.04, 0.2, -0.04])
@pytest.mark.parametrize("persons", [1, 2, 4])
def test_an_exact_excerpt_of_twelve_quartets_finds_its_source_however_they_touch(persons, gap):
    rng = np.random.default_rng(persons)

    def shots():
        cuts = np.append(0, 0.5 + rng.exponential(4, 200)).cumsum()
        shown = np.cumsum(rng.random(200) < 0.2) % persons
        return quartets(*zip(shown, cuts[:-1], cuts[1:] - gap, strict=True))

    videos = [shots() for _ in range(20)]
    excerpts = [
        video[first : first + 12] for video, first in zip(videos, range(0, 180, 9), strict=True)
    ]
    found = accepted(excerpts, videos)
    assert found[["query", "video"]].to_numpy().tolist() == [[n, n] for n in range(20)]
    assert found.offset.abs().max() < 0.1


def without_names(rows, number):
    return rows.assign(person=-1 - rows.person.rank(method="dense").astype(int) - 100 * number)


def test_a_running_order_without_names_is_not_judged_but_mirrors_of_one_day_are():
    days = [without_names(in_running_order(day, 0.3), day) for day in range(8)]
    other_day = without_names(part(in_running_order(99, 0.3), 100, 600), 99)
    assert decided([other_day], days).reason.tolist() == [decisions.RUNNING_ORDER]
    assert len(copies(noisy(part(days[0], 100, 600), recogniser=0), [days[0]] * 6)) == 6


def test_a_lucky_other_day_without_names_is_no_copy_where_only_the_presenter_keeps_time():
    days = [without_names(with_free_reports(day), day) for day in range(20)]
    queries = [
        part(without_names(with_free_reports(day), day), 100, 700) for day in (3, *range(100, 120))
    ]
    rows = decided(queries, days, max_evalue=LENIENT)
    assert rows.query("accepted")[["query", "video"]].values.tolist() == [[0, 3]]
    assert (rows.reason == decisions.RUNNING_ORDER).any()


def test_a_monologue_that_is_broken_at_every_breath_finds_its_source():
    rng = np.random.default_rng(1)

    def monologue():
        cuts = np.cumsum(rng.uniform(6, 25, 150))
        return quartets(*((1, start, end - 1.5) for start, end in pairwise(cuts)))

    def breathing(turns):
        for _, turn in turns.iterrows():
            breaths = np.arange(turn.start + 2, turn.end - 2, 2.5)
            breaths += rng.uniform(-0.6, 0.6, len(breaths))
            starts, ends = [turn.start, *(breaths + 0.7)], [*breaths, turn.end]
            yield from ((1, *times) for times in zip(starts, ends, strict=True))

    videos = [monologue() for _ in range(20)]
    found = accepted([quartets(*breathing(part(video, 300, 450))) for video in videos], videos)
    assert (found["query"] == found.video).all() and len(found) >= 19
