"""The table `looks`. The driver reads it a block at a time.

A video's persons rest only on looks of its own batch and earlier ones. So looks count up to the
newest batch in `videos`, and removing or replacing a video takes none from any other.
"""

import time
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.errors import InputError

PORTRAIT_BATCH = 0


def greatest(catalogue: Catalogue, table: str, column: str) -> int:
    found = (pc.max(block[column]).as_py() or 0 for block in catalogue.blocks(table, column))
    return max(found, default=0)


def next_batch(catalogue: Catalogue) -> int:
    """Batches rise, even if the clock is set back."""
    return max(time.time_ns() // 1000, greatest(catalogue, "videos", "batch") + 1)


def committed(catalogue: Catalogue, *columns: str) -> Iterator[pa.Table]:
    newest = greatest(catalogue, "videos", "batch")
    counts = (pc.field("batch") <= newest) & pc.field("person").is_valid()
    for block in catalogue.blocks("looks", *sorted({"batch", "person", *columns})):
        yield block.filter(counts)


def refuse_another_model(catalogue: Catalogue, identifier: str) -> None:
    for block in committed(catalogue, "model"):
        if len(block):
            if (held := block["model"][0].as_py()) != identifier:
                raise InputError(
                    f"{catalogue.location.shown} holds faces of the model {held}, which can't be "
                    f"compared with those of {identifier}. Name its folder with --models"
                )
            return


def erase_abandoned(spark: SparkSession, catalogue: Catalogue) -> None:
    """Before any commit to `videos`, which would make a killed run's looks count."""
    if not catalogue.files("looks"):
        return
    newest = greatest(catalogue, "videos", "batch")
    abandoned = (pc.field("batch") > newest) & pc.field("person").is_valid()
    if any(len(block.filter(abandoned)) for block in catalogue.blocks("looks", "batch", "person")):
        erase(spark.range(newest, newest + 1), catalogue, "old.batch > new.id")
        catalogue.refresh()


def erase(rows: DataFrame, catalogue: Catalogue, condition: str) -> None:
    """Blank the looks that meet one of the rows. They stay, so that no number is used again."""
    if catalogue.files("looks"):
        blank = "UPDATE SET tag = NULL, person = NULL, embedding = NULL"
        tables.merge(rows, catalogue, "looks", f"ON {condition} WHEN MATCHED THEN {blank}")
