"""The table `motion`."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.video import known_files


def current(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """One row for each video that has motion."""
    files = known_files.current(spark, catalogue).select("video_id", "digest")
    motion = tables.read(spark, catalogue, "motion")
    return known_files.latest(motion.join(files, ["video_id", "digest"], how="left_semi"))


def record(motion: DataFrame, digests: dict[str, str], catalogue: Catalogue) -> None:
    """Before the videos are committed, so that none is ever seen without its motion."""
    files = motion.sparkSession.createDataFrame(
        [*digests.items()], "video_id STRING, digest STRING"
    )
    rows = motion.join(F.broadcast(files), "video_id", how="inner")
    known_files.append(rows, catalogue, "motion")


def drop_superseded(spark: SparkSession, catalogue: Catalogue) -> None:
    """The rows of replaced files, and those that a crashed run left."""
    if catalogue.files("motion"):
        keys = ["video_id", "batch"]
        rows = tables.read(spark, catalogue, "motion").select(keys)
        superseded = rows.join(current(spark, catalogue), keys, how="left_anti")
        if not superseded.isEmpty():
            tables.delete(superseded, catalogue, "motion")
            catalogue.refresh()
