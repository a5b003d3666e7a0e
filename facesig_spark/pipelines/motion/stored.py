"""The table `motion`."""

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.video import gallery, known_files


def current(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """One row for each video that has motion."""
    files = known_files.current(spark, catalogue).select("video_id", "digest")
    latest_first = Window.partitionBy("video_id").orderBy(F.desc("batch"))
    return (
        tables.read(spark, catalogue, "motion")
        .join(files, ["video_id", "digest"], how="left_semi")
        .withColumn("age", F.row_number().over(latest_first))
        .where("age = 1")
        .drop("age")
    )


def record(motion: DataFrame, digests: dict[str, str], catalogue: Catalogue) -> None:
    """Before the videos are committed, so that none is ever seen without its motion."""
    files = motion.sparkSession.createDataFrame(
        [*digests.items()], "video_id STRING, digest STRING"
    )
    last = gallery.greatest(catalogue, "motion", "batch")
    batch = F.lit(max(gallery.next_batch(catalogue), last + 1))
    rows = motion.join(F.broadcast(files), "video_id", how="inner").withColumn("batch", batch)
    tables.write(rows.coalesce(1), catalogue, "motion")
    catalogue.refresh()


def drop_superseded(spark: SparkSession, catalogue: Catalogue) -> None:
    """The rows of replaced files, and those that a crashed run left."""
    if catalogue.files("motion"):
        keys = ["video_id", "batch"]
        rows = tables.read(spark, catalogue, "motion").select(keys)
        superseded = rows.join(current(spark, catalogue), keys, how="left_anti")
        if not superseded.isEmpty():
            tables.delete(superseded, catalogue, "motion")
            catalogue.refresh()
