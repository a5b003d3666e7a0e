"""The results of `match`."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.forgotten import without_forgotten
from facesig_spark.pipelines.report.results import Results, gathered_segments
from facesig_spark.reporting.content import Summary
from facesig_spark.reporting.words import count
from facesig_spark.sources.failures import SET_ASIDE

OUTCOMES = ("copy", "not a copy", "unchecked", "set aside")
# A rejected place is shown only as a near miss. Chance always offers some brief one.
FAR_EVALUE, FAR_EVALUE_IF_BRIEF, BRIEF_SECONDS = 10.0, 0.1, 10
# Version 0.2.0 wrote no outcome. These are the starts of the reasons that it gave for not knowing.
UNJUDGED = "^(too plain|can't be judged|the catalogue is empty)"
_OF_A_PLACE = ("video_id", "query_start", "query_end", "evalue")


def of_matches(catalogue: Catalogue, rows: DataFrame, queries: DataFrame | None) -> Results:
    rows = as_shown(rows.withColumn("query_key", F.col("query_id")))
    totals = outcomes(rows)
    among = count(sum(totals.values()), "query", "queries")
    hint = "For the queries' lanes and pictures, give their files with --queries INPUT."
    summary = Summary(
        "match",
        f"{count(totals['copy'], 'copy', 'copies')} among {among}",
        [],
        totals,
        notes=[hint] if queries is None else [],
    )
    signatures = None if queries is None else without_forgotten(queries, catalogue)
    return Results(summary, pairs_of(rows), signatures)


def as_shown(rows: DataFrame) -> DataFrame:
    """Each row has one of OUTCOMES, and a place only if that is worth a look."""
    reason, given = F.col("reason"), F.col("outcome") if "outcome" in rows.columns else F.lit(None)
    outcome = (
        F.when(F.col("accepted"), "copy")
        .when(reason.startswith(SET_ASIDE), "set aside")
        .when(given.isin("not a copy", "unchecked"), given)
        .when(reason.rlike(UNJUDGED), "unchecked")
        .otherwise("not a copy")
    )
    seconds = F.col("query_end") - F.col("query_start")
    is_empty = (seconds < 1) | F.expr("similarity < 0.005 AND motion_evalue IS NULL")
    far = F.when(seconds < BRIEF_SECONDS, FAR_EVALUE_IF_BRIEF).otherwise(FAR_EVALUE)
    is_far = ~F.col("accepted") & (is_empty | (F.col("evalue") > far))
    places = {name: F.when(is_far, None).otherwise(F.col(name)) for name in _OF_A_PLACE}
    return rows.withColumns({"outcome": outcome, **places}).where(
        "rank = 1 OR video_id IS NOT NULL"
    )


def outcomes(rows: DataFrame) -> dict[str, int]:
    """How many queries have each."""
    best = rows.groupBy("query_key").agg(
        F.min_by("outcome", F.struct(~F.col("accepted"), "rank")).alias("outcome")
    )
    found = dict(map(tuple, best.groupBy("outcome").count().collect()))
    return {name: found.get(name, 0) for name in OUTCOMES}


def pairs_of(rows: DataFrame, *carried: str) -> DataFrame:
    """A pair that is a copy shows only its accepted segments."""
    pair = ["query_key", "video_id"]
    return (
        rows.withColumn("is_copy", F.max("accepted").over(Window.partitionBy(pair)))
        .where("accepted = is_copy")
        .groupBy(*pair, "query_id", "is_copy")
        .agg(
            *(F.min_by(name, "rank").alias(name) for name in ("outcome", "reason", *carried)),
            *gathered_segments("similarity", "assignment", "face_evalue", "motion_evalue"),
        )
    )
