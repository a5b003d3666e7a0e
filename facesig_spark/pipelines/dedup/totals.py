"""The counts of a dedup run, for the console and the report."""

from pyspark.sql import Row
from pyspark.sql import functions as F

from facesig_spark.pipelines.dedup import Duplicates

RELATIONS = ("duplicate", "contains", "overlaps")


def totals_of(found: Duplicates) -> Row:
    """`seconds` and `bytes` are those of the spare videos."""
    totals = found.pairs.agg(
        *(F.count_if(F.col("relation") == name).alias(name) for name in RELATIONS)
    ).crossJoin(
        found.groups.selectExpr(
            "count(*) AS grouped",
            "count_if(keep) AS groups",
            "count_if(NOT keep) AS spare",
            "coalesce(sum(if(keep, 0, seconds)), 0) AS seconds",
            "coalesce(sum(if(keep, 0, bytes)), 0) AS bytes",
        )
    )
    for name in ("covered", "recurring", "unchecked"):
        totals = totals.crossJoin(getattr(found, name).selectExpr(f"count(*) AS {name}"))
    return totals.collect()[0]
