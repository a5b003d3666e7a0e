import pandas as pd
import pytest
from pytest import approx

from facesig_spark.evaluation.catalogue_tables import catalogue_tables
from facesig_spark.evaluation.metrics import calibration, outcomes, rates, trade_off
from facesig_spark.tasks.decisions import TOO_PLAIN

COPIES = ["found", "second", "misplaced", "plain", "absent"]
TRUTH = pd.DataFrame(
    [(name, "a", 100.0) for name in COPIES] + [(name, None, None) for name in "wxyz"],
    columns=["query_id", "video_id", "offset"],
).assign(seconds=60.0, cell=60, quartets=lambda rows: 9 * (rows.query_id != "absent"))
MATCHES = pd.DataFrame(
    [
        ("found", "a", 1, True, 100.5, 1e-9, None),
        ("second", "a", 2, True, 100.0, 1e-5, None),
        ("second", "b", 1, True, 100.0, 1e-6, None),
        ("misplaced", "a", 1, True, 131.0, 1e-4, None),
        ("plain", "a", 1, False, 98.5, 0.02, TOO_PLAIN),
        ("w", "a", 1, True, 5.0, 0.001, None),
        ("x", "a", 1, False, 5.0, 0.05, "chance"),
        ("y", None, 1, False, None, None, "strangers"),
    ],
    columns=["query_id", "video_id", "rank", "accepted", "offset", "evalue", "reason"],
).assign(speed=1.0, similarity=0.5)


@pytest.fixture
def judged():
    return outcomes(TRUTH, MATCHES)


def test_rates(judged):
    assert rates(judged, ["cell"]).loc[60].to_dict() == approx(
        {
            "copies": 5,
            "non-copies": 4,
            "missed": 60,
            "false rejection": 40,
            "misretrieval": 20,
            "accepted elsewhere": 20,
            "retrieved": 40,
            "false acceptance": 25,
            "mean offset error": 1,
            "median offset error": 1,
        }
    )


def test_the_offset_error_is_taken_at_the_querys_middle():
    judged = outcomes(TRUTH[:1], MATCHES[:1].assign(offset=97.0, speed=1.1))
    assert judged.offset_error[0] == approx(0)


def test_calibration_counts_non_copies_without_an_evalue_too(judged):
    row = calibration(judged, ["cell"]).loc[60]
    assert row[["non-copies", "1", "0.1", "0.01", "0.001"]].tolist() == [4, 50, 50, 25, 25]


def test_the_trade_off_finds_only_right_rows(judged):
    assert trade_off(judged, -judged.evalue).to_numpy().tolist() == [[50, 60], [25, 60], [0, 80]]


def test_excerpts_that_show_nobody_are_counted_apart():
    places = dict.fromkeys(["query_start", "query_end", "video_start", "video_end", "evidence"], 1)
    tables = catalogue_tables(TRUTH, MATCHES.assign(**places))
    row = tables["lengths"].rows.loc[60]
    assert row[["excerpts", "show nobody", "missed", "as too plain"]].tolist() == [5, 20, 50, 25]
    assert tables["elsewhere"].rows.video_id.tolist() == ["b"]
