"""The results of `dedup`. Video b takes the place of the query."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.dedup import Duplicates
from facesig_spark.pipelines.dedup.totals import RELATIONS, totals_of
from facesig_spark.pipelines.dedup.verdicts import ruled_out
from facesig_spark.pipelines.report.results import LINES_PER_ASIDE, Results, gathered_segments
from facesig_spark.reporting.content import Aside, Summary
from facesig_spark.reporting.words import clock, count, duration, size


def of_duplicates(spark: SparkSession, catalogue: Catalogue, found: Duplicates) -> Results:
    videos = tables.read(spark, catalogue, "videos")
    return Results(_summary(catalogue, found), _pairs(found), videos)


def _pairs(found: Duplicates) -> DataFrame:
    segments = (
        found.segments.withColumnsRenamed({"b_start": "query_start", "b_end": "query_end"})
        .withColumn("offset", F.expr("round(a_start - speed * query_start, 3)"))
        .groupBy("video_a", "video_b")
        .agg(*gathered_segments())
    )
    rows = found.pairs.join(segments, ["video_a", "video_b"], how="inner")
    for side in "ab":
        members = found.groups.selectExpr(
            f"video_id AS video_{side}", f"group_id AS group_{side}", f"keep AS keep_{side}"
        )
        rows = rows.join(members, f"video_{side}", how="left")
    return rows.selectExpr(
        "video_b AS query_key",
        "video_b AS query_id",
        "video_a AS video_id",
        "relation AS verdict",
        "true AS is_copy",
        "coverage_b AS query_coverage",
        "coverage_a AS video_coverage",
        "if(group_a = group_b, keep_b, NULL) AS query_keep",
        "if(group_a = group_b, keep_a, NULL) AS video_keep",
        *segments.columns[2:],
    )


def _summary(catalogue: Catalogue, found: Duplicates) -> Summary:
    totals, held, barred = totals_of(found), catalogue.status(), ruled_out(catalogue)
    freed = f" ({size(totals.bytes)})" if totals.bytes else ""
    return Summary(
        "dedup",
        f"{count(totals.spare, 'spare copy', 'spare copies')} among {count(held.videos, 'video')}",
        [
            (duration(totals.seconds), f"would be freed{freed}"),
            (f"{totals.groups:,}", "to keep in their place"),
            *[(f"{totals.unchecked:,}", "could not be compared")] * (totals.unchecked > 0),
            *[(f"{barred:,}", "left out by your verdicts")] * (barred > 0),
        ],
        {name: totals[name] for name in RELATIONS},
        [
            _groups(found.groups, totals.grouped),
            _unchecked(found.unchecked, totals.unchecked),
            _covered(found.covered, totals.covered),
            _recurring(found.recurring, totals.recurring),
        ],
        ["Nothing is deleted. Sound and subtitles are not compared: look first."],
    )


def _groups(groups: DataFrame, total: int) -> Aside:
    rows = groups.orderBy("group_id", F.desc("keep"), "video_id")
    lines = [
        (row.video_id, ": ".join(filter(None, ["keep" if row.keep else "spare", row.reason])))
        for row in (rows.head(LINES_PER_ASIDE) if total else [])
    ]
    return Aside("Duplicates to keep, and spare ones", total, lines, "groups.parquet")


def _unchecked(unchecked: DataFrame, total: int) -> Aside:
    rows = unchecked.orderBy("video_id").head(LINES_PER_ASIDE) if total else []
    lines = [(row.video_id, row.reason) for row in rows]
    return Aside("Not compared, except byte for byte", total, lines, "unchecked.parquet")


def _covered(covered: DataFrame, total: int) -> Aside:
    rows = covered.selectExpr("video_id", "coverage", "size(sources) AS sources")
    lines = [
        (row.video_id, f"{row.coverage:.0%} of it is in {count(row.sources, 'other video')}")
        for row in (rows.orderBy("video_id").head(LINES_PER_ASIDE) if total else [])
    ]
    return Aside("Compilations of other videos", total, lines, "covered.parquet")


def _recurring(recurring: DataFrame, total: int) -> Aside:
    rows = recurring.orderBy(F.desc("videos"), "video_id", "start")
    lines = [
        (row.video_id, f"{clock(row.start)}-{clock(row.end)} is in {count(row.videos, 'video')}")
        for row in (rows.head(LINES_PER_ASIDE) if total else [])
    ]
    return Aside("Recurring titles and adverts", total, lines, "recurring.parquet")
