"""Replace the allow-list."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.catalogue.tombstones import Tombstones
from facesig_spark.errors import InputError
from facesig_spark.pipelines.rights import stored
from facesig_spark.pipelines.rights.metadata import Given, Table, names_in, on_driver, read
from facesig_spark.pipelines.video import known_files
from facesig_spark.reporting.words import clock
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.rights.allow_lists import QUERY_ID, Rule, read_allow_list
from facesig_spark.sources.rights.metadata import FROM_INFO_JSON


def allow(
    spark: SparkSession,
    catalogue: str | Path,
    allow_list: Table,
    *,
    metadata: Given = None,
    options: ReadOptions | None = None,
) -> int:
    """All or nothing. It holds for earlier nights too. Returns how many rows it has.

    `metadata` only shows columns that queries will have, and that none has had so far.
    """
    target = Catalogue(catalogue)
    rules = read_rules(target, allow_list, metadata, options or ReadOptions())
    with target.writing():
        _check_sources(spark, target, rules)
        write_rules(spark, target, list(rules.values()))
    return len(rules)


def read_rules(
    catalogue: Catalogue, allow_list: Table, metadata: Given, options: ReadOptions
) -> dict[str, Rule]:
    """Before any query has had metadata, the columns of an .info.json are taken on trust."""
    known = names_in(catalogue, "query_metadata") or list(FROM_INFO_JSON)
    in_use = {name for rule in stored.rules(catalogue) for name in rule.conditions} - {QUERY_ID}
    known = sorted({*known, *in_use, *read(metadata, options).columns})
    return read_allow_list(on_driver(allow_list), known, options)


def write_rules(spark: SparkSession, catalogue: Catalogue, rules: list[Rule]) -> None:
    """A forgotten name is blotted out as it is in the metadata, so the two still agree."""
    blotted = Tombstones.of(catalogue).blotted
    rows = [
        rule._replace(
            conditions={
                name: text if name == QUERY_ID else blotted(text)
                for name, text in rule.conditions.items()
            },
            note=rule.note and blotted(rule.note),
        )
        for rule in rules
    ]
    frame = spark.createDataFrame(rows, ddl("allow_list")).coalesce(1)
    tables.write(frame, catalogue, "allow_list", mode="overwrite")


def _check_sources(spark: SparkSession, catalogue: Catalogue, rules: dict[str, Rule]) -> None:
    """A row that can never hold would leave its footage to be claimed, unnoticed."""
    if not (named := {(rule.source,) for rule in rules.values() if rule.source}):
        return
    files = known_files.current(spark, catalogue).select("video_id", "length_ms")
    videos = (
        tables.read(spark, catalogue, "videos")
        .join(spark.createDataFrame(list(named), "video_id STRING"), "video_id", how="left_semi")
        .join(files, "video_id", how="left")
        .select("video_id", F.greatest("length_ms", "end_ms") / 1000)
    )
    lengths = dict(map(tuple, videos.collect()))
    for place, rule in rules.items():
        if rule.source and rule.source not in lengths:
            raise InputError(f"{place}: the catalogue has no video {rule.source!r}")
        if rule.start and rule.start >= lengths[rule.source] > 0:
            raise InputError(
                f"{place}: start is {clock(rule.start)}, but {rule.source!r} ends at "
                f"{clock(lengths[rule.source])}. Times count from its first frame, as 00:00:00"
            )
