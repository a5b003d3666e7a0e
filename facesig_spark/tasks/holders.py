"""Stretches as queries of their own, and what the videos that hold them say about them."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from facesig_spark.matching.significance import LIKELY_LOG_BOUND
from facesig_spark.signature.arrays import cut
from facesig_spark.signature.order import longest_first
from facesig_spark.signature.packed import binary_values, pack, unpack
from facesig_spark.tasks.columns import Columns, order_by
from facesig_spark.tasks.judged import judge
from facesig_spark.tasks.stretches import MOSTLY, nats_to_stand_alone, seconds_recurring

NAMED_HOLDERS = 5


def cut_out(batches: Iterator[pa.RecordBatch]) -> Iterator[Columns]:
    for batch in batches:
        low, high = (
            (batch[bound].to_numpy() * 1000).astype(np.int32) for bound in ("start", "end")
        )
        yield {"video_id": batch["stretch"], **pack(cut(unpack(pa.table(batch)), low, high))}


def recurring_places(works_needed: int, findings: pa.Table) -> Columns:
    """Where a few holders show each stretch that recurs, and the evidence to outweigh it."""
    about, segments, query, log_bound, *_ = judge(findings)
    seniority = longest_first(segments["video_seconds"].to_numpy(), segments["video_id"])
    order = order_by(segments["query_id"], *seniority, segments["low"])
    order = order[log_bound[order] < LIKELY_LOG_BOUND]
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
