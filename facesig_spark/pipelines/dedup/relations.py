"""How two videos that share footage are related, from how much of each is shared."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

WHOLE = 0.85  # of a video: with this much shared, it is held by the other
MOSTLY = 0.7  # of the other: the rest may be adverts or an intro, and the two are duplicates


def lengths(videos: DataFrame, side: str) -> DataFrame:
    return videos.selectExpr(
        f"video_id AS video_{side}", f"(end_ms - start_ms) / 1000 AS length_{side}"
    )


def pairs(segments: DataFrame, videos: DataFrame, recurring: DataFrame) -> DataFrame:
    """`swapped` marks a pair in which b of the segments holds a."""
    rows = segments.groupBy("video_a", "video_b").agg(
        *(_spans(f"{side}_start", f"{side}_end").alias(f"spans_{side}") for side in "ab")
    )
    for side in "ab":
        rows = _with_coverage(rows, side, videos, recurring)
    a, b = F.col("coverage_a"), F.col("coverage_b")
    is_held = F.greatest(a, b) >= WHOLE
    relation = (
        F.when(is_held & (F.least(a, b) >= MOSTLY), "duplicate")
        .when(is_held, "contains")
        .otherwise("overlaps")
    )
    rows = rows.withColumns({"relation": relation, "swapped": (relation == "contains") & (a > b)})
    return _swap(rows, [("video_a", "video_b"), ("coverage_a", "coverage_b")]).drop(
        "spans_a", "spans_b"
    )


def oriented(segments: DataFrame, pairs: DataFrame) -> DataFrame:
    """The segments, with a and b as in their pair."""
    swapped = pairs.where("swapped").selectExpr(
        "video_b AS video_a", "video_a AS video_b", "swapped"
    )
    rows = segments.join(swapped, ["video_a", "video_b"], how="left")
    rows = _swap(rows, [("video_a", "video_b"), ("a_start", "b_start"), ("a_end", "b_end")])
    speed = F.when(F.col("swapped"), 1 / F.col("speed")).otherwise(F.col("speed"))
    times = {name: F.round(name, 3) for name in ("a_start", "a_end", "b_start", "b_end")}
    return rows.withColumns(times | {"speed": F.round(speed, 8)})


def _swap(rows: DataFrame, columns: list[tuple[str, str]]) -> DataFrame:
    both_ways = [*columns, *((second, first) for first, second in columns)]
    return rows.withColumns(
        {
            name: F.when(F.col("swapped"), F.col(other)).otherwise(F.col(name))
            for name, other in both_ways
        }
    )


def _with_coverage(
    rows: DataFrame, side: str, videos: DataFrame, recurring: DataFrame
) -> DataFrame:
    """Recurring footage that the two don't share is no part of the video's own length."""
    video, spans = f"video_{side}", F.col(f"spans_{side}")
    titles = recurring.groupBy(F.col("video_id").alias(video)).agg(
        _spans("start", "end").alias("titles")
    )
    shared = _seconds(spans)
    unshared_titles = _seconds(F.concat(spans, F.coalesce("titles", spans))) - shared
    coverage = shared / F.greatest(shared, F.col(f"length_{side}") - unshared_titles, F.lit(1e-3))
    rows = rows.join(lengths(videos, side), video, how="inner").join(titles, video, how="left")
    return rows.withColumn(f"coverage_{side}", F.round(coverage, 4)).drop("titles")


def _spans(start: str, end: str) -> Column:
    return F.collect_set(F.struct(F.col(start).alias("start"), F.col(end).alias("end")))


def _seconds(spans: Column) -> Column:
    """The length of their union: footage that is repeated counts once."""

    def state(reached: Column, total: Column) -> Column:
        return F.struct(reached.alias("reached"), total.alias("total"))

    def add(so_far: Column, span: Column) -> Column:
        reached = F.greatest(so_far["reached"], span["end"])
        return state(
            reached, so_far["total"] + reached - F.greatest(so_far["reached"], span["start"])
        )

    return F.aggregate(F.array_sort(spans), state(F.lit(float("-inf")), F.lit(0.0)), add)["total"]
