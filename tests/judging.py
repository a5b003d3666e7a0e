"""A small series, and the search and decision on it without Spark."""

import numpy as np
import pandas as pd
from footage import episode, signatures

from facesig_spark.matching.search import search
from facesig_spark.matching.significance import (
    ENOUGH_DISTINCT_EDGES,
    ENOUGH_PAIRED_EDGES,
    log_evalues,
)

SERIES = [episode(seed) for seed in range(30)]
SOURCE = SERIES[7]


def judged(queries, videos=SERIES, **options):
    found = search(signatures(*queries), signatures(*videos), **options)
    rows = pd.DataFrame(found.segments)
    rows["evalue"] = np.exp(
        log_evalues(
            rows.nats,
            rows.informative_edges,
            rows.tier,
            rows["query"],
            found.searched,
            found.distinct_edges,
        ).clip(upper=50)
    )
    is_telling = found.distinct_edges[rows["query"]] >= ENOUGH_DISTINCT_EDGES
    return rows[is_telling & (rows.informative_edges >= ENOUGH_PAIRED_EDGES)]


def copies(query, videos=SERIES, **options):
    return judged([query], videos, **options).query("evalue <= 0.001").sort_values("low")


def bounds(rows):
    return rows[["low", "high"]].to_numpy().ravel().tolist()
