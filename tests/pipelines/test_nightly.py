import json
import shutil
import threading
import time
from pathlib import Path

import pandas as pd
import pytest
from deltalake import DeltaTable
from footage import episode, noisy, saved, table
from nights import AT_ONCE, INBOX, LATER, REFERENCES, rows_of, state, write_inputs
from pyarrow.fs import LocalFileSystem

import facesig_spark as facesig
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.cli import main
from facesig_spark.pipelines.nightly import runs
from facesig_spark.pipelines.nightly.inbox import arrivals


@pytest.fixture(scope="module")
def pristine(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nightly")
    write_inputs(LocalFileSystem(), str(folder))
    facesig.ingest(spark, folder / "catalogue", folder / "references.parquet")
    return folder


@pytest.fixture
def folder(pristine, tmp_path):
    return Path(shutil.copytree(pristine, tmp_path / "copy"))


def night(spark, folder, **options):
    return facesig.nightly(
        spark, folder / "catalogue", folder / "inbox", settings=AT_ONCE, **options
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
    (inbox / "bad.csv").write_text("person,start,end\nAnn,1,2\nAnn,soon,3\n")
    (inbox / "notes.docx").write_text("")
    saved(inbox / "namesake.parquet", copy=REFERENCES["e4"])
    with pytest.raises(SystemExit, match="3"):
        main(["nightly", str(folder / "catalogue"), str(inbox), "--json", "--settle-seconds", "0"])
    summary = json.loads(capsys.readouterr().out)
    assert sorted(Path(file).name for file in summary["set_aside"]) == ["bad.csv", "notes.docx"]
    assert "line 3" in summary["set_aside"][str(inbox / "bad.csv")]
    assert copies(spark, folder, summary["run"]) == [("copy", "e2"), ("copy", "e4")]

    page = folder / "night.html"
    with pytest.raises(SystemExit, match="0"):
        main(["nightly", str(folder / "catalogue"), str(inbox), "--report", str(page)])
    printed = capsys.readouterr()
    assert "The rows are in" not in printed.out and printed.err.count("still set aside") == 2
    assert "notes.docx" in page.read_text() and f"--run {summary['run']}" in page.read_text()

    table(fixed=REFERENCES["e5"]).drop(columns="video_id").to_csv(inbox / "bad.csv", index=False)
    second = night(spark, folder)
    assert (second.set_aside, copies(spark, folder, second.run)) == ({}, [("bad", "e5")])
    assert list(second.still_set_aside) == [str(inbox / "notes.docx")]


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


def test_ingest_new_catches_copies_within_the_night_and_survives_a_crash(
    spark, folder, tmp_path, monkeypatch
):
    saved(folder / "inbox" / "taken.parquet", e3=episode(70, 300))
    crashed = Path(shutil.copytree(folder, tmp_path / "crashed"))
    done = night(spark, folder, ingest_new=True)
    assert copies(spark, folder, done.run) == [("copy", "e2"), ("same-night", "original")]
    held = rows_of(spark, folder / "catalogue", "videos").set_index("video_id").quartets
    assert (done.ingested, set(held.index)) == (2, {*REFERENCES, "leak", "original"})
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
