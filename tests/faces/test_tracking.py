import numpy as np
import pytest

from facesig_spark.faces.sightings import SIGHTING, Sightings
from facesig_spark.faces.tracking import quartets, tracks_of


def video(*runs, cuts=()):
    """Each run is (first time, last time, x, person); a person is written into the embedding."""
    rows = [
        (time, (x, 0), 10, 0.9, person)
        for first, last, x, person in runs
        for time in range(first, last + 1, 200)
    ]
    return tracks_of(Sightings(np.array(rows, SIGHTING), list(cuts), 99_000))


def rows(tracks):
    return np.column_stack(quartets(tracks, tracks.embeddings[:, 0].astype(int)))


@pytest.mark.parametrize(
    ("second", "cuts", "expected"),
    [
        ((2400, 3000, 99, 1), [], [[1, 900, 3100]]),
        ((2400, 3000, 99, 1), [2200], [[1, 900, 2100], [1, 2300, 3100]]),
        ((3200, 4000, 99, 1), [], [[1, 900, 2100], [1, 3100, 4100]]),
        ((2400, 3000, 99, 2), [], [[1, 900, 2100], [2, 2300, 3100]]),
        ((2400, 2600, 99, 2), [], [[1, 900, 2100]]),
    ],
)
def test_close_appearances_join_within_a_shot_and_short_ones_go(second, cuts, expected):
    assert rows(video((1000, 2000, 0, 1), second, cuts=cuts))[:, :3].tolist() == expected


def test_a_track_is_one_person_and_missed_samples_lower_its_confidence():
    tracks = video((1000, 1000, 0, 1), (1400, 1800, 0, 2))
    assert rows(tracks).tolist() == [[2, 900, 1900, pytest.approx(0.9 * 4 / 5)]]


def test_a_long_track_keeps_few_embeddings():
    assert len(video((0, 60_000, 0, 1)).embeddings) == 5


def test_persons_keep_all_their_bits_and_strangers_stay_strangers():
    persons = [2**63 - 1, 2**63 - 2, -1]
    tracks = video(*((0, 1000, 99 * place, place + 1) for place in range(3)))
    found = quartets(tracks, np.array(persons)[tracks.embeddings[:, 0] - 1])
    assert found.person.tolist() == sorted(persons)
