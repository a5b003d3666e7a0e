import gzip
import json
import shutil
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable
from footage import episode, noisy, part, saved, table
from nights import AT_ONCE, INBOX, LATER, REFERENCES, rows_of, state, write_inputs
from pyarrow.fs import LocalFileSystem

import facesig_spark as facesig
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.cli import main
from facesig_spark.errors import ReadFailure
from facesig_spark.pipelines.nightly import reading, runs
from facesig_spark.pipelines.nightly.inbox import arrivals
from facesig_spark.signature.quartets import MAX_QUARTETS_PER_VIDEO


@pytest.fixture(scope="module")
def pristine(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nightly")
    write_inputs(LocalFileSystem(), str(folder))
    facesig.ingest(spark, folder / "catalogue", folder / "references.parquet")
    return folder


@pytest.fixture
def folder(pristine, tmp_path):
    return Path(shutil.copytree(pristine, tmp_path / "copy"))


def night(spark, folder, settings=AT_ONCE, **options):
    return facesig.nightly(
        spark, folder / "catalogue", folder / "inbox", settings=settings, **options
    )


def copies(spark, folder, run):
    rows = rows_of(spark, folder / "catalogue", "results").query("accepted and run == @run")
    return sorted(zip(rows.query_id, rows.video_id, strict=True))


def test_each_file_is_matched_once_and_a_leak_is_caught_when_its_original_comes(spark, folder):
    first = night(spark, folder)
    assert (first.files, first.queries, copies(spark, folder, first.run)) == (
        4,
        4,
        [("copy", "e2")],
    )
    assert night(spark, folder).files == 0

    facesig.ingest(spark, folder / "catalogue", folder / "later.parquet", replace=True)
    saved(folder / "inbox" / "copy.parquet", copy=REFERENCES["e3"])
    third = night(spark, folder)
    assert (third.files, third.copies, third.earlier_copies) == (1, 1, 1)
    assert copies(spark, folder, third.run) == [("copy", "e3"), ("leak", "premiere")]

    assert night(spark, folder).earlier_copies == 0
    report = facesig.report(spark, folder / "catalogue", run=third.run)
    assert {
        (pair["query_id"], pair["video_id"], pair["rechecked"], pair["query_extent"][1] > 500)
        for pair in report.pairs
    } == {("copy", "e3", False, True), ("leak", "premiere", True, False)}
    assert len(DeltaTable(folder / "catalogue" / "results").to_pyarrow_table()) == 6
    recorded = rows_of(spark, folder / "catalogue", "runs").query("finished and run == @third.run")
    assert json.loads(recorded.summary.item())["catalogue"]["videos"] == 8
    assert json.loads(recorded.settings.item())["max_evalue"] == 0.001


def test_a_bad_file_is_set_aside_until_it_changes_and_ids_may_recur(spark, folder, capsys):
    inbox = folder / "inbox"
    (inbox / "frames.csv").write_text("person,start_frame,end_frame\nAnn,25,50\n")
    (inbox / "clip1.json.gz").write_bytes(b"\x1f\x8b damaged")
    (inbox / "clip2.json.gz").write_bytes(gzip.compress(b'{"person": "Ann", "start": 1, "end": 2}'))
    crowd = {"person": np.arange(reading.MOST_AT_ONCE + 1), "start": 0, "end": 9}
    pd.DataFrame(crowd).to_csv(inbox / "crowd.csv", index=False)
    starts = np.arange(MAX_QUARTETS_PER_VIDEO + 1)
    pd.DataFrame({"person": 1, "start_ms": starts, "end_ms": starts + 1}).to_parquet(
        inbox / "long.parquet"
    )
    (inbox / "bad.csv").write_text("person,start,end\nAnn,1,2\nAnn,soon,3\n")
    (inbox / "notes.docx").write_text("")
    saved(inbox / "namesake.parquet", copy=REFERENCES["e4"])
    with pytest.raises(SystemExit, match="3"):
        main(["nightly", str(folder / "catalogue"), str(inbox), "--json", "--settle-seconds", "0"])
    summary = json.loads(capsys.readouterr().out)
    assert sorted(Path(file).name for file in summary["set_aside"]) == [
        "bad.csv",
        "clip1.json.gz",
        "crowd.csv",
        "frames.csv",
        "long.parquet",
    ]
    assert (summary["skipped"], summary["files"]) == ({"note": 1}, 6)
    assert "line 3" in summary["set_aside"][str(inbox / "bad.csv")]
    assert copies(spark, folder, summary["run"]) == [("copy", "e2"), ("copy", "e4")]

    page, out = folder / "night.html", folder / "night.csv"
    with pytest.raises(SystemExit, match="0"):
        main(["nightly", str(folder / "catalogue"), str(inbox), f"--report={page}", f"--out={out}"])
    printed = capsys.readouterr()
    assert f"Tonight's rows are in {out}" in printed.out and pd.read_csv(out).empty
    assert "The rows are in" not in printed.out and printed.err.count("still set aside") == 5
    assert "frames.csv" in page.read_text() and f"--run {summary['run']}" in page.read_text()

    table(fixed=REFERENCES["e5"]).drop(columns="video_id").to_csv(inbox / "bad.csv", index=False)
    for name in ("long.parquet", "crowd.csv"):
        (inbox / name).unlink()
    second = night(spark, folder, options=facesig.ReadOptions(fps=25))
    assert (second.files, copies(spark, folder, second.run)) == (2, [("bad", "e5")])
    assert list(second.set_aside) == [str(inbox / "clip1.json.gz")]


def test_a_file_that_storage_withholds_fails_the_run_and_is_matched_by_the_next(
    spark, folder, monkeypatch, capsys
):
    inbox, read = folder / "inbox", reading.read
    (inbox / "linked.parquet").symlink_to(folder / "drive.parquet")

    def with_a_file_away(*arguments):
        (inbox / "copy.parquet").rename(folder / "away")
        tonight = read(*arguments)
        (folder / "away").rename(inbox / "copy.parquet")
        return tonight

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="1"):
        patch.setattr(reading, "read", with_a_file_away)
        main(["nightly", str(folder / "catalogue"), str(inbox), "--json", "--settle-seconds", "0"])
    printed = capsys.readouterr()
    summary = json.loads(printed.out)
    assert (summary["files"], summary["set_aside"], len(summary["unread"])) == (3, {}, 2)
    assert "copy.parquet" in printed.err and "linked.parquet" in printed.err

    saved(folder / "drive.parquet", linked=REFERENCES["e3"])
    second = night(spark, folder)
    assert copies(spark, folder, second.run) == [("copy", "e2"), ("linked", "e3")]


def test_an_empty_mount_point_is_no_empty_inbox(folder):
    (mount := folder / "mount").mkdir()
    catalogue = Catalogue(folder / "catalogue")
    assert arrivals(str(mount), catalogue, 0, last_run={"mount": "/"}).ready == []
    with pytest.raises(ReadFailure, match="no longer mounted"):
        arrivals(str(mount), catalogue, 0, last_run={"mount": str(mount)})


@pytest.mark.parametrize("inbox", [".", "catalogue", "catalogue/inbox"])
def test_a_catalogue_and_its_inbox_lie_apart(folder, inbox):
    with pytest.raises(SystemExit, match="2"):
        main(["nightly", str(folder / "catalogue"), str(folder / inbox)])


@pytest.mark.slow
def test_wider_settings_are_announced_until_earlier_queries_are_searched_again(spark, folder):
    inbox = folder / "inbox"
    for name in ("leak", "same-night"):
        (inbox / f"{name}.parquet").unlink()
    saved(inbox / "fast.parquet", fast=part(REFERENCES["e4"], 100, 300, speed=1.17))
    first = night(spark, folder)
    assert (copies(spark, folder, first.run), first.changed_settings) == ([("copy", "e2")], [])

    saved(inbox / "fast.parquet", tomorrow=episode(80, 300))  # its earlier id is still checked
    second = night(spark, folder, settings=replace(AT_ONCE, any_speed=True), ingest_new=True)
    assert (second.changed_settings, second.earlier_copies, second.ingested) == (
        ["any_speed"],
        0,
        1,
    )
    wider = replace(AT_ONCE, any_speed=True)
    assert runs.history(Catalogue(folder / "catalogue")).changed_settings(wider) == ["any_speed"]

    third = night(spark, folder, settings=wider, search_again=True)
    assert copies(spark, folder, third.run) == [("fast", "e4")]
    history = runs.history(Catalogue(folder / "catalogue"))
    assert history.changed_settings(wider) == history.changed_settings(AT_ONCE) == []


def test_diarised_files_are_matched_rechecked_and_deduplicated_by_their_timing(spark, tmp_path):
    def diarised(name, rows):
        labels = "SPEAKER_" + pd.Series(rows.person.factorize()[0], rows.index).astype(str)
        rows.assign(person=labels).to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    (tmp_path / "inbox").mkdir()
    diarised("inbox/copy", INBOX["copy"])
    diarised("inbox/leak", INBOX["leak"])
    facesig.ingest(spark, tmp_path / "catalogue", diarised("e2", REFERENCES["e2"]))
    assert copies(spark, tmp_path, night(spark, tmp_path).run) == [("copy", "e2")]
    later = [diarised("premiere", LATER["premiere"]), diarised("again", noisy(LATER["premiere"]))]
    facesig.ingest(spark, tmp_path / "catalogue", later)
    assert copies(spark, tmp_path, night(spark, tmp_path).run) == [
        ("leak", "again"),
        ("leak", "premiere"),
    ]
    (pair,) = facesig.dedup(spark, tmp_path / "catalogue").pairs.collect()
    assert ({pair.video_a, pair.video_b}, pair.relation) == ({"again", "premiere"}, "duplicate")


def test_a_file_still_being_written_waits(folder):
    inbox, stop = folder / "inbox", threading.Event()
    (inbox / "upload.csv.part").touch()
    (inbox / "growing.csv").touch()

    def grow():
        with (inbox / "growing.csv").open("ab", buffering=0) as file:
            while not stop.is_set():
                file.write(b"x")
                time.sleep(0.05)

    writer = threading.Thread(target=grow)
    writer.start()
    try:
        arrived = arrivals(str(inbox), Catalogue(folder / "catalogue"), 0.5)
    finally:
        stop.set()
        writer.join()
    assert ([entry.name for entry in arrived.ready], arrived.waiting) == (
        [f"{name}.parquet" for name in INBOX],
        2,
    )


@pytest.mark.slow
def test_ingest_new_catches_copies_within_the_night_and_survives_a_crash(
    spark, folder, tmp_path, monkeypatch
):
    saved(folder / "inbox" / "taken.parquet", e3=episode(70, 300))
    crashed = Path(shutil.copytree(folder, tmp_path / "crashed"))
    done = night(spark, folder, ingest_new=True)
    assert copies(spark, folder, done.run) == [("copy", "e2"), ("same-night", "original")]
    held = rows_of(spark, folder / "catalogue", "videos").set_index("video_id").quartets
    assert (done.ingested, done.not_ingested, set(held.index)) == (
        2,
        1,
        {*REFERENCES, "leak", "original"},
    )
    assert held["e3"] == len(REFERENCES["e3"])

    record = runs.record

    def crash_at_the_end(*arguments):
        if isinstance(arguments[-1], dict):
            raise KeyboardInterrupt
        record(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runs, "record", crash_at_the_end)
        night(spark, crashed, ingest_new=True)
    night(spark, crashed, ingest_new=True)
    assert state(spark, crashed / "catalogue") == state(spark, folder / "catalogue")
