"""Which short stretches are titles, adverts or idents: footage that many different works hold.

Each stretch is searched for by itself, as a window around it would hide most of its holders.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.batches import Columns, map_batches, map_groups
from facesig_spark.pipelines.decisions import FINDINGS, WITNESS_EVALUE, judge
from facesig_spark.pipelines.kernels import kernel
from facesig_spark.pipelines.load import SIGNATURE_DDL
from facesig_spark.settings import Settings
from facesig_spark.signature.arrays import cut
from facesig_spark.signature.packed import PACKED, pack, unpack

BRIEF = 75.0  # seconds: longer footage needs proportionally more works
HOLDERS_PER_WORK = 5  # how many holders are sought, for each work that is needed
SAME_WORK = 0.4  # agreement of contexts; episodes of one series reach about 0.1
MOSTLY = 0.7
GRAIN = 4.0  # seconds: stretches whose bounds round alike are searched once
TYPICAL_QUARTETS = 20


def stretch_of(video_id: str, start: str, end: str) -> F.Column:
    rounded = (F.round(F.col(bound) / GRAIN).cast("int").cast("string") for bound in (start, end))
    return F.concat_ws(" ", *rounded, video_id).alias("stretch")


def recurring_stretches(
    places: DataFrame, count: int, signatures: DataFrame, catalogue: Catalogue, settings: Settings
) -> DataFrame:
    """Of about `count` places (stretch, video_id, start, end) in `signatures`, those that recur.

    Each comes with the most senior video that holds it, and its place there.
    """
    bounds = places.groupBy("stretch", "video_id").agg(
        F.min("start").alias("start"), F.max("end").alias("end")
    )
    whole = bounds.join(signatures.select("video_id", *PACKED), "video_id", how="inner")
    stretches = map_batches(whole, _cut_out, SIGNATURE_DDL).withColumn(
        "trusted", F.array_repeat(F.lit(True), F.size("persons"))
    )
    grid = shards.grid_for(stretches, count * TYPICAL_QUARTETS, catalogue, settings)
    joined = shards.join(
        stretches, tables.read(places.sparkSession, catalogue, "videos"), catalogue, grid
    )
    found = shards.score(
        joined,
        kernel("with_contexts", settings, HOLDERS_PER_WORK * settings.recurring_in),
        FINDINGS,
        settings,
    )
    return map_groups(
        found,
        "query_id",
        partial(_recurring, settings.recurring_in),
        "stretch STRING, holder STRING, start DOUBLE, end DOUBLE",
    )


def _cut_out(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in batches:
        low, high = (
            (batch[bound].to_numpy() * 1000).astype(np.int32) for bound in ("start", "end")
        )
        yield {"video_id": batch["stretch"], **pack(cut(unpack(pa.table(batch)), low, high))}


def _recurring(works_needed: int, findings: pa.Table) -> Columns:
    about, segments, query, log_evalue, _ = judge(findings)
    order = pa.compute.sort_indices(
        segments,
        [
            ("query_id", "ascending"),
            ("video_seconds", "descending"),
            ("video_id", "ascending"),
            ("low", "ascending"),
        ],
    ).to_numpy()
    order = order[log_evalue[order] < np.log(WITNESS_EVALUE)]
    segments, query = segments.take(order), query[order]
    low, high, length, offset, speed = (
        segments[name].to_numpy() for name in ("low", "high", "query_seconds", "offset", "speed")
    )
    context = segments["context"].to_pylist()
    first = np.searchsorted(query, np.arange(len(about) + 1))
    chosen = []
    for stretch in np.flatnonzero(np.diff(first) >= works_needed):
        rows = slice(first[stretch], first[stretch + 1])
        around = np.frombuffer(b"".join(context[rows]), np.uint16).reshape(len(context[rows]), -1)
        if (
            _seconds_recurring(low[rows], high[rows], around, works_needed)
            >= MOSTLY * length[rows][0]
        ):
            spans = high[rows] - low[rows]
            chosen.append(rows.start + np.argmax(spans >= MOSTLY * spans.max()))
    rows = np.array(chosen, int)
    return {
        "stretch": segments["query_id"].take(rows),
        "holder": segments["video_id"].take(rows),
        "start": (offset + speed * low)[rows],
        "end": (offset + speed * high)[rows],
    }


def _seconds_recurring(
    low: np.ndarray, high: np.ndarray, around: np.ndarray, works_needed: int
) -> float:
    """How much of a stretch enough works hold. Two adverts in a row may each have their own."""
    moments, step = np.linspace(low.min(), high.max(), 50, retstep=True)
    holds = (low[:, None] <= moments) & (moments <= high[:, None])
    weight = np.minimum(1, BRIEF / np.maximum(high - low, 1))
    works = np.zeros(len(moments))
    left = np.flatnonzero(around.any(axis=1))  # a video that is only this footage is no other work
    while len(left):
        shared = np.bitwise_count(around[left] & around[left[0]]).sum(axis=1)
        either = np.bitwise_count(around[left] | around[left[0]]).sum(axis=1)
        is_same = shared >= SAME_WORK * either
        works += (holds[left[is_same]] * weight[left[is_same], None]).max(axis=0)
        left = left[~is_same]
    return float(step * np.count_nonzero(works >= works_needed))
