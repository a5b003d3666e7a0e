"""Rows of `match` or of a night, with what users have said of them."""

import json
import time
from functools import partial

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.nightly import runs
from facesig_spark.pipelines.rights import metadata, stored
from facesig_spark.pipelines.rights.metadata import Described
from facesig_spark.sources.rights.metadata import RESERVED
from facesig_spark.tasks.rights import claim_rows

SHOWN = ["verdict", "reviewer", "note"]
_FOR_TASKS = [
    *("file", "query_id", "video_id", "run", "rank", "accepted", "outcome", "offset", "speed"),
    *(*claim_rows.TIMES, "evalue", "evidence", "query_frame_rate", "video_frame_rate", "number"),
]


def with_rights(rows: DataFrame, catalogue: Catalogue, given: Described | None = None) -> DataFrame:
    """Adds or refreshes SHOWN, `allowed` and the metadata. `given` is that of `match`'s queries.

    Where there is nothing to add, the columns are constants, and no work is done.
    """
    bare, held = rows, metadata_columns(rows)
    own = [name for name in rows.columns if name not in (*SHOWN, "allowed", *held)]
    rows = with_video_metadata(with_query_metadata(rows, catalogue, given), catalogue)
    rows = _with_allowed(_with_verdicts(rows, catalogue), catalogue)
    rows = rows.select(*own, *SHOWN, "allowed", *metadata_columns(rows))
    is_joined = catalogue.files("query_verdicts") or catalogue.files("allow_list")
    if not (is_joined or metadata_columns(rows)):
        return rows
    order = [name for name in ("query_id", "file", "run", "rank") if name in bare.columns]
    return computed(rows.orderBy(order))


def metadata_columns(rows: DataFrame, sides: tuple[str, ...] = ("query", "video")) -> list[str]:
    return [
        name
        for side in sides
        for name in rows.columns
        if name.startswith(f"{side}_") and name.removeprefix(f"{side}_") not in RESERVED
    ]


def with_query_metadata(
    rows: DataFrame, catalogue: Catalogue, given: Described | None = None
) -> DataFrame:
    if given and given.columns:
        cells = metadata.cells(rows.sparkSession, catalogue, given.by_id, "query_id")
        return metadata.with_columns(rows, cells, ["query_id"], "query_", given.columns)
    if "run" in rows.columns and (names := metadata.names_in(catalogue, "query_metadata")):
        cells = metadata.of_queries(rows.sparkSession, catalogue)
        return metadata.with_columns(rows, cells, [*stored.QUERY, "query_footage"], "query_", names)
    return rows


def with_video_metadata(rows: DataFrame, catalogue: Catalogue) -> DataFrame:
    if not (names := metadata.names_in(catalogue, "video_metadata")):
        return rows
    cells = tables.read(rows.sparkSession, catalogue, "video_metadata")
    return metadata.with_columns(rows, cells, ["video_id"], "video_", names)


def for_tasks(rows: DataFrame, catalogue: Catalogue) -> DataFrame:
    """As tasks/rights takes them, from rows that have their query's metadata."""
    spark, names = rows.sparkSession, metadata_columns(rows, ("query",))
    cells = (part for name in names for part in (F.lit(name.removeprefix("query_")), F.col(name)))
    absent = {
        "file": F.lit(None).cast("string"),
        "outcome": F.lit(None).cast("string"),
        "run": F.lit(time.time_ns() // 1000),
        "number": F.lit(None).cast("bigint"),
        "video_frame_rate": F.lit(None).cast("double"),
    }
    rows = rows.withColumns({name: absent[name] for name in absent if name not in rows.columns})
    rows = rows.select(
        *_FOR_TASKS,
        F.coalesce("query_footage", "query_id").alias("query_footage"),
        F.create_map(*cells).cast("map<string, string>").alias("metadata"),
    )
    videos = tables.read(spark, catalogue, "videos").select("video_id", "batch")
    rows = rows.join(videos, "video_id", how="left")
    rows = rows.withColumn("is_current", _is_current(catalogue)).drop("batch")
    if not catalogue.files("query_verdicts"):
        return rows.withColumn("verdicts", F.lit(None).cast("string"))
    said = F.collect_list(F.struct("video_id", *stored.SAID)).alias("verdicts")
    verdicts = stored.verdicts(spark, catalogue).groupBy("query_footage").agg(said)
    return rows.join(verdicts, "query_footage", how="left")


def _is_current(catalogue: Catalogue) -> Column:
    """The row's video is still there, and has not been replaced since the row's run."""
    newest = {row["run"]: row["newest_batch"] for row in runs.history(catalogue).finished}
    by_run = F.from_json(F.lit(json.dumps(newest)), "map<string, bigint>")
    limit = F.coalesce(by_run[F.col("run").cast("string")], F.col("batch"))
    return F.coalesce(F.col("batch") <= limit, F.lit(False))


def _with_verdicts(rows: DataFrame, catalogue: Catalogue) -> DataFrame:
    if not catalogue.files("query_verdicts"):
        return rows.withColumns(dict.fromkeys(SHOWN, F.lit(None).cast("string")))
    said = stored.verdicts(rows.sparkSession, catalogue).selectExpr(
        "query_footage AS footage", "video_id AS source", *SHOWN
    )
    is_its = F.expr("query_footage = footage AND video_id <=> source")
    return rows.drop(*SHOWN).join(said, is_its, how="left").drop("footage", "source")


def _with_allowed(rows: DataFrame, catalogue: Catalogue) -> DataFrame:
    if not (allow_list := stored.allow_list(catalogue)):
        return rows.withColumn("allowed", F.lit(False))
    rows = computed(rows.drop("allowed").withColumn("number", F.monotonically_increasing_id()))
    known = rows
    if "run" in rows.columns:  # what is allowed may follow from another night's rows
        others = stored.results(rows.sparkSession, catalogue)
        others = others.join(rows, "query_footage", how="left_semi")
        known = rows.unionByName(with_query_metadata(others, catalogue), allowMissingColumns=True)
    task = partial(claim_rows.allowed, allow_list)
    ddl = "number BIGINT, allowed BOOLEAN"
    flags = map_groups(for_tasks(known, catalogue), "query_footage", task, ddl)
    return rows.join(flags, "number", how="left").drop("number")
