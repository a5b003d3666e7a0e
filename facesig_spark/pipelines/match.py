"""Which inputs are copies, of what, and where: join, score, reduce, decide."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.assignments import with_names
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.load import Inputs, Loaded
from facesig_spark.pipelines.recurring import recurring_stretches
from facesig_spark.pipelines.video.queries import load_queries
from facesig_spark.settings import Settings
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.failures import SET_ASIDE, SetAside
from facesig_spark.stages import stage
from facesig_spark.tasks.decisions import FINDINGS, RECURRING, decide
from facesig_spark.tasks.grid import kernel


def match(
    spark: SparkSession,
    catalogue: str | Path,
    queries: Inputs,
    *,
    settings: Settings | None = None,
    options: ReadOptions | None = None,
) -> DataFrame:
    """The table `matches`, computed. Every query has a row, and its best comes first."""
    source, settings = Catalogue(catalogue), settings or Settings.load()
    loaded, set_aside = load_queries(spark, source, queries, options)
    return match_loaded(spark, source, loaded, settings, set_aside)


def match_loaded(
    spark: SparkSession,
    source: Catalogue,
    loaded: Loaded,
    settings: Settings,
    set_aside: Sequence[SetAside] = (),
    among: DataFrame | None = None,
) -> DataFrame:
    """`among` narrows the search to some of the catalogue's videos."""
    joined = shards.join(loaded.signatures, loaded.quartets, source, settings, among)
    found = shards.score(joined, kernel(f"by_{settings.decide}", settings), FINDINGS)
    judge = partial(decide, settings, source.status().videos == 0)
    with stage("search"):
        rows = computed(map_groups(found, "query_id", judge, f"{ddl('matches')}, stretch STRING"))
    rows = _without_recurring(rows, loaded, source, settings)
    rows = with_names(rows, loaded.signatures, source)
    if set_aside:
        unread = spark.createDataFrame(
            [(file.video_id, 1, False, SET_ASIDE + file.reason) for file in set_aside],
            "query_id STRING, rank INT, accepted BOOLEAN, reason STRING",
        )
        rows = rows.unionByName(unread, allowMissingColumns=True)
    return computed(tables.conformed(rows, "matches").orderBy("query_id", "rank"))


@stage("recurring")
def _without_recurring(
    rows: DataFrame, queries: Loaded, catalogue: Catalogue, settings: Settings
) -> DataFrame:
    """A title sequence is no copy of an episode. One such row stays if the query has no other."""
    places = rows.where("stretch IS NOT NULL").selectExpr(
        "stretch",
        "query_id AS video_id",
        "query_start AS start",
        "query_end AS end",
        "evidence AS nats",
    )
    if not (count := places.count()):
        return rows
    holders = recurring_stretches(places, count, queries.signatures, catalogue, settings)
    recurring = computed(holders.groupBy("stretch").agg(F.lit(RECURRING).alias("recurs")))
    if recurring.isEmpty():
        return rows
    best_first = Window.partitionBy("query_id").orderBy(F.desc("accepted"), "rank")
    return (
        rows.join(recurring, "stretch", how="left")
        .withColumn("reason", F.coalesce("recurs", "reason"))
        .withColumn("accepted", F.isnull("reason"))
        .withColumn("rank", F.row_number().over(best_first))
        .where(F.col("accepted") | (F.col("rank") == 1) | F.lit(settings.top > 0))
    )


def as_vsc(matches: DataFrame) -> DataFrame:
    """The accepted rows, in the columns of the Video Similarity Challenge."""
    return matches.where("accepted").selectExpr(
        "query_id",
        "video_id AS ref_id",
        "coalesce(evidence, similarity) AS score",
        "query_start",
        "query_end",
        "video_start AS ref_start",
        "video_end AS ref_end",
    )
