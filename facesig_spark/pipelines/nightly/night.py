"""Match what is new in an inbox, exactly once, and earlier queries against what is new here."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.load import measured
from facesig_spark.pipelines.match import match_loaded
from facesig_spark.pipelines.nightly import adding, reading, runs
from facesig_spark.pipelines.nightly.inbox import Arrivals, arrivals
from facesig_spark.pipelines.nightly.reading import Tonight, file_of, own_id, qualified_id
from facesig_spark.pipelines.video.gallery import greatest
from facesig_spark.settings import Settings
from facesig_spark.signature.packed import SIGNATURE
from facesig_spark.sources import ReadOptions


@dataclass
class Night:
    run: int
    files: int = 0  # that were matched
    waiting: int = 0
    set_aside: dict[str, str] = field(default_factory=dict)  # each file's reason
    still_set_aside: dict[str, str] = field(default_factory=dict)  # by earlier runs, and unchanged
    queries: int = 0
    copies: int = 0
    earlier_copies: int = 0  # queries of other nights that match a reference added since
    ingested: int = 0
    catalogue: dict[str, float] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        began = time.monotonic()
        yield
        self.seconds[stage] = round(time.monotonic() - began, 2)


def nightly(
    spark: SparkSession,
    catalogue: str | Path,
    inbox: str | Path,
    *,
    ingest_new: bool = False,
    settings: Settings | None = None,
    options: ReadOptions | None = None,
) -> Night:
    """Appends to the catalogue's table `results`. After a crash, the next run does its work."""
    target, settings, options = (
        Catalogue(catalogue),
        settings or Settings.load(),
        options or ReadOptions(),
    )
    with target.writing():
        runs.clear_unfinished(spark, target)
        past, shown = runs.history(target), Location.of(inbox).shown
        night = Night(past.next_run)
        with night.timing("list"):
            arrived = arrivals(str(inbox), target, settings.settle_seconds)
        runs.record(spark, target, night.run, shown, settings, greatest(target, "videos", "batch"))

        with night.timing("read"):
            tonight = reading.read(spark, target, arrived.ready, options)
        with night.timing("match"):
            references = _references(spark, target, tonight, past if ingest_new else None)
            matches = tables.empty(spark, "matches")
            if tonight.queries.videos:
                matches = match_loaded(spark, target, tonight.queries, settings, among=references)
        if ingest_new and tonight.queries.videos:
            with night.timing("ingest"):
                added = adding.add_originals(spark, target, tonight, matches, references, options)
                tonight = adding.as_stored(spark, target, tonight, added)
                among = tables.read(spark, target, "videos").join(
                    added, "video_id", how="left_semi"
                )
                found = _against(spark, target, tonight.queries.signatures, among, settings)
                found, surplus = adding.drop_second_copies(spark, target, found, added)
                matches, night.ingested = matches.unionByName(found), added.count() - surplus
        with night.timing("recheck"):
            rechecked = _recheck(spark, target, arrived, past, settings)

        with night.timing("write"):
            _write(spark, target, night, arrived, tonight, matches, rechecked)
        night.catalogue = asdict(target.status())
        runs.record(
            spark,
            target,
            night.run,
            shown,
            settings,
            greatest(target, "videos", "batch"),
            asdict(night),
        )
    return night


def _references(
    spark: SparkSession, catalogue: Catalogue, tonight: Tonight, past: runs.History | None
) -> DataFrame:
    """The catalogue's videos, less those that a crashed run had already added from these files."""
    videos = tables.read(spark, catalogue, "videos")
    if past is None or past.crashed_after_batch is None:
        return videos
    own = tonight.queries.signatures.select(own_id("video_id").alias("own"))
    is_own = (F.col("video_id") == F.col("own")) & (F.col("batch") > past.crashed_after_batch)
    return videos.join(own, is_own, how="left_anti")


def _recheck(
    spark: SparkSession,
    catalogue: Catalogue,
    arrived: Arrivals,
    past: runs.History,
    settings: Settings,
) -> DataFrame:
    """A leak often arrives before its original. Only a file's latest version is checked."""
    if not catalogue.files("queries"):
        return tables.empty(spark, "matches")
    changed = spark.createDataFrame([(entry.identity,) for entry in arrived.ready], "file STRING")
    latest = tables.read(spark, catalogue, "inbox").groupBy("file").agg(F.max("run").alias("run"))
    queries = tables.read(spark, catalogue, "queries").join(
        latest.join(changed, "file", how="left_anti"), ["file", "run"], how="left_semi"
    )
    queries = queries.withColumn("video_id", qualified_id("video_id"))
    among = tables.read(spark, catalogue, "videos").where(F.col("batch") > past.newest_batch)
    return _against(spark, catalogue, queries, among, settings)


def _against(
    spark: SparkSession,
    catalogue: Catalogue,
    queries: DataFrame,
    among: DataFrame,
    settings: Settings,
) -> DataFrame:
    """The copies in a part of the catalogue, with e-values as if all of it had been searched.

    Otherwise an old query would get a fresh chance of a false match every night.
    """
    if not (quartets := among.agg(F.sum("quartets")).collect()[0][0]):
        return tables.empty(spark, "matches")
    if not shards.involves_labels(queries, catalogue):
        cast = among.select(F.explode("persons").alias("person"))
        sharing = queries.select("video_id", F.explode("persons").alias("person"))
        sharing = sharing.join(cast, "person", how="left_semi").select("video_id")
        queries = queries.join(sharing, "video_id", how="left_semi")
    queries = computed(queries.select(SIGNATURE))
    scale = catalogue.status().quartets / quartets
    stricter = replace(settings, max_evalue=settings.max_evalue / scale, top=0)
    found = match_loaded(
        spark, catalogue, measured(shards.trusting_everyone(queries)), stricter, among=among
    )
    return found.where("accepted").withColumn("evalue", F.col("evalue") * scale)


def _write(
    spark: SparkSession,
    catalogue: Catalogue,
    night: Night,
    arrived: Arrivals,
    tonight: Tonight,
    matches: DataFrame,
    rechecked: DataFrame,
) -> None:
    rows = matches.withColumn("rechecked", F.lit(False)).unionByName(
        rechecked.withColumn("rechecked", F.lit(True))
    )
    query = Window.partitionBy("query_id")
    best_first = query.orderBy(F.desc("accepted"), F.asc_nulls_last("evalue"), "rank", "video_id")
    results = computed(
        rows.withColumn("is_outdone", F.max("accepted").over(query) & ~F.col("accepted"))
        .where("NOT is_outdone")
        .withColumn("rank", F.row_number().over(best_first))
        .withColumns(
            {"file": file_of("query_id"), "query_id": own_id("query_id"), "run": F.lit(night.run)}
        )
    )
    copies = dict(
        map(tuple, results.where("accepted AND rank = 1").groupBy("rechecked").count().collect())
    )
    night.copies, night.earlier_copies = copies.get(False, 0), copies.get(True, 0)
    night.files, night.waiting = len(arrived.ready) - len(tonight.reasons), arrived.waiting
    night.queries, night.set_aside = tonight.queries.videos, tonight.reasons
    night.still_set_aside = arrived.still_set_aside
    if night.queries or night.earlier_copies or not catalogue.has("results"):
        tables.write(results, catalogue, "results")
    if night.queries:
        places = {
            "file": file_of("video_id"),
            "video_id": own_id("video_id"),
            "run": F.lit(night.run),
        }
        tables.write(tonight.queries.signatures.withColumns(places), catalogue, "queries")
    if arrived.ready:
        identities = (entry.identity for entry in arrived.ready)
        files = [
            (file, *arrived.versions[file], tonight.reasons.get(file), night.run)
            for file in identities
        ]
        tables.write(spark.createDataFrame(files, ddl("inbox")).coalesce(1), catalogue, "inbox")
