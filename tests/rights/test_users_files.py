"""Metadata, verdicts and allow-lists, as people save them."""

import json
from datetime import date

import pandas as pd
import pyarrow as pa
import pytest
from footage import episode, table

from facesig_spark import sources
from facesig_spark.catalogue.tombstones import Tombstones, digest
from facesig_spark.errors import InputError
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.rights.allow_lists import Rule, read_allow_list
from facesig_spark.sources.rights.dates import one_day
from facesig_spark.sources.rights.metadata import beside, read_metadata
from facesig_spark.sources.rights.verdict_lists import read_verdicts


@pytest.fixture
def file(tmp_path):
    def written(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return tmp_path / "list.csv"

    return written


def rules(given, **options):
    return list(read_allow_list(given, ["uploader", "note"], ReadOptions(**options)).values())


@pytest.mark.parametrize(
    "text",
    [
        'video_id,title,owner\n007,"=a, b",\n',
        "\ufeffsep=;\r\nRights, May;;\r\n\r\nVideo ID;TITLE;Owner;;\r\n007;=a, b;;;\r\n;;;;\r\n",
        "query_id\ttitle\towner\r 007 \t'=a, b\r",
        ',video_id,title,owner\n0,007, "=a, b",\n1,007,"=a, b",',
    ],
)
def test_metadata_stays_text_however_it_was_saved(file, text):
    assert read_metadata(file(text)).by_id == {"007": {"title": "=a, b", "owner": ""}}


def test_workbooks_and_parquet_are_read_too(tmp_path):
    rows = pd.DataFrame({"video_id": ["a", "b"], "Episode No.": [12, None], "End": ["007", "x"]})
    rows.to_excel(tmp_path / "a.xlsx", startrow=2)
    rows.to_parquet(tmp_path / "a.parquet")
    for name in ("a.xlsx", "a.parquet"):
        assert read_metadata(tmp_path / name).by_id == {
            "a": {"episode_no": "12", "metadata_end": "007"},
            "b": {"episode_no": "", "metadata_end": "x"},
        }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,title\na,b\n", "needs the column video_id. Its columns are: id, title"),
        ("video_id,title\na,b\nc,d\na,e\n", "line 4: 'a' has other metadata on line 2"),
        ('video_id,title\na,"two\nlines"\n,d\n', "line 4: video_id is blank"),
        ("video_id,title\na,News, late\n", "line 2: 'late' is under no header"),
        ('video_id,title\na,"open\nb,c\n', "line 2: a quotation mark isn't closed"),
        ("video_id,Title,title\n", "line 1: two columns are named title"),
        ("", "is empty"),
    ],
)
def test_bad_metadata_is_refused_with_its_line(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_metadata(file(text))


def test_an_info_json_goes_with_the_id_that_its_files_rows_have(tmp_path):
    table(inner=episode(0, 30)).to_csv(tmp_path / "a [x].csv", index=False)
    info = {"title": "Half \ud83d", "channel": "TV", "uploader": None, "uploader_id": 7, "tags": []}
    (tmp_path / "a [x].info.json").write_text(json.dumps(info))
    ((split, fields),) = beside(sources.plan([str(tmp_path)]).splits, ReadOptions()).found
    assert split.video_id == "inner"
    assert fields == {"title": "Half ?", "uploader": "TV", "channel": "TV", "uploader_id": "7"}


@pytest.mark.parametrize(
    "text",
    [
        *("2027-01-25", "2027/1/25", "20270125", "25/01/2027", "1/25/2027", "1/25/27"),
        *("25 Jan 2027", "25-Jan-27", "Monday, January 25th, 2027", "2027-01-25 00:00:00"),
    ],
)
def test_a_date_with_one_reading_is_taken(text):
    assert one_day(text) == date(2027, 1, 25)


def test_an_allow_list_takes_times_in_any_form(file):
    text = (
        "Query uploader;Video ID;Start;End;Until;Note\nTV;;;;2027-03-01;x\n;a;1,5;00:01:00:05;;\n"
    )
    assert rules(file(text, "utf-16"), fps=25, encoding="utf-16") == [
        Rule({"uploader": "TV"}, last_day=date(2027, 3, 1), note="x"),
        Rule({}, "a", 1.5, 60.2),
    ]
    assert rules(file("query_note,query_id\nx,y\n")) == [Rule({"note": "x", "query_id": "y"})]
    assert rules(file("uploader\n")) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "uploader,from\na,01/02/2027\n",
            "line 2: from '01/02/2027' could be 2027-01-02 or 2027-02",
        ),
        ("uploader,until\na,27-01-25\n", "line 2: .* could be 2025-01-27 or 2027-01-25"),
        ("uploader,video_id\n*,a\n", "line 2: .* For any, leave it blank"),
        ("uploader,until\na,46400\n", "line 2: until '46400' is not a date"),
        ("uploader,from,until\na,2027-02-01,2027-01-01\n", "line 2: until is before from"),
        ("uplaoder,video_id\na,b\n", "line 1: no query's metadata has the column 'uplaoder'"),
        ("uploader,until\na,\n,2027-01-01\n", "line 3: .* would allow everything"),
        ("uploader,start,end\na,1,2\n", "line 2: .* Give its video_id"),
        ("video_id,start,end\na,9,2\n", "line 2: end is not after start"),
        ("video_id,start\na,00:00:01:00\n", "line 2: .* is a timecode. Give its frame rate"),
        ('video_id,start\na,"1,500"\n', "line 2: .* is ambiguous"),
    ],
)
def test_an_unclear_allow_list_is_refused_with_its_line(file, text, cause):
    with pytest.raises(InputError, match=cause):
        rules(file(text))


def test_verdicts_come_in_both_forms(file):
    def said(given):
        return [(one.query_id, one.video_id, one.verdict) for one in read_verdicts(given)]

    text = "Query ID,Video ID,Verdict\n007,'=b,Copy\nc,d,\ne,,NOT  A COPY\n"
    assert said(file(text)) == [("007", "=b", "copy"), ("e", None, "not a copy")]
    text = "video_a,video_b,duplicates\n007,'=b,Yes\nc,d\n"
    assert said(file(text)) == [("=b", "007", "copy"), ("d", "c", "not a copy")]
    assert said(pa.table({"video_a": [1], "video_b": [2], "duplicates": [True]})) == [
        ("2", "1", "copy")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("query_id,video_id,verdict\na,b,copy?\n", "line 2: verdict must be 'copy'"),
        ("query_id,video_id\na,b\n", "needs the columns query_id, video_id and verdict"),
        ("query_id,video_id,verdict,query_footage\na,b,copy,1e5\n", "line 2: query_footage"),
        ("video_a,video_b\na,b\nc\n", "line 3: a pair needs two videos"),
    ],
)
def test_bad_verdicts_are_refused_with_their_line(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_verdicts(file(text))


def test_a_forgotten_name_is_blotted_out_of_running_text():
    names = ("Ann Lee", "J. O'Neil Jr.")
    forgotten = Tombstones(b"salt", frozenset(digest(b"salt", name) for name in names))
    assert forgotten.blotted(
        "ANN LEE's day, with J. O'Neil Jr. at t.example/ann-lee; Ann Leeds"
    ) == ("[forgotten]'s day, with [forgotten]. at t.example/[forgotten]; Ann Leeds")
