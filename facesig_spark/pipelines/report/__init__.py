"""From results to a page: sum them all, list the first, and draw as many as fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from facesig_spark import sources
from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.catalogue.location import Location
from facesig_spark.errors import InputError
from facesig_spark.pipelines.dedup import Duplicates
from facesig_spark.pipelines.load import Inputs
from facesig_spark.pipelines.report import drawing, files, listing, picturing, stored, unmatched
from facesig_spark.pipelines.report.backlog import of_backlog
from facesig_spark.pipelines.report.duplicates import of_duplicates
from facesig_spark.pipelines.report.matches import of_matches
from facesig_spark.pipelines.report.night import Run, of_night
from facesig_spark.pipelines.report.results import Results
from facesig_spark.pipelines.rights.annotation import with_rights
from facesig_spark.pipelines.rights.footage import with_keys
from facesig_spark.pipelines.video.queries import load_queries
from facesig_spark.reporting.destination import destination
from facesig_spark.reporting.page import Report
from facesig_spark.reporting.playback import find_videos
from facesig_spark.sources import Plan, ReadOptions, Split


def report(
    spark: SparkSession,
    catalogue: str | Path,
    results: stored.Given = None,
    *,
    out: str | Path | None = None,
    queries: Inputs | None = None,
    videos: str | Path | Sequence[str | Path] = (),
    run: int | None = None,
    backlog: bool = False,
    only: str | Sequence[str] = (),
    pictures: bool = True,
    options: ReadOptions | None = None,
) -> Report:
    """`results` is what a verb returned or wrote; with none, a nightly run, the latest by default.

    `backlog` shows what is still to review, of all nights.
    `queries` are the inputs of `match`, and `videos` are folders of files to play. `only` lists
    just the pairs with one of these ids, in which `*` stands for anything. Without
    `pictures`, the page holds no frames and has no previews.
    """
    request = Request.checked(catalogue, results, out, queries, videos, run, backlog, options)
    return request.carry_out(spark, [only] if isinstance(only, str) else only, pictures)


def picture(
    spark: SparkSession,
    catalogue: str | Path,
    results: stored.Given,
    video_id: str,
    *,
    queries: Inputs | None = None,
    options: ReadOptions | None = None,
) -> Report:
    """For a notebook: the aligned signatures of one query's or video's pairs, and no summary."""
    page = report(
        spark, catalogue, results, queries=queries, only=video_id, pictures=False, options=options
    )
    if not page.pairs:
        raise InputError(f"the results have no query or video {video_id!r}")
    return replace(page, is_picture=True)


@dataclass(frozen=True)
class Request:
    """What a user asks for. It is checked without Spark, so that a slip is refused at once."""

    catalogue: Catalogue
    named: stored.Named
    target: Location | None
    queries: DataFrame | Plan | None
    at_hand: dict[str, str]
    options: ReadOptions | None

    @classmethod
    def checked(
        cls,
        catalogue: str | Path,
        results: stored.Given,
        out: str | Path | None,
        queries: Inputs | None,
        videos: str | Path | Sequence[str | Path],
        run: int | None,
        backlog: bool,
        options: ReadOptions | None,
    ) -> "Request":
        source, target = Catalogue(catalogue), None if out is None else destination(out)
        named = stored.identify(
            source, results, run, has_queries=queries is not None, backlog=backlog
        )
        at_hand = find_videos(_paths(videos))
        if queries is None or isinstance(queries, DataFrame):
            return cls(source, named, target, queries, at_hand, options)
        return cls(source, named, target, sources.plan(_paths(queries), options), at_hand, options)

    def carry_out(self, spark: SparkSession, only: Sequence[str], pictures: bool) -> Report:
        inputs = self.queries.splits if isinstance(self.queries, Plan) else []
        page = page_of(
            self.catalogue, self._results(spark), inputs, self.at_hand, only, pictures=pictures
        )
        if self.target:
            page.write(self.target)
        return page

    def _results(self, spark: SparkSession) -> Results:
        if isinstance(self.named, Run):
            return of_night(spark, self.catalogue, self.named)
        if isinstance(self.named, stored.Backlog):
            return of_backlog(spark, self.catalogue, self.named.latest)
        if isinstance(self.named, Duplicates | stored.Folder):
            return of_duplicates(spark, self.catalogue, stored.duplicates(spark, self.named))
        rows, signatures = stored.matches(spark, self.named), None
        if self.queries is not None:
            loaded, _ = load_queries(spark, self.catalogue, self.queries, self.options)
            signatures = loaded.signatures
            if rows.where("query_footage IS NOT NULL").isEmpty():  # version 0.2.0 wrote none
                rows = with_keys(rows, loaded)
        return of_matches(self.catalogue, with_rights(rows, self.catalogue), signatures)


def _paths(given: object) -> list[str]:
    return [str(path) for path in given] if isinstance(given, list | tuple) else [str(given)]


def page_of(
    catalogue: Catalogue,
    results: Results,
    inputs: Sequence[Split],
    at_hand: dict[str, str],
    only: Sequence[str] = (),
    *,
    pictures: bool = True,
) -> Report:
    spark, summary = results.pairs.sparkSession, results.summary
    held = files.held(spark, catalogue)
    pairs, left_out = listing.listed(held, results, only)
    left_out += drawing.draw(catalogue, results, pairs)
    found = files.behind(summary.kind, pairs, held, inputs, at_hand)
    left_out += files.misnamed(pairs, found, at_hand)
    previews, unpictured = picturing.add_pictures(spark, pairs, found) if pictures else ({}, [])
    if summary.kind != "dedup":
        unmatched.add_verdicts(spark, catalogue, pairs, found)
    return Report(
        catalogue.location.shown,
        summary,
        pairs,
        left_out + unpictured,
        found,
        previews,
        results.without_duplicates,
        results.claim_columns,
    )
