"""dedup decides as match does."""

import pytest
from footage import episode, noisy, part, saved, spliced
from patterns import in_running_order, with_free_reports

import facesig_spark as facesig
from facesig_spark.pipelines.dedup.unchecked import OTHER_NAMES

SOURCE = episode(1, 600, range(10, 18))
LOOPING = spliced(*(part(SOURCE, 0, 100, at=100 * turn) for turn in range(5)))
DAYS = {f"day{day:02}": in_running_order(day, guest_share=0.35) for day in range(6)}
SPARSE = in_running_order(0)[:5].assign(person=[30, 31, 32, 30, 31])
# Its noisy copy earns 15 nats: enough for match, and too few for the plain bound on chance.
FAINT = part(episode(61, 600, range(40, 44)), 100, 140)
NO_MISTAKES = {"recogniser": 0, "detector": 0.3}


@pytest.fixture(scope="module")
def found(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("decision")
    copies = {"again": DAYS["day05"], "loop": LOOPING, "loop2": noisy(LOOPING, recogniser=0)}
    copies |= {"faint": FAINT, "faint2": noisy(FAINT, 11, recogniser=0, detector=1.0)}
    videos = saved(folder / "videos.parquet", **DAYS, **copies, short=SPARSE, short2=SPARSE)
    facesig.ingest(spark, folder / "catalogue", videos)
    return facesig.dedup(spark, folder / "catalogue")


def test_short_faint_and_looping_copies_are_duplicates_and_other_days_are_not(found):
    pairs = {(*sorted(row[:2]), row.relation) for row in found.pairs.collect()}
    assert pairs == {
        ("again", "day05", "duplicate"),
        ("faint", "faint2", "duplicate"),
        ("loop", "loop2", "duplicate"),
        ("short", "short2", "duplicate"),
    }


def test_a_serial_without_names_is_no_running_order_for_its_titles(spark, tmp_path):
    titles = episode(7, 45, range(6))
    serial = {
        f"e{n}": noisy(spliced(titles, part(episode(n, 400), 45, 400, at=45)), n, **NO_MISTAKES)
        for n in range(10, 22)
    }
    again = {f"{name}-again": noisy(rows, **NO_MISTAKES) for name, rows in serial.items()}
    videos = saved(tmp_path / "videos.parquet", **serial, **again)
    facesig.ingest(spark, tmp_path / "c", videos, options=facesig.ReadOptions(persons="per-video"))
    pairs = facesig.dedup(spark, tmp_path / "c").pairs.collect()
    assert {tuple(sorted(row[:2])) for row in pairs} == set(zip(serial, again, strict=True))


def test_lucky_days_without_names_are_no_pair_but_a_copy_of_a_day_is(spark, tmp_path):
    days = {f"day{day}": with_free_reports(day) for day in range(20)}
    videos = saved(tmp_path / "videos.parquet", **days, again=noisy(days["day3"], **NO_MISTAKES))
    facesig.ingest(spark, tmp_path / "c", videos, options=facesig.ReadOptions(persons="per-video"))
    pairs = facesig.dedup(spark, tmp_path / "c").pairs.collect()
    assert [sorted(row[:2]) for row in pairs] == [["again", "day3"]]


def test_the_days_of_a_running_order_are_unchecked(found):
    assert dict(found.unchecked.collect()) == dict.fromkeys(list(DAYS)[:5], OTHER_NAMES)
