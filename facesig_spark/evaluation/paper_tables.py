"""The experiments' outcomes, laid out as the paper's tables and figures."""

import pandas as pd

from facesig_spark.evaluation.experiments import DECISIONS, OURS, PAPER, SEVERE_LENGTH
from facesig_spark.evaluation.metrics import calibration, rates, trade_off
from facesig_spark.evaluation.results import Table


def speed_table(rows: list[dict[str, float]], queries: int) -> Table:
    return Table(
        f"Table 1. Seconds to build a catalogue, and to match {queries:,} queries in one run.",
        pd.DataFrame(rows).set_index("videos"),
    )


def accuracy_tables(judged: pd.DataFrame) -> dict[str, Table]:
    judged = judged.assign(
        decision=pd.Categorical(judged.decision, list(DECISIONS)),
        noise=pd.Categorical(judged.noise, _in_designed_order(judged)),
    )
    part = dict(list(judged.groupby("experiment")))
    prints = part["fingerprinting"]
    tables = {
        "summary": Table(
            "Errors (%) by query length in quartets, over the four noise levels of Table 2.",
            _by_measure(prints, ["false acceptance", "missed"], ["shape", "length"], ["decision"]),
        )
    }
    for shape, rows in prints.groupby("shape"):
        tables[f"table-2-{shape}"] = Table(
            f"Table 2, {shape}. Errors (%) by detector and recogniser noise, and by query length.",
            _table_2(rows),
        )
    if "retrieval" in part:
        tables |= _retrieval_tables(part["retrieval"], prints[prints["shape"] == "films"])
    return tables | {
        "figure-8": Table(
            "Figure 8. Missed copies against false acceptance as each threshold moves.",
            _trade_offs(prints),
            "trade_offs",
            is_printed=False,
        ),
        "offsets": Table(
            "Median offset error (s) of the copies found, by detector noise (s) and query length.",
            _wide(prints[prints.found], "median offset error", ["shape", "detector"]),
        ),
        "calibration": Table(
            "Non-copies (%) with an e-value at or below each level, by query length.",
            calibration(judged[judged.decision == OURS], ["shape", "length"]),
            "calibration",
        ),
        "error-types": Table(
            f"Errors (%) with each error type alone, on queries of {SEVERE_LENGTH} quartets.",
            rates(part["errors"], ["shape", "noise", "decision"])[
                ["false acceptance", "missed"]
            ].unstack("decision"),
            "error_types",
        ),
        "cells": Table(
            "Every measure of every cell, with its number of queries.",
            rates(judged, ["shape", "experiment", "decision", "noise", "length"]),
            is_printed=False,
        ),
    }


def _in_designed_order(judged: pd.DataFrame) -> list[str]:
    return list(judged.sort_values(["shape", "cell"]).noise.unique())


def _wide(judged: pd.DataFrame, measure: str, index: list[str]) -> pd.DataFrame:
    across = ["decision", "length"]
    return rates(judged, index + across)[measure].unstack(across)


def _by_measure(
    judged: pd.DataFrame, measures: list[str], index: list[str], across: list[str]
) -> pd.DataFrame:
    table = rates(judged, index + across)
    return pd.concat({name: table[name].unstack(across) for name in measures}, names=["measure"])


def _table_2(judged: pd.DataFrame) -> pd.DataFrame:
    across = ["decision", "length"]
    pooled = _by_measure(judged.assign(noise="all"), ["false acceptance"], ["noise"], across)
    copies = _by_measure(judged, ["false rejection", "misretrieval"], ["noise"], across)
    return pd.concat([pooled, copies])


def _retrieval_tables(retrieval: pd.DataFrame, prints: pd.DataFrame) -> dict[str, Table]:
    accepted = prints[prints.found & (prints.detector == 1) & (prints.recogniser == 0.1)]
    return {
        "figure-6": Table(
            "Figure 6. Copies (%) whose best row is right, accepted or not, by detector noise (s), "
            "recogniser noise and query length.",
            _wide(retrieval, "retrieved", ["detector", "recogniser"]),
            "retrieval",
        ),
        "figure-7a": Table(
            "Figure 7a. Mean offset error (s) of right rows, by detector noise (s) and length.",
            _wide(retrieval, "mean offset error", ["detector"]),
            "offsets_by_noise",
        ),
        "figure-7b": Table(
            "Figure 7b. Mean offset error (s) of the copies found at 1 s and 10% noise.",
            rates(accepted, ["length", "decision"])["mean offset error"].unstack("decision"),
            "offsets_by_decision",
        ),
    }


def _trade_offs(judged: pd.DataFrame) -> pd.DataFrame:
    keys = ["shape", "decision", "length"]
    groups = judged[judged.decision.isin([PAPER, OURS])].groupby(keys, observed=True)
    curves = {
        key: trade_off(rows, -rows.evalue if key[1] == OURS else rows.similarity)
        for key, rows in groups
    }
    return pd.concat(curves, names=keys).droplevel(-1)
