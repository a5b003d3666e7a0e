"""RTTM and WebVTT."""

import pyarrow as pa
import pytest
from sources.saving import rows, spans, write

from facesig_spark.errors import InputError
from facesig_spark.sources.formats import rttm


def test_rttm_holds_many_recordings(tmp_path):
    text = """;; a comment
SPEAKER b 1 0.5 1 <NA> <NA> MEO015 0.25 <NA>
SPKR-INFO c 1 <NA> <NA> <NA> unknown MEO015 <NA>

SPEAKER\ta%2Fb  1 2 1 <NA> <NA> 3 <NA>
"""
    assert [tuple(row.values()) for row in rows(write(tmp_path / "t.rttm", text))] == [
        ("b", "MEO015", False, 500, 1500, 0.25),
        ("c", None, False, 0, 0, 1),
        ("a%2Fb", "3", True, 2000, 3000, 1),
    ]


def test_a_diarisers_labels_hold_in_one_recording(tmp_path):
    labels = dict.fromkeys(["S0", "S12", "s3", "S_104", "MS1", "C0", "cluster_2", "spk00"], True)
    labels |= dict.fromkeys(["MEO015", "P05", "id10270", "1272", "Sam2"], False)
    text = "".join(f"SPEAKER a 1 0 1 <NA> <NA> {label} <NA> <NA>\n" for label in labels)
    read = rows(write(tmp_path / "t.rttm", text))
    assert {row["person"]: row["per_video"] for row in read} == labels


def test_written_rttm_reads_back_with_no_names_merged(tmp_path):
    names = ["Ann Lee", "Ann_Lee", "Ann%20Lee", "Ann\u00a0Lee", None]
    table = pa.table(
        {
            "video_id": ["my film"] * 4 + ["blank"],
            "person": names,
            "start": [-0.1] * 4 + [None],
            "end": [600000.001] * 4 + [None],
            "confidence": [0.43] * 4 + [None],
        }
    )
    lines = rttm.lines(table).to_pylist()
    assert lines[0] == "SPEAKER my%20film 1 -0.1 600000.101 <NA> <NA> Ann%20Lee 0.43 <NA>"
    assert spans(write(tmp_path / "t.rttm", "\n".join(lines))) == [
        ("blank", None, 0, 0),
        *(("my film", name, -100, 600000001) for name in sorted(names[:4])),
    ]


def test_webvtt_voices(tmp_path):
    text = """\ufeffWEBVTT - a title

NOTE <v Nobody> isn't a cue

intro
00:01.000 --> 00:02.500 align:start
<v.loud.first Tom &amp; Jerry>Hi</v> <v  Ann\tLee >there
<v Ann Lee>again

00:03.000 --> 00:04.000
[music]

100:00:00.000 --> 100:00:01.000
- <v Bob>Bye"""
    assert spans(write(tmp_path / "t.vtt", text.replace("\n", "\r\n"))) == [
        ("t", "Ann Lee", 1000, 2500),
        ("t", "Bob", 360_000_000, 360_001_000),
        ("t", "Tom & Jerry", 1000, 2500),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.rttm", "\nSPEAKER a 1 0 1 <NA> <NA> Ann Lee <NA> <NA>", "line 2: 11 fields"),
        ("t.rttm", "\nSPEAKER a 1 0 1 <NA> <NA> An", "line 2: 8 fields"),
        ("t.rttm", "\nSPEAKER a 1 0 -1 <NA> <NA> Ann <NA>", "line 2: duration '-1' is negative"),
        ("t.rttm", "SPEKER a 1 0 1 <NA> <NA> Ann <NA>", "line 1: an RTTM line starts with"),
        ("t.vtt", "1\n00:00:01,000 --> 00:00:02,000", "line 1: a WebVTT file starts with"),
        ("t.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\na\n\n00:03,000 --> 0\n<v A>", "line 6: "),
        ("t.vtt", "WEBVTT\n\n00:03.000 --> 00:02.000\n<v A>a", "line 3: end .* is before"),
    ],
)
def test_bad_lines_are_named(name, text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        rows(write(tmp_path / name, text))
