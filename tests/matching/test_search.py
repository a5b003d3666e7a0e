"""What the score accepts and rejects, and the segments that it finds, without Spark."""

import numpy as np
import pytest
from footage import episode, noisy, part, quartets, spliced
from judging import SERIES, SOURCE, accepted, bounds, copies
from patterns import as_a_dialogue, as_a_panel, in_a_loop, on_a_beat, on_a_grid

from facesig_spark.matching.speeds import FILM_TO_PAL


@pytest.mark.parametrize(
    "levels",
    [
        {"split": 0.5},
        {"merge": 1.0},
        {"spurious": 0.5},
        {"deletion": 0.4},
        {"recogniser": 0.3},
        {"detector": 2.0},
    ],
    ids=str,
)
def test_each_kind_of_error_leaves_a_copy_recognisable(levels):
    found = copies(noisy(part(SOURCE, 400, 700), **levels))
    assert found.video.tolist() == [7]
    assert found.offset.item() == pytest.approx(400, abs=1)


def test_confidence_plays_no_part():
    query = noisy(part(SOURCE, 400, 600))
    doubtful = query.assign(confidence=query.confidence**3 / 9)
    assert copies(doubtful).evalue.item() == copies(query).evalue.item() > 0


@pytest.mark.parametrize("new_name", [None, 99], ids=["missed", "misnamed"])
def test_a_person_who_is_wrong_throughout_costs_only_their_own_evidence(new_name):
    query = noisy(part(SOURCE, 300, 800))
    is_lead = query.person == query.person.mode()[0]
    wrong = (
        query[~is_lead]
        if new_name is None
        else query.assign(person=query.person.mask(is_lead, new_name))
    )
    found = copies(wrong)
    assert set(found.video) == {7}
    assert found.evidence.sum() > 0.6 * (~is_lead).mean() * copies(query).evidence.item()


def test_what_the_video_shows_and_the_query_lacks_counts_against():
    query = part(SOURCE, 400, 520)
    crowded = spliced(SOURCE, episode(100).assign(person=lambda rows: rows.person + 20))
    assert copies(query, [crowded]).evidence.item() < copies(query, [SOURCE]).evidence.item() - 5


def test_a_larger_search_raises_the_evalue():
    query = noisy(part(SOURCE, 400, 480))
    assert copies(query, [SOURCE] * 20).evalue.min() > 10 * copies(query, [SOURCE]).evalue.item()


@pytest.mark.parametrize("seconds", [1.0, 2.002])
@pytest.mark.parametrize("pattern", [on_a_beat, on_a_grid, as_a_dialogue, as_a_panel, in_a_loop])
def test_regular_patterns_make_no_false_matches(pattern, seconds):
    rng = np.random.default_rng(1)
    videos = [pattern(rng, seconds) for _ in range(60)]
    queries = [part(pattern(rng, seconds), 20, 20 + length) for length in (15, 30, 60, 150) * 25]
    assert accepted(queries, videos, max_evalue=1 / len(queries))["query"].nunique() <= 1


def test_one_person_talking_is_too_plain():
    lecture = quartets((0, 10, 130), (1, 140, 150))
    assert copies(quartets((0, 0, 120)), [lecture]).empty


def test_every_video_that_holds_the_footage_is_found():
    holders = [
        spliced(episode(50 + n, 100 * n + 50), part(SOURCE, 400, 600, at=100 * n + 50))
        for n in range(20)
    ]
    assert sorted(copies(noisy(part(SOURCE, 400, 600)), holders).video) == list(range(20))


@pytest.mark.parametrize("speed", [FILM_TO_PAL, 1 / FILM_TO_PAL, 1.04, 1.001, 0.994])
def test_frame_rate_conversions_and_slow_drift_are_followed(speed):
    query = noisy(part(SOURCE, 0, 1200, speed=speed))
    found = copies(query)
    assert found.speed.item() == pytest.approx(speed, abs=3e-4)
    assert bounds(found) == pytest.approx([0, query.end.max()], abs=3)


@pytest.mark.parametrize("speed", [0.8, 0.9, 1.13, 1.25])
def test_any_speed(speed):
    found = copies(noisy(part(SOURCE, 300, 700, speed=speed)), any_speed=True)
    assert (found.video.item(), found.speed.item()) == (7, pytest.approx(speed, rel=0.002))


def test_the_freedom_of_speed_is_charged():
    query = noisy(part(SOURCE, 400, 480))
    assert copies(query, any_speed=True).evalue.item() > 2 * copies(query).evalue.item()


def test_a_rate_that_wanders_is_followed_to_the_end():
    source = episode(200, 3600)
    query = source.copy()
    query[["start", "end"]] += 6 * (source[["start", "end"]] / 3600) ** 2
    found = copies(noisy(query), [source])
    assert (found.query_end - found.query_start).sum() > 3500


def test_a_copy_cut_by_adverts_has_a_segment_for_each_act():
    acts = [part(SOURCE, 400 * act, 400 * act + 400, at=520 * act) for act in range(3)]
    adverts = [
        part(episode(300 + act, 120, range(50, 60)), 0, 120, at=400 + 520 * act) for act in range(2)
    ]
    found = copies(noisy(spliced(*acts, *adverts)))
    assert found.offset.tolist() == pytest.approx([0, -120, -240], abs=0.3)
    assert bounds(found) == pytest.approx([0, 400, 520, 920, 1040, 240 + SOURCE.end.max()], abs=15)


@pytest.mark.parametrize("at", [0, 900], ids=["start", "end"])
def test_an_edit_at_the_very_start_or_end(at):
    other = episode(400, 1000)
    query = spliced(
        part(other, 0, at), part(SOURCE, 500, 600, at=at), part(other, at + 100, 1000, at=at + 100)
    )
    assert bounds(copies(noisy(query))) == pytest.approx([at, at + 100], abs=12)


@pytest.mark.parametrize("seconds", [80, 150])
def test_each_part_of_a_short_splice_is_found(seconds):
    query = spliced(*(part(SERIES[n], 300, 300 + seconds, at=n * seconds) for n in range(3)))
    assert copies(noisy(query)).video.tolist() == [0, 1, 2]


def test_the_videos_own_first_and_last_minutes_are_found():
    query = spliced(
        part(SOURCE, 1080, 1200), part(SOURCE, 0, 120, at=120), part(episode(401), 240, 900, at=240)
    )
    assert copies(noisy(query)).offset.tolist() == pytest.approx([1080, -120], abs=0.3)


def test_footage_repeated_in_the_query_is_found_each_time():
    query = spliced(*(part(SOURCE, 500, 700, at=200 * turn) for turn in range(3)))
    assert copies(noisy(query)).offset.tolist() == pytest.approx([500, 300, 100], abs=0.3)


def test_footage_repeated_in_the_video_is_reported_once():
    video = spliced(*(part(SOURCE, 500, 700, at=200 * turn) for turn in range(3)))
    assert len(copies(noisy(part(SOURCE, 520, 680)), [video])) == 1


def test_offsets_of_many_hours_on_either_side():
    day = episode(500, 24 * 3600)
    at = 23 * 3600
    assert copies(noisy(part(day, at, at + 200, at=-40_000)), [day]).offset.item() == pytest.approx(
        at + 40_000, abs=0.2
    )

    recording = spliced(
        part(day, 0, at), part(SOURCE, 0, 1200, at=at), part(day, at + 1200, 1e6, at=at + 1200)
    )
    found = copies(noisy(recording))
    assert (found.video.item(), found.offset.item()) == (7, pytest.approx(-at, abs=3))
    assert bounds(found) == pytest.approx([at, at + SOURCE.end.max()], abs=15)


def test_a_match_spans_a_long_time_with_nobody_on_screen():
    documentary = spliced(
        *(part(SOURCE, 150 * turn, 150 * turn + 150, at=1500 * turn) for turn in range(3))
    )
    assert bounds(copies(noisy(documentary), [documentary])) == pytest.approx([0, 3150], abs=15)
