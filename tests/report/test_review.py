"""A night's review, from video files to the takedown list, on Spark."""

import json
import re

import pytest
from playwright.sync_api import expect
from report.contents import downloaded, rows_in
from report.rows import alone

import facesig_spark as facesig
from facesig_spark.evaluation.cartoons import cut, picture, save
from facesig_spark.pipelines import output
from facesig_spark.pipelines.report import picturing
from facesig_spark.reporting.playback import VideoFile, VideoFiles


def as_values(row):
    """A number has more than one spelling."""
    return [
        float(cell) if re.fullmatch(r"\d[\d.]*(e-\d+)?", cell) else cell for cell in row.values()
    ]


@pytest.mark.slow
def test_the_pages_verdicts_last_through_the_next_night_to_the_claims(spark, visit, tmp_path):
    archive, masters, inbox = (tmp_path / name for name in ("archive", "masters", "inbox"))
    save(masters / "episode.mxf", cut(1, (0, 20)))
    for name, span in {"pirate": (1, 9), "doubtful": (10, 18), "licensed": (5, 13)}.items():
        save(inbox / f"{name}.webm", cut(1, span))
        (inbox / f"{name}.info.json").write_text(json.dumps({"uploader": name, "title": "=<b>1"}))
    save(inbox / "still.webm", [picture(2, 0)] * 75)
    (inbox / "broken.mp4").write_text("no video")
    (tmp_path / "allow.csv").write_text("uploader\nlicensed\n")
    facesig.ingest(spark, archive, masters, no_faces=True)
    facesig.allow(spark, archive, tmp_path / "allow.csv")
    at_once = facesig.Settings.load(settle_seconds=0)
    facesig.nightly(spark, archive, inbox, settings=at_once)

    facesig.report(spark, archive, out=inbox.parent / "night.html")
    page = visit(tmp_path / "night.html")
    expect(page.locator("#outcomes button")).to_have_text(
        ["5 All", "2 Copy", "0 Not a copy", "1 Unchecked", "1 Set aside", "1 Allowed"]
    )
    page.fill("#reviewer", "Ann")
    page.keyboard.type("\n/still\nn/broken\nn/pirate\nc")
    expect(page.locator("#frames img")).to_have_count(10)
    expect(page.locator("#facts")).to_contain_text("Query title=<b>1")
    (drafted,) = rows_in(downloaded(page, "#claims"))
    facesig.verdicts(spark, archive, downloaded(page))

    facesig.nightly(spark, archive, inbox, settings=at_once)
    backlog = facesig.report(spark, archive, backlog=True, pictures=False)
    assert [pair["query_id"] for pair in backlog.pairs] == ["doubtful"]
    assert "query_pictures" not in backlog.pairs[0] and not backlog.previews

    output.write(facesig.claims(spark, archive), output.destination(tmp_path / "claims.csv"))
    (claim,) = rows_in(tmp_path / "claims.csv")
    assert list(drafted) == list(claim)
    assert as_values(drafted | {"decided": ""}) == as_values(claim | {"decided": ""})
    assert (claim["reviewer"], claim["query_title"]) == ("Ann", "'=<b>1")


def test_pictures_stop_at_their_limit_and_the_page_says_so(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(picturing, "MAX_PICTURED", 2)
    save(tmp_path / "clip.webm", cut(1, (0, 1)))
    rows = [alone("a"), alone("b"), alone("c", "not a copy")]
    files = VideoFiles(dict.fromkeys("abc", VideoFile(str(tmp_path / "clip.webm"))))
    _, (note,) = picturing.add_pictures(spark, rows, files)
    assert ["query_pictures" in row for row in rows] == [True, False, True]
    assert note.startswith("2 of 3 rows have pictures")
