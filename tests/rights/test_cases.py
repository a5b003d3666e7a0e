"""What is claimed, of the rows of one piece of footage."""

from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from facesig_spark.sources.cells import times
from facesig_spark.sources.cells.rows import Rows
from facesig_spark.sources.rights.allow_lists import Rule
from facesig_spark.tasks.rights import claim_rows
from facesig_spark.tasks.rights.allowance import AllowList
from facesig_spark.tasks.rights.timecode import timecode

TODAY, DAY = date(2027, 6, 1), 86400 * 10**6
JANUARY = (date(2027, 1, 1) - date(1970, 1, 1)).days * DAY


def row(video_id, start=0.0, end=100.0, *, night=0, query_id="q", metadata=(), **others):
    """The video's time is 1,000 s ahead."""
    return {
        **{"file": f"/{query_id}", "query_id": query_id, "query_footage": "s-0", "rank": 1},
        **{"video_id": video_id, "accepted": True, "outcome": "copy", "is_current": True},
        **{"query_start": start, "query_end": end, "offset": 1000.0, "speed": 1.0},
        **{"video_start": start + 1000.0, "video_end": end + 1000.0},
        **{"run": JANUARY + night * DAY, "evalue": 1e-9, "evidence": 30.0},
        "metadata": list(dict(metadata).items()),
    } | others


def found(rows, verdicts=(), rules=(), task=claim_rows.cases):
    """The verdicts were recorded after the first night."""
    said = [
        {"video_id": video_id, "verdict": verdict, "decided": JANUARY + DAY // 2}
        for video_id, verdict in dict(verdicts).items()
    ]
    table = pa.Table.from_pylist([one | {"verdicts": said} for one in rows])
    return pa.table(dict(task(AllowList(rules, TODAY), table))).to_pylist()


def cases(*arguments, **options):
    return [(one["state"], one["video_id"], one["also_in"]) for one in found(*arguments, **options)]


DUPLICATES = [row("a", evidence=40.0), row("b", 1, 99)]


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ({}, [("to_review", "a", "b")]),
        ({"b": "copy"}, [("confirmed", "b", "a")]),
        ({"a": "copy", "b": "copy"}, [("confirmed", "a", "b")]),
        ({"a": "not a copy"}, []),
        ({"a": "not a copy", "b": "copy"}, [("confirmed", "b", None)]),
    ],
)
def test_duplicates_of_one_programme_are_one_case(verdicts, expected):
    assert cases(DUPLICATES, verdicts) == expected


def test_each_source_of_a_compilation_is_a_case_and_a_programme_comes_before_its_clip():
    rows = [row("clip", 0, 30, evidence=99.0), row("a", 0, 100), row("b", 100, 200)]
    assert cases(rows) == [("to_review", "a", "clip"), ("to_review", "b", None)]


def test_a_rejection_does_not_cover_a_source_that_came_later():
    rows = [row("a"), row("later", night=1)]
    assert cases(rows, {"a": "not a copy"}) == [("to_review", "later", None)]


def test_nothing_is_claimed_for_a_video_that_was_removed_or_replaced():
    assert cases([row("a", is_current=False)], {"a": "copy"}) == []


def test_an_unchecked_upload_waits_for_a_verdict_that_names_a_source():
    rows = [row("near", accepted=False, outcome="unchecked")]
    assert cases(rows) == cases(rows, {None: "copy"}) == [("unchecked", "near", None)]
    assert cases(rows, {"near": "not a copy"}) == cases(rows, {None: "not a copy"}) == []
    assert cases(rows, {"near": "copy"}) == [("confirmed", "near", None)]
    (by_eye,) = found(rows, {"other": "copy"})
    assert (by_eye["video_id"], by_eye["query_start"], by_eye["evalue"]) == ("other", None, None)
    assert cases([row("a")], {"mistyped": "copy"}) == [("to_review", "a", None)]


@pytest.mark.parametrize(
    ("second", "uploads"),
    [
        ({"night": 1}, 1),
        ({"night": 1, "query_id": "renamed"}, 1),
        ({"query_id": "other"}, 2),
        ({"query_id": "other", "metadata": {"url": "u1"}}, 1),
        ({"night": 1, "file": "/again", "metadata": {"url": "u2"}}, 2),
        ({"night": 1, "query_id": "other", "metadata": {"uploader": "Eve"}}, 2),
    ],
)
def test_the_same_footage_is_one_upload_unless_something_tells_them_apart(second, uploads):
    rows = [row("a", metadata={"url": "u1", "uploader": "Bob"}), row("a", **second)]
    assert cases(rows, {"a": "copy"}) == [("confirmed", "a", None)] * uploads


def test_a_licence_is_one_uploaders_and_not_the_footages():
    rows = [row("a", query_id=name, metadata={"uploader": name}) for name in ("Télé  Sud", "Eve")]
    claims = found(rows, {"a": "copy"}, [Rule({"uploader": "TE\u0301LÉ SUD"})])
    assert [claim["query_id"] for claim in claims] == ["Eve"]


@pytest.mark.parametrize(
    ("rule", "uploaded", "is_allowed"),
    [
        (Rule({"uploader": "TV", "url": "other"}), "", False),
        (Rule({"uploader": "TV"}, "elsewhere"), "", False),
        (Rule({"uploader": "TV"}, "b"), "", True),
        (Rule({"uploader": "TV"}, last_day=date(2027, 1, 1)), "", True),
        (Rule({"uploader": "TV"}, last_day=date(2026, 12, 31)), "", False),
        (Rule({"uploader": "TV"}, last_day=date(2026, 12, 31)), "20261231", True),
        (Rule({"uploader": "TV"}, last_day=date(2026, 1, 31)), "02/01/2026", True),
        (Rule({"uploader": "TV"}, first_day=TODAY), "", True),
        (Rule({"uploader": "TV"}, first_day=date(2027, 6, 2)), "", False),
    ],
)
def test_a_licence_holds_on_the_day_of_the_upload_or_today(rule, uploaded, is_allowed):
    rows = [row(name, metadata={"uploader": "TV", "upload_date": uploaded}) for name in "ab"]
    assert bool(cases(rows, {"a": "copy"}, [rule])) != is_allowed


def test_an_allowed_stretch_is_cut_out_of_every_duplicates_claim():
    (claim,) = found(DUPLICATES, {"b": "copy"}, [Rule({}, "a", 1020, 1050)])
    assert claim["stretches"] == (
        "00:00:01.000-00:00:20.000 = 00:16:41.000-00:17:00.000 | "
        "00:00:50.000-00:01:39.000 = 00:17:30.000-00:18:19.000"
    )
    assert (claim["query_start"], claim["video_start"], claim["seconds"]) == (50, 1050, 68)
    assert cases(DUPLICATES, {"b": "copy"}, [Rule({}, "a", 1003, 1098)]) == []


def test_no_claimed_second_is_allowed_and_no_long_stretch_is_lost():
    random = np.random.default_rng(0)
    for _ in range(200):
        holes = np.sort(random.choice(np.arange(980, 1120), (3, 2), replace=False)).tolist()
        is_free = "".join(" x"[not any(a <= t < b for a, b in holes)] for t in range(1000, 1100))
        expected = sum(len(run) for run in is_free.split() if len(run) >= 5)
        claims = found([row("a")], rules=[Rule({}, "a", *hole) for hole in holes])
        assert sum(claim["seconds"] for claim in claims) == expected


def test_drafts_of_duplicates_share_a_claim():
    first, second, other = found([*DUPLICATES, row("c", 100, 200)], task=claim_rows.drafts)
    assert first["claim"] == second["claim"] != other["claim"]
    assert [one["preference"] for one in (first, second, other)] == [0, 1, 0]


@pytest.mark.parametrize("rate", [24000 / 1001, 25, 30000 / 1001, 30, 60000 / 1001])
def test_timecode_reads_back_as_the_same_frame(rate):
    seconds = np.r_[np.arange(1790, 1810), np.arange(17975, 17990), 107892, 2_000_000] / rate
    cells = pa.array([timecode(one, rate) for one in seconds])
    assert times.seconds(Rows({"start": cells}, str), "start", rate) == pytest.approx(seconds)


def test_timecode_drops_frames_only_at_ntsc_rates():
    assert timecode(3600, 30000 / 1001) == "01:00:00;00"
    assert timecode(61.48, 25) == "00:01:01:12"
    assert timecode(61.48, None) == timecode(61.48, 12.5) == "00:01:01.480"
