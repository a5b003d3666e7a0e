"""Scoring a table of matches against the truth. Nothing here knows how matches are found."""

import numpy as np
import pandas as pd

LEVELS = (1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001)


def outcomes(truth: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """The truth's rows, each with what became of its query.

    As in the paper, a row is right if it names the source and is off by half the query at most.
    `similarity`, `evalue`, `reason` and `is_right` are of the best row.
    """
    source = truth[["query_id", "video_id", "offset", "seconds"]]
    rows = source.merge(matches, on="query_id", how="left", suffixes=("_true", ""))
    middle = rows.seconds / 2
    error = (rows.offset + rows.speed * middle - rows.offset_true - middle).astype(float).abs()
    is_source = rows.video_id_true.notna() & (rows.video_id == rows.video_id_true)
    is_right, accepted = is_source & (error <= middle), rows.accepted.eq(True)
    rows = rows.assign(
        is_right=is_right,
        offset_error=error.where(is_right),
        accepted=accepted,
        found=accepted & is_right,
        elsewhere=accepted & ~is_source,
        evalue=rows.evalue.astype(float),
        similarity=rows.similarity.astype(float),
    )
    best = rows.sort_values("rank").drop_duplicates("query_id")
    figures = ["query_id", "is_right", "offset_error", "similarity", "evalue", "reason"]
    in_any_row = rows.groupby("query_id")[["accepted", "found", "elsewhere"]].any()
    judged = truth.merge(best[figures], on="query_id").join(in_any_row, on="query_id")
    return judged.assign(is_copy=judged.video_id.notna())


def rates(judged: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Percentages, counts and errors in seconds for each group of `outcomes`."""
    is_copy = judged.is_copy
    of_copies = {
        "missed": ~judged.found,
        "false rejection": ~judged.accepted,
        "misretrieval": judged.accepted & ~judged.found,
        "accepted elsewhere": judged.elsewhere,
        "retrieved": judged.is_right,
    }
    shares = {name: (100.0 * flags).where(is_copy) for name, flags in of_copies.items()}
    shares["false acceptance"] = (100.0 * judged.accepted).where(~is_copy)
    groups = judged.assign(**shares, is_other=~is_copy).groupby(by, observed=True)
    return groups.agg(
        **{"copies": ("is_copy", "sum"), "non-copies": ("is_other", "sum")},
        **{name: (name, "mean") for name in shares},
        **{f"{kind} offset error": ("offset_error", kind) for kind in ("mean", "median")},
    )


def calibration(judged: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """The percentage of non-copies whose best e-value is at or below each level."""
    others = judged[~judged.is_copy]
    shares = {f"{level:g}": 100.0 * (others.evalue <= level) for level in LEVELS}
    groups = others.assign(**shares).groupby(by, observed=True)
    return groups.agg(
        **{"non-copies": ("query_id", "size")}, **{name: (name, "mean") for name in shares}
    )


def trade_off(judged: pd.DataFrame, merit: pd.Series) -> pd.DataFrame:
    """The percentage of copies missed by the loosest threshold for each false acceptance rate."""
    merit = merit.fillna(-np.inf)
    others = np.sort(merit[~judged.is_copy])[::-1]
    copies = np.sort(merit.where(judged.is_right, -np.inf)[judged.is_copy])
    thresholds, above = np.unique(others, return_index=True)
    missed = np.searchsorted(copies, thresholds, side="right") / len(copies)
    return pd.DataFrame({"false acceptance": 100 * above / len(others), "missed": 100 * missed})
