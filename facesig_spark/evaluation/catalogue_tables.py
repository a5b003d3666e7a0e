"""What became of a real catalogue's excerpts, as tables."""

import pandas as pd
import pyarrow as pa

from facesig_spark.evaluation.metrics import calibration, outcomes, rates
from facesig_spark.evaluation.results import Table
from facesig_spark.sources.cells.spreadsheet_text import protect
from facesig_spark.tasks.decisions import RECURRING, TOO_PLAIN


def catalogue_tables(truth: pd.DataFrame, matches: pd.DataFrame) -> dict[str, Table]:
    judged = outcomes(truth, _without_mirrors(truth, matches))
    judged = judged.assign(length=judged.cell)
    copies, peopled = judged[judged.is_copy], judged[judged.quartets > 0]
    measured, sought = rates(peopled, ["length"]), peopled[peopled.is_copy]

    def share(rows: pd.DataFrame, flags: pd.Series) -> pd.Series:
        return 100 * flags.groupby(rows.length).mean()

    by_length = {
        "excerpts": copies.groupby("length").size(),
        "show nobody": share(copies, copies.quartets == 0),
        "missed": measured["missed"],
        "as too plain": share(sought, ~sought.accepted & (sought.reason == TOO_PLAIN)),
        "as recurring": share(sought, ~sought.accepted & (sought.reason == RECURRING)),
    } | dict(measured[["false acceptance", "accepted elsewhere", "median offset error"]].items())
    tables = {
        "lengths": Table(
            "By query length (s). Rates are percentages, from `missed` on of the excerpts that "
            "show someone. The offset error is in seconds.",
            pd.DataFrame(by_length),
            "lengths",
        ),
        "elsewhere": Table(
            "Excerpts accepted in another video than their own: footage held twice, or errors.",
            _elsewhere(copies, matches),
            is_printed=False,
        ),
    }
    if judged.evalue.notna().any():
        tables["calibration"] = Table(
            "Non-copies (%) with an e-value at or below each level, by query length (s).",
            calibration(peopled, ["length"]),
            "calibration",
        )
    return tables


def _without_mirrors(truth: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    """A reversal laid over its own source counts each coincidence twice, once from each end."""
    copies = truth.dropna(subset="offset")
    reversals = copies.query_id.str.replace(r"copy(?= \d+$)", "reversal", regex=True)
    end = matches.query_id.map(dict(zip(reversals, copies.offset + copies.seconds, strict=True)))
    is_mirror = (matches.video_start < end - matches.query_start) & (
        matches.video_end > end - matches.query_end
    )
    return matches[~is_mirror]


def _elsewhere(copies: pd.DataFrame, matches: pd.DataFrame) -> pd.DataFrame:
    sources = copies[["query_id", "video_id", "offset"]].set_axis(
        ["query_id", "source", "origin"], axis=1
    )
    rows = sources.merge(matches[matches.accepted], on="query_id").query("source != video_id")
    rows = rows.assign(
        source_start=rows.origin + rows.query_start, source_end=rows.origin + rows.query_end
    )
    for name in ("source", "video_id"):
        rows[name] = protect(pa.array(rows[name], pa.string())).to_pylist()
    names = ["source_start", "source_end", "video_id", "video_start", "video_end", "evidence"]
    return rows.sort_values(["source", "source_start"]).set_index("source")[names]
