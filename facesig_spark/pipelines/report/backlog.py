"""What is still to review, of all nights."""

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.batches import computed
from facesig_spark.pipelines.nightly.reading import qualified_id
from facesig_spark.pipelines.nightly.recheck import stored_queries
from facesig_spark.pipelines.report.matches import outcomes, results_of
from facesig_spark.pipelines.report.night import Run
from facesig_spark.pipelines.report.results import Results
from facesig_spark.pipelines.rights import claims, stored
from facesig_spark.reporting.content import Summary
from facesig_spark.reporting.words import count


def of_backlog(spark: SparkSession, catalogue: Catalogue, latest: Run) -> Results:
    newest = (
        stored.results(spark, catalogue)
        .groupBy(stored.QUERY)
        .agg(F.max_by("query_footage", "run").alias("newest"))
    )
    # Only the newest footage of a file has its lanes. What the file held before is another query.
    earlier = F.nullif(F.col("query_footage"), F.col("newest"))
    columns = {
        "query_key": F.concat_ws("\n", qualified_id("query_id"), earlier),
        "assignment": F.lit(None).cast("string"),
    }
    rows = claims.backlog(spark, catalogue).join(newest, stored.QUERY, how="left")
    rows = computed(rows.withColumns(columns).drop("newest"), now=False)
    totals = {name: total for name, total in outcomes(rows).items() if total}
    summary = Summary("backlog", f"{count(sum(totals.values()), 'upload')} to review", [], totals)
    return results_of(catalogue, summary, rows, stored_queries(spark, catalogue, latest.number))
