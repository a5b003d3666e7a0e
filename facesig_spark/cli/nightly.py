import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from facesig_spark.cli.options import (
    Cluster,
    cluster_options,
    metadata_option,
    read_options,
    setting_options,
)
from facesig_spark.cli.report import Wanted, report_options
from facesig_spark.cli.rights import backlog_sentence
from facesig_spark.cli.words import (
    SENTENCES,
    SOME_SET_ASIDE,
    match_sentence,
    outcome_sentences,
    say_notices,
    say_skipped,
    shown,
)
from facesig_spark.errors import ReadFailure
from facesig_spark.reporting.words import count
from facesig_spark.settings import Settings
from facesig_spark.sources.options import ReadOptions

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from facesig_spark.pipelines.nightly.night import Night


@click.command()
@click.argument("catalogue")
@click.argument("inbox")
@click.option("--ingest-new", is_flag=True, help="Add what is no copy to the catalogue.")
@click.option(
    "--search-again",
    is_flag=True,
    help="Search all earlier queries with tonight's settings. Only new copies get a row.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@click.option("--out", metavar="FILE", help="This run's rows, in the columns of match.")
@click.option("--metrics", metavar="FILE", help="The counts, as a Prometheus text file.")
@metadata_option
@report_options
@setting_options("max_evalue", "max_false_share", "any_speed", "settle_seconds", "recheck_days")
@read_options
@cluster_options
def nightly(
    catalogue: str,
    inbox: str,
    ingest_new: bool,
    search_again: bool,
    as_json: bool,
    out: str | None,
    metrics: str | None,
    metadata: str | None,
    report: Wanted | None,
    settings: Settings,
    options: ReadOptions,
    cluster: Cluster,
) -> None:
    """Match whatever is new in an inbox, once.

    Earlier queries are checked against references added since. Rows are appended to the Delta
    table CATALOGUE/results.

    \b
    Examples:
      facesig nightly archive inbox/ --report tonight.html
      facesig nightly archive inbox/ --metadata uploads.csv --out tonight.csv --json
    """
    from facesig_spark import nightly
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines.nightly.inbox import inbox_of
    from facesig_spark.pipelines.nightly.outputs import Outputs
    from facesig_spark.pipelines.report.night import changed_settings_notice, finished_run, of_night
    from facesig_spark.pipelines.rights.metadata import read

    inbox_of(Catalogue(catalogue), inbox)
    table = read(metadata, options)
    Outputs.checked(out, metrics, table)
    with cluster.working("Matching", kernels=True) as spark:
        night = nightly(
            spark,
            catalogue,
            inbox,
            ingest_new=ingest_new,
            search_again=search_again,
            metadata=table,
            out=out,
            metrics=metrics,
            settings=settings,
            options=options,
        )
        if report:
            source = Catalogue(catalogue)
            report.write(source, of_night(spark, source, finished_run(source, night.run)))

    lines = [json.dumps(asdict(night))] if as_json else _sentences(spark, catalogue, night)
    if out and not as_json:
        lines.append(f"Tonight's rows are in {out}")
    click.echo("\n".join(lines))
    if report:
        report.announce(err=as_json)
    say_skipped(night.skipped, err=as_json)
    say_notices(night.notices)
    if night.changed_settings:
        click.echo(f"facesig: {changed_settings_notice(night.changed_settings)}", err=True)
    _name_those_set_aside(night)
    if night.unread:
        _name_some("could not read", night.unread)
        raise ReadFailure(
            f"{count(len(night.unread), 'file')} could not be read. The rest were matched, and "
            "the next run tries again"
        )
    if night.set_aside:
        raise click.exceptions.Exit(SOME_SET_ASIDE)


def _sentences(spark: "SparkSession", catalogue: str, night: "Night") -> list[str]:
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines.nightly.outputs import rows_of
    from facesig_spark.pipelines.outcomes import tally

    lines: list[str] = []
    caveats: list[str] = []
    if night.queries or night.earlier_copies:
        rows = rows_of(spark, Catalogue(catalogue), night.run)
        lines += map(match_sentence, rows.where("accepted").head(SENTENCES))
        tonight = tally(rows.where("NOT rechecked"))
        caveats = outcome_sentences(tonight.unchecked, tonight.false_share)
    lines += [
        f"Matched {count(night.files, 'file')}; {night.waiting:,} still being written.",
        f"{count(night.copies, 'copy', 'copies')} among "
        f"{count(night.queries, 'query', 'queries')}, "
        f"and {night.earlier_copies:,} among those of earlier nights.",
        *caveats,
        backlog_sentence(night.backlog),
        f"Ingested {count(night.ingested, 'video')}.",
    ]
    if night.expired:
        lines.append(f"Too old to be checked again (--recheck-days): {night.expired:,}.")
    if night.not_ingested:
        lines.append(
            f"Not ingested, though no copies, as their ids are taken: {night.not_ingested:,}."
        )
    if night.queries or night.earlier_copies:
        lines.append(f"The rows are in {catalogue.rstrip('/')}/results, with run = {night.run}")
    return lines


def _name_those_set_aside(night: "Night") -> None:
    for reason in dict.fromkeys(night.set_aside.values()):
        click.echo(f"facesig: set aside {shown(reason)}", err=True)
    _name_some("still set aside", night.still_set_aside)


def _name_some(what: str, files: dict[str, str]) -> None:
    reasons = list(dict.fromkeys(files.values()))
    for reason in reasons[:SENTENCES]:
        click.echo(f"facesig: {what} {shown(reason)}", err=True)
    if len(reasons) > SENTENCES:
        click.echo(f"facesig: and {len(reasons) - SENTENCES:,} more. --json lists all", err=True)
