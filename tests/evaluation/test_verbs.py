import subprocess
import sys

import pandas as pd
import pytest

from facesig_spark import Archive, ingest, simulate
from facesig_spark.cli import main
from facesig_spark.evaluation import results
from facesig_spark.evaluation.appearances import draw_video


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_simulate_writes_what_each_video_is_alone_and_never_overwrites(spark, tmp_path, capsys):
    command = "simulate", tmp_path, "--videos", 3, "--minutes", 5, "--queries", 4, "--seed", 7
    assert run(*command, "--lengths", "8,16") == 0
    written = pd.read_parquet(tmp_path / "catalogue.parquet").query("video_id == 'v2'")
    alone = draw_video(Archive("films", 3, 5, 7), 2).quartets
    assert written.start.tolist() == alone["start"].round(3).tolist()
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert truth.quartets.tolist() == [8, 8, 16, 16]
    assert truth.video_id.notna().tolist() == [True, False, True, False]
    assert set(pd.read_parquet(tmp_path / "queries.parquet").video_id) == set(truth.query_id)

    before = files_in(tmp_path)
    assert run(*command) == 2
    assert "exists" in capsys.readouterr().err and files_in(tmp_path) == before


def test_evaluate_reruns_the_papers_experiments(spark, tmp_path, capsys):
    size = "--videos", 3, "--minutes", 10, "--queries", 1
    assert run("evaluate", "--out", tmp_path, *size, "--only", "films") == 0
    assert "Table 2, films" in capsys.readouterr().out
    summary = pd.read_csv(tmp_path / "summary.csv").set_index(["measure", "length"])
    assert summary.evidence["missed", 64] == summary.evidence["false acceptance", 64] == 0
    page = (tmp_path / "results.md").read_text()
    for name in ("figure-6", "figure-7a", "figure-7b", "figure-8", "calibration", "error-types"):
        assert f"({name}.png)" in page and (tmp_path / f"{name}.png").stat().st_size > 5000
    assert all(path.is_file() for path in tmp_path.iterdir())


def test_evaluate_tells_footage_held_twice_from_false_accepts(spark, tmp_path):
    videos = simulate(spark, Archive(videos=3, minutes=10)).catalogue
    twin = videos.where("video_id = 'v0'").replace("v0", "twin")
    catalogue, out = tmp_path / "catalogue", tmp_path / "out"
    ingest(spark, catalogue, videos.union(twin))
    before = files_in(catalogue)
    sampling = "--lengths", "1,300,9000", "--queries", 12
    assert run("evaluate", catalogue, "--out", out, *sampling) == 0

    table = pd.read_csv(out / "lengths.csv", index_col="length")
    assert table.missed.to_dict() == {1: 100, 300: 0}
    assert table["false acceptance"][300] == 0 < table["accepted elsewhere"][300]
    elsewhere = pd.read_csv(out / "elsewhere.csv")
    assert set(elsewhere.source) == set(elsewhere.video_id) == {"v0", "twin"}
    assert files_in(catalogue) == before


def test_evaluate_checks_its_folder_and_its_extra_first(tmp_path, monkeypatch, capsys):
    (tmp_path / "notes.txt").touch()
    assert run("evaluate", "--out", tmp_path) == 2
    monkeypatch.setattr(results, "find_spec", lambda name: None)
    assert run("evaluate", "--out", tmp_path / "new") == 1
    assert "pip install '.[plots]'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "arguments",
    [
        "simulate x --lengths 16,many",
        "simulate x --videos 0",
        "evaluate --out x --lengths 60",
        "evaluate archive --out x --full",
    ],
)
def test_bad_usage_is_refused_before_spark_loads(arguments, tmp_path):
    script = "import sys; sys.modules['pyspark'] = None; from facesig_spark.cli import main; main()"
    command = [sys.executable, "-c", script, *arguments.split()]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 2
