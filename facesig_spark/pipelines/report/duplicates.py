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

MAX_MEMBERS = 200  # listed of one group
MAX_WITHOUT_DUPLICATES = 200_000  # ids, for the search


def of_duplicates(spark: SparkSession, catalogue: Catalogue, found: Duplicates) -> Results:
    videos = tables.read(spark, catalogue, "videos")
    unchecked = found.unchecked.selectExpr(
        "video_id AS query_id", "'unchecked' AS outcome", "false AS is_copy", "reason"
    )
    rows = _pairs(found, tables.read(spark, catalogue, "verdicts"))
    for others in (_groups(found, videos), unchecked):
        rows = rows.unionByName(others, allowMissingColumns=True)
    freed = found.groups.groupBy("group_id").agg(
        F.expr("sum(if(keep, 0, coalesce(bytes, seconds))) AS freed")
    )
    rows = rows.join(freed, "group_id", how="left").withColumns(
        {"query_key": F.col("query_id"), "segments": F.coalesce("segments", F.array())}
    )
    # Each group is followed by its pairs, and the one that frees most comes first.
    order = [F.desc_nulls_last("freed"), F.asc_nulls_last("group_id"), F.col("outcome") != "group"]
    order += [F.col("outcome") != "duplicate"]
    paired = found.pairs.select(F.explode(F.array("video_a", "video_b")).alias("video_id"))
    alone = videos.select("video_id").join(paired, "video_id", how="left_anti")
    alone = alone.join(found.unchecked, "video_id", how="left_anti").orderBy("video_id")
    ids = alone.limit(MAX_WITHOUT_DUPLICATES).toArrow()["video_id"].to_pylist()
    return Results(_summary(catalogue, found), rows, videos, order, ids)


def _groups(found: Duplicates, videos: DataFrame) -> DataFrame:
    a, b = (
        found.segments.selectExpr(f"video_{side} AS video_id", f"array({side}_start, {side}_end)")
        for side in "ab"
    )
    spans = a.union(b).toDF("video_id", "span").groupBy("video_id")
    members = found.groups.join(
        spans.agg(F.sort_array(F.collect_set("span")).alias("shared")), "video_id", how="inner"
    ).join(videos.select("video_id", "start_ms"), "video_id", how="left")
    member = F.struct(
        (~F.col("keep")).alias("is_spare"),
        *found.groups.drop("group_id").columns,
        F.expr("if(bytes IS NULL, start_ms / 1000, 0) AS start"),
        "shared",
    )
    return (
        members.groupBy("group_id")
        .agg(
            F.slice(F.sort_array(F.collect_list(member)), 1, MAX_MEMBERS).alias("members"),
            F.expr("count_if(NOT keep) AS spare"),
            F.expr("sum(if(keep, NULL, bytes)) AS spare_bytes"),
        )
        .selectExpr("*", "group_id AS query_id", "'group' AS outcome", "true AS is_copy")
    )


def _pairs(found: Duplicates, verdicts: DataFrame) -> DataFrame:
    segments = (
        found.segments.withColumnsRenamed({"b_start": "query_start", "b_end": "query_end"})
        .withColumn("offset", F.expr("round(a_start - speed * query_start, 3)"))
        .withColumnsRenamed({"a_start": "video_start", "a_end": "video_end"})
        .groupBy("video_a", "video_b")
        .agg(*gathered_segments())
    )
    rows = found.pairs.join(segments, ["video_a", "video_b"], how="inner")
    for side in "ab":
        members = found.groups.selectExpr(
            f"video_id AS video_{side}", f"group_id AS group_{side}", f"keep AS keep_{side}"
        )
        rows = rows.join(members, f"video_{side}", how="left")
    said = verdicts.where("duplicates").selectExpr(
        "explode(array(array(video_a, video_b), array(video_b, video_a))) AS pair",
        *("'copy' AS verdict", "reviewer", "note"),
    )
    rows = rows.join(said, F.array("video_a", "video_b") == said.pair, how="left")
    return rows.selectExpr(
        "video_b AS query_id",
        "video_a AS video_id",
        "relation AS outcome",
        *("verdict", "reviewer", "note"),
        "if(group_a = group_b, group_a, NULL) AS group_id",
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
            *[(f"{barred:,}", "left out by your verdicts")] * (barred > 0),
        ],
        {"group": totals.groups}
        | {name: totals[name] for name in RELATIONS}
        | {"unchecked": totals.unchecked},
        [
            _covered(found.covered, totals.covered),
            _recurring(found.recurring, totals.recurring),
        ],
        ["Nothing is deleted. Sound and subtitles are not compared: look first."],
    )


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
