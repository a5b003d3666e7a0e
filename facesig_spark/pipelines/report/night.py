"""The results of one nightly run."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import PurePosixPath
from shlex import quote
from typing import Any

import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.nightly.outputs import rows_of
from facesig_spark.pipelines.nightly.reading import qualified_id
from facesig_spark.pipelines.nightly.recheck import stored_queries
from facesig_spark.pipelines.report.matches import outcomes, results_of
from facesig_spark.pipelines.report.results import LINES_PER_ASIDE, Results
from facesig_spark.reporting.content import Aside, Summary
from facesig_spark.reporting.words import count
from facesig_spark.sources.failures import SET_ASIDE


@dataclass(frozen=True)
class Run:
    number: int
    summary: dict[str, Any]  # as `nightly --json` printed it
    last_with_rows: int | None  # up to this one


def finished_run(catalogue: Catalogue, number: int | None) -> Run:
    """The latest, if none is named."""
    chosen: dict[str, Any] = {}
    latest = last_with_rows = 0
    for block in catalogue.blocks("runs", "finished", "summary"):
        for text in pc.filter(block["summary"], block["finished"]).to_pylist():
            night = json.loads(text)
            latest = max(latest, night["run"])
            if night["run"] == (number or latest):
                chosen = night
            if night["run"] <= (number or latest) and (night["queries"] or night["earlier_copies"]):
                last_with_rows = max(last_with_rows, night["run"])
    shown = catalogue.location.shown
    if not latest:
        raise InputError(
            f"{shown} has had no nightly run. Name the results of `match` or `dedup`, as in "
            f"`facesig report {shown} matches.csv`"
        )
    if not chosen:
        raise InputError(f"{shown} has no finished run {number}. The latest is {latest}")
    return Run(chosen["run"], chosen, last_with_rows or None)


def of_night(spark: SparkSession, catalogue: Catalogue, run: Run) -> Results:
    rows = rows_of(spark, catalogue, run.number)
    rows = rows.unionByName(_set_aside(spark, run), allowMissingColumns=True)
    rows = computed(rows.withColumn("query_key", qualified_id("query_id")), now=False)
    # A rechecked query was stored by an earlier run, and its file may have changed since this one.
    queries = stored_queries(spark, catalogue, run.number)
    return results_of(catalogue, _summary(catalogue, run, outcomes(rows)), rows, queries)


def _set_aside(spark: SparkSession, run: Run) -> DataFrame:
    """A night stores no result for these."""
    files = run.summary["set_aside"] | run.summary.get("unread", {})
    rows = [
        (PurePosixPath(file).name, file, 1, False, SET_ASIDE + reason)
        for file, reason in files.items()
    ]
    columns = "query_id STRING, file STRING, rank INT, accepted BOOLEAN, reason STRING"
    return spark.createDataFrame(rows, columns)


def changed_settings_notice(names: list[str]) -> str:
    return (
        f"Earlier queries were searched with another {' and '.join(names)}. To search them with "
        "tonight's settings, run nightly once with --search-again."
    )


def _summary(catalogue: Catalogue, run: Run, totals: dict[str, int]) -> Summary:
    night = run.summary
    began = datetime.fromtimestamp(run.number / 1e6, UTC)
    notes = [f"Run {run.number}, started {began:%Y-%m-%d %H:%M} UTC."]
    if run.last_with_rows not in (None, run.number):
        command = f"facesig report {quote(catalogue.location.shown)} --run {run.last_with_rows}"
        notes.append(f"It had nothing new to match. For the last run that had: {command}")
    if backlog := night.get("backlog", {}):
        waiting = backlog["to_review"] + backlog["unchecked"]
        notes.append(f"With earlier nights, it left {waiting:,} to review: see --backlog.")
    if changed := night.get("changed_settings"):
        notes.append(changed_settings_notice(changed))
    figures = {
        "found among earlier nights' queries": night["earlier_copies"],
        "still being written": night["waiting"],
        "added to the catalogue": night["ingested"],
    }
    files = {
        "Files that could not be read, and will be tried again": night.get("unread", {}),
        "Files still set aside from earlier nights": night.get("still_set_aside", {}),
    }
    return Summary(
        "nightly",
        f"{count(night['copies'], 'copy', 'copies')} among "
        f"{count(night['queries'], 'new query', 'new queries')}",
        [(f"{number:,}", label) for label, number in figures.items() if number],
        totals,
        [
            Aside(title, len(own), list(islice(own.items(), LINES_PER_ASIDE)), "the table `runs`")
            for title, own in files.items()
        ],
        notes,
    )
