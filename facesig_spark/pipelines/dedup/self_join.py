"""The catalogue searched against itself. Only pairs with a new or changed video are searched."""

from functools import partial

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.matching.significance import METHOD
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.settings import Settings
from facesig_spark.stages import stage
from facesig_spark.tasks.searches import find_in_seniors
from facesig_spark.tasks.self_match import self_evidence

# A video's footage is linked to this many senior videos at most, so a huge group costs linear
# time and output. Groups of one more than this have all their pairs listed.
HOLDERS = 8


@stage("search")
def update_evidence(spark: SparkSession, catalogue: Catalogue, settings: Settings) -> int:
    """Bring the table `evidence` up to date. Returns the number of videos that were searched."""
    method = METHOD + " any speed" * settings.any_speed + " exhaustive" * settings.exhaustive
    videos = tables.read(spark, catalogue, "videos")
    old = tables.read(spark, catalogue, "evidence").where(F.col("method") == method)
    settled = computed(_settled(old, videos))
    videos = videos.join(settled.withColumn("fresh", F.lit(False)), "video_id", how="left").fillna(
        True, "fresh"
    )
    if not (count := videos.where("fresh").count()):
        return 0
    alone = map_batches(videos.where("fresh"), self_evidence, "video_id STRING, nats DOUBLE")
    fresh = _hashes(videos, "b").join(
        alone.withColumnRenamed("video_id", "video_b"), "video_b", how="inner"
    )

    queries, quartets = shards.trusting_everyone(videos), catalogue.status().quartets
    joined = shards.join(queries, quartets, catalogue, settings, among=videos)
    found = shards.score(joined, partial(find_in_seniors, settings, HOLDERS))
    new = found.selectExpr(
        "video_id AS video_a",
        "query_id AS video_b",
        "offset + speed * low AS a_start",
        "offset + speed * high AS a_end",
        "low AS b_start",
        "high AS b_end",
        "speed",
        "nats",
        "strangers",
        "guest",
        "is_sharp",
    )
    new = new.join(_hashes(videos, "a"), "video_a", how="inner").join(
        _hashes(videos, "b"), "video_b", how="inner"
    )
    kept = old.join(settled, old.video_b == settled.video_id, how="left_semi")
    kept = kept.join(
        settled, F.coalesce("video_a", "video_b") == F.col("video_id"), how="left_semi"
    )
    rows = kept.unionByName(new, allowMissingColumns=True).unionByName(
        fresh, allowMissingColumns=True
    )
    tables.write(rows.withColumn("method", F.lit(method)), catalogue, "evidence", mode="overwrite")
    return count


def _hashes(videos: DataFrame, side: str) -> DataFrame:
    return videos.selectExpr(f"video_id AS video_{side}", f"content_hash AS hash_{side}")


def _settled(evidence: DataFrame, videos: DataFrame) -> DataFrame:
    """Videos that were searched as they are now, and have lost none of the holders found then."""
    searched = evidence.where("video_a IS NULL AND nats IS NOT NULL").join(
        _hashes(videos, "b"), ["video_b", "hash_b"], how="left_semi"
    )
    bereft = evidence.where("video_a IS NOT NULL").join(
        _hashes(videos, "a"), ["video_a", "hash_a"], how="left_anti"
    )
    return searched.join(bereft.select("video_b"), "video_b", how="left_anti").selectExpr(
        "video_b AS video_id"
    )
