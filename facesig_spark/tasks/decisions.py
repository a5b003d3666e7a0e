"""The reduce: a query's findings in all shards become its ranked and judged rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.matching.calibration import Calibration
from facesig_spark.matching.significance import (
    ENOUGH_PAIRED_EDGES,
    LEAST_SEARCH,
    LIKELY_LOG_BOUND,
)
from facesig_spark.settings import Settings
from facesig_spark.tasks.columns import Columns
from facesig_spark.tasks.judged import Judged, judge
from facesig_spark.tasks.running_orders import has_rivals, rests_on_other_names, shares_its_slot
from facesig_spark.tasks.stretches import name_stretches

# What the later steps need, beside the columns of `matches`.
WORKINGS = """
    stretch STRING, strangers DOUBLE, nats_per_edge DOUBLE, solid_edges DOUBLE, needed_nats DOUBLE
"""
NEAR_MISS = 0.1  # an e-value that rules nothing out
FITTING_NATS = 8.0  # about what any match pays for its offset, its timing noise and its faults

NO_FACES = "can't be judged: nobody appears in the query"
EMPTY = "the catalogue is empty"
TOO_PLAIN = "too plain to identify: too few distinct entries and exits"
NOTHING_ALIKE = "no video shows these people in such a pattern"
CHANCE = "no better than chance"
LOW_SIMILARITY = "similarity below the threshold"
RECURRING = "recurring footage, such as a title sequence or an advert"
RUNNING_ORDER = "fits several different videos about equally, as a running order does"
OTHER_NAMES = "the timing fits, but many of the names differ"
RUN_TOO_LARGE = "not sure enough for a run with so few copies among its queries"
TOO_LITTLE = "too little to go on: a copy this short or this noisy could be missed"
DOUBTS = (RUNNING_ORDER, OTHER_NAMES)
_REASONS = (None, NO_FACES, EMPTY, TOO_PLAIN, NOTHING_ALIKE, CHANCE, LOW_SIMILARITY, *DOUBTS)


def decide(
    settings: Settings, calibration: Calibration, catalogue_is_empty: bool, findings: pa.Table
) -> Columns:
    """Rows of `matches` in their order, with their WORKINGS and no `outcome` yet."""
    # In one order, so that the answers don't depend on the order of arrival.
    by_place = [(name, "ascending") for name in ("query_id", "video_id", "low")]
    judged = judge(findings.sort_by(by_place))
    about, segments, query, log_evalue, _, is_plain = judged
    if settings.decide == "overlap":
        similarity = segments["similarity"].to_numpy()
        merit = -similarity
        reason = _reason((similarity < settings.threshold - 1e-9, LOW_SIMILARITY))
    else:
        stratum = about["stratum"].to_numpy()[query]
        merit = log_evalue = calibration.log_evalues(judged.log_bound, stratum)
        reason = _reason_against(judged, log_evalue > np.log(settings.max_evalue))
    video = pc.rank(segments["video_id"], tiebreaker="dense").to_numpy()
    order = np.lexsort((merit, reason > 0, query))
    order = order[worth_listing(query[order], video[order], reason[order] == 0, settings.top)]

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
    of_segments, of_queries = _figures(segments, log_evalue), {}
    if settings.decide == "evidence":
        of_segments |= _recogniser_figures(judged)
        of_queries = _query_figures(judged, calibration, settings.max_evalue)
    return {
        **{name: pa.array(each, from_pandas=True).take(row) for name, each in of_segments.items()},
        **{name: each[owner] for name, each in of_queries.items()},
        "query_id": about["query_id"].take(owner),
        "video_id": segments["video_id"].take(row),
        "rank": np.concatenate([rank, np.ones(len(unmatched), int)]),
        "accepted": reasons == 0,
        "assignment": segments["assignment"].take(row),
        "reason": pa.array(_REASONS).take(reasons),
        "stretch": _stretches(judged, reason == 0).take(row),
    }


def _reason_against(judged: Judged, is_chance: np.ndarray) -> np.ndarray:
    segments, query = judged.segments, judged.query
    low, high = segments["low"].to_numpy(), segments["high"].to_numpy()
    return _reason(
        (judged.is_plain[query], TOO_PLAIN),
        (is_chance, CHANCE),
        (segments["informative_edges"].to_numpy() < ENOUGH_PAIRED_EDGES, TOO_PLAIN),
        (
            has_rivals(segments, query, low, high, judged.log_bound < LIKELY_LOG_BOUND),
            RUNNING_ORDER,
        ),
        (shares_its_slot(segments, query), RUNNING_ORDER),
        (rests_on_other_names(segments), OTHER_NAMES),
    )


def _reason(*causes: tuple[np.ndarray, str]) -> np.ndarray:
    """The first that applies to each row, as an index into _REASONS."""
    return np.select([flags for flags, _ in causes], [_REASONS.index(text) for _, text in causes])


def worth_listing(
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


def _recogniser_figures(judged: Judged) -> dict[str, np.ndarray]:
    low, high, whole, nats = (
        judged.segments[name].to_numpy() for name in ("low", "high", "query_seconds", "nats")
    )
    edges = judged.about["solid_edges"].to_numpy()[judged.query] * (high - low) / whole
    strangers = judged.segments["strangers"].to_numpy()
    return {"nats_per_edge": (nats + FITTING_NATS) / np.maximum(edges, 1), "strangers": strangers}


def _query_figures(
    judged: Judged, calibration: Calibration, max_evalue: float
) -> dict[str, np.ndarray]:
    """`needed_nats` are what the edges of a copy would have to earn, for it to be accepted."""
    log_bound = calibration.log_bounds(np.log(max_evalue), judged.about["stratum"].to_numpy())
    log_seconds = np.log(judged.searched.sum(axis=1) + LEAST_SEARCH)
    return {
        "solid_edges": judged.about["solid_edges"].to_numpy(),
        "needed_nats": log_seconds - log_bound + FITTING_NATS,
    }


def _stretches(judged: Judged, accepted: np.ndarray) -> pa.Array:
    """Footage may recur if others hold it too, or if it is a part that was not sought by itself."""
    _, segments, query, log_bound, *_ = judged
    low, high, whole, video_seconds = (
        segments[name].to_numpy() for name in ("low", "high", "query_seconds", "video_seconds")
    )
    witnesses = np.bincount(query, log_bound < LIKELY_LOG_BOUND)[query]
    is_part = (high - low < 0.6 * whole) & (whole - (high - low) > 30)
    asked = accepted & ~np.isnan(log_bound) & ((witnesses >= 3) | is_part)
    return name_stretches(segments["query_id"], low, high, video_seconds, asked)
