"""Record what reviewers decided, of uploads and of pairs within the catalogue."""

import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import Row, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import Tombstones
from facesig_spark.errors import InputError
from facesig_spark.pipelines.dedup import verdicts as of_dedup
from facesig_spark.pipelines.rights import stored
from facesig_spark.pipelines.rights.metadata import Table, on_driver
from facesig_spark.pipelines.video.gallery import greatest
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.rights.verdict_lists import (
    COPY,
    NOT_A_COPY,
    UNDECIDED,
    Verdict,
    read_verdicts,
)

Key = tuple[str, str | None]  # the footage and the video


@dataclass(frozen=True)
class Recorded:
    copies: int
    not_copies: int
    undecided: int
    pairs: int  # of all those, the ones within the catalogue, which `dedup` heeds
    without_source: int  # copies of no named video, which can't be claimed


def verdicts(
    spark: SparkSession,
    catalogue: str | Path,
    verdicts: Table,
    *,
    reviewer: str | None = None,
    options: ReadOptions | None = None,
) -> Recorded:
    """All or nothing. A verdict replaces an earlier one. `reviewer` is for rows that name none."""
    target = Catalogue(catalogue)
    listed = read_verdicts(on_driver(verdicts), (options or ReadOptions()).encoding)
    listed = [one._replace(reviewer=one.reviewer or reviewer) for one in listed]
    with target.writing():
        batches = of_dedup.batches_of(spark, target, listed)
        sightings = _sightings(spark, target, listed)
        pairs, uploads = [], dict[Key, Verdict]()
        for one in listed:
            if _is_of_a_pair(one, batches, sightings[one.query_id]):
                pairs.append(one)
                continue
            if one.video_id and one.video_id not in batches:
                raise InputError(f"{one.place}: the catalogue has no video {one.video_id!r}")
            key = _footage(one, sightings[one.query_id]), one.video_id
            if uploads.setdefault(key, one).verdict != one.verdict:
                raise InputError(
                    f"{one.place}: {one.verdict!r}, but the same footage and video are "
                    f"{uploads[key].verdict!r} in {uploads[key].place}"
                )
        if pairs:
            of_dedup.record_pairs(spark, target, pairs, batches)
        if uploads:
            _record(spark, target, uploads, batches)
    said = [one.verdict for one in (*pairs, *uploads.values())]
    unnamed = sum(one.verdict == COPY and not one.video_id for one in uploads.values())
    copies, not_copies, undecided = map(said.count, (COPY, NOT_A_COPY, UNDECIDED))
    return Recorded(copies, not_copies, undecided, len(pairs), unnamed)


def _sightings(
    spark: SparkSession, catalogue: Catalogue, listed: list[Verdict]
) -> dict[str, list[Row]]:
    """What the nights found under the ids that come without their footage."""
    found = defaultdict(list)
    if ids := {(one.query_id,) for one in listed if not one.query_footage}:
        named = spark.createDataFrame(list(ids), "query_id STRING")
        rows = stored.results(spark, catalogue).join(named, "query_id", how="left_semi")
        sources = F.collect_set(F.when(F.col("accepted"), F.col("video_id"))).alias("sources")
        for row in rows.groupBy(*stored.QUERY, "query_footage").agg(sources).collect():
            found[row.query_id].append(row)
    return found


def _is_of_a_pair(one: Verdict, batches: dict[str, int], sightings: list[Row]) -> bool:
    """With --ingest-new an id can be both an upload's and a video's. The file's form then tells."""
    if one.query_footage or one.query_id not in batches or not one.video_id:
        return False
    return one.is_of_dedup or not sightings


def _footage(one: Verdict, sightings: list[Row]) -> str:
    if one.query_footage:
        return one.query_footage
    if not sightings:
        raise InputError(
            f"{one.place}: the catalogue has no video {one.query_id!r}, and no night has had such "
            "an upload. For a query of `match`, keep the column query_footage of its rows"
        )
    meant = [row for row in sightings if row.file == one.file] or sightings
    meant = [row for row in meant if one.video_id in row.sources] or meant
    if len(keys := {row.query_footage for row in meant}) > 1:
        raise InputError(
            f"{one.place}: {len(keys)} different uploads have had the id {one.query_id!r}. Say "
            f"which in a column query_footage, as in its results: {', '.join(sorted(keys)[:5])}"
        )
    return str(keys.pop())


def _record(
    spark: SparkSession,
    catalogue: Catalogue,
    uploads: dict[Key, Verdict],
    batches: dict[str, int],
) -> None:
    blotted = Tombstones.of(catalogue).blotted
    # The latest verdict holds, even if this machine's clock is behind.
    now = max(time.time_ns() // 1000, greatest(catalogue, "query_verdicts", "decided") + 1)
    rows = [
        (
            *(footage, video_id, batches.get(video_id or ""), one.query_id, one.verdict),
            *(text and blotted(text) for text in (one.reviewer, one.note)),
            now,
        )
        for (footage, video_id), one in uploads.items()
    ]
    frame = spark.createDataFrame(rows, ddl("query_verdicts")).coalesce(1)
    tables.write(frame, catalogue, "query_verdicts")
