"""The decision on findings that are written out by hand: no search, and no Spark."""

import numpy as np
import pyarrow as pa
import pytest

from facesig_spark.matching.calibration import Calibration
from facesig_spark.settings import Settings
from facesig_spark.tasks import decisions

TIERS = 16


def about(query="q", seconds_searched=1000, **changes):
    searched = np.zeros(TIERS, np.float32)
    searched[-1] = seconds_searched
    row = {
        "query_id": query,
        "quartets": 30,
        "stratum": 10,
        "distinct_edges": 20.0,
        "solid_edges": 20.0,
    }
    return row | {"searched": searched.tobytes()} | changes


def segment(video, nats, query="q", **changes):
    place = {"offset": 100.0, "speed": 1.0, "low": 0.0, "high": 200.0, "tier": 8}
    lengths = {"query_seconds": 200.0, "video_seconds": 3600.0}
    score = {"nats": nats, "informative_edges": 12.0, "similarity": 0.8, "assignment": None}
    cast = {"strangers": 0.0, "guest": 0, "is_sharp": False}
    return {"query_id": query, "video_id": video} | place | lengths | score | cast | changes


def decided(*rows, is_empty=False, **flags):
    schema = pa.Table.from_pylist([about() | segment("v", 1.0, assignment="")]).schema
    findings = pa.Table.from_pylist(list(rows), schema)
    return pa.table(
        decisions.decide(Settings.load(**flags), Calibration(), is_empty, findings)
    ).to_pandas()


def test_every_copy_is_listed_best_first_in_whatever_order_findings_arrive():
    findings = [segment("b", 40.0), about(), segment("miss", 1.0), segment("a", 30.0, speed=1.04)]
    rows = decided(*findings)
    assert rows.equals(decided(*reversed(findings)))
    assert rows[["video_id", "rank", "accepted", "video_end"]].to_numpy().tolist() == [
        ["b", 1, True, 300],
        ["a", 2, True, 308],
    ]


@pytest.mark.parametrize(("top", "listed"), [(0, ["b"]), (2, ["b", "c"])])
def test_without_a_copy_the_nearest_misses_are_listed(top, listed):
    rows = decided(about(), segment("a", 1.0), segment("b", 3.0), segment("c", 2.0), top=top)
    assert rows.video_id.tolist() == listed
    assert set(rows.reason) == {decisions.CHANCE}


def test_the_evalue_counts_what_all_shards_searched():
    apart = decided(about(seconds_searched=1e4), about(seconds_searched=9e4), segment("a", 30.0))
    together, small = (
        decided(about(seconds_searched=seconds), segment("a", 30.0)) for seconds in (1e5, 1e4)
    )
    assert apart.evalue.item() == together.evalue.item()
    assert apart.evalue.item() / small.evalue.item() == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize(
    ("findings", "is_empty", "reason"),
    [
        ([about(quartets=0)], True, decisions.NO_FACES),
        ([about()], True, decisions.EMPTY),
        ([about()], False, decisions.NOTHING_ALIKE),
        ([about(distinct_edges=4.0), segment("a", 90.0)], False, decisions.TOO_PLAIN),
        ([about(), segment("a", 90.0, informative_edges=2.0)], False, decisions.TOO_PLAIN),
    ],
)
def test_a_query_that_is_no_copy_has_one_row_that_says_why(findings, is_empty, reason):
    rows = decided(*findings, is_empty=is_empty)
    assert rows[["rank", "accepted", "reason"]].to_numpy().tolist() == [[1, False, reason]]


def test_only_a_short_part_of_a_query_is_sent_to_be_checked_for_recurring():
    title = segment("a", 30.0, query="titled", high=40.0)
    rows = decided(about(), segment("a", 30.0), about("titled"), title).set_index("query_id")
    assert rows.stretch.dropna().to_dict() == {"titled": "0 40 titled"}
