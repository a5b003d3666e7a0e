"""The join: bring each query to the shards of the catalogue that show its trusted persons.

A shard is a hash range of videos that fits one task, so a person seen everywhere is spread over
all of them. Only keys are joined; then each video travels once to each slice of the queries.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import Columns, computed, map_batches, parallelism
from facesig_spark.pipelines.kernels import Kernel
from facesig_spark.pipelines.load import SIGNATURE
from facesig_spark.settings import Settings

LEAST_SLICE_QUARTETS = 2_000  # fewer aren't worth another copy of a shard
FEW_POSTINGS = 200_000
CHUNK_QUARTETS = 4_000_000  # of queries, searched at once


@dataclass(frozen=True)
class Grid:
    """Task `shard * slices + slice` searches a slice of the queries in a shard of the videos."""

    shards: int
    slices: int
    is_dense: bool  # nearly every query meets every shard, so looking keys up would save nothing

    def shard_of(self, video_id: str) -> Column:
        return F.pmod(F.xxhash64(video_id), F.lit(self.shards)).cast("int")


def grid_for(
    spark: SparkSession, queries: int, quartets: int, catalogue: Catalogue, settings: Settings
) -> Grid:
    """Shards follow from the catalogue alone, so answers don't depend on the cluster."""
    held = catalogue.status()
    shards = 1 << (max(1, -(-held.quartets // settings.shard_quartets)) - 1).bit_length()
    slices = max(1, min(-(-parallelism(spark) // shards), quartets // LEAST_SLICE_QUARTETS))
    return Grid(shards, slices, shards <= 2 and queries >= held.videos / 4)


def involves_labels(queries: DataFrame, catalogue: Catalogue) -> bool:
    """A label may be anyone, so no lookup by person can say where to search for it."""
    return catalogue.has_labels() or not queries.where("get(persons, 0) < 0").isEmpty()


def trusting_everyone(queries: DataFrame) -> DataFrame:
    return queries.withColumn("trusted", F.array_repeat(F.lit(True), F.size("persons")))


def join(queries: DataFrame, videos: DataFrame, catalogue: Catalogue, grid: Grid) -> DataFrame:
    """Queries, which flag their `trusted` lanes, and videos, as the rows of each task."""
    if grid.is_dense or involves_labels(queries, catalogue):
        queries = queries.withColumn("shard", _each_of(grid.shards))
    else:
        postings = tables.read(queries.sparkSession, catalogue, "quartets").select(
            "person", "video_id"
        )
        lanes = queries.select("video_id", F.inline(F.arrays_zip("persons", "trusted")))
        keys = lanes.where("trusted").select("video_id", F.col("persons").alias("person"))
        postings = computed(postings.join(keys.select("person"), "person", how="left_semi"))
        queries, videos = _routed(queries, keys, postings, grid), _wanted(videos, postings)
    queries = queries.withColumn("slice", F.pmod(F.hash("video_id"), F.lit(grid.slices)))
    videos = videos.withColumn("shard", grid.shard_of("video_id")).withColumn(
        "slice", _each_of(grid.slices)
    )

    def side(rows: DataFrame, is_query: bool) -> DataFrame:
        task = F.col("shard") * grid.slices + F.col("slice")
        fresh = F.col("fresh") if "fresh" in rows.columns else F.lit(True)
        return rows.select(
            *SIGNATURE, fresh.alias("fresh"), task.alias("task"), F.lit(is_query).alias("is_query")
        )

    both = side(videos, False).unionByName(side(queries, True))
    longest_first = F.col("start_ms") - F.col("end_ms"), "video_id"
    return both.repartitionById(grid.shards * grid.slices, "task").sortWithinPartitions(
        "is_query", *longest_first
    )


def _routed(queries: DataFrame, keys: DataFrame, postings: DataFrame, grid: Grid) -> DataFrame:
    # Shards, not videos: a lead actor would multiply each query by every episode.
    of_person = postings.groupBy("person").agg(
        F.collect_set(grid.shard_of("video_id")).alias("shards")
    )
    routes = (
        keys.join(of_person, "person", how="inner")
        .groupBy("video_id")
        .agg(F.array_distinct(F.flatten(F.collect_list("shards"))).alias("shards"))
    )
    # A query of strangers goes to one shard all the same, and comes back with its reason.
    shard = F.explode(F.coalesce("shards", F.array(grid.shard_of("video_id"))))
    return queries.join(routes, "video_id", how="left").withColumn("shard", shard)


def _wanted(videos: DataFrame, postings: DataFrame) -> DataFrame:
    ids = postings.select("video_id")
    # Told nothing, Spark shuffles every signature before it finds that the ids are few.
    return videos.join(
        F.broadcast(ids) if ids.count() <= FEW_POSTINGS else ids, "video_id", how="left_semi"
    )


def _each_of(count: int) -> Column:
    return F.explode(F.sequence(F.lit(0), F.lit(count - 1)))


def score(joined: DataFrame, kernel: Kernel, ddl: str, settings: Settings) -> DataFrame:
    """Run `kernel(queries, videos)` in each task: on its whole shard, and its queries in chunks."""
    chunk_quartets = CHUNK_QUARTETS // (8 if settings.any_speed else 1)

    def task(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        held = []
        for batch in batches:
            first_query = len(batch) - pc.sum(batch["is_query"], min_count=0).as_py()
            held.append(batch[:first_query])
            if first_query < len(batch):
                videos = pa.Table.from_batches(held)
                for queries in _chunks(chain([batch[first_query:]], batches), chunk_quartets):
                    yield from kernel(queries, videos)

    return map_batches(joined, task, ddl)


def _chunks(batches: Iterable[pa.RecordBatch], quartets: int) -> Iterator[pa.Table]:
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        size += pc.sum(batch["quartets"], min_count=0).as_py() + len(batch)
        if size >= quartets:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
