"""The paper's kernels against equations 2 and 3, computed frame by frame."""

import numpy as np
import pytest
from footage import episode, part, quartets, signatures

from facesig_spark.matching.paper import search as paper
from facesig_spark.matching.paper.overlap import as_signal, similarities
from facesig_spark.matching.segments import SEGMENT

PERSONS, FRAMES = 3, 120
EXHAUSTIVE = paper.Rules(trusted=1000, reject_share=1.0, threshold=2.0, top=1)


def random_video(rng, count, frames):
    """One frame a second. A person's quartets may touch, overlap, nest or be empty."""
    starts = rng.integers(0, frames - 12, count)
    ends = starts + rng.integers(0, 12, count)
    return quartets(
        *zip(
            rng.integers(PERSONS, size=count),
            starts,
            ends,
            rng.integers(1, 9, count) / 8,
            strict=True,
        )
    )


def frames_of(video, hard):
    signal = np.zeros((PERSONS, FRAMES))
    for person, start, end, confidence in video.itertuples(index=False):
        for frame in range(start, end):
            signal[person, frame] = max(signal[person, frame], 1 if hard else confidence)
    return signal


def shared_at_every_displacement(query, video):
    padded = np.pad(video, ((0, 0), (FRAMES, FRAMES)))
    return {
        d: np.minimum(query, padded[:, FRAMES + d : 2 * FRAMES + d]).sum()
        for d in range(-FRAMES, FRAMES)
    }


@pytest.mark.parametrize("hard", [False, True])
@pytest.mark.parametrize("seed", range(40))
def test_overlap_and_its_maximum_are_those_of_the_equation(seed, hard):
    rng = np.random.default_rng(seed)
    query, video = random_video(rng, 8, 50), random_video(rng, 25, FRAMES)
    shared = shared_at_every_displacement(frames_of(query, hard), frames_of(video, hard))
    area = frames_of(query, hard).sum()
    own, held = as_signal(signatures(query), hard), as_signal(signatures(video), hard)

    everywhere = np.zeros(len(shared), SEGMENT)
    everywhere["offset"], everywhere["speed"], everywhere["high"] = list(shared), 1, FRAMES
    assert similarities(own, held, everywhere, False) * area == pytest.approx(
        list(shared.values()), abs=1e-5
    )

    (best,) = paper.search(own, held, EXHAUSTIVE)
    assert best["nats"] == pytest.approx(max(shared.values()))
    assert shared[round(best["offset"])] == pytest.approx(max(shared.values()))


def search(query, *videos, **rules):
    sides = as_signal(signatures(query), False), as_signal(signatures(*videos), False)
    return paper.search(
        *sides,
        paper.Rules(**{"trusted": 3, "reject_share": 0.5, "threshold": 0.4, "top": 1} | rules),
    )


def test_a_misnamed_trusted_quartet_is_made_up_for_by_the_next():
    video = quartets((0, 100, 120), (1, 122, 130), (2, 131, 136), (1, 140, 143), (3, 500, 520))
    query = quartets((3, 0, 20), (1, 22, 30), (2, 31, 36), (1, 40, 43))
    assert len(search(query, video, trusted=1)) == 0
    assert search(query, video, trusted=2)["offset"].tolist() == [100]


def test_a_base_quartet_is_rejected_when_too_many_quartets_have_no_partner():
    video = quartets((0, 100, 120))
    query = quartets((0, 0, 20), (1, 22, 23), (1, 31, 32))
    assert len(search(query, video, reject_share=0.5)) == 0
    assert len(search(query, video, reject_share=0.7)) == 1


def test_a_very_popular_person_is_not_trusted_first():
    anchor_only = quartets(*[(0, 40 * turn, 40 * turn + 30) for turn in range(50)])
    with_guest = quartets((1, 50, 52))
    query = quartets((0, 0, 30), (1, 31, 33))
    assert search(query, anchor_only, with_guest, trusted=1)["video"].tolist() == [1]


def test_retrieval_ranks_the_best_videos_and_no_match_runs_into_the_next():
    videos = [episode(seed, 300) for seed in range(5)]
    found = search(part(videos[3], 100, 200), *videos, top=3, reject_share=1.0)
    assert len(set(found["video"])) == 3
    assert (found["video"][0], found["offset"][0]) == (3, pytest.approx(100, abs=0.002))
    assert found["nats"].tolist() == sorted(found["nats"], reverse=True)

    halves = quartets((0, 0, 10)), quartets((1, 10, 20))
    assert search(quartets((0, 0, 10), (1, 10, 20)), *halves)["nats"].tolist() == [10]
