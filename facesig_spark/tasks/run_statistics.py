"""What a whole run's answers say about each one of them. It works on small histograms."""

from typing import Any, NamedTuple

import numpy as np

from facesig_spark.signature.arrays import Floats, Ints

# With few sure matches to learn from, a recogniser is taken to be a poor one.
POOR_NATS_PER_EDGE, ENOUGH_SURE = 0.6, 20
MARGINAL = 10  # the least sure matches may be false so many times as often as the run's average
WEAKEST_SHARE, WORST_NAMED_SHARE = 0.2, 0.1  # of the sure matches, those that set the standard


def false_matches(evalue: Any, queries: int, matched: Any) -> Any:
    """How many to expect, if `matched` of the `queries` reach this e-value. The rest are taken for
    non-copies, and one more, lest a run in which all match be thought free of error.
    """
    return evalue * (queries - matched + 1)


def greatest_evalue(evalues: Floats, matched: Ints, queries: int, false_share: float) -> float:
    """The loosest e-value that keeps the expected share of false matches (Benjamini, Hochberg).

    `matched[k]` of the run's `queries` have `evalues[k]`, or a little less, as their best.
    Many sure matches must not pay for a few doubtful ones. So the limit rises only while the
    matches that it adds are mostly true as well.
    """
    order = np.argsort(evalues)
    limits, found = np.append(0, evalues[order]), np.append(0, np.cumsum(matched[order]))
    false = false_matches(limits, queries, found)
    worth = np.where(false <= false_share * found, found - false / (MARGINAL * false_share), -1)
    best = len(worth) - 1 - np.argmax(worth[::-1])
    return float(max(limits[best], false_share / max(1, queries - found[best])))


class Recogniser(NamedTuple):
    """How well the queries' recogniser and the catalogue's agree, at their worse moments."""

    nats_per_edge: float
    strangers: float | None  # if it is known


def learnt(nats_per_edge: Floats, strangers: Floats, matched: Ints) -> Recogniser:
    if matched.sum() < ENOUGH_SURE:
        return Recogniser(POOR_NATS_PER_EDGE, None)
    return Recogniser(
        _quantile(nats_per_edge, matched, WEAKEST_SHARE),
        _quantile(strangers, matched, 1 - WORST_NAMED_SHARE),
    )


def _quantile(values: Floats, counts: Ints, share: float) -> float:
    return float(np.quantile(values, share, weights=counts, method="inverted_cdf"))
