import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from footage import episode, saved, table
from nights import AT_ONCE, rows_of, state, traces

import facesig_spark as facesig
from facesig_spark.catalogue import folder as catalogue_folder
from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines.upkeep.scratch import scratch_folders
from facesig_spark.signature.persons import person_key

NAME = "Zebulon Quixote"


@pytest.fixture(scope="module")
def pristine(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upkeep")
    rows = table(a=episode(1, 400), b=episode(2, 400), c=episode(3, 100, range(10, 14)))
    rows = rows.replace({"person": {rows.query("video_id == 'a'").person.mode()[0]: NAME}})
    rows = rows.assign(scope=rows.video_id.map({"a": "global", "b": "video", "c": "global"}))
    (folder / "inbox").mkdir()
    rows.to_parquet(folder / "inbox" / "all.parquet")
    for _, video in rows.groupby("video_id"):
        facesig.ingest(spark, folder / "catalogue", spark.createDataFrame(video))
    inbox = shutil.copytree(folder / "inbox", folder / "uploads")
    rows.query("video_id == 'b'").assign(video_id="upload").to_parquet(inbox / "upload.parquet")
    (inbox / "bad.csv").write_text(f"person,start,end\n1,{NAME},2\n")
    assert NAME in str(facesig.nightly(spark, folder / "catalogue", inbox, settings=AT_ONCE))
    return folder, rows


@pytest.fixture
def catalogue(pristine, tmp_path):
    """Its name is a pattern to Hadoop, and a variable to Spark's SQL."""
    return shutil.copytree(pristine[0] / "catalogue", tmp_path / "[2027] 12:30 x${env:HOME}")


def scratch_files_with(spark, text):
    folders = scratch_folders(spark)
    assert not any(Path(folder).stat().st_mode & 0o077 for folder in folders)
    found = subprocess.run(["grep", "-rlsF", text, *folders], capture_output=True, text=True)
    return found.stdout.splitlines()


def give_titles(spark, catalogue, **titles):
    cells = [(video_id, "title", title, True) for video_id, title in titles.items()]
    rows = spark.createDataFrame(cells, ddl("video_metadata"))
    tables.write(rows, Catalogue(catalogue), "video_metadata")


def test_remove_is_all_or_nothing_and_reaches_every_table(spark, catalogue):
    evidence = [("a", "b"), (None, "a"), (None, "b"), ("b", "c")]
    rows = spark.createDataFrame(evidence, "video_a STRING, video_b STRING")
    for name in ("evidence", "verdicts"):
        padded = rows.unionByName(tables.empty(spark, name), allowMissingColumns=True)
        tables.write(
            padded.where("video_a IS NOT NULL" if name == "verdicts" else "true"),
            Catalogue(catalogue),
            name,
        )
    give_titles(spark, catalogue, a="Gone", b="Kept")
    with pytest.raises(facesig.InputError, match="no video 'x'"):
        facesig.remove(spark, catalogue, ["a", "x"])
    assert facesig.remove(spark, catalogue, ["a", "c"]) == 2
    assert {
        *rows_of(spark, catalogue, "videos").video_id,
        *rows_of(spark, catalogue, "quartets").video_id,
        *rows_of(spark, catalogue, "video_metadata").video_id,
    } == {"b"}
    # b must be searched again, as it has lost a holder.
    assert [len(rows_of(spark, catalogue, name)) for name in ("evidence", "verdicts")] == [0, 0]


def test_forget_leaves_no_trace_and_the_name_stays_out(spark, pristine, catalogue):
    folder, rows = pristine
    secrets = NAME, person_key(NAME), person_key(NAME, "b"), person_key(NAME, "upload")
    facesig.maintain(spark, catalogue)  # leaves superseded files
    assert len(list(traces(catalogue, *secrets))) > 5
    give_titles(spark, catalogue, c=f"An hour with {NAME}")

    shuffled = spark.createDataFrame([(NAME,)]).repartition(2)  # as an ingest leaves it
    assert shuffled.collect() and scratch_files_with(spark, NAME)
    del shuffled

    done = facesig.forget(spark, catalogue, f" {NAME.upper()}")
    assert (done.videos, done.queries, scratch_files_with(spark, NAME)) == (2, 3, [])
    assert list(traces(catalogue, *secrets)) == []
    assert facesig.export(spark, catalogue).count() == (rows.person != NAME).sum()

    assert facesig.ingest(spark, catalogue, folder / "inbox").unchanged == 3
    again = catalogue.parent / "inbox"
    again.mkdir()
    rows.assign(video_id=rows.video_id + "2").to_parquet(again / "again.parquet")
    facesig.nightly(spark, catalogue, again, settings=AT_ONCE)
    facesig.ingest(spark, catalogue, again)
    assert list(traces(catalogue, *secrets, person_key(NAME, "b2"))) == []


def test_maintain_changes_nothing_visible_and_disturbs_no_reader(
    spark, catalogue, tmp_path, monkeypatch, killed_ingest
):
    before = state(spark, catalogue)
    killed_ingest(catalogue, saved(tmp_path / "d.parquet", d=episode(4, 100, range(30, 34))))
    (catalogue / "videos" / "part-uncommitted.parquet").write_bytes(b"PAR1")
    theirs = [catalogue / "inbox" / "upload.mp4", catalogue / "groups" / "inner" / "facesig.json"]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    monkeypatch.setattr(catalogue_folder, "QUARTETS_PER_FILE", 10)
    assert facesig.status(catalogue).maintenance_due
    reader = facesig.export(spark, catalogue)

    facesig.maintain(spark, catalogue)
    assert reader.count() == facesig.status(catalogue).quartets
    assert not facesig.status(catalogue).maintenance_due
    series = rows_of(spark, catalogue, "quartets")
    assert "d" not in set(series.video_id) and series.bucket.max() >= 16
    assert set(rows_of(spark, catalogue, "persons").person) == set(series.person)

    monkeypatch.undo()
    facesig.maintain(spark, catalogue, settings=facesig.Settings.load(keep_hours=0))
    assert len(list((catalogue / "videos").glob("*.parquet"))) == 1
    assert all(file.exists() for file in theirs)
    assert state(spark, catalogue) == before


def test_ctrl_c_during_a_call_to_java_says_what_to_do(catalogue):
    program = """
import os, signal, sys, threading
from facesig_spark.cli import main
from facesig_spark.pipelines.upkeep import forget

def erase(spark, *_):
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    spark._jvm.Thread.sleep(60_000)

forget._erase = erase
main(["forget", sys.argv[1], "Ann"])
"""
    ran = subprocess.run([sys.executable, "-c", program, catalogue], capture_output=True, text=True)
    expected = "facesig: interrupted. Run the same command again to finish it\n"
    assert (ran.returncode, ran.stderr) == (1, expected)
