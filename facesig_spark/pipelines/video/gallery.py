"""The table `looks`, of which the driver reads no embedding.

A video's persons rest only on looks of its own batch and earlier ones. So looks count up to the
newest batch in `videos`, and removing or replacing a video takes none from any other.
"""

import time
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.tables import Edit
from facesig_spark.errors import InputError

PORTRAIT_BATCH = 0


def greatest(catalogue: Catalogue, table: str, column: str) -> int:
    found = (pc.max(block[column]).as_py() or 0 for block in catalogue.blocks(table, column))
    return max(found, default=0)


def next_batch(catalogue: Catalogue) -> int:
    """Batches rise, even if the clock is set back."""
    return max(time.time_ns() // 1000, catalogue.totals().newest_batch + 1)


def committed(catalogue: Catalogue, *columns: str) -> Iterator[pa.Table]:
    newest = catalogue.totals().newest_batch
    counts = (pc.field("batch") <= newest) & pc.field("person").is_valid()
    for block in catalogue.blocks("looks", *sorted({"batch", "person", *columns})):
        yield block.filter(counts)


def has_portraits(catalogue: Catalogue) -> bool:
    return any(block["number"].null_count for block in committed(catalogue, "number"))


def refuse_another_model(catalogue: Catalogue, identifier: str) -> None:
    for block in committed(catalogue, "model"):
        if len(block):
            if (held := block["model"][0].as_py()) != identifier:
                raise InputError(
                    f"{catalogue.location.shown} holds faces of the model {held}, which can't be "
                    f"compared with those of {identifier}. Name its folder with --models"
                )
            return


def recorded_uses(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """Each `video_id` with the `number` of each look that its faces have."""
    videos, uses = (tables.read(spark, catalogue, name) for name in ("videos", "video_looks"))
    current = uses.join(videos, ["video_id", "batch"], how="left_semi")
    return current.select("video_id", F.explode("numbers").alias("number"))


def unrecorded_casts(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """Format 1 kept no such record. Each other video's `video_id` and `batch`, by `person`."""
    videos, uses = (tables.read(spark, catalogue, name) for name in ("videos", "video_looks"))
    others = videos.join(uses, ["video_id", "batch"], how="left_anti")
    return others.select("video_id", "batch", F.explode("persons").alias("person"))


def erase_abandoned(spark: SparkSession, catalogue: Catalogue) -> None:
    """Before any commit to `videos`, which would make a killed run's looks count."""
    if not catalogue.files("looks"):
        return
    newest = catalogue.totals().newest_batch
    abandoned = (pc.field("batch") > newest) & pc.field("person").is_valid()
    if any(len(block.filter(abandoned)) for block in catalogue.blocks("looks", "batch", "person")):
        looks = tables.located(spark, catalogue, "looks")
        tables.apply(catalogue, erasure(looks.where(F.col("batch") > newest)))


def erasure(looks: DataFrame) -> Edit:
    """Blanks these located looks. They stay, so that no number is used again."""
    blank = dict.fromkeys(("tag", "person", "embedding"), F.lit(None))
    blanked = tables.conformed(looks.withColumns(blank), "looks")
    return Edit("looks", dropped=looks, added=blanked, erases=True)
