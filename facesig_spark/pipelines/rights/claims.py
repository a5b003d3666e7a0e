"""The takedown list, and the backlog of what is still to review."""

from collections.abc import Callable
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from facesig_spark.catalogue import tables
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.schemas import columns, ddl
from facesig_spark.errors import InputError
from facesig_spark.pipelines.batches import computed, map_groups
from facesig_spark.pipelines.rights import annotation, metadata, stored
from facesig_spark.pipelines.video import known_files
from facesig_spark.sources import ReadOptions
from facesig_spark.sources.rights.dates import one_day
from facesig_spark.tasks.columns import Columns
from facesig_spark.tasks.rights import claim_rows
from facesig_spark.tasks.rights.allowance import AllowList
from facesig_spark.tasks.rights.cases import CONFIRMED, STATES, TO_REVIEW, UNCHECKED

Night = date | int | str | None  # a day, in UTC, or a run's number
USERS_TABLES = ("query_verdicts", "allow_list", "query_metadata")  # that bear on the cases
_WORKINGS = (
    "state STRING, run BIGINT, first_run BIGINT, claim STRING, preference INT, "
    "names ARRAY<STRING>, values ARRAY<STRING>"
)


class Counts(NamedTuple):
    by_state: dict[str, int]
    new_to_review: int  # that the last of the runs was the first to find


def claims(
    spark: SparkSession,
    catalogue: str | Path,
    *,
    to_review: bool = False,
    since: Night = None,
    until: Night = None,
    fps: float | str | None = None,
) -> DataFrame:
    """The table `claims`, computed: the confirmed copies or, `to_review`, those with no verdict.

    A claim belongs to the night that first found it, so two ranges never share one.
    `fps` is the frame rate of the videos and uploads that have no known rate.
    """
    source, (first, last) = Catalogue(catalogue), runs_between(since, until)
    rows = _with_rates(_open_rows(spark, source), source, ReadOptions(fps=fps).rate)
    found = _by_task(claim_rows.cases, rows, source).where(F.col("first_run").between(first, last))
    found = found.where(F.col("state") == (TO_REVIEW if to_review else CONFIRMED))
    found = computed(_with_metadata(found, rows, source))
    return computed(found.orderBy("query_id", "file", "query_start", "video_id"))


def backlog(spark: SparkSession, catalogue: Catalogue) -> DataFrame:
    """The rows of each match still to review, and of each unchecked upload, as `with_rights`."""
    cases = _by_task(claim_rows.cases, _open_rows(spark, catalogue), catalogue)
    same = [*stored.QUERY, "run", "video_id"]
    cases = cases.where(F.col("state") != CONFIRMED).select(F.struct(*same).alias("case"))
    rows = stored.results(spark, catalogue)
    rows = rows.join(cases, F.struct(*same) == F.col("case"), how="left_semi")
    return annotation.with_rights(computed(rows), catalogue)


def counts(spark: SparkSession, catalogue: Catalogue, up_to_run: int | None = None) -> Counts:
    cases = _by_task(claim_rows.cases, _open_rows(spark, catalogue, up_to_run), catalogue)
    is_new = (F.col("first_run") == (up_to_run or 0)) & (F.col("state") == TO_REVIEW)
    found = cases.groupBy("state").agg(F.count("*"), F.count_if(is_new)).collect()
    by_state = dict.fromkeys(STATES, 0) | {state: count for state, count, _ in found}
    return Counts(by_state, sum(new for _, _, new in found))


def drafts(rows: DataFrame, catalogue: Catalogue) -> DataFrame:
    """For rows of `with_rights`, the claim of each pair that isn't allowed, were it confirmed.

    Of those with one `claim`, which are duplicates, the least `preference` is to be sent.
    """
    own = rows.select(F.struct("query_footage", "query_id", "video_id").alias("pair"))
    if "run" in rows.columns:  # with the other nights on which each upload was seen
        nights = stored.results(rows.sparkSession, catalogue)
        rows = annotation.with_query_metadata(
            nights.join(rows, "query_footage", how="left_semi"), catalogue
        )
    found = _by_task(claim_rows.drafts, _with_rates(rows, catalogue, None), catalogue)
    is_own = F.struct("query_footage", "query_id", "video_id") == F.col("pair")
    return _with_metadata(
        found.join(own, is_own, "left_semi"), rows, catalogue, "claim", "preference"
    )


def runs_between(since: Night, until: Night) -> tuple[int, int]:
    first = _as_run("--since", since, time.min) if since else 0
    last = _as_run("--until", until, time.max) if until else 2**62
    if first > last:
        raise InputError(f"--until {until} is before --since {since}")
    return first, last


def _as_run(option: str, night: date | int | str, time_of_day: time) -> int:
    if not isinstance(night, date):
        if str(night).isdecimal() and len(str(night)) == 16:
            return int(night)
        try:
            night = one_day(str(night))
        except ValueError as error:
            raise InputError(f"{option} {error}") from None
    began = datetime.combine(night, time_of_day, UTC) - datetime.fromtimestamp(0, UTC)
    return began // began.resolution


def _open_rows(
    spark: SparkSession, catalogue: Catalogue, up_to_run: int | None = None
) -> DataFrame:
    """Most uploads are plainly no copies, and go no further unless a reviewer said otherwise."""
    rows = stored.results(spark, catalogue, up_to_run)
    is_open = F.col("accepted") | F.col("outcome").eqNullSafe(UNCHECKED)
    found = rows.where(is_open)
    if catalogue.files("query_verdicts"):
        judged = tables.read(spark, catalogue, "query_verdicts")
        others = rows.where(~is_open).join(judged, "query_footage", how="left_semi")
        found = found.unionByName(others)
    return annotation.with_query_metadata(found, catalogue)


def _by_task(
    task: Callable[[AllowList, pa.Table], Columns], rows: DataFrame, catalogue: Catalogue
) -> DataFrame:
    return map_groups(
        annotation.for_tasks(rows, catalogue),
        "query_footage",
        partial(task, stored.allow_list(catalogue)),
        f"{ddl('claims')}, {_WORKINGS}",
    )


def _with_rates(rows: DataFrame, catalogue: Catalogue, default: float | None) -> DataFrame:
    spark = rows.sparkSession
    probed = known_files.current(spark, catalogue).select("video_id", "frame_rate")
    told = tables.read(spark, catalogue, "video_metadata")
    told = told.where(F.col("name") == metadata.FRAME_RATE).selectExpr("video_id", "value AS told")
    rates = {
        "query_frame_rate": F.coalesce("query_frame_rate", F.lit(default)),
        "video_frame_rate": F.coalesce("frame_rate", F.col("told").cast("double"), F.lit(default)),
    }
    rows = rows.join(probed, "video_id", how="left").join(told, "video_id", how="left")
    return rows.withColumns(rates).drop("frame_rate", "told")


def _with_metadata(
    found: DataFrame, rows: DataFrame, catalogue: Catalogue, *kept: str
) -> DataFrame:
    cells = F.map_from_arrays("names", "values")
    names = annotation.metadata_columns(rows, ("query",))
    own = (cells[name.removeprefix("query_")].alias(name) for name in names)
    return annotation.with_video_metadata(found.select(*columns("claims"), *kept, *own), catalogue)
