"""Queries cut from a real catalogue, in Spark tasks.

Each excerpt gives a copy, and a non-copy that is the excerpt played backwards: the same people
at the same pace, in footage that no video holds however often the archive repeats itself.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError
from facesig_spark.evaluation.appearances import QUARTET
from facesig_spark.evaluation.options import Sampling
from facesig_spark.evaluation.queries import QUERIES, Query, query_columns, recorded
from facesig_spark.pipelines.batches import map_batches, parallelism
from facesig_spark.signature.packed import PACKED, unpack
from facesig_spark.tasks.columns import Columns


def sample_excerpts(spark: SparkSession, catalogue: Catalogue, sampling: Sampling) -> DataFrame:
    """Rows of `QUERIES`, whose cell is the length. Every possible start is about as likely."""
    videos = tables.read(spark, catalogue, "videos")
    span = (F.col("end_ms") - F.col("start_ms")) / 1000
    starts = [F.when(span >= length, span - length + 1).otherwise(0) for length in sampling.lengths]
    totals = videos.agg(*map(F.sum, starts)).collect()[0]
    if not any(totals):
        shortest = min(sampling.lengths)
        raise InputError(f"{catalogue.location.shown} has no video of {shortest:,} seconds or more")

    def number(length: int, own: F.Column, total: float) -> F.Column:
        """Rounded at random, by a hash so that the partitioning can't matter."""
        chance = F.pmod(F.xxhash64("video_id", F.lit(length), F.lit(sampling.seed)), F.lit(2**30))
        return F.floor(own * sampling.queries / (total or 1) + chance / 2**30)

    chosen = videos.select(
        "video_id",
        "start_ms",
        "end_ms",
        *PACKED,
        F.array(*map(number, sampling.lengths, starts, totals)).alias("excerpts"),
    ).where(F.array_max("excerpts") > 0)
    return map_batches(chosen.repartition(parallelism(spark)), partial(_cut, sampling), QUERIES)


def named_quartets(excerpts: DataFrame, catalogue: Catalogue) -> DataFrame:
    """As `match` reads them. A label that holds in one video stays one, as in a real query."""
    persons = tables.read(excerpts.sparkSession, catalogue, "persons")
    flat = excerpts.select("query_id", F.inline_outer("rows"))
    return flat.join(persons, "person", how="left").select(
        F.col("query_id").alias("video_id"),
        F.col("name").alias("person"),
        "start",
        "end",
        "confidence",
        F.when(F.col("scope").isNull(), "global").otherwise("video").alias("scope"),
    )


def _cut(sampling: Sampling, batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in batches:
        for row in range(len(batch)):
            yield query_columns(list(queries_of(pa.table(batch[row : row + 1]), sampling)))


def queries_of(video: pa.Table, sampling: Sampling) -> Iterator[Query]:
    name, first, last, counts = (
        video[column][0].as_py() for column in ("video_id", "start_ms", "end_ms", "excerpts")
    )
    held = unpack(video)
    person = np.repeat(held.person, np.diff(held.first_quartet))
    whole = np.rec.fromarrays(
        [person, held.start_ms / 1000, held.end_ms / 1000, held.confidence], QUARTET
    )
    rng = np.random.default_rng([sampling.seed, *name.encode()])
    for length, count in zip(sampling.lengths, counts, strict=True):
        for number in range(count):
            offset = int(rng.integers(first, last - 1000 * length + 1)) / 1000
            excerpt = np.array(whole[(whole["end"] > offset) & (whole["start"] < offset + length)])
            for edge in ("start", "end"):
                excerpt[edge] = (excerpt[edge] - offset).clip(0, length)
            backwards = excerpt.copy()
            backwards["start"] = length - excerpt["end"]
            backwards["end"] = length - excerpt["start"]
            for rows, source in ((excerpt, name), (backwards, None)):
                yield Query(
                    f"{name} {length} s, {'copy' if source else 'reversal'} {number}",
                    source,
                    offset if source else None,
                    length,
                    len(rows),
                    length,
                    recorded(rng, rows, 0, held.person, sampling.noise),
                )
