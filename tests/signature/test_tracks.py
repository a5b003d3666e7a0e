import numpy as np
import pytest

from facesig_spark.signature.tracks import Detections, appearances, link, vote


def tracks(*faces):
    """Each face is (time, x, eye span)."""
    time_ms, x, span = np.array(faces).T
    return link(time_ms, np.column_stack([x, 0 * x]), span).tolist()


def still(times, persons, scores):
    count = len(times)
    votes = np.array(persons).reshape(count, 1), np.array(scores).reshape(count, 1)
    return Detections(np.array(times, int), np.zeros((count, 2)), np.ones(count), *votes)


@pytest.mark.parametrize(
    ("face", "track"),
    [
        ((1199, 0, 10), 0),
        ((1200, 0, 10), 1),
        ((400, 0, 19), 0),
        ((400, 0, 20), 1),
        ((400, 0, 5), 1),
        ((400, 11, 14), 0),
        ((400, 12, 14), 1),
    ],
)
def test_a_face_continues_a_track_that_is_recent_alike_and_near(face, track):
    assert tracks((0, 0, 10), (200, 0, 10), face) == [0, 0, track]


def test_one_frame_a_second_is_enough():
    assert tracks((0, 0, 10), (1001, 0, 10), (2002, 0, 10), (4004, 0, 10)) == [0, 0, 0, 1]


def test_faces_side_by_side_keep_their_tracks_in_any_order():
    assert tracks((200, 5, 10), (0, 0, 10), (200, 1, 10), (0, 6, 10)) == [1, 0, 0, 1]


def test_the_vote_is_the_greatest_sum_of_each_face_best_scores():
    rng = np.random.default_rng(1)
    track = np.arange(300) % 60
    persons, scores = rng.integers(-1, 4, (300, 3)), rng.random((300, 3))
    persons[track == 7] = -1
    sums = np.zeros((60, 4))
    for person in range(4):
        np.add.at(sums[:, person], track, (scores * (persons == person)).max(axis=1))
    winner, total = vote(track, persons, scores)
    assert winner.tolist() == np.where(sums.any(axis=1), sums.argmax(axis=1), -1).tolist()
    assert total == pytest.approx(sums.max(axis=1))


def test_missed_and_misrecognised_frames_lower_the_confidence():
    found = appearances(still([0, 200, 400, 800], [3, 5, 3, 3], [0.5, 0.9, 0.5, 0.5]))
    assert [column.tolist() for column in found] == [[3], [0], [800], [pytest.approx(1.5 / 5)]]


@pytest.mark.parametrize(("frames", "kept"), [(0, 0), (9, 0), (10, 1)])
def test_a_track_needs_scores_that_sum_to_one(frames, kept):
    faces = still(range(0, 40 * frames, 40), np.zeros(frames, int), [0.1] * frames)
    assert len(appearances(faces).person) == kept
