"""The results of `match`."""

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.pipelines.forgotten import without_forgotten
from facesig_spark.pipelines.report.results import Results, gathered_segments
from facesig_spark.pipelines.rights import claims
from facesig_spark.pipelines.rights.annotation import metadata_columns
from facesig_spark.reporting.content import Summary
from facesig_spark.reporting.words import count
from facesig_spark.sources.failures import SET_ASIDE

OUTCOMES = ("copy", "not a copy", "unchecked", "set aside")
# A rejected place is shown only as a near miss. Chance always offers some brief one.
FAR_EVALUE, FAR_EVALUE_IF_BRIEF, BRIEF_SECONDS = 10.0, 0.1, 10
# Version 0.2.0 wrote no outcome. These are the starts of the reasons that it gave for not knowing.
UNJUDGED = "^(too plain|can't be judged|the catalogue is empty)"
_OF_A_SEGMENT = ("similarity", "assignment", "face_evalue", "motion_evalue", "allowed")
_OF_A_PLACE = ("video_id", "query_start", "query_end", "evalue")


def of_matches(catalogue: Catalogue, rows: DataFrame, queries: DataFrame | None) -> Results:
    """`rows` are as `with_rights` gives them."""
    rows = rows.withColumn("query_key", F.col("query_id"))
    totals = outcomes(rows)
    among = count(sum(totals.values()), "query", "queries")
    hint = "For the queries' lanes and pictures, give their files with --queries INPUT."
    summary = Summary(
        "match",
        f"{count(totals['copy'], 'copy', 'copies')} among {among}",
        [],
        totals,
        notes=[hint] if queries is None else [],
    )
    signatures = None if queries is None else without_forgotten(queries, catalogue)
    return results_of(catalogue, summary, rows, signatures)


def results_of(
    catalogue: Catalogue, summary: Summary, rows: DataFrame, queries: DataFrame | None
) -> Results:
    """Each pair comes with the claims that it would give, were it confirmed."""
    rows = _as_shown(rows)
    drafts = claims.drafts(rows.where("video_id IS NOT NULL").drop("query_key"), catalogue)
    if "run" not in rows.columns:  # only a night knows when it saw an upload
        drafts = drafts.withColumns(dict.fromkeys(["first_seen", "last_seen"], F.lit("")))
    names = drafts.drop("claim", "preference").columns
    draft = F.struct("claim", "preference", F.to_json(F.struct(*names)).alias("cells"))
    same = ["query_footage", "query_id", "video_id"]
    by_pair = drafts.groupBy(same).agg(F.sort_array(F.collect_list(draft)).alias("claims"))
    pairs = _pairs(rows).join(by_pair, same, how="left")
    return Results(summary, pairs, queries, claim_columns=names)


def _as_shown(rows: DataFrame) -> DataFrame:
    """Each row has one of OUTCOMES, and a place only if that is worth a look."""
    reason, given = F.col("reason"), F.col("outcome")
    outcome = (
        F.when(F.col("accepted"), "copy")
        .when(reason.startswith(SET_ASIDE), "set aside")
        .when(given.isin("not a copy", "unchecked"), given)
        .when(reason.rlike(UNJUDGED), "unchecked")
        .otherwise("not a copy")
    )
    seconds = F.col("query_end") - F.col("query_start")
    is_empty = (seconds < 1) | F.expr("similarity < 0.005 AND motion_evalue IS NULL")
    far = F.when(seconds < BRIEF_SECONDS, FAR_EVALUE_IF_BRIEF).otherwise(FAR_EVALUE)
    is_far = F.expr("NOT accepted AND verdict IS NULL") & (is_empty | (F.col("evalue") > far))
    places = {name: F.when(is_far, None).otherwise(F.col(name)) for name in _OF_A_PLACE}
    return rows.withColumns({"outcome": outcome, **places}).where(
        "rank = 1 OR video_id IS NOT NULL"
    )


def outcomes(rows: DataFrame) -> dict[str, int]:
    """How many queries have each."""
    best = (
        _as_shown(rows)
        .groupBy("query_key")
        .agg(F.min_by("outcome", F.struct(~F.col("accepted"), "rank")).alias("outcome"))
    )
    found = dict(map(tuple, best.groupBy("outcome").count().collect()))
    return {name: found.get(name, 0) for name in OUTCOMES}


def _pairs(rows: DataFrame) -> DataFrame:
    """A pair that is a copy shows only its accepted segments."""
    pair = ["query_key", "video_id"]
    carried = ["outcome", "reason", "query_footage", "verdict", "reviewer", "note"]
    carried += [name for name in ("file", "rechecked") if name in rows.columns]
    about = [
        F.first(_metadata(rows, side)).alias(f"{side}_metadata") for side in ("query", "video")
    ]
    return (
        rows.withColumn("is_copy", F.max("accepted").over(Window.partitionBy(pair)))
        .where("accepted = is_copy")
        .groupBy(*pair, "query_id", "is_copy")
        .agg(
            *(F.min_by(name, "rank").alias(name) for name in carried),
            F.min("allowed").alias("allowed"),
            *about,
            *gathered_segments(*_OF_A_SEGMENT),
        )
    )


def _metadata(rows: DataFrame, side: str) -> Column:
    """Names and values. Those of a video that is not shown are left out."""
    names = metadata_columns(rows, (side,))
    cells = F.array(*(F.array(F.lit(name.partition("_")[2]), F.col(name)) for name in names))
    known = F.filter(cells.cast("array<array<string>>"), lambda cell: cell[1].isNotNull())
    return F.when(F.col(f"{side}_id").isNotNull() & (F.size(known) > 0), known)
