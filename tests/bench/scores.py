"""Whether a timed run's answers were right."""

from typing import NamedTuple

import pandas as pd

from facesig_spark.evaluation.metrics import outcomes, rates

MOST_FALSE, MOST_MISSED, LONG_ENOUGH, LEAST_FOUND = 0.3, 1.0, 48, 99.0


class Score(NamedTuple):
    text: str
    is_met: bool


def judged(folder, matches):
    return outcomes(pd.read_csv(folder / "truth.csv"), pd.read_csv(matches))


def of_matches(folder, matches):
    by_length = rates(judged(folder, matches), ["quartets"])
    false = by_length[["false acceptance", "accepted elsewhere"]].max().max()
    missed = by_length.missed.loc[LONG_ENOUGH:].max()
    text = f"{false:.2f}% false, {missed:.2f}% missed"
    return Score(text, false <= MOST_FALSE and missed <= MOST_MISSED)


def pairs_in(results):
    pairs = pd.read_parquet(results / "pairs.parquet")
    return set(map(frozenset, pairs[["video_a", "video_b"]].values))


def of_pairs(folder, results):
    planted = set(map(frozenset, pd.read_csv(folder / "truth.csv")[["copy", "source"]].values))
    found = pairs_in(results)
    precision, recall = (100 * len(found & planted) / max(1, len(of)) for of in (found, planted))
    text = f"{precision:.1f}% precision, {recall:.1f}% recall"
    return Score(text, min(precision, recall) >= LEAST_FOUND)
