"""The reduce: a query's findings in all shards become its ranked and judged rows."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.matching.significance import (
    ENOUGH_DISTINCT_EDGES,
    ENOUGH_PAIRED_EDGES,
    log_evalues,
)
from facesig_spark.settings import Settings
from facesig_spark.signature.packed import binary_values
from facesig_spark.tasks.columns import Columns, numbered
from facesig_spark.tasks.stretches import name_stretches

FINDINGS = """
    query_id STRING, quartets INT, distinct_edges FLOAT, searched BINARY,
    video_id STRING, offset DOUBLE, speed DOUBLE, low DOUBLE, high DOUBLE, nats DOUBLE,
    informative_edges FLOAT, tier INT, similarity DOUBLE, query_seconds DOUBLE,
    video_seconds DOUBLE, context BINARY, assignment STRING
"""

NO_FACES = "can't be judged: nobody appears in the query"
EMPTY = "the catalogue is empty"
TOO_PLAIN = "too plain to identify: too few distinct entries and exits"
NOTHING_ALIKE = "no video shows these people in such a pattern"
CHANCE = "no better than chance"
LOW_SIMILARITY = "similarity below the threshold"
RECURRING = "recurring footage, such as a title sequence or an advert"
_REASONS = pa.array([None, NO_FACES, EMPTY, TOO_PLAIN, NOTHING_ALIKE, CHANCE, LOW_SIMILARITY])

WITNESS_EVALUE = 0.05  # a holder this likely counts towards footage being recurring


class Judged(NamedTuple):
    about: pa.Table  # one row for each query
    segments: pa.Table
    query: np.ndarray  # of each segment
    log_evalue: np.ndarray
    is_plain: np.ndarray  # of each query


def judge(findings: pa.Table) -> Judged:
    """Add up what the shards searched, which an e-value depends on."""
    query, is_about = numbered(findings["query_id"]), findings["video_id"].is_null().to_numpy()
    about, segments = findings.filter(is_about), findings.filter(~is_about)
    first = np.flatnonzero(np.diff(query[is_about], prepend=-1))
    if about["searched"].null_count:  # the paper's search has no e-value
        return Judged(
            about.take(first),
            segments,
            query[~is_about],
            np.full(len(segments), np.nan),
            np.zeros(len(first), bool),
        )
    searched = binary_values(about["searched"], np.float32).reshape(len(about), -1)
    searched = np.add.reduceat(searched, first, dtype=float)
    distinct = np.minimum.reduceat(about["distinct_edges"].to_numpy(), first)
    is_plain = distinct < ENOUGH_DISTINCT_EDGES
    nats, edges, tier = (
        segments[name].to_numpy() for name in ("nats", "informative_edges", "tier")
    )
    log_evalue = log_evalues(nats, edges, tier, query[~is_about], searched, distinct)
    return Judged(about.take(first), segments, query[~is_about], log_evalue, is_plain)


def decide(settings: Settings, catalogue_is_empty: bool, findings: pa.Table) -> Columns:
    """Rows of `matches` in their order, with a `stretch` where it may be recurring footage."""
    # In one order, so that the answers don't depend on the order of arrival.
    by_place = [(name, "ascending") for name in ("query_id", "video_id", "low")]
    about, segments, query, log_evalue, is_plain = judge(findings.sort_by(by_place))
    similarity = segments["similarity"].to_numpy()
    if settings.decide == "overlap":
        merit, reason = (
            -similarity,
            _reason((similarity < settings.threshold - 1e-9, LOW_SIMILARITY)),
        )
    else:
        is_thin = segments["informative_edges"].to_numpy() < ENOUGH_PAIRED_EDGES
        is_chance = log_evalue > np.log(settings.max_evalue)
        merit, reason = (
            log_evalue,
            _reason((is_plain[query], TOO_PLAIN), (is_chance, CHANCE), (is_thin, TOO_PLAIN)),
        )
    video = pc.rank(segments["video_id"], tiebreaker="dense").to_numpy()
    order = np.lexsort((merit, reason > 0, query))
    order = order[_worth_listing(query[order], video[order], reason[order] == 0, settings.top)]

    unmatched = np.setdiff1d(np.arange(len(about)), query)
    why_unmatched = _reason(
        (about["quartets"].to_numpy() == 0, NO_FACES),
        (np.full(len(about), catalogue_is_empty), EMPTY),
        (is_plain, TOO_PLAIN),
        (np.full(len(about), True), NOTHING_ALIKE),
    )
    owner = np.concatenate([query[order], unmatched])
    reasons = np.concatenate([reason[order], why_unmatched[unmatched]])
    row = pa.concat_arrays([pa.array(order), pa.nulls(len(unmatched), pa.int64())])
    rank = np.arange(len(order)) - np.searchsorted(query[order], query[order]) + 1
    return {
        name: pa.array(values, from_pandas=True).take(row)
        for name, values in _figures(segments, log_evalue).items()
    } | {
        "query_id": about["query_id"].take(owner),
        "video_id": segments["video_id"].take(row),
        "rank": np.concatenate([rank, np.ones(len(unmatched), int)]),
        "accepted": reasons == 0,
        "assignment": segments["assignment"].take(row),
        "reason": _REASONS.take(reasons),
        "stretch": _stretches(segments, query, log_evalue, reason == 0).take(row),
    }


def _reason(*causes: tuple[np.ndarray, str]) -> np.ndarray:
    """The first that applies to each row, as an index into _REASONS."""
    return np.select(
        [flags for flags, _ in causes], [_REASONS.index(text).as_py() for _, text in causes]
    )


def _worth_listing(
    query: np.ndarray, video: np.ndarray, accepted: np.ndarray, top: int
) -> np.ndarray:
    """Of rows in order: every copy, or else the nearest miss; or the best `top` videos."""
    _, first, pair = np.unique(
        query * (int(video.max(initial=0)) + 1) + video.astype(np.int64),
        return_index=True,
        return_inverse=True,
    )
    is_first = first[pair] == np.arange(len(query))
    seen = np.cumsum(is_first)
    place = (seen - seen[np.searchsorted(query, query)])[first[pair]]
    return (accepted | is_first) & (place < top) if top else accepted | is_first & (place == 0)


def _figures(segments: pa.Table, log_evalue: np.ndarray) -> dict[str, np.ndarray]:
    offset, speed, low, high, nats, similarity = (
        segments[name].to_numpy()
        for name in ("offset", "speed", "low", "high", "nats", "similarity")
    )
    times = {
        "offset": offset,
        "query_start": low,
        "query_end": high,
        "video_start": offset + speed * low,
        "video_end": offset + speed * high,
    }
    return {name: values.round(3) + 0.0 for name, values in times.items()} | {
        "speed": speed.round(8),
        "similarity": similarity.round(4),
        "evalue": np.exp(np.minimum(log_evalue, 100)),
        "evidence": np.where(np.isnan(log_evalue), np.nan, nats.round(1)),
    }


def _stretches(
    segments: pa.Table, query: np.ndarray, log_evalue: np.ndarray, accepted: np.ndarray
) -> pa.Array:
    """Footage may recur if others hold it too, or if it is a part that was not sought by itself."""
    low, high, whole, video_seconds = (
        segments[name].to_numpy() for name in ("low", "high", "query_seconds", "video_seconds")
    )
    witnesses = np.bincount(query, log_evalue < np.log(WITNESS_EVALUE))[query]
    is_part = (high - low < 0.6 * whole) & (whole - (high - low) > 30)
    asked = accepted & ~np.isnan(log_evalue) & ((witnesses >= 3) | is_part)
    return name_stretches(segments["query_id"], low, high, video_seconds, asked)
