"""How well copies are found: in the paper's experiments, or in a real catalogue."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
from pyspark.sql import SparkSession
from tqdm import tqdm

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.evaluation.catalogue_tables import catalogue_tables
from facesig_spark.evaluation.edited_clips import clip_tables
from facesig_spark.evaluation.excerpts import named_quartets, sample_excerpts
from facesig_spark.evaluation.experiments import TIMED_QUERIES, Bench, found_by
from facesig_spark.evaluation.options import Sampling, Study
from facesig_spark.evaluation.paper_tables import accuracy_tables, speed_table
from facesig_spark.evaluation.results import Results
from facesig_spark.settings import Settings

BAR = "{l_bar}{bar}| {n}/{total} [{elapsed}]"  # steps differ too much for a forecast


def evaluate(
    spark: SparkSession,
    catalogue: str | Path | None = None,
    *,
    plan: Study | Sampling | None = None,
    settings: Settings | None = None,
    scratch: str | Path | None = None,
) -> Results:
    """`plan` is a Sampling of the catalogue, or else a Study. Temporary files go in `scratch`."""
    settings = settings or Settings.load()
    if catalogue is None and not isinstance(plan, Sampling):
        return _on_simulations(Bench(spark, plan or Study(), settings, scratch))
    if catalogue is not None and not isinstance(plan, Study):
        return _on_catalogue(spark, catalogue, plan or Sampling(), settings, scratch)
    raise InputError("a Sampling goes with a catalogue, and a Study without one")


def _on_simulations(bench: Bench) -> Results:
    study, tables = bench.study, {}
    with tqdm(total=bench.steps, bar_format=BAR) as progress:
        judged = [bench.accuracy(shape, progress) for shape in bench.shapes]
        # Last, so that Spark is warm.
        timings = [bench.speed(videos, progress) for videos in bench.timed_sizes]
    if timings:
        tables["table-1"] = speed_table(timings, TIMED_QUERIES * study.queries)
    if judged:
        tables |= accuracy_tables(pd.concat(judged, ignore_index=True))
    about = (
        f"{study.videos:,} simulated videos of {study.minutes:g} minutes, "
        f"{study.queries:,} queries a cell, seed {study.seed}. "
        "`overlap` is the paper's decision at that least similarity; "
        f"`evidence` accepts an e-value of {bench.settings.max_evalue:g} or less."
    )
    return Results(about, tables)


def _on_catalogue(
    spark: SparkSession,
    catalogue: str | Path,
    sampling: Sampling,
    settings: Settings,
    scratch: str | Path | None,
) -> Results:
    source = Catalogue(catalogue)
    if not (of_clips := clip_tables(spark, source, sampling, settings, scratch)):
        if not source.keeps_faces and not source.status().quartets:
            raise InputError(f"{source.location.shown}: none of its files is there and long enough")
        return _on_signatures(spark, source, sampling, settings)
    of_faces = Results(f"Clips of {source.location.shown}, seed {sampling.seed}.", {})
    with suppress(InputError):  # the videos are too short for those excerpts, or show nobody
        of_faces = _on_signatures(spark, source, sampling, settings)
    return Results(of_faces.about, of_clips | of_faces.tables)


def _on_signatures(
    spark: SparkSession, source: Catalogue, sampling: Sampling, settings: Settings
) -> Results:
    catalogue = source.location.shown
    excerpts = sample_excerpts(spark, source, sampling).persist()
    try:
        with tqdm(total=2, desc="cutting excerpts", bar_format=BAR) as progress:
            truth = excerpts.drop("rows").toArrow().to_pandas()
            if not truth.quartets.any():
                raise InputError("no excerpt shows anyone. Take more of them, or longer ones")
            progress.update()
            progress.set_description(f"searching for {len(truth):,}")
            matches = found_by(spark, catalogue, named_quartets(excerpts, source), settings)
            progress.update()
    finally:
        excerpts.unpersist()
    noise = ", ".join(f"{name} {level:g}" for name, level in vars(sampling.noise).items() if level)
    rule = (
        f"a similarity of {settings.threshold:g} or more"
        if settings.decide == "overlap"
        else f"an e-value of {settings.max_evalue:g} or less"
    )
    about = (
        f"Excerpts of {source.location.shown}, seed {sampling.seed}, accepted at {rule}. "
        f"Noise: {noise or 'none'}. Non-copies are the same excerpts backwards."
    )
    return Results(about, catalogue_tables(truth, matches))
