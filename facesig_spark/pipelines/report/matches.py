"""The results of `match`."""

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.forgotten import without_forgotten
from facesig_spark.pipelines.report.results import LINES_PER_ASIDE, Results, gathered_segments
from facesig_spark.reporting.content import Aside, Summary
from facesig_spark.reporting.words import count
from facesig_spark.sources.failures import SET_ASIDE

MAX_REASONS = 50  # `match` gives fewer than ten
FAR_EVALUE = 10.0  # beyond it, the best place is no near miss


def of_matches(catalogue: Catalogue, rows: DataFrame, queries: DataFrame | None) -> Results:
    rows = rows.withColumn("query_key", F.col("query_id"))
    copies, rejections = outcomes(rows)
    set_aside = rejections.pop(SET_ASIDE, 0)
    rejected, lines = sum(rejections.values()), []
    if set_aside:
        unread = rows.where(F.col("reason").startswith(SET_ASIDE)).orderBy("query_id")
        lines = [
            (row.query_id, row.reason.removeprefix(SET_ASIDE))
            for row in unread.head(LINES_PER_ASIDE)
        ]
    total = copies + rejected + set_aside
    summary = Summary(
        "match",
        f"{count(copies, 'copy', 'copies')} among {count(total, 'query', 'queries')}",
        [
            (f"{copies:,}", "accepted"),
            (f"{rejected:,}", "rejected"),
            (f"{set_aside:,}", "set aside"),
        ],
        rejections,
        [Aside("Inputs set aside", set_aside, lines, "the results")],
        []
        if queries is not None
        else ["Only the catalogue's lanes are drawn. For the queries' too, give --queries INPUT."],
    )
    signatures = None if queries is None else without_forgotten(queries, catalogue)
    return Results(summary, pairs_of(rows), signatures)


def outcomes(rows: DataFrame) -> tuple[int, dict[str, int]]:
    """How many queries are copies, and how many have each reason, the commonest first."""
    reason = F.when(F.col("reason").startswith(SET_ASIDE), SET_ASIDE).otherwise(F.col("reason"))
    counts = (
        rows.groupBy("query_key")
        .agg(F.max("accepted").alias("accepted"), F.min_by(reason, "rank").alias("reason"))
        .groupBy(F.expr("if(accepted, NULL, coalesce(reason, 'no reason given')) AS reason"))
        .count()
        .orderBy(F.col("reason").isNotNull(), F.desc("count"), "reason")
    )
    found = {row[0]: row[1] for row in counts.head(MAX_REASONS)}
    return found.pop(None, 0), found


def pairs_of(rows: DataFrame, *carried: str) -> DataFrame:
    """A pair that is a copy shows only its accepted segments."""
    pair = ["query_key", "video_id"]
    verdict = (
        F.when(F.col("is_copy"), "copy")
        .when(F.col("evalue") > FAR_EVALUE, "rejected")
        .when(F.col("video_id").isNotNull(), "near miss")
        .when(F.col("reason").startswith(SET_ASIDE), "set aside")
        .otherwise("rejected")
    )
    return (
        rows.withColumn("is_copy", F.max("accepted").over(Window.partitionBy(pair)))
        .where("accepted = is_copy")
        .groupBy(*pair, "query_id", "is_copy", *carried)
        .agg(
            F.min_by("reason", "rank").alias("reason"),
            *gathered_segments("similarity", "assignment"),
        )
        .withColumn("verdict", verdict)
    )
