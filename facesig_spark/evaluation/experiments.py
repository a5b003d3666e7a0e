"""The paper's experiments, through `match`. A run costs seconds, so each has many cells."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from tqdm import tqdm

from facesig_spark.evaluation.metrics import outcomes
from facesig_spark.evaluation.options import NO_NOISE, STUDIED, Archive, Noise, Study
from facesig_spark.evaluation.queries import Cell
from facesig_spark.evaluation.simulate import draw_catalogue, draw_queries, quartets_of
from facesig_spark.pipelines.ingest import ingest
from facesig_spark.pipelines.match import match
from facesig_spark.settings import Settings

LENGTHS = (16, 32, 48, 64)
TABLE_2 = [Noise(detector=d, recogniser=r) for d, r in product((1, 2), (0.05, 0.1))]
FIGURE_6 = [
    Noise(detector=d, recogniser=r) for d, r in product(range(1, 6), (0.025, 0.05, 0.1, 0.2, 0.4))
]
SEVERE = {
    "split": 0.5,
    "confidence": 0.5,
    "spurious": 0.5,
    "detector": 3.0,
    "deletion": 0.4,
    "recogniser": 0.4,
    "merge": 1.0,
}
SEVERE_LENGTH = 32
CALIBRATION_SHARE = 40  # times a cell's queries: one in a thousand takes thousands to see
TIMED_QUERIES = 40  # times a cell's queries: with few, Spark's overhead is all there is to see

OURS, PAPER = "evidence", "overlap 40%"
# Each decision's settings and experiments. T_v steers the paper's search, so each is a run.
DECISIONS: dict[str, tuple[dict[str, object], list[str]]] = {
    "overlap 20%": ({"decide": "overlap", "threshold": 0.2}, ["fingerprinting"]),
    "overlap 30%": ({"decide": "overlap", "threshold": 0.3}, ["fingerprinting"]),
    PAPER: ({"decide": "overlap", "threshold": 0.4}, ["fingerprinting", "retrieval", "errors"]),
    OURS: ({"decide": "evidence"}, ["fingerprinting", "retrieval", "errors", "calibration"]),
}


def design(shape: str) -> pd.DataFrame:
    """One row a cell, with its labels. A cell that needs more queries has more rows."""
    rows = []

    def add(experiment: str, noise: Noise, length: int, *kinds: bool, label: str = "") -> None:
        label = label or f"{noise.detector:g} s, {noise.recogniser:.1%}".replace(".0", "")
        for is_copy in kinds:
            cell = Cell(length, noise, is_copy)
            rows.append((experiment, label, noise.detector, noise.recogniser, length, cell))

    for length in LENGTHS:
        for noise in TABLE_2:
            add("fingerprinting", noise, length, True, False)
        for noise in FIGURE_6 if shape == "films" else []:
            add("retrieval", noise, length, True)
        add("calibration", Noise(), length, *[False] * CALIBRATION_SHARE)
    add("errors", NO_NOISE, SEVERE_LENGTH, True, False, label="none")
    for error, level in SEVERE.items():
        noise = replace(NO_NOISE, **{error: level})
        add("errors", noise, SEVERE_LENGTH, True, False, label=f"{error} {level:g}")
    names = ["experiment", "noise", "detector", "recogniser", "length", "kind"]
    return pd.DataFrame(rows, columns=names)


def found_by(
    spark: SparkSession, catalogue: str | Path, queries: DataFrame, settings: Settings
) -> pd.DataFrame:
    return match(spark, catalogue, queries, settings=settings).toArrow().to_pandas()


class Bench:
    """Runs a study's parts, each on catalogues that last only as long as it does."""

    def __init__(
        self, spark: SparkSession, study: Study, settings: Settings, scratch: str | Path | None
    ) -> None:
        self.spark, self.study, self.settings, self.scratch = spark, study, settings, scratch
        self.shapes = [shape for shape in STUDIED if shape in study.parts]
        sizes = {max(1, study.videos * scale // 10) for scale in (1, 10, 100)}
        self.timed_sizes = sorted(sizes) if "speed" in study.parts else []
        self.steps = len(self.shapes) * (1 + len(DECISIONS)) + 3 * len(self.timed_sizes)

    def accuracy(self, shape: str, progress: tqdm) -> pd.DataFrame:
        """Every query's outcome under each decision that it was put to."""
        archive, cells, runs = self.study.archive(shape), design(shape), []
        count = len(cells) * self.study.queries
        with self._catalogue(archive, progress) as (catalogue, _, _):
            drawn = draw_queries(self.spark, archive, list(cells.pop("kind")), count).persist()
            truth = drawn.drop("rows").toArrow().to_pandas().join(cells, on="cell")
            for decision, (changes, experiments) in DECISIONS.items():
                progress.set_description(f"{shape}, {decision}")
                chosen = cells.index[cells.experiment.isin(experiments)].tolist()
                queries = quartets_of(drawn.where(F.col("cell").isin(chosen)), "query_id")
                matches = found_by(self.spark, catalogue, queries, self._settings(changes))
                judged = outcomes(truth[truth.cell.isin(chosen)], matches)
                runs.append(judged.assign(shape=shape, decision=decision))
                progress.update()
            drawn.unpersist()
        return pd.concat(runs, ignore_index=True)

    def speed(self, videos: int, progress: tqdm) -> dict[str, float]:
        """A row of Table 1, whose films are half as long again as the other experiments'."""
        archive = Archive("films", videos, 1.5 * self.study.minutes, self.study.seed)
        cells = [Cell(length, Noise(), True) for length in LENGTHS]
        count = TIMED_QUERIES * self.study.queries
        with self._catalogue(archive, progress) as (catalogue, quartets, seconds):
            row = {"videos": videos, "quartets": quartets, "draw and ingest": seconds}
            drawn = draw_queries(self.spark, archive, cells, count).persist()
            drawn.count()
            for decision in (PAPER, OURS):
                progress.set_description(f"{videos:,} films, {decision}")
                settings, began = self._settings(DECISIONS[decision][0]), time.perf_counter()
                found_by(self.spark, catalogue, quartets_of(drawn, "query_id"), settings)
                row[decision] = time.perf_counter() - began
                progress.update()
            drawn.unpersist()
        return row

    def _settings(self, changes: dict[str, object]) -> Settings:
        return Settings.load(None, **vars(self.settings) | changes)

    @contextmanager
    def _catalogue(self, archive: Archive, progress: tqdm) -> Iterator[tuple[str, int, float]]:
        progress.set_description(f"drawing {archive.videos:,} videos")
        with TemporaryDirectory(prefix="catalogue-", dir=self.scratch) as folder:
            began = time.perf_counter()
            done = ingest(self.spark, folder, draw_catalogue(self.spark, archive))
            progress.update()
            yield folder, done.quartets, time.perf_counter() - began
