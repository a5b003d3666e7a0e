"""Metadata in the catalogue: a row for each cell, so that no user's header enters a Delta log."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.tombstones import Tombstones
from facesig_spark.errors import InputError
from facesig_spark.pipelines.load import Inputs, planned
from facesig_spark.pipelines.video import known_files
from facesig_spark.sources import Plan, ReadOptions, Split
from facesig_spark.sources.listing import place_of
from facesig_spark.sources.rights.metadata import (
    Fields,
    Metadata,
    beside,
    in_order,
    is_its_file,
    read_metadata,
)
from facesig_spark.sources.video_files import VIDEO

Table = DataFrame | str | Path
Given = Table | Metadata | None
FRAME_RATE = "frame_rate"  # a name that no user's column keeps
CELL = ["video_id", "name"]


@dataclass(frozen=True)
class Described:
    """The metadata of one run's queries."""

    columns: list[str]
    by_id: dict[str, Fields]
    faults: list[str]
    table: Metadata

    def notices(self, matches: DataFrame) -> list[str]:
        if not self.table.by_id:
            return self.faults
        ids = matches.sparkSession.createDataFrame(pa.table({"video_id": list(self.table.by_id)}))
        queries = matches.selectExpr("query_id AS video_id")
        return self.faults + unused(self.table, ids.join(queries, "video_id", how="left_anti"))


def on_driver(given: Table) -> pa.Table | str | Path:
    return given.toArrow() if isinstance(given, DataFrame) else given


def read(given: Given, options: ReadOptions) -> Metadata:
    if given is None or isinstance(given, Metadata):
        return given or Metadata()
    return read_metadata(on_driver(given), options.encoding)


def without_its_file(inputs: Inputs, metadata: Metadata, options: ReadOptions) -> DataFrame | Plan:
    if isinstance(inputs, DataFrame):
        return inputs
    plan = planned(inputs, options)
    if not (splits := [one for one in plan.splits if not is_its_file(metadata, one)]):
        raise InputError(f"the inputs hold no files to read but the metadata, {metadata.origin}")
    return replace(plan, splits=splits)


def described(
    queries: Inputs, given: Given, options: ReadOptions
) -> tuple[DataFrame | Plan, Described]:
    """The table's cells, and where it has none, those of the .info.json files."""
    metadata = read(given, options)
    queries = without_its_file(queries, metadata, options)
    sidecars = beside(queries.splits if isinstance(queries, Plan) else [], options)
    by_id = {file.video_id: fields for file, fields in sidecars.found}
    names = {*metadata.columns, *(name for fields in by_id.values() for name in fields)}
    for own, fields in metadata.by_id.items():
        by_id[own] = by_id.get(own, {}) | {name: text for name, text in fields.items() if text}
    return queries, Described(in_order(names), by_id, sidecars.faults, metadata)


def cells(
    spark: SparkSession, catalogue: Catalogue, by_key: Mapping[str, Fields], key: str
) -> DataFrame:
    """`key`, `name` and `value`, which is null where it is blank."""
    blotted = Tombstones.of(catalogue).blotted
    rows = [
        (own, name, blotted(text) or None)
        for own, fields in by_key.items()
        for name, text in fields.items()
    ]
    columns = [pa.array((row[place] for row in rows), pa.string()) for place in range(3)]
    return spark.createDataFrame(pa.table(columns, [key, "name", "value"]))


def names_in(catalogue: Catalogue, table: str) -> list[str]:
    blocks = catalogue.blocks(table, "name")
    found = {name for block in blocks for name in block["name"].unique().to_pylist()}
    return in_order(found - {FRAME_RATE})


def with_columns(
    rows: DataFrame, cells: DataFrame, keys: list[str], prefix: str, names: Iterable[str]
) -> DataFrame:
    """Adds a column for each of the `names`, in place of one that is there."""
    own = cells.groupBy(keys).agg(
        F.map_from_entries(F.collect_list(F.struct("name", "value"))).alias("cells")
    )
    columns = {prefix + name: F.col("cells")[name] for name in names}
    joined = rows.join(own, keys, how="left").select(*rows.columns, "cells")
    return joined.withColumns(columns).drop("cells")


def of_queries(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    return (
        tables.read(spark, catalogue, "query_metadata")
        .groupBy("file", "query_id", "query_footage", "name")
        .agg(F.max_by("value", "run").alias("value"))
    )


def record_of_videos(
    spark: SparkSession,
    catalogue: Catalogue,
    metadata: Metadata,
    files: Sequence[Split],
    tabled: DataFrame | None,
    options: ReadOptions,
) -> list[str]:
    """After an ingest of `files`, whose tables had the videos `tabled`. Returns notices."""
    sidecars = beside(files, options)
    has_rate = tabled is not None and options.rate is not None
    if not (metadata.by_id or sidecars.found or has_rate):
        return sidecars.faults
    with catalogue.writing():
        # A video file may have got another id than its name gave.
        by_path = {
            place_of(file.filesystem, file.paths[0]): fields
            for file, fields in sidecars.found
            if file.reader == VIDEO
        }
        by_id = {file.video_id: fields for file, fields in sidecars.found if file.reader != VIDEO}
        paths = known_files.current(spark, catalogue).select("path", "video_id")
        found = cells(spark, catalogue, by_path, "path").join(paths, "path", how="inner")
        found = cells(spark, catalogue, by_id, "video_id").unionByName(found.drop("path"))
        if tabled is not None and has_rate:
            found = found.union(
                tabled.select("video_id", F.lit(FRAME_RATE), F.lit(str(options.rate)))
            )
        given = cells(spark, catalogue, metadata.by_id, "video_id")
        update_videos(catalogue, given, found)
        videos = tables.read(spark, catalogue, "videos")
        return sidecars.faults + unused(metadata, given.join(videos, "video_id", how="left_anti"))


def update_videos(catalogue: Catalogue, from_table: DataFrame, others: DataFrame) -> None:
    """A blank cell `from_table` erases what a table said before."""
    spark = from_table.sparkSession
    old = tables.read(spark, catalogue, "video_metadata").join(from_table, CELL, how="left_anti")
    new = from_table.withColumn("is_from_table", F.lit(True)).unionByName(
        others.withColumn("is_from_table", F.lit(False))
    )
    order = Window.partitionBy(CELL).orderBy(F.desc("is_from_table"), F.desc("is_new"), "value")
    rows = (
        new.withColumn("is_new", F.lit(True))
        .unionByName(old.withColumn("is_new", F.lit(False)))
        .where("value IS NOT NULL")
        .join(tables.read(spark, catalogue, "videos"), "video_id", how="left_semi")
        .withColumn("place", F.row_number().over(order))
        .where("place = 1")
    )
    tables.write(rows, catalogue, "video_metadata", mode="overwrite")
    catalogue.refresh()


def unused(metadata: Metadata, strays: DataFrame) -> list[str]:
    """A notice of the rows whose `video_id` is among the `strays`: 007 may have become 7."""
    if not metadata.by_id:
        return []
    count, first = strays.agg(F.count_distinct("video_id"), F.min("video_id")).collect()[0]
    of_all = f"{count:,} of its {len(metadata.by_id):,} ids"
    return [f"{metadata.origin}: nothing here has {of_all}, such as {first!r}"] if count else []
