"""Which results a user means, and their rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyarrow.fs import FileType
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.catalogue.schemas import columns, ddl, struct
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import (
    computed,
    distribute,
    map_batches,
    parallelism,
    task_items,
)
from facesig_spark.pipelines.carried import carrying, error_of
from facesig_spark.pipelines.dedup import RESULTS, Duplicates
from facesig_spark.pipelines.nightly.night import Night
from facesig_spark.pipelines.report.night import Run, finished_run
from facesig_spark.sources import Split
from facesig_spark.sources.results import check_columns, headers_of, plan_results, read_results
from facesig_spark.sources.rights.metadata import RESERVED
from facesig_spark.tasks.columns import Columns, as_columns

Given = DataFrame | Duplicates | Night | str | Path | None


@dataclass(frozen=True)
class Folder:
    """Of `dedup`."""

    files: dict[str, list[Split]]  # by table


class Backlog(NamedTuple):
    latest: Run


Named = Run | Backlog | Folder | Duplicates | list[Split] | DataFrame


def identify(
    catalogue: Catalogue, given: Given, run: int | None, *, has_queries: bool, backlog: bool
) -> Named:
    """Starts no Spark job, so that a slip is refused at once."""
    named = _named(catalogue, given, run)
    if run is not None and not isinstance(named, Run):
        raise InputError("--run goes with the results of `nightly`")
    if has_queries and not isinstance(named, list | DataFrame):
        raise InputError("--queries goes with the results of `match`: others need none")
    if not backlog:
        return named
    if run is not None or not isinstance(named, Run):
        raise InputError("--backlog covers all nights, so it takes no results and no --run")
    return Backlog(named)


def _named(catalogue: Catalogue, given: Given, run: int | None) -> Named:
    if isinstance(given, DataFrame | Duplicates):
        return given
    if isinstance(given, Night):
        return finished_run(catalogue, given.run)
    place = catalogue.location if given is None else Location.of(given)
    if place.path in (catalogue.location.path, (catalogue.location / "results").path):
        return finished_run(catalogue, run)
    folder, _, name = str(given).rpartition("/")
    if name in [f"{table}.parquet" for table in RESULTS]:
        beside = Location.of(folder or ".")
        place = beside if _is_of_dedup(beside) else place
    if _is_of_dedup(place):
        return Folder({table: _plan_of_dedup(place, table) for table in RESULTS})
    return plan_results(str(given), list(columns("matches")))


def _is_of_dedup(folder: Location) -> bool:
    return (folder / "pairs.parquet").kind == FileType.File


def _plan_of_dedup(folder: Location, table: str) -> list[Split]:
    """Version 0.2.0 wrote no `unchecked`, and three columns of `groups` and of `covered`."""
    file = folder / f"{table}.parquet"
    if table == "unchecked" and file.kind == FileType.NotFound:
        return []
    needed = list(columns(table))[: 3 if table in ("groups", "covered") else None]
    return plan_results(file.shown, needed)


def matches(spark: SparkSession, given: list[Split] | DataFrame) -> DataFrame:
    """With the queries' metadata, which only the results hold."""
    if isinstance(given, list):
        headers = headers_of(given[0], list(columns("matches")))
        return _read(spark, "matches", given, _metadata_among(headers))
    check_columns(given.columns, list(columns("matches")), "the DataFrame")
    whole = tables.empty(spark, "matches").unionByName(given, allowMissingColumns=True)
    kinds = columns("matches") | dict.fromkeys(_metadata_among(given.columns), "string")
    return whole.select([F.col(name).cast(kind) for name, kind in kinds.items()])


def _metadata_among(names: list[str]) -> list[str]:
    own = (re.fullmatch(r"query_(\w+)", name) for name in dict.fromkeys(names))
    return [name[0] for name in own if name and name[1] not in RESERVED]


def duplicates(spark: SparkSession, given: Folder | Duplicates) -> Duplicates:
    if not isinstance(given, Folder):
        return given
    return Duplicates(
        **{name: _read(spark, name, own) for name, own in given.files.items()}, searched=0
    )


def _read(
    spark: SparkSession, table: str, files: list[Split], texts: Sequence[str] = ()
) -> DataFrame:
    """`texts` are further columns."""
    if not files:
        return tables.empty(spark, table)
    wanted = ", ".join([ddl(table), *(f"`{name}` STRING" for name in texts)])
    task = partial(_rows, to_arrow_schema(struct(wanted)))
    work = distribute(spark, files, parallelism(spark))
    rows = computed(map_batches(work, task, f"{wanted}, error STRING"), now=False)
    if error := rows.agg(F.min("error")).collect()[0][0]:
        raise error_of(error)
    return rows.drop("error")


def _rows(schema: pa.Schema, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    parts = (rows for file in task_items(batches) for rows in read_results(file, schema))
    return carrying(map(as_columns, parts))
