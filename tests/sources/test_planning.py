import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from sources.saving import as_webvtt, rows, spans, write

from facesig_spark.errors import InputError
from facesig_spark.sources import plan
from facesig_spark.sources.formats import parquet

ONE_VIDEO = "person,start,end\nAnn,1,2\n"


def ids(*inputs, **options):
    return sorted(row["video_id"] for row in rows(*inputs, **options))


def quartets(*videos):
    count = len(videos)
    return pa.table(
        {"video_id": videos, "person": ["Ann"] * count, "start": [1] * count, "end": [2] * count}
    )


def test_ids_are_paths_below_what_was_given(tmp_path, monkeypatch):
    for name in ("in/s1/e1.CSV", "in/s2/e1.csv", "in/_a.b [x].csv"):
        write(tmp_path / name, ONE_VIDEO)
    for litter in (".DS_Store", "_SUCCESS", "~$log.xlsx", ".git/config"):
        write(tmp_path / "in" / litter, "")
    monkeypatch.chdir(tmp_path)
    assert (
        ids("in") == ids("in/") == ids((tmp_path / "in").as_uri()) == ["_a.b [x]", "s1/e1", "s2/e1"]
    )
    assert ids("in/_a.b [x].csv") == ["_a.b [x]"]
    assert ids("in/s?/*") == ["s1/e1", "s2/e1"]
    assert ids("in/**/*.csv") == ids("in/**/*.CSV") == ["_a.b [x]", "s1/e1", "s2/e1"]
    origins = [split.origin for split in plan(["in/s1", "*/s2/*.csv"]).splits]
    assert origins == ["in/s1/e1.CSV", "in/s2/e1.csv"]


def test_a_file_given_twice_is_read_once(tmp_path):
    path = write(tmp_path / "in/a.csv", ONE_VIDEO)
    (tmp_path / "link").symlink_to(tmp_path / "in")
    assert ids(path, tmp_path / "in", tmp_path / "link") == ["a"]


def test_two_files_cannot_share_an_id_from_their_names(tmp_path):
    write(tmp_path / "a.csv", "video_id," + ONE_VIDEO.replace("Ann", "v,Ann"))
    as_webvtt(tmp_path / "a", [("Ann", 0, 200)])
    assert ids(tmp_path) == ["a", "v"]
    write(tmp_path / "a.tsv", ONE_VIDEO)
    with pytest.raises(InputError, match=r"a\.tsv and .*a\.vtt would both be the video 'a'"):
        plan([tmp_path])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nowhere.csv", "no such file"),
        ("empty", "no files to read"),
        ("*.rttm", "no files to read"),
        (".", r"no files to read there. Skipped 1 \(note 1\)"),
        ("notes.pdf", r"notes\.pdf: not a kind of file"),
    ],
)
def test_nothing_is_passed_over_in_silence(given, message, tmp_path):
    (tmp_path / "empty").mkdir()
    write(tmp_path / "notes.pdf", "")
    with pytest.raises(InputError, match=message):
        plan([tmp_path / given])


def test_large_parquet_is_cut_between_row_groups(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "SMALL_BYTES", 0)
    monkeypatch.setattr(parquet, "SPLIT_ROWS", 4)
    videos = list("abcdefghi")
    pq.write_table(quartets(*videos), path := tmp_path / "t.parquet", row_group_size=2)
    assert len(plan([path]).splits) == 3
    assert ids(path) == videos
    pq.write_table(quartets(*videos, ""), path, row_group_size=2)
    with pytest.raises(InputError, match="row 10: video_id is empty"):
        rows(path)


def test_partition_folders_are_columns(tmp_path):
    pq.write_to_dataset(
        quartets("007", "a/b c"), tmp_path, ["video_id"], basename_template="part-{i}.parquet"
    )
    write(tmp_path / "video_id=x/part-0.csv", ONE_VIDEO)
    assert ids(tmp_path) == ["007", "a/b c", "x"]


def test_delta_gives_only_its_active_rows(tmp_path):
    table = tmp_path / "table"
    write_deltalake(table, quartets("old"), partition_by=["video_id"])
    write_deltalake(table, quartets("007", "a/b 5%"), partition_by=["video_id"], mode="overwrite")
    assert spans(table) == [("007", "Ann", 1000, 2000), ("a/b 5%", "Ann", 1000, 2000)]
    assert spans(tmp_path) == spans(tmp_path / "t*") == spans(table.as_uri()) == spans(table)
    with pytest.raises(InputError, match="is a Delta table"):
        plan([tmp_path / "**/*.parquet"])


def test_delta_with_deletion_vectors_is_refused(tmp_path):
    write_deltalake(tmp_path, quartets("a"))
    features = {key: ["deletionVectors"] for key in ("readerFeatures", "writerFeatures")}
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, **features}
    write(tmp_path / f"_delta_log/{1:020}.json", json.dumps({"protocol": protocol}))
    with pytest.raises(InputError, match="uses deletionVectors"):
        plan([tmp_path])
