"""The table `runs`, and with it the commit protocol of a night."""

import json
import time
from dataclasses import asdict, dataclass
from typing import Any

from pyspark.sql import SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import ddl
from facesig_spark.settings import Settings


@dataclass(frozen=True)
class History:
    last_finished: int  # later rows of `inbox`, `queries` and `results` don't count
    newest_batch: int  # that the stored queries have met
    crashed_after_batch: int | None  # the catalogue's newest, when runs began that never ended
    next_run: int


def history(catalogue: Catalogue) -> History:
    blocks = catalogue.blocks("runs", "run", "finished", "newest_batch")
    rows = sorted(
        (row["run"], row["finished"], row["newest_batch"])
        for block in blocks
        for row in block.to_pylist()
    )
    last, batch = max(((run, batch) for run, finished, batch in rows if finished), default=(0, 0))
    crashed = next((batch for run, _, batch in rows if run > last), None)
    return History(
        last, batch, crashed, max(time.time_ns() // 1000, rows[-1][0] + 1 if rows else 0)
    )


def record(
    spark: SparkSession,
    catalogue: Catalogue,
    run: int,
    inbox: str,
    settings: Settings,
    newest_batch: int,
    summary: dict[str, Any] | None = None,
) -> None:
    row = (
        run,
        summary is not None,
        inbox,
        json.dumps(asdict(settings)),
        newest_batch,
        summary and json.dumps(summary),
    )
    tables.write(spark.createDataFrame([row], ddl("runs")).coalesce(1), catalogue, "runs")


def clear_unfinished(spark: SparkSession, catalogue: Catalogue) -> None:
    past = history(catalogue)
    if past.crashed_after_batch is not None:
        for table in ("results", "queries", "inbox"):
            if catalogue.files(table):
                later = f"WHERE run > {past.last_finished}"
                tables.execute(spark, catalogue, "DELETE FROM", table, later)
        catalogue.refresh()
