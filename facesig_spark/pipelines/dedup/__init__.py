"""Copies within the catalogue: gather evidence on what is new, then decide every pair afresh."""

from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.dedup import evidence, groups, relations, shared, verdicts
from facesig_spark.settings import Settings


@dataclass(frozen=True)
class Duplicates:
    """Each is computed and cached, and has the schema of its name."""

    pairs: DataFrame
    segments: DataFrame
    groups: DataFrame
    recurring: DataFrame
    covered: DataFrame
    searched: int  # videos that were new to this run


RESULTS = ("pairs", "segments", "groups", "recurring", "covered")


def dedup(
    spark: SparkSession,
    catalogue: str | Path,
    *,
    not_duplicates: DataFrame | str | Path | None = None,
    settings: Settings | None = None,
) -> Duplicates:
    """`not_duplicates` (video_a, video_b) is kept in the catalogue, like the evidence found."""
    source, settings = Catalogue(catalogue), settings or Settings.load()
    with source.writing():
        if not_duplicates is not None:
            verdicts.record(spark, source, not_duplicates)
        searched = evidence.update(spark, source, settings)
        source.refresh()
        videos, found, judged = (
            tables.read(spark, source, name) for name in ("videos", "evidence", "verdicts")
        )
    barred = judged.where("NOT duplicates").select("video_a", "video_b")

    with shared.footage(found, videos, source, settings) as footage:
        segments = verdicts.without(footage.segments, barred)
        pairs = relations.pairs(segments, videos, footage.recurring_places).persist()
        results = {
            "pairs": pairs.orderBy("video_a", "video_b"),
            "segments": relations.oriented(segments, pairs).orderBy(
                "video_a", "video_b", "b_start"
            ),
            "groups": groups.groups(pairs, barred, videos).orderBy("group_id", "video_id"),
            "recurring": footage.recurring.orderBy("video_id", "start"),
            "covered": relations.covered(segments, pairs, videos, footage.recurring_places).orderBy(
                "video_id"
            ),
        }
        done = {
            name: tables.computed(tables.conformed(rows, name)) for name, rows in results.items()
        }
        pairs.unpersist()
    return Duplicates(**done, searched=searched)
