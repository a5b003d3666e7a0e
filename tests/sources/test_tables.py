"""Quartet tables as people save them."""

import csv
import gzip
import re
from datetime import time, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sources.saving import rows, spans, tables, workbook, write

from facesig_spark.errors import InputError
from facesig_spark.sources import ReadOptions, check, split
from facesig_spark.sources.cells.spreadsheet_text import protect, restore
from facesig_spark.sources.formats import delimited, json_files

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)
TOP = "video_id,person,start,end\n"


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (TOP + "007,Ann,1.5,1234.5", {}),
        ("\ufeffVideo ID , PERSON,Start,End \r\n007, Ann ,1.5, 1234.5\r\n", {}),
        (TOP.replace("\n", "\r") + "007,Ann,1.5,1234.5\r", {}),
        ('Log of "X"; day 1,,,\r\n\r\n' + TOP + "\n,,,\n  \n007,Ann,1.5,1234.5\n,\n\n", {}),
        ("sep=;\nvideo_id;person;start;end\n007;Ann;1,500;1.234,5\n", {}),
        ("video_id\tperson\tstart\tend\n007\tAnn\t1,5\t1\u202f234,5\n", {}),
        (TOP + '007,Ann,1.5,"1,234.50"\n', {}),
        (TOP + '007, "Ann", 1.5, 1234.5\n007, unknown, 1, 2', {}),
        (TOP + '007,Ann,"00:00:01,500",20:34.5\n', {}),
        ("video_id,person,start,duration\n007,Ann,1.5,1233\n", {}),
        ("video_id,person,Start (ms),end_ms\n007,Ann,1500,1234500\n", {}),
        ("video_id,person,start_frame,end_frame\n007,Ann,75,61725\n", {"fps": 50}),
        (TOP + "007,Ann,00:00:01:25,00:20:34:25\n", {"fps": 50}),
        (",end,notes,start,person,video_id,\n" + '0,1234.5,"a\nb",1.5,Ann,007,\n', {}),
        ((TOP + "007,Ann,1.5,1234.5\n").encode("utf-16"), {"encoding": "utf-16"}),
        (
            "Clip,Speaker,person,In (ms),Out\n007,Ann,Bob,1500,1234.5\n",
            {
                "columns": {
                    "video_id": "clip",
                    "person": "Speaker",
                    "start": "In (ms)",
                    "end": "Out",
                }
            },
        ),
    ],
)
def test_ways_of_saving_one_row(content, options, tmp_path):
    assert spans(write(tmp_path / "t.csv", content), **options) == [("007", "Ann", 1500, 1234500)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("video_id,Speaker,start,end\nv,Ann,1,2", {}, "no person column among .*--column person="),
        ("clip,person,start,end\nv,Ann,1,2", {}, "--column 'video_id=clip'"),
        ("person,start,end,score\nAnn,1,2,.5", {}, "--column 'confidence=score'"),
        ("person,start,end\nAnn,1,2", {"columns": {"video_id": "Reel"}}, "no video_id column"),
        ("person,Person,start,end\nAnn,Bob,1,2", {}, "both 'person' and 'Person'"),
        ("title\n\n" + TOP + "v,Ann,1,2\n\n \nv,Ann,x,2", {}, "line 7: start 'x' is not a time"),
        ('person,start,end,notes\nAnn,1,2,"a\nb"\nAnn,3,2,', {}, "line 4: end '2' is before start"),
        (TOP + " ,Ann,1,2", {}, "line 2: video_id is empty"),
        (TOP + "v,Ann,1,", {}, "line 2: end is missing"),
        (TOP + "v,Ann,nan,2", {}, "line 2: start 'nan' is missing"),
        (TOP + "v,Ann,1,inf", {}, "line 2: end 'inf' is beyond 7 days"),
        (TOP + "v,Ann,1,0:61:00", {}, "'0:61:00' is not a time"),
        (TOP + "v,Ann,1,2\nv,Ann,1,5,2,5", {}, "line 3: the header has 4 cells and this row 6"),
        (TOP + "v,Ann,1,2\nv,An", {}, "line 3: .* this row 2"),
        (
            'person,start,end,notes\nAnn,1,2,"so\nBob,3,4,\n',
            {},
            "line 2: .* quotation mark isn't closed",
        ),
        (TOP + 'v,Ann,1,"1,234"', {}, "line 2: end '1,234' is ambiguous"),
        ("person;start;end\nAnn;1,5;1.234", {}, "line 2: end '1.234' is ambiguous"),
        ("person,start,duration\nAnn,5,-1", {}, "duration '-1' is negative"),
        ("person,start,end,confidence\nAnn,1,2,87", {}, "line 2: .*'87'.*--confidence-scale 100"),
        ("person,start,end,confidence\nAnn,1,2,-.1", {}, "below 0"),
        ("person,start,end,confidence\nAnn,1,2,high", {}, "'high' is not a number"),
        ("person,start,end,confidence\nA,1,2,.9\nB,1,2,1", {"confidence_scale": 100}, "without"),
        ("person,start_frame,end_frame\nAnn,1,2", {}, "counts frames.*--fps"),
        (TOP + "v,Ann,25,50", {"fps": 25}, "frames or seconds.*--column start_frame=NAME"),
        (TOP + "v,Ann,0,00:00:01:00", {}, "is a timecode.*--fps"),
        (TOP + "v,Ann,0,00:00:01:25", {"fps": 25}, "more frames than a second holds"),
        (TOP + "v,Ann,0,00:00:01;00", {"fps": 30}, "needs --fps 29.97"),
        (TOP + "v,Ann,0,00:01:00;01", {"fps": 29.97}, "drop-frame timecode skips"),
        ("person,start,end,scope\nAnn,1,2,wide", {}, "scope 'wide' is neither"),
        ((TOP + "v,Zoë,1,2").encode("cp1252"), {}, "not UTF-8 text.*--encoding"),
        ("", {}, "the file is empty"),
        ("person,start,end\nAnn,1,2\nTotal,1,2", {}, "line 3: .* a row of totals"),
        (TOP + "Total,Ann,1,2\nTotal,,1,2", {}, "line 3: .* a row of totals"),
        (TOP + "v,#REF!,1,2", {}, "a spreadsheet's error"),
    ],
)
def test_bad_and_ambiguous_tables(content, options, message, tmp_path):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        rows(write(tmp_path / "t.csv", content), **options)


@pytest.mark.parametrize(
    ("fps", "timecode", "frames", "per_second"),
    [
        (29.97, "00:00:59;29", 1799, 30000 / 1001),
        (29.97, "00:01:00;02", 1800, 30000 / 1001),
        (29.97, "00:10:00;00", 17982, 30000 / 1001),
        ("30000/1001", "01:00:00;00", 107892, 30000 / 1001),
        (29.97, "01:00:00:00", 108000, 30000 / 1001),
        (59.94, "00:01:00;04", 3600, 60000 / 1001),
        (23.976, "10:00:00:12", 864012, 24000 / 1001),
    ],
)
def test_timecode_counts_frames(fps, timecode, frames, per_second, tmp_path):
    [row] = rows(write(tmp_path / "t.csv", f"{TOP}v,Ann,0,{timecode}"), fps=fps)
    assert row["end_ms"] == round(1000 * frames / per_second)


@pytest.mark.parametrize("body", ["A;1.234,5;1.300", "A;1,234.5;1,300", "A;1234,500;1300"])
def test_the_other_numbers_say_what_a_lone_mark_means(body, tmp_path):
    path = write(tmp_path / "t.csv", f"person;start;end\n{body}")
    assert spans(path) == [("t", "A", 1_234_500, 1_300_000)]


def test_options_settle_what_was_ambiguous(tmp_path):
    path = write(tmp_path / "t.csv", "id,person,start,end,confidence\n1,Ann,25,50,87")
    for unit, start in (("frame", 1000), ("seconds", 25000)):
        columns = {"video_id": "", f"start_{unit}": "start", f"end_{unit}": "end"}
        [row] = rows(path, fps=25, confidence_scale=100, columns=columns)
        assert (row["video_id"], row["start_ms"]) == ("t", start)
        assert row["confidence"] == pytest.approx(0.87)


def test_confidences_negative_times_and_rounding(tmp_path):
    text = "person,start,end,confidence\nA,-1.0006,-0:00:00.5,87 %\nB,0.0004,0,\nC,1,2,NA\nD,1,2,0"
    path = write(tmp_path / "t.csv", text)
    assert spans(path)[:2] == [("t", "A", -1001, -500), ("t", "B", 0, 0)]
    assert [row["confidence"] for row in rows(path)] == pytest.approx([0.87, 1, 1, 0])


def test_who_counts_as_a_person_and_where(tmp_path):
    local = ["Unknown #1", "SPEAKER_00", "spk00", "spk_0", "Speaker A"]
    everywhere = ["MEO015", "Speaker Pelosi", "Speakers", "p17", "NA", "null"]
    body = "".join(f"v,{name},1,2\n" for name in [*local, *everywhere, " ", "UNKNOWN"])
    path = write(tmp_path / "t.csv", TOP + body)
    found = [(row["person"], row["per_video"]) for row in rows(path)]
    assert found == [(n, n in local) for n in local + everywhere]
    assert not any(row["per_video"] for row in rows(path, persons="global"))


def test_an_export_reads_back_as_it_was(tmp_path):
    ids, names = ["=1+1", "-x", "'@a"], ["+Ann", "spk00", "'t Hart"]
    with (tmp_path / "t.csv").open("w", newline="") as file:
        cells = zip(*(protect(pa.array(c)).to_pylist() for c in (ids, names)), strict=True)
        scopes = ["video", "global", ""]
        body = [[*pair, 1, 2, 1, scope] for pair, scope in zip(cells, scopes, strict=True)]
        header = ["video_id", "person", "start", "end", "confidence", "scope"]
        csv.writer(file).writerows([header, *body, ["blank", *[""] * 5]])
    found = [(r["video_id"], r["person"], r["per_video"]) for r in rows(tmp_path / "t.csv")]
    assert found == [*zip(ids, names, [True, False, False], strict=True), ("blank", None, False)]


@seeded
@given(st.text("'=+-@\t\r\n a\uff1d", max_size=5) | st.text())
def test_protected_text_is_no_formula_and_reads_back(text):
    safe = protect(pa.array([text, None]))
    assert not re.match(r"[\t\r]| *[=+\-@]", safe[0].as_py())
    assert restore(safe).to_pylist() == [text, None]


@seeded
@given(st.integers(-(6 * 10**8), 6 * 10**8), st.sampled_from(["{:.3f}", "{:,.4f}"]), st.booleans())
def test_a_written_number_keeps_its_value(ms, form, european):
    text = form.format(ms / 1000)
    text = text.translate(str.maketrans(",.", ".,")) if european else text
    start = "-600000,5" if european else "-600000.5"
    table = pa.table({"video_id": ["v"], "person": ["Ann"], "start": [start], "end": [text]})
    assert check(table, "frame", ReadOptions())["end_ms"].to_pylist() == [ms]


def test_a_long_file_streams_and_counts_lines_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 1000)
    path = write(tmp_path / "t.csv", TOP + "v,Ann,1,2\n" * 1000)
    sizes = list(map(len, tables(path)))
    assert sum(sizes) == 1000 and max(sizes) <= 101
    numbered = [f"v,Ann,{n},{n}\n" + " \n" * (n == 500) for n in range(1000)]
    starts = [row["start_ms"] for row in rows(write(tmp_path / "u.csv", TOP + "".join(numbered)))]
    assert starts == list(range(0, 1_000_000, 1000))
    with pytest.raises(InputError, match="line 1002: end 'x'"):
        rows(write(path, path.read_text() + "v,Ann,1,x"))


def test_excel_cells_sheets_and_merges(tmp_path):
    log = [
        [],
        [None, "Interview log"],
        [None, "Video ID", "Person", "Start", "End"],
        [None, "007", "Ann", time(0, 0, 1, 500000), timedelta(hours=25)],
        [None, 8, None, 2, "0:03"],
    ]
    path = workbook(tmp_path / "t.xlsx", notes=[["Logged on Monday"]], log=log)
    book = openpyxl.load_workbook(path)
    book["log"].merge_cells("C4:C5")
    book.save(path)
    assert spans(path) == [("007", "Ann", 1500, 90_000_000), ("8", "Ann", 2000, 3000)]
    with pytest.raises(InputError, match="sheet 'log', row 6: end '1' is before"):
        rows(workbook(path, log=[*log, [None, "v", "Bob", 2, 1]]))
    with pytest.raises(InputError, match="row 6: person '#REF!'"):
        rows(workbook(path, log=[*log, [None, "v", "#REF!", 1, 2]]))
    alone = [["person", "start", "end"], ["Ann", 1, 2]]
    with pytest.raises(InputError, match="several tables, with no video_id"):
        rows(workbook(path, one=alone, two=alone))


def test_json_lines(tmp_path):
    first = '{"video_id": "blank"}\n\n{"video_id": 7, "person": "Ann", "start": 1, "end": "0:02"}\n'
    path = write(tmp_path / "t.jsonl", first)
    assert spans(path) == [("7", "Ann", 1000, 2000), ("blank", None, 0, 0)]
    for last, message in [
        ('{"video_id": "v", "pers', "line 4, column 19: not valid JSON"),
        ('{"video_id": "v", "person": ["Ann", "Bob"]}', "line 4: person holds several values"),
        ("[" * 100_000, "nested too deeply"),
    ]:
        with pytest.raises(InputError, match=message):
            rows(write(path, first + last))


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(split, "MAX_DOCUMENT_BYTES", 100)
    for name, content in [
        ("t.vtt", "WEBVTT" + "\n" * 99),
        ("t.json", "[\n" + "{},\n" * 99 + "{}]"),
    ]:
        with pytest.raises(InputError, match="the limit for this format"):
            rows(write(tmp_path / name, content))


@pytest.mark.parametrize(
    ("name", "first", "filler"),
    [
        ("t.csv.gz", "person,start,end\n", "x"),
        ("t.csv.gz", "person,start,end\n", '"x\n",'),
        ("t.rttm.gz", ";; a comment\n", "x"),
        ("t.jsonl.gz", '{"person": "Ann", "start": 1, "end": 2}\n', "x"),
    ],
)
def test_a_line_of_gigabytes_is_refused_unread(tmp_path, monkeypatch, name, first, filler):
    monkeypatch.setattr(json_files, "MAX_DOCUMENT_BYTES", 2**20)
    monkeypatch.setattr(delimited, "MAX_ROW_BYTES", 2**20)
    member = gzip.compress((filler * (2**23 // len(filler))).encode(), 1)
    (tmp_path / name).write_bytes(gzip.compress(first.encode()) + member * 400)
    with pytest.raises(InputError, match=r"line 2: more than \d+ MB, the limit for one line"):
        rows(tmp_path / name)


def test_parquet_types(tmp_path):
    columns = {
        "video_id": pa.array([7, 7], pa.int64()),
        "person": pa.array(["Ann", " Ann"], pa.large_string()),
        "start": pa.array([1500, 1500], pa.duration("ms")),
        "end": pa.array([2, 3], pa.decimal128(9, 3)),
    }
    pq.write_table(pa.table(columns), path := tmp_path / "t.parquet")
    assert spans(path) == [("7", "Ann", 1500, 2000), ("7", "Ann", 1500, 3000)]
    assert tables(path)[0]["person"].chunk(0).dictionary.to_pylist() == ["Ann"]
    pq.write_table(pa.table(columns | {"start": pa.array([0, 1], pa.timestamp("s"))}), path)
    with pytest.raises(InputError, match=r"row 1: start '1970.* is not a time"):
        rows(path)


def test_check_names_the_values_of_a_bad_row():
    table = pa.table({"video_id": ["a", "b"], "person": ["A", "B"], "start": [1, 5], "end": [2, 4]})
    assert check(table.slice(0, 1), "frame", ReadOptions())["end_ms"].to_pylist() == [2000]
    assert check(table.slice(0, 0), "frame", ReadOptions()).num_rows == 0
    with pytest.raises(
        InputError, match="frame, the row with person='B', start=5, end=4, video_id='b'"
    ):
        check(table.slice(1), "frame", ReadOptions())
    with pytest.raises(InputError, match="no video_id column"):
        check(table.drop_columns("video_id"), "frame", ReadOptions())


@pytest.mark.parametrize(
    ("options", "option"),
    [
        ({"fps": 0}, "--fps"),
        ({"fps": "1/0"}, "--fps"),
        ({"columns": {"Speaker": "person"}}, "--column"),
        ({"confidence_scale": float("nan")}, "--confidence-scale"),
        ({"persons": "local"}, "--persons"),
        ({"encoding": "zip"}, "--encoding"),
    ],
)
def test_bad_options_are_named(options, option):
    with pytest.raises(InputError, match=f"^{option} "):
        ReadOptions(**options)
