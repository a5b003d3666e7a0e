"""Short or noisy copies, which the plain bound on chance can't vouch for, judged as `match` would.

Those videos are searched again with decoys. They are few, and they follow from the evidence alone,
so a second run still decides as a full one would.
"""

import math

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.matching.significance import LEAST_SEARCH
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.load import measured
from facesig_spark.pipelines.match import decided
from facesig_spark.settings import Settings
from facesig_spark.tasks.searches import find_copies_in_seniors

USUAL_GAIN = 100  # decoys show chance to be about so many times rarer than its bound
PAIR = ["video_a", "video_b"]


def is_most_of_b() -> Column:
    return 2 * (F.col("b_end") - F.col("b_start")) > F.col("length_b")


def is_borderline(videos: int, settings: Settings) -> Column:
    """Of rows of evidence with their plain `evalue`: b may be a copy, and may not."""
    hopeful = F.col("nats") > math.log(LEAST_SEARCH / USUAL_GAIN / settings.max_evalue)
    sure = min(settings.max_evalue, settings.max_false_share / max(1, videos))
    return F.col("video_a").isNotNull() & hopeful & is_most_of_b() & (F.col("evalue") > sure)


def with_measured_evalues(
    rows: DataFrame, videos: DataFrame, catalogue: Catalogue, settings: Settings
) -> DataFrame:
    """Lowers the `evalue` of the `rows` that are `borderline`, where decoys allow it."""
    if (doubtful := rows.where("borderline").selectExpr("video_b AS video_id")).isEmpty():
        return rows
    again = measured(computed(videos.join(doubtful, "video_id", how="left_semi")))
    joined = shards.join(again.signatures, again.quartets, catalogue, settings)
    best = (
        decided(joined, find_copies_in_seniors, again.signatures, catalogue, settings)
        .where("accepted")
        .groupBy(F.col("video_id").alias("video_a"), F.col("query_id").alias("video_b"))
        .agg(F.min("evalue").alias("measured"))
    )
    evalue = F.least("evalue", F.when(F.col("borderline"), F.col("measured")))
    rows = rows.join(best, PAIR, how="left").withColumn("evalue", evalue)
    return computed(rows.drop("measured"))
