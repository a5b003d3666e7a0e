"""What every reader promises."""

import pickle
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sources.saving import SAVERS, as_csv, as_delta, as_parquet, rows, spans

from facesig_spark.errors import InputError
from facesig_spark.signature.quartets import MAX_SECONDS
from facesig_spark.sources import ReadOptions, plan, read
from facesig_spark.sources.reading import READERS

SHOWN = [("Ann Lee", 200, 4000), ("Ann Lee", 3_700_000, 3_701_400), ("Zoë, Jr.", 3000, 9200)]

every_format = pytest.mark.parametrize("save", SAVERS)
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)


def test_every_reader_is_under_contract(tmp_path):
    used = {plan([save(tmp_path / save.__name__, SHOWN)]).splits[0].reader for save in SAVERS}
    assert used == set(READERS.values())


@every_format
def test_the_same_appearances_give_the_same_signature(save, tmp_path):
    path = save(tmp_path / "007", SHOWN)
    assert spans(path) == [("007", *appearance) for appearance in SHOWN]
    assert {row["per_video"] for row in rows(path)} == {False}
    assert {row["per_video"] for row in rows(path, persons="per-video")} == {True}


@every_format
def test_a_video_of_nobody_still_exists(save, tmp_path):
    assert spans(save(tmp_path / "empty", [])) == [("empty", None, 0, 0)]


@every_format
def test_a_split_travels_to_another_process(save, tmp_path):
    [split] = plan([save(tmp_path / "film", SHOWN)]).splits
    sent, options = pickle.loads(pickle.dumps((split, ReadOptions())))
    assert sum(map(len, read(sent, options))) == len(SHOWN)
    assert sent.size > 0


@every_format
def test_a_time_past_the_limit_is_refused(save, tmp_path):
    late = MAX_SECONDS * 1000 + 200
    with pytest.raises(InputError, match=r"film.*(beyond 7 days|from 0 to)"):
        rows(save(tmp_path / "film", [("Ann", late, late + 1000)]))


@pytest.mark.parametrize("save", [save for save in SAVERS if save is not as_delta])
@seeded
@given(where=st.floats(0, 1), cut=st.sampled_from([0, 1, 5, 10**6]), put=st.binary(max_size=3))
def test_a_damaged_file_is_read_soundly_or_refused_by_name(save, tmp_path, where, cut, put):
    path = save(tmp_path / "film", SHOWN)
    content = path.read_bytes()
    at = int(where * len(content))
    path.write_bytes(content[:at] + put + content[at + cut :])
    try:
        found = rows(path)
    except InputError as error:
        assert str(error).startswith(str(path))
    else:
        assert all(r["start_ms"] <= r["end_ms"] and 0 <= r["confidence"] <= 1 for r in found)


def test_help_needs_no_arrow_and_tables_no_pandas(tmp_path):
    script = """
import sys, facesig_spark.sources as sources
options = sources.ReadOptions()
assert "pyarrow" not in sys.modules and "numpy" not in sys.modules
splits = sources.plan(sys.argv[1:]).splits
assert len([t for split in splits for t in sources.read(split, options)]) == 2
assert "pandas" not in sys.modules
"""
    files = as_csv(tmp_path / "a", SHOWN), as_parquet(tmp_path / "b", SHOWN)
    subprocess.run([sys.executable, "-c", script, *files], check=True)
