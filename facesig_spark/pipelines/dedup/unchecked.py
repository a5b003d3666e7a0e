"""The videos that dedup could not compare: those that would not even match themselves."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.dedup.shared import least_nats
from facesig_spark.settings import Settings

NO_FACES = "nobody appears in it"
TOO_PLAIN = "too few distinct entries and exits"


def unchecked(
    evidence: DataFrame, videos: DataFrame, catalogue: Catalogue, settings: Settings
) -> DataFrame:
    is_enough = F.col("nats") >= least_nats(catalogue, settings)
    checked = evidence.where(F.col("video_a").isNull() & is_enough).selectExpr(
        "video_b AS video_id"
    )
    reason = F.when(F.col("quartets") == 0, NO_FACES).otherwise(TOO_PLAIN)
    return videos.join(checked, "video_id", how="left_anti").withColumn("reason", reason)
