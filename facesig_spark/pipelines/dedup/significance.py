"""Which of dedup's evidence stands, by the rules of `match`, with each video as a query.

The plain bound on chance, for every two minutes of the video at every second of the catalogue,
settles nearly all of it. The rest gets a `second_look`.
"""

from dataclasses import dataclass

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.matching.significance import LEAST_SEARCH, NAMELESS, SOME_STRANGERS
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.dedup import second_look
from facesig_spark.pipelines.dedup.relations import lengths
from facesig_spark.pipelines.outcomes import greatest_evalue
from facesig_spark.settings import Settings
from facesig_spark.tasks.running_orders import with_doubts
from facesig_spark.tasks.stretches import BRIEF

WINDOW_SECONDS = 120
WEIGHED = f"{ddl('evidence')}, length_b DOUBLE, evalue DOUBLE"


@dataclass(frozen=True)
class Weighed:
    significant: DataFrame  # of WEIGHED
    findable: DataFrame  # video_id: a copy of it is accepted, or an exact one would be
    doubted: DataFrame  # video_id: it may keep a running order, and has no other match


def weighed(
    evidence: DataFrame, videos: DataFrame, catalogue: Catalogue, settings: Settings
) -> Weighed:
    status = catalogue.status()
    seconds = (status.hours * 3600 + LEAST_SEARCH) * (1 + F.col("length_b") / WINDOW_SECONDS)
    is_within_limit = F.col("evalue") <= settings.max_evalue
    rows = computed(
        evidence.join(lengths(videos, "b"), "video_b", how="inner")
        .withColumn("evalue", F.exp(F.log(seconds) - F.col("nats")))
        .withColumn("borderline", second_look.is_borderline(status.videos, settings))
        .where(is_within_limit | F.col("borderline"))
    )
    rows = second_look.with_measured_evalues(rows, videos, catalogue, settings)
    rows = rows.where(is_within_limit).drop("borderline")
    clear, doubted = _clear_and_doubted(rows.where("video_a IS NOT NULL"), evidence)
    # Title sequences match by the thousand and make no pairs, so they must not loosen the limit.
    counted = clear.where(_is_more_than_a_title())
    best = counted.groupBy("video_b").agg(F.min("evalue").alias("evalue"))
    is_enough = F.col("evalue") <= greatest_evalue(best, status.videos, settings)
    significant = clear.where(is_enough)
    alone = rows.where(F.col("video_a").isNull() & is_enough).selectExpr("video_b AS video_id")
    return Weighed(
        significant,
        alone.union(_videos_of(significant)),
        _videos_of(doubted).join(_videos_of(significant), "video_id", how="left_anti"),
    )


def _outlasts_a_title() -> Column:
    return F.col("b_end") - F.col("b_start") > BRIEF


def _is_more_than_a_title() -> Column:
    return _outlasts_a_title() | second_look.is_most_of_b()


def _clear_and_doubted(matches: DataFrame, evidence: DataFrame) -> tuple[DataFrame, DataFrame]:
    # A serial's titles have rivals too. They are told later, as recurring footage.
    is_nameless = _is_nameless() & _is_more_than_a_title()
    is_unsure = (F.col("strangers") >= SOME_STRANGERS) | is_nameless
    if (unsure := matches.where(is_unsure)).isEmpty():
        return matches, unsure
    schema = f"{WEIGHED}, has_rivals BOOLEAN, has_other_names BOOLEAN"
    faint = evidence.join(matches, second_look.PAIR, how="left_anti")
    witnesses = _witnesses(faint).join(unsure, "video_b", how="left_semi")
    heard = unsure.withColumn("witness", F.lit(False)).unionByName(
        witnesses, allowMissingColumns=True
    )
    unsure = computed(map_groups(heard, "video_b", with_doubts, schema))
    # A video meets only its seniors, so the first days of a programme have too few to see a rival.
    days = _videos_of(unsure.where("has_rivals")).selectExpr(
        "video_id AS video_b", "true AS is_day"
    )
    unsure = unsure.join(days, "video_b", how="left")
    is_doubted = F.col("has_other_names") | F.col("is_day").isNotNull()
    cleared = unsure.where(~is_doubted).select(matches.columns)
    return matches.where(~is_unsure).unionByName(cleared), unsure.where(is_doubted)


def _is_nameless() -> Column:
    return (F.col("guest") == NAMELESS) & ~F.col("is_sharp")


def _witnesses(faint: DataFrame) -> DataFrame:
    """The nameless likeness that outlasts a title, as each of its videos sees it."""
    rows = faint.where(_is_nameless() & _outlasts_a_title())
    shared = "nats", "guest", "is_sharp", "true AS witness"
    mirrored = "video_a AS video_b", "b_start AS a_start", "a_start AS b_start"
    own = rows.selectExpr("video_b", "a_start", "b_start", *shared)
    return own.unionByName(rows.selectExpr(*mirrored, *shared))


def _videos_of(matches: DataFrame) -> DataFrame:
    return matches.select(F.explode(F.array("video_a", "video_b")).alias("video_id")).distinct()
