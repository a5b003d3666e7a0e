"""The enrolled names of a catalogue's faces, worked out afresh for each export."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.meter import Meter
from facesig_spark.faces import require_extra
from facesig_spark.pipelines.batches import (
    computed,
    distribute,
    map_batches,
    parallelism,
    task_items,
)
from facesig_spark.pipelines.video import gallery
from facesig_spark.signature.persons import person_key
from facesig_spark.tasks.columns import Columns
from facesig_spark.tasks.video.labels import label

if TYPE_CHECKING:
    from facesig_spark.tasks.video.gallery import GalleryShard


def names_in_videos(spark: SparkSession, catalogue: Catalogue) -> DataFrame | None:
    """The `enrolled_name` of a `person` in a `video_id`, which that video's own looks must earn.

    In a large catalogue one person gathers several humans, who mustn't all take one name.
    """
    if (alike := _like_portraits(spark, catalogue)) is None:
        return None
    best = F.max(F.struct("product", "enrolled"))["enrolled"].alias("enrolled")
    named = _earned(alike, catalogue).groupBy("video_id", "person").agg(best)
    persons = tables.read(spark, catalogue, "persons")
    names = persons.selectExpr("person AS enrolled", "name AS enrolled_name")
    return named.join(names, "enrolled", how="inner").drop("enrolled")


class Bearers(NamedTuple):
    """The persons whose faces earn a name, and what of them is another enrolled human's."""

    persons: DataFrame
    others_appearances: DataFrame  # video_id, person
    others_looks: DataFrame  # number


def bearers(spark: SparkSession, catalogue: Catalogue, name_key: int) -> Bearers | None:
    if (alike := _like_portraits(spark, catalogue)) is None:
        return None
    is_own = F.col("enrolled") == name_key
    persons = alike.where(is_own).select("person").distinct()
    earned = _earned(alike.join(persons, "person", how="left_semi"), catalogue)
    verdicts = earned.groupBy("video_id", "person").agg(F.bool_or(is_own).alias("is_own"))
    others = computed(verdicts.where("NOT is_own").drop("is_own"))
    looks = tables.read(spark, catalogue, "looks").select("number", "person")
    used = gallery.recorded_uses(spark, catalogue).join(looks, "number", how="inner")
    used = used.join(others, ["video_id", "person"], how="left_semi")
    return Bearers(persons, others, used.select("number"))


def _earned(alike: DataFrame, catalogue: Catalogue) -> DataFrame:
    """The likenesses in each `video_id`. With no record of its looks, all its persons' count."""
    spark = alike.sparkSession
    recorded = gallery.recorded_uses(spark, catalogue).join(alike, "number", how="inner")
    nearest = alike.groupBy("person", "enrolled").agg(F.max("product").alias("product"))
    presumed = gallery.unrecorded_casts(spark, catalogue).join(nearest, "person", how="inner")
    return recorded.drop("number").unionByName(presumed.drop("batch"))


def _like_portraits(spark: SparkSession, catalogue: Catalogue) -> DataFrame | None:
    if not gallery.has_portraits(catalogue):
        return None
    require_extra(catalogue.location.shown)

    from facesig_spark.pipelines.video.persons import gallery_shards

    shards = gallery_shards(catalogue, parallelism(spark))
    (whole,) = gallery_shards(catalogue, 1)
    ddl = "number BIGINT, person BIGINT, product INT, enrolled BIGINT"
    work = distribute(spark, shards, len(shards))
    return computed(map_batches(work, partial(_nearest, whole), ddl))


def _nearest(whole: "GalleryShard", batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    from facesig_spark.faces.enrolment import nearest_names

    for shard in task_items(batches):
        found = nearest_names(whole.portraits(Meter()), shard.looks(Meter()))
        yield {
            "number": list(found),
            "person": [person_key(label(one.person)) for one in found.values()],
            "product": [one.product for one in found.values()],
            "enrolled": [one.name for one in found.values()],
        }
