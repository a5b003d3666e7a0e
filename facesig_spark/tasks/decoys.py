"""Decoys in a task: which to make, what to keep of their matches, and each one's best."""

from zlib import crc32

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.matching.calibration import strata
from facesig_spark.matching.significance import ENOUGH_PAIRED_EDGES, log_bounds
from facesig_spark.signature.arrays import Floats, Ints, Records, offsets
from facesig_spark.tasks.columns import Columns
from facesig_spark.tasks.judged import judge

DECOYS = "stratum INT, log_bound DOUBLE, is_in_source BOOLEAN"
SOURCE_LOG_BOUND = 3.0  # a query that fits a video so well may be its copy


def strata_of(queries: pa.Table) -> Ints:
    persons = queries["persons"].combine_chunks()
    owner, is_label = pc.list_parent_indices(persons).to_numpy(), persons.flatten().to_numpy() < 0
    return strata(queries["quartets"].to_numpy(), np.bincount(owner, is_label, len(queries)) > 0)


def drawn(queries: pa.Table, per_query: Floats) -> tuple[Ints, pa.Array, Ints]:
    """Each decoy's query, an id of its own, and its random seed. Every shard draws the same."""
    counts = (per_query[strata_of(queries)] + _seeds(queries["video_id"]) / 2**32).astype(int)
    counts[queries["quartets"].to_numpy() == 0] = 0
    source = np.repeat(np.arange(len(queries)), counts)
    numbers = (np.arange(len(source)) - offsets(counts)[source]).tolist()
    names = (name.rpartition("\n") for name in queries["video_id"].take(source).to_pylist())
    ids = pa.array(
        [
            f"{file}{newline}{n} {own}"
            for n, (file, newline, own) in zip(numbers, names, strict=True)
        ],
        pa.string(),
    )
    return source, ids, _seeds(ids)


def _seeds(ids: pa.Array | pa.ChunkedArray) -> Ints:
    """A night puts a query's file on a line before its id. Where that lies must not matter."""
    names = ids.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return np.fromiter((crc32(name.rpartition(b"\n")[2]) for name in names), np.int64)


def fair_matches(
    of_decoys: Records, source: Ints, real: Records, searched: Floats
) -> tuple[Records, np.ndarray]:
    """Those that chance alone made, and which of them are in a video that the query may copy.

    At the very place that its query copies, a decoy has more than chance on its side.
    """
    bounds = log_bounds(real["nats"], real["tier"], real["query"], searched)
    copied = {(row["query"], row["video"]): row for row in real[bounds < SOURCE_LOG_BOUND][::-1]}
    matches = of_decoys[of_decoys["informative_edges"] >= ENOUGH_PAIRED_EDGES]
    is_in_source, is_fair = np.zeros(len(matches), bool), np.ones(len(matches), bool)
    for index, match in enumerate(matches):
        if (own := copied.get((source[match["query"]], match["video"]))) is not None:
            is_in_source[index] = True
            is_fair[index] = abs(match["offset"] - own["offset"]) > match["high"] - match["low"]
    return matches[is_fair], is_in_source[is_fair]


def best_of_each(findings: pa.Table) -> Columns:
    """Rows of DECOYS."""
    about, segments, query, log_bound, _, is_plain = judge(findings)
    best, is_in_source = np.full(len(about), np.inf), np.zeros(len(about), bool)
    np.minimum.at(best, query, log_bound)
    is_in_source[query[(log_bound == best[query]) & segments["is_in_source"].to_numpy()]] = True
    return {
        "stratum": about["stratum"],
        "log_bound": np.where(is_plain, np.inf, best),
        "is_in_source": is_in_source,
    }
