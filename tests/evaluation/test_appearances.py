import numpy as np
import pytest

from facesig_spark import Archive, Noise
from facesig_spark.evaluation.appearances import draw_appearances, draw_cuts, draw_video
from facesig_spark.evaluation.options import NO_NOISE
from facesig_spark.evaluation.queries import Cell, draw_query

SECONDS = 400_000


@pytest.fixture(scope="module")
def long_video():
    """The cuts are drawn first, so the same seed gives those of the video."""
    cuts = draw_cuts(np.random.default_rng(0), SECONDS)
    return cuts, draw_appearances(np.random.default_rng(0), np.arange(20), SECONDS)


def test_a_shot_lasts_a_uniform_plus_an_exponential_time(long_video):
    lengths = np.diff(long_video[0])
    assert lengths.mean() == pytest.approx(1 + 3.5, rel=0.01)
    assert lengths.std() == pytest.approx(np.hypot(0.5, 3.5), rel=0.02)
    assert (lengths[lengths > 2] - 2).mean() == pytest.approx(3.5, rel=0.02)


def test_long_shots_show_the_papers_persons_and_margins(long_video):
    cuts, quartets = long_video
    is_long = np.diff(cuts) > 12  # in a short shot, wide margins leave no appearance
    shot = np.searchsorted(cuts, quartets["start"], "right") - 1
    quartets, shot = quartets[is_long[shot]], shot[is_long[shot]]
    assert len(quartets) / is_long.sum() == pytest.approx(2.5 * 0.5, rel=0.04)
    for margin in (quartets["start"] - cuts[shot], cuts[shot + 1] - quartets["end"]):
        assert (margin == 0).mean() == pytest.approx(0.8, abs=0.02)
        assert margin[margin > 0].mean() == pytest.approx(2, rel=0.1)


def test_persons_stay_for_a_scene_of_about_25_shots(long_video):
    cuts, quartets = long_video
    shot = np.searchsorted(cuts, quartets["start"], "right") - 1
    present = np.zeros((len(cuts), 20))
    present[shot, quartets["person"]] = 1
    present -= present.mean(axis=0)
    kept = {lag: (present[lag:] * present[:-lag]).mean() for lag in (1, 13, 40)}
    assert kept[13] / kept[1] == pytest.approx(0.5, abs=0.05)
    assert kept[40] / kept[1] == pytest.approx(0, abs=0.05)


def test_a_film_of_90_minutes_has_the_papers_1000_to_2000_quartets():
    sizes = [len(draw_video(Archive(minutes=90), number).quartets) for number in range(30)]
    assert 1000 < np.median(sizes) < 2000


def test_only_episodes_of_one_show_share_a_cast():
    def shared(shape, other):
        archive = Archive(shape, videos=1000, minutes=1)
        return len(np.intersect1d(draw_video(archive, 0).cast, draw_video(archive, other).cast))

    assert shared("series", 249) == shared("series", 1000) == 8
    assert shared("series", 250) == shared("films", 1) == 0


def test_a_video_follows_from_its_seed_and_number():
    first, again, *others = (
        draw_video(Archive(seed=seed), number).quartets.tobytes()
        for seed, number in [(1, 5), (1, 5), (2, 5), (1, 6)]
    )
    assert first == again and first not in others


def test_a_clean_copy_lies_in_its_source_at_its_offset():
    archive = Archive(videos=5, minutes=10)
    query = draw_query(archive, [Cell(16, NO_NOISE, True)], 3)
    source = draw_video(archive, int(query.video_id[1:])).quartets
    assert len(query.rows) == query.quartets == 16
    assert np.isin((query.rows["end"] + query.offset).round(6), source["end"].round(6)).all()


def test_a_non_copy_is_in_no_video():
    archive = Archive("series", videos=3, minutes=10)
    held = np.concatenate([draw_video(archive, number).quartets for number in range(3)])
    for number in range(10):
        query = draw_query(archive, [Cell(16, Noise(), False)], number)
        confidence = query.rows["confidence"]
        assert query.video_id is None
        assert not np.isin(confidence[confidence < 1], held["confidence"]).any()
