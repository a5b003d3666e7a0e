"""A night's files as queries. Each file stands alone: a bad one is set aside, and ids may recur.

Until results are written, a query's `video_id` is its file and its own id, on two lines.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F

from facesig_spark import sources
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.pipelines import load
from facesig_spark.pipelines.batches import (
    computed,
    distribute,
    map_batches,
    parallelism,
    task_items,
)
from facesig_spark.pipelines.forgotten import without_forgotten
from facesig_spark.pipelines.load import Loaded
from facesig_spark.pipelines.video.queries import load_queries
from facesig_spark.signature.packed import from_quartets
from facesig_spark.sources import ReadOptions, Split
from facesig_spark.sources.listing import Entry
from facesig_spark.sources.planning import plan_each
from facesig_spark.sources.video_files import VIDEO
from facesig_spark.tasks.columns import Columns


@dataclass(frozen=True)
class Tonight:
    queries: Loaded
    videos: dict[str, Split]  # by qualified id
    reasons: dict[str, str]  # of the files set aside, by identity


def qualified_id(own: str) -> Column:
    """Of a stored row, which has its `file`."""
    return F.concat_ws("\n", "file", own)


def own_id(qualified: str) -> Column:
    return F.substring_index(qualified, "\n", -1)


def file_of(qualified: str) -> Column:
    return F.regexp_replace(qualified, "\n[^\n]*\\z", "")


def read(
    spark: SparkSession, catalogue: Catalogue, files: list[Entry], options: ReadOptions
) -> Tonight:
    planned, errors = plan_each(files, options)
    reasons = {file: str(error) for file, error in errors.items()}
    videos = {
        f"{group[0]}\n{split.video_id}": split for group, split in planned if split.reader == VIDEO
    }
    others = sorted(
        ((group[0], split) for group, split in planned if split.reader != VIDEO),
        key=lambda item: -item[1].size,
    )

    tasks = max(parallelism(spark), sum(split.size for _, split in others) // load.BYTES_PER_TASK)
    parts = spark.createDataFrame([], load.PARTS_DDL)
    if others:
        parts = computed(
            map_batches(distribute(spark, others, tasks), partial(_read, options), load.PARTS_DDL)
        )
        bad = (
            parts.where("error IS NOT NULL")
            .groupBy(file_of("video_id").alias("file"))
            .agg(F.min("error"))
        )
        reasons |= {row[0]: row[1] for row in bad.collect()}
        parts = parts.join(bad, file_of("video_id") == F.col("file"), how="left_anti")
    queries = load.whole(parts, tasks)
    queries = replace(queries, signatures=without_forgotten(queries.signatures, catalogue))
    if videos:
        splits = [replace(split, video_id=qualified) for qualified, split in videos.items()]
        filmed, set_aside = load_queries(spark, catalogue, splits, options)
        reasons |= {
            file.video_id.rpartition("\n")[0]: f"{file.origin}: {file.reason}" for file in set_aside
        }
        queries += filmed
    reasons |= {
        page: reasons[group[0]] for group, _ in planned if group[0] in reasons for page in group
    }
    return Tonight(queries, videos, reasons)


def _read(options: ReadOptions, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for file, split in task_items(batches):
        try:
            for rows in map(from_quartets, sources.read(split, options)):
                yield rows | {
                    "video_id": [f"{file}\n{own}" for own in rows["video_id"].to_pylist()]
                }
        except InputError as error:
            yield {"video_id": [f"{file}\n"], "error": [str(error)]}
