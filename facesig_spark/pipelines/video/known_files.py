"""The table `video_files`: which file each video came from, and where that file is now."""

from collections.abc import Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed, map_batches, parallelism
from facesig_spark.pipelines.video import gallery
from facesig_spark.sources.video_files import is_still_there
from facesig_spark.tasks.columns import Columns, as_columns


def current(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """One row for each video that came from a file."""
    videos = tables.read(spark, catalogue, "videos").select("video_id", "content_hash")
    files = tables.read(spark, catalogue, "video_files")
    return latest(files.join(videos, ["video_id", "content_hash"], how="left_semi"))


def latest(rows: DataFrame) -> DataFrame:
    """Of a table that `append` writes, the row that holds for each video."""
    latest_first = Window.partitionBy("video_id").orderBy(F.desc("batch"), "digest")
    return rows.withColumn("age", F.row_number().over(latest_first)).where("age = 1").drop("age")


def append(rows: DataFrame, catalogue: Catalogue, table: str) -> None:
    """Later rows supersede earlier ones, as appending is many times faster than a merge."""
    batch = max(gallery.next_batch(catalogue), gallery.greatest(catalogue, table, "batch") + 1)
    tables.write(rows.withColumn("batch", F.lit(batch)).coalesce(1), catalogue, table)
    catalogue.refresh()


def record(files: DataFrame, catalogue: Catalogue) -> None:
    append(files, catalogue, "video_files")


def with_presence(files: DataFrame) -> DataFrame:
    """Adds `is_there`: the file is at its `path` now, unchanged. Null where no path is known."""

    def look(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
        for rows in map(pa.table, batches):
            known = zip(rows["path"].to_pylist(), rows["digest"].to_pylist(), strict=True)
            found = [path and is_still_there(path, digest) for path, digest in known]
            yield {**as_columns(rows), "is_there": pa.array(found, pa.bool_())}

    spread = files.repartition(parallelism(files.sparkSession))
    return computed(map_batches(spread, look, f"{files.schema.toDDL()}, is_there BOOLEAN"))
