"""From the verbs' results to a report, on Spark."""

import re

import numpy as np
import pandas as pd
import pytest
from deltalake import write_deltalake
from footage import episode, noisy, part, quartets, saved, spliced
from playwright.sync_api import expect

import facesig_spark as facesig
from facesig_spark.cli import main
from facesig_spark.pipelines.report import drawing, listing

FILM, OTHER = episode(1, 600), episode(2, 600)
QUERIES = {
    "=edit": noisy(spliced(part(OTHER, 0, 200), part(OTHER, 350, 600, at=200))),
    "007": noisy(part(OTHER, 100, 300)),
    "stranger": episode(3, 200),
    "vlog": quartets((99, 0, 200)),
}


def run(*arguments):
    with pytest.raises(SystemExit, match="0"):
        main(list(map(str, arguments)))


@pytest.fixture(scope="module")
def folder(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    videos = saved(folder / "videos.parquet", film=FILM, other=OTHER, again=part(FILM, 0, 570))
    facesig.ingest(spark, folder / "archive", videos)
    (inputs := folder / "inputs").mkdir()
    saved(inputs / "queries.parquet", **QUERIES)
    spoken = part(OTHER, 200, 500)
    spoken.assign(person="SPEAKER_" + spoken.person.astype(str)).to_csv(inputs / "talk.csv")
    run(
        "match",
        folder / "archive",
        inputs,
        "--out",
        folder / "m.csv",
        "--report",
        folder / "m.html",
    )
    return folder


def test_match_ends_with_a_report_that_has_the_queries_lanes(folder, visit):
    page = visit(folder / "m.html")
    expect(page.locator("h1")).to_have_text("3 copies among 5 queries")
    page.fill("#search", "edit")
    expect(page.locator(".segment")).to_have_count(2)
    page.fill("#search", "talk")
    expect(page.locator(".lane").first).to_have_text(re.compile(r"SPEAKER_(\d).*= p\1.*(100|9\d)%"))
    page.fill("#search", "vlog")
    expect(page.locator("#why")).to_contain_text("too plain")
    expect(page.locator(".lane")).to_have_text([re.compile("p99")])
    expect(page.locator("#sentence")).to_have_text("vlog could not be checked.")


def test_the_csv_gives_the_same_page_as_the_run_that_wrote_it(folder):
    run(
        "report",
        *(folder / name for name in ("archive", "m.csv", "inputs")),
        "--out",
        folder / "again.html",
    )
    assert (folder / "again.html").read_text() == (folder / "m.html").read_text()


def test_what_exceeds_the_limits_is_said_and_still_counted(spark, folder, monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAIRS", 4)
    monkeypatch.setattr(drawing, "MAX_QUARTETS", 2 * len(OTHER) + 1)
    rows = pd.read_csv(folder / "m.csv", dtype={"query_id": str})
    rows = rows.loc[:, :"assignment"].assign(query_title="Mine")  # the columns of 0.2.0, and one
    unread = pd.DataFrame(
        [{"query_id": "bad", "rank": 1, "accepted": False, "reason": "set aside: cut"}]
    )
    write_deltalake(folder / "table", pd.concat([rows, unread], ignore_index=True))
    report = facesig.report(spark, folder / "archive", folder / "table", queries=folder / "inputs")
    assert report.pairs[0]["query_metadata"] == [["title", "Mine"]]
    assert report.pairs[0]["query_footage"] and report.pairs[0]["claims"]
    assert report.summary.headline == "3 copies among 6 queries"
    assert list(report.summary.outcomes.values()) == [3, 1, 1, 1]
    assert [pair["is_copy"] for pair in report.pairs] == [True] * 3 + [False]
    drawn = sum("video_drawing" in pair for pair in report.pairs)
    assert 0 < drawn < 4
    assert "strongest 4 of 6" in report.left_out[0] and f"{drawn} of the 4" in report.left_out[1]


def test_a_picture_holds_one_querys_stretch_and_little_more(spark, folder):
    (pair,) = facesig.picture(spark, folder / "archive", folder / "m.csv", "0*7").pairs
    times = [np.cumsum(lane["steps"]).reshape(-1, 2) for lane in pair["video_drawing"]["lanes"]]
    starts = set(np.concatenate(times)[:, 0] / 1000)
    inside, near = (OTHER[(OTHER.end > 100 - s) & (OTHER.start < 300 + s)] for s in (0, 25))
    assert set(inside.start.round(3)) <= starts <= set(near.start.round(3))


def test_a_damaged_row_is_named(spark, folder):
    rows = pd.read_csv(folder / "m.csv")
    rows.loc[1, "speed"] = None
    rows.to_csv(folder / "damaged.csv", sep=";", index=False)
    with pytest.raises(
        facesig.InputError, match=r"damaged\.csv, row 2 of the data: speed is empty"
    ):
        facesig.report(spark, folder / "archive", folder / "damaged.csv")


def test_dedup_says_what_to_keep_and_how_much_that_frees(folder, visit, capsys):
    run("dedup", folder / "archive", "--out", folder / "out")
    assert "again is a duplicate of film." in capsys.readouterr().out
    run("report", folder / "archive", folder / "out" / "pairs.parquet", "--out", folder / "d.html")
    page, spare = visit(folder / "d.html"), part(FILM, 0, 570)
    minutes = (spare.end.max() - spare.start.min()) / 60
    expect(page.locator("#figures")).to_contain_text(f"{minutes:.1f} minutes would be freed")
    expect(page.locator("#sentence")).to_have_text("Keep film. One video is spare.")
    page.keyboard.press("j")
    expect(page.locator("#why")).to_contain_text("Keep film; again is spare")
    expect(page.locator(".lane").first).to_contain_text("100%")
    page.fill("#search", "other")
    expect(page.locator("#nothing")).to_have_text("other has no duplicates.")
