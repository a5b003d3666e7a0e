"""Matching where labels hold in one video only. Such a label is a negative number here."""

from itertools import permutations

import numpy as np
import pytest
from footage import episode, noisy, part, signatures, spliced
from judging import LENIENT, SERIES, SOURCE, accepted, bounds, copies
from patterns import as_a_dialogue, as_a_panel, on_a_beat, on_a_grid

from facesig_spark.matching.score.assignment import assigned, best_assignment
from facesig_spark.matching.search import search
from facesig_spark.matching.shortlist.pruning import USUAL
from facesig_spark.matching.speeds import FILM_TO_PAL


def unnamed(rows, seed=0, only=range(8)):
    labels = -1 - 8 * seed - np.random.default_rng(seed).permutation(8)
    return rows.assign(person=np.where(rows.person.isin(only), labels[rows.person], rows.person))


UNNAMED = [unnamed(video, 1 + number) for number, video in enumerate(SERIES)]


@pytest.mark.parametrize("seed", range(50))
def test_the_assignment_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(0, 5))
    gain = rng.integers(0, 6, (rows, rows + int(rng.integers(0, 3)))).astype(float)
    chosen = best_assignment(gain)
    assert len(set(chosen)) == rows
    every = permutations(range(gain.shape[1]), rows)
    assert gain[range(rows), chosen].sum() == max(
        gain[range(rows), list(way)].sum() for way in every
    )


@pytest.mark.parametrize(
    ("labels_in_query", "videos"), [(range(8), SERIES), (range(8), UNNAMED), ((), UNNAMED)]
)
def test_either_side_or_both_may_be_unnamed(labels_in_query, videos):
    found = copies(unnamed(noisy(part(SOURCE, 400, 600)), only=labels_in_query), videos)
    assert (found.video.item(), found.offset.item()) == (7, pytest.approx(400, abs=0.3))


def test_the_assignment_says_who_is_who_and_is_charged_for():
    named = noisy(part(SOURCE, 300, 800), recogniser=0)
    query = unnamed(named)
    sides = signatures(query), signatures(SOURCE)
    segments = search(*sides).segments
    assert dict(assigned(*sides, segments[:1])[["query_person", "video_person"]].tolist()) == dict(
        zip(query.person, named.person, strict=True)
    )
    assert segments["nats"][0] < copies(named, [SOURCE]).evidence.item() - 3


def test_names_and_labels_both_count():
    query = noisy(part(SOURCE, 300, 800))
    some = query.person.value_counts().index[1::2]
    names_alone = copies(query[~query.person.isin(some)]).evidence.sum()
    assert copies(unnamed(query, only=some)).evidence.item() > names_alone + 50


def test_unnamed_persons_lose_no_copy_that_deleting_them_would_keep():
    rng = np.random.default_rng(3)
    films = [episode(seed, 900, range(8 * seed, 8 * seed + 8)) for seed in range(40)]

    def hidden(rows, number, share):
        is_hidden = rng.random(400) < share
        return rows.assign(
            person=rows.person.mask(is_hidden[rows.person], -1 - rows.person - 400 * number)
        )

    # One film is mostly unnamed, so that every query is scanned by its timing too.
    videos = [hidden(film, n, 0.15 if n else 1) for n, film in enumerate(films)]
    excerpts = [noisy(part(film, 300, 500), detector=2.0, recogniser=0) for film in films]
    queries = [hidden(excerpt, 40 + n, 0.15) for n, excerpt in enumerate(excerpts)]
    deleted = [[rows[rows.person >= 0] for rows in side] for side in (queries, videos)]
    with_labels, without = (
        set(accepted(*sides).query("query == video").video)
        for sides in ((queries, videos), deleted)
    )
    assert with_labels >= without and len(without) > 25


FILMS = [episode(seed, 900, range(8 * seed, 8 * seed + 8)) for seed in range(20)]


def seconds_searched(query, videos):
    return search(signatures(query), signatures(*videos)).searched.sum()


def hiding(rows, persons):
    return rows.assign(person=rows.person.mask(rows.person.isin(persons), -1 - rows.person))


def test_a_few_labels_send_no_query_through_the_whole_catalogue():
    query = part(FILMS[0], 300, 600)
    usual, everything = seconds_searched(query, FILMS), 900 * len(FILMS)
    rarest = [film.person.value_counts().index[-1] for film in FILMS]
    assert seconds_searched(query, [hiding(film, rarest) for film in FILMS]) <= 1.1 * usual
    assert seconds_searched(query, [*FILMS, UNNAMED[1]]) < 0.2 * everything
    lead = query.person.value_counts().index[:2]
    assert query.person.isin(lead).mean() > 0.5
    assert seconds_searched(hiding(query, lead), FILMS) < 0.2 * everything
    assert seconds_searched(hiding(query, range(8)), FILMS) > 0.9 * everything


def test_a_copy_is_found_though_its_only_name_is_a_label_in_the_source():
    query = part(FILMS[0], 300, 600)
    named = query.person.value_counts().index[1]
    others = set(query.person) - {named}
    videos = [hiding(FILMS[0], [named]), *FILMS[1:]]
    assert copies(hiding(query, others), videos).video.item() == 0


def test_two_names_are_never_taken_for_each_other():
    query = noisy(part(SOURCE, 400, 700))
    assert copies(spliced(query.assign(person=query.person + 100), unnamed(query[:1]))).empty


def test_a_long_copy_is_followed_as_new_labels_appear():
    assert bounds(copies(unnamed(noisy(SOURCE)), UNNAMED)) == pytest.approx(
        [0, SOURCE.end.max()], abs=10
    )


@pytest.mark.parametrize("seconds", [0.5, 1.0, 2.002])
@pytest.mark.parametrize("pattern", [on_a_beat, on_a_grid, as_a_dialogue, as_a_panel])
def test_regular_patterns_make_no_false_matches(pattern, seconds):
    rng = np.random.default_rng(2)
    videos = [unnamed(pattern(rng, seconds), 1 + number) for number in range(40)]
    queries = [
        unnamed(part(pattern(rng, seconds), 20, 20 + length)) for length in (15, 30, 60, 150) * 10
    ]
    assert accepted(queries, videos, max_evalue=LENIENT).empty


@pytest.mark.parametrize("holders", [2, 3, 4, 20])
def test_every_video_that_holds_the_footage_is_found(holders):
    videos = [unnamed(SOURCE, 40 + n) for n in range(holders)] + UNNAMED[8:]
    found = copies(unnamed(noisy(part(SOURCE, 400, 560), 99)), videos)
    assert sorted(found.video) == list(range(holders))


@pytest.mark.parametrize("speed", [FILM_TO_PAL, 1 / FILM_TO_PAL])
def test_a_short_copy_at_another_frame_rate_keeps_its_speed(speed):
    excerpts = [part(video, 300, 350, speed=speed) for video in SERIES]
    queries = [unnamed(noisy(excerpt, detector=0.1)) for excerpt in excerpts]
    found = accepted(queries, UNNAMED, max_evalue=LENIENT).query("query == video")
    assert (abs(found.speed - speed) < 0.005).sum() > 0.7 * len(SERIES)


def test_the_sieve_of_a_large_catalogue_keeps_the_copies_that_an_open_one_does():
    excerpts = [noisy(part(video, 300, 400), n, detector=0.5) for n, video in enumerate(SERIES)]
    sides = signatures(*map(unnamed, excerpts)), signatures(*UNNAMED)

    def found(vain_share):
        segments = search(*sides, pruning=USUAL._replace(vain_share=vain_share, vain_sums=0))[0]
        return set(segments[segments["nats"] > 20][["query", "video"]].tolist())

    unsieved = found(1)
    assert found(USUAL.vain_share) == unsieved and len(unsieved) > 0.9 * len(SERIES)


def test_every_holder_of_footage_without_names_is_found():
    holders = [
        unnamed(noisy(SOURCE, seed, detector=0.02, recogniser=0), seed) for seed in range(12)
    ]
    assert len(copies(unnamed(part(SOURCE, 400, 600), 20), holders)) == 12
