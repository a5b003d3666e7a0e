"""What motion adds to a match: places of its own, and an opinion on those of the faces."""

import math
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.motion.significance import log_search_size
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.motion import search, stored
from facesig_spark.pipelines.motion.search import of_kind
from facesig_spark.settings import Settings
from facesig_spark.stages import stage
from facesig_spark.tasks.motion.combining import SURE_SCORE
from facesig_spark.tasks.motion.verdicts import CAPACITY, FACES, PLACE, WITNESS, answers


def is_searched(catalogue: Catalogue, settings: Settings) -> bool:
    return settings.motion and settings.decide == "evidence" and bool(catalogue.files("motion"))


def with_motion(
    rows: DataFrame,
    clips: DataFrame | None,
    catalogue: Catalogue,
    settings: Settings,
    among: DataFrame | None = None,
) -> DataFrame:
    """The faces' `rows` of `matches`, with those of the queries that have `clips` decided anew."""
    if clips is None or not is_searched(catalogue, settings):
        return rows
    with stage("motion"):
        every = stored.listed(rows.sparkSession, catalogue)
        videos = every if among is None else every.join(among, "video_id", how="left_semi")
        if not (seconds := search.seconds_of(videos)):
            return rows
        found = computed(search.places(clips, videos, seconds, catalogue, settings))
        places = of_kind(found, PLACE)
        if among is not None:
            places = places.union(_witnesses(found, clips, every, among, catalogue, settings))
        filmed = clips.selectExpr("video_id AS query_id")
        proposals = rows.join(filmed, "query_id", how="left_semi")
        both = (
            of_kind(search.with_opinions(proposals, found, clips, videos, catalogue), FACES)
            .unionByName(
                places.join(
                    every.select("video_id", "length_ms", "surges"), "video_id", how="inner"
                ),
                allowMissingColumns=True,
            )
            .unionByName(of_kind(search.capacities(clips), CAPACITY), allowMissingColumns=True)
        )
        is_complete = not catalogue.status().videos_without_motion
        answer = partial(answers, settings, seconds, is_complete)
        schema = f"{rows.schema.toDDL()}, is_ruled_out BOOLEAN"
        answered = computed(map_groups(both, "query_id", answer, schema))
    others = rows.join(filmed, "query_id", how="left_anti")
    return answered.unionByName(others, allowMissingColumns=True)


def times_the_search(catalogue: Catalogue, among: DataFrame, settings: Settings) -> float:
    """How much larger a search of all the catalogue's motion is. 0 if none is searched here."""
    if not is_searched(catalogue, settings):
        return 0
    every = stored.current(among.sparkSession, catalogue)
    if not (part := search.seconds_of(every.join(among, "video_id", how="left_semi"))):
        return 0
    return math.exp(log_search_size(0, search.seconds_of(every)) - log_search_size(0, part))


def _witnesses(
    found: DataFrame,
    clips: DataFrame,
    every: DataFrame,
    among: DataFrame,
    catalogue: Catalogue,
    settings: Settings,
) -> DataFrame:
    """A new episode's titles are known for titles only from the episodes outside the search."""
    hits = found.where(F.col("score") >= SURE_SCORE).selectExpr("query_id AS video_id")
    others = every.join(among, "video_id", how="left_anti")
    asked = clips.join(hits, "video_id", how="left_semi")
    if (seconds := search.seconds_of(others)) and not hits.isEmpty():
        return of_kind(search.places(asked, others, seconds, catalogue, settings), WITNESS)
    return of_kind(found.limit(0), WITNESS)
