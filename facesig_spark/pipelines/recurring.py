"""Which short stretches are titles, adverts or idents: footage that many different works hold.

Each stretch is searched for by itself, as a window around it would hide most of its holders.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.pipelines import shards
from facesig_spark.pipelines.batches import computed, map_batches, map_groups
from facesig_spark.pipelines.load import SIGNATURE_DDL
from facesig_spark.settings import Settings
from facesig_spark.signature.arrays import cut
from facesig_spark.signature.packed import PACKED, binary_values, pack, unpack
from facesig_spark.tasks.columns import Columns
from facesig_spark.tasks.decisions import FINDINGS, WITNESS_EVALUE, judge
from facesig_spark.tasks.grid import kernel
from facesig_spark.tasks.stretches import (
    MOSTLY,
    distinct_footage,
    nats_to_stand_alone,
    seconds_recurring,
)

PLACES = "stretch STRING, video_id STRING, start DOUBLE, end DOUBLE"
HOLDERS_PER_WORK = 5  # sought, for each work that is needed
NAMED_HOLDERS = 5
TYPICAL_QUARTETS = 20
FEW_PLACES = 200_000


def recurring_stretches(
    places: DataFrame,
    count: int,
    signatures: DataFrame,
    catalogue: Catalogue,
    settings: Settings,
    works: DataFrame | None = None,
) -> DataFrame:
    """Of the stretches at `count` places in `signatures`, those that recur, as places in videos.

    A place has the `nats` of the match that it is part of.
    Given `works`, videos of which none is a mere copy, it searches those alone and stops early.
    """
    bounds = places.groupBy("stretch", "video_id").agg(
        F.median("start").alias("start"), F.median("end").alias("end")
    )
    # Told nothing, Spark shuffles every signature before it finds that the places are few.
    bounds = F.broadcast(bounds) if count <= FEW_PLACES else bounds
    whole = bounds.join(signatures.select("video_id", *PACKED), "video_id", how="inner")
    stretches = shards.trusting_everyone(
        computed(map_batches(whole, _cut_out, SIGNATURE_DDL), now=False)
    )
    holders = None if works is None else HOLDERS_PER_WORK * settings.recurring_in
    joined = shards.join(stretches, count * TYPICAL_QUARTETS, catalogue, settings, works)
    found = shards.score(joined, kernel("with_contexts", settings, holders), FINDINGS)
    weigh = partial(_recurring, settings.recurring_in)
    held = map_groups(found, "query_id", weigh, f"{PLACES}, nats_needed DOUBLE")
    own = places.groupBy("stretch").agg(F.max("nats").alias("nats"))
    return (
        held.join(own, "stretch", how="inner")
        .where("nats < nats_needed")
        .drop("nats", "nats_needed")
    )


def listed_once(places: DataFrame) -> DataFrame:
    """Places are linked across stretches, so one task streams them all."""
    ordered = places.repartition(1).sortWithinPartitions("video_id", "start", "end", "stretch")
    return map_batches(ordered, distinct_footage, ddl("recurring"))


def _cut_out(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in batches:
        low, high = (
            (batch[bound].to_numpy() * 1000).astype(np.int32) for bound in ("start", "end")
        )
        yield {"video_id": batch["stretch"], **pack(cut(unpack(pa.table(batch)), low, high))}


def _recurring(works_needed: int, findings: pa.Table) -> Columns:
    about, segments, query, log_evalue, _ = judge(findings)
    seniority = [
        ("query_id", "ascending"),
        ("video_seconds", "descending"),
        ("video_id", "ascending"),
        ("low", "ascending"),
    ]
    order = pa.compute.sort_indices(segments, seniority).to_numpy()
    order = order[log_evalue[order] < np.log(WITNESS_EVALUE)]
    segments, first = segments.take(order), np.searchsorted(query[order], np.arange(len(about) + 1))
    low, high, length, offset, speed, nats = (
        segments[name].to_numpy()
        for name in ("low", "high", "query_seconds", "offset", "speed", "nats")
    )
    contexts = binary_values(segments["context"], np.uint16).reshape(
        len(segments), -1 if len(segments) else 0
    )
    named, needed = [], np.empty(len(segments))
    for stretch in np.flatnonzero(np.diff(first) >= works_needed):
        rows = slice(first[stretch], first[stretch + 1])
        seconds = seconds_recurring(low[rows], high[rows], contexts[rows], works_needed)
        spans = high[rows] - low[rows]
        needed[rows] = nats_to_stand_alone(length[rows.start], seconds, spans, nats[rows])
        if needed[rows.start] > -np.inf:
            named += list(
                rows.start + np.flatnonzero(spans >= MOSTLY * spans.max())[:NAMED_HOLDERS]
            )
    chosen = np.array(named, int)
    return {
        "stretch": segments["query_id"].take(chosen),
        "video_id": segments["video_id"].take(chosen),
        "start": (offset + speed * low)[chosen],
        "end": (offset + speed * high)[chosen],
        "nats_needed": needed[chosen],
    }
