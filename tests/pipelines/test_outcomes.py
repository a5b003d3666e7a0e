"""The step that looks at a whole run, on rows that are written out by hand."""

import numpy as np
import pandas as pd
import pytest

from facesig_spark.pipelines import outcomes
from facesig_spark.settings import Settings
from facesig_spark.tasks import decisions, run_statistics

SURE = {"evalue": 1e-20, "reason": None, "nats_per_edge": 1.5, "strangers": 0.0}
FAR = SURE | {"evalue": 50.0, "reason": decisions.CHANCE}


def concluded(spark, rows, **flags):
    rows = pd.DataFrame(
        [{"rank": 1, "solid_edges": 20.0, "needed_nats": 15.0} | row for row in rows]
    )
    rows["query_id"] = rows.get("query_id", pd.Series(index=rows.index)).fillna(
        rows.index.to_series().map(str)
    )
    rows = spark.createDataFrame(rows.assign(accepted=rows.reason.isna()))
    result = outcomes.concluded(rows, Settings.load(**flags))
    return result.toPandas().set_index("query_id"), outcomes.tally(result)


def test_a_large_run_with_few_copies_asks_more_of_each(spark):
    marginal = SURE | {"evalue": 5e-4}
    rows = [marginal | {"query_id": "marginal"}, marginal | {"query_id": "two", "rank": 2}]
    rows += [SURE | {"query_id": "two"}, *[SURE | {"evalue": 1e-5}] * 24, *[FAR] * 5000]
    held, tally = concluded(spark, rows)
    assert held.loc["marginal", ["outcome", "reason"]].tolist() == [
        "unchecked",
        decisions.RUN_TOO_LARGE,
    ]
    assert held.loc[["two"], "outcome"].tolist() == ["copy"]
    assert (tally.copies, tally.false_share) == (25, pytest.approx(0.002, rel=0.01))
    assert concluded(spark, rows, max_false_share=1)[0].accepted.sum() == 27


def test_what_would_have_been_found_is_learnt_from_the_runs_sure_matches(spark):
    rows = [
        FAR | {"query_id": "far"},
        FAR | {"query_id": "brief", "solid_edges": 6.0},
        FAR | {"query_id": "near", "evalue": 0.01},
        SURE | {"query_id": "other day", "reason": decisions.OTHER_NAMES, "strangers": 0.8},
    ]

    def ruled_out(sure):
        return set(concluded(spark, rows + sure)[0].query("outcome == 'not a copy'").index)

    assert ruled_out([SURE] * 30) == {"far", "other day"}
    assert ruled_out([SURE] * 3) == ruled_out([SURE | {"nats_per_edge": 0.5}] * 30) == set()


@pytest.mark.parametrize("copies", [0, 50, 5000])
def test_the_share_of_false_matches_is_held(copies):
    rng, shares = np.random.default_rng(copies), []
    for _ in range(200):
        chance, true = rng.random(50_000), np.exp(rng.normal(-16, 6, copies))
        evalues = np.concatenate([each[each < 1e-3] for each in (chance, true)])
        limit = run_statistics.greatest_evalue(
            evalues, np.ones(len(evalues)), 50_000 + copies, 0.01
        )
        shares.append((chance <= limit).sum() / max(1, (evalues <= limit).sum()))
    assert np.mean(shares) <= (0.011 if copies else 0.03)
    assert (true <= limit).sum() >= 0.55 * copies
