"""What the shards found for a query, put together: each segment's bound on chance."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from facesig_spark.matching.significance import ENOUGH_DISTINCT_EDGES, log_bounds
from facesig_spark.signature.packed import binary_values
from facesig_spark.tasks.columns import numbered

FINDINGS = """
    query_id STRING, is_decoy BOOLEAN,
    quartets INT, stratum INT, distinct_edges FLOAT, solid_edges FLOAT, searched BINARY,
    video_id STRING, offset DOUBLE, speed DOUBLE, low DOUBLE, high DOUBLE, nats DOUBLE,
    informative_edges FLOAT, tier INT, strangers FLOAT, guest TINYINT, is_sharp BOOLEAN,
    is_in_source BOOLEAN, similarity DOUBLE, query_seconds DOUBLE, video_seconds DOUBLE,
    context BINARY, assignment STRING
"""


class Judged(NamedTuple):
    about: pa.Table  # one row for each query
    segments: pa.Table
    query: np.ndarray  # of each segment
    log_bound: np.ndarray  # likewise; NaN from the paper's search, which has none
    searched: np.ndarray  # [query, tier]: seconds, in all shards
    is_plain: np.ndarray  # of each query


def judge(findings: pa.Table) -> Judged:
    """`findings` come by query."""
    query, is_about = numbered(findings["query_id"]), findings["video_id"].is_null().to_numpy()
    about, segments, owner = findings.filter(is_about), findings.filter(~is_about), query[~is_about]
    first = np.flatnonzero(np.diff(query[is_about], prepend=-1))
    if about["searched"].null_count:
        unknown, is_plain = np.full(len(segments), np.nan), np.zeros(len(first), bool)
        return Judged(about.take(first), segments, owner, unknown, np.empty(0), is_plain)
    searched = binary_values(about["searched"], np.float32).reshape(len(about), -1)
    searched = np.add.reduceat(searched, first, dtype=float)
    # A shard in which a query had no seed has counted its edges only roughly, and too high.
    distinct, solid = (
        np.minimum.reduceat(about[name].to_numpy(), first)
        for name in ("distinct_edges", "solid_edges")
    )
    about = about.drop_columns("solid_edges").take(first).append_column("solid_edges", [solid])
    log_bound = log_bounds(
        segments["nats"].to_numpy(), segments["tier"].to_numpy(), owner, searched
    )
    is_plain = distinct < ENOUGH_DISTINCT_EDGES
    return Judged(about, segments, owner, log_bound, searched, is_plain)
