"""Gather what the advice needs to know of each video that shares footage, for one task."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines.batches import computed, map_batches
from facesig_spark.pipelines.video.known_files import with_presence
from facesig_spark.tasks.advice import advise


def groups_and_covered(
    segments: DataFrame,
    pairs: DataFrame,
    barred: DataFrame,
    reframed: DataFrame,
    holdings: DataFrame,
) -> tuple[DataFrame, DataFrame]:
    """Whether a video can go depends on which others stay, so one task decides them all."""
    span = F.struct(F.col("video_b").alias("other"), *map(_of_a, ("start", "end")))
    is_in_b = (F.col("relation") == "contains") & F.col("is_turned")
    facts = [
        _each(segments, F.collect_list(span).alias("shared")),
        _each(
            pairs,
            _others(F.col("relation") == "duplicate").alias("duplicates"),
            F.max(is_in_b).alias("is_in_one_other"),
        ),
    ]
    # A file may have been deleted or overwritten since its folder was last scanned.
    rows = with_presence(holdings.join(facts[0], "video_id", how="inner"))
    rows = rows.join(facts[1], "video_id", how="inner")
    for name, links in (("foes", barred), ("reframed", reframed)):
        rows = rows.join(_each(links, _others(F.lit(True)).alias(name)), "video_id", how="left")
        rows = rows.withColumn(name, F.coalesce(name, F.array().cast("array<string>")))
    rows = rows.select(
        *("video_id", "path", "bytes", "width", "height", "sound_hz", "is_measured", "checksum"),
        *("duplicates", "is_in_one_other", "shared", "foes", "reframed"),
        (F.col("start_ms") / 1000).alias("start"),
        (F.col("end_ms") / 1000).alias("end"),
        F.col("is_there").eqNullSafe(False).alias("is_gone"),
    )
    both = f"{ddl('groups')}, coverage DOUBLE, sources ARRAY<STRING>"
    advice = computed(map_batches(rows.repartition(1), advise, both))
    return advice.where("coverage IS NULL"), advice.where("coverage IS NOT NULL")


def _each(links: DataFrame, *facts: Column) -> DataFrame:
    """Facts about each `video_id`, from its links with it as a, and with it as b."""
    sides = {"video_a": "video_b", "a_start": "b_start", "a_end": "b_end"}
    sides = {a: b for a, b in sides.items() if a in links.columns}
    turned = links.withColumns({a: F.col(b) for one in sides.items() for a, b in (one, one[::-1])})
    both_ways = links.withColumn("is_turned", F.lit(False)).unionByName(
        turned.withColumn("is_turned", F.lit(True))
    )
    return both_ways.groupBy(F.col("video_a").alias("video_id")).agg(*facts)


def _of_a(bound: str) -> Column:
    return F.col(f"a_{bound}").alias(bound)


def _others(which: Column) -> Column:
    return F.collect_set(F.when(which, F.col("video_b")))
