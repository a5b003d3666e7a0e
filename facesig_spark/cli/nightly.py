import json
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from facesig_spark.cli.options import Cluster, cluster_options, read_options, setting_options
from facesig_spark.cli.report import Wanted, report_options
from facesig_spark.cli.words import SENTENCES, SOME_SET_ASIDE, match_sentence, shown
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
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@report_options
@setting_options("max_evalue", "any_speed", "settle_seconds")
@read_options
@cluster_options
def nightly(
    catalogue: str,
    inbox: str,
    ingest_new: bool,
    as_json: bool,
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
      facesig nightly archive inbox/ --json
    """
    from facesig_spark import nightly
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines.report.night import finished_run, of_night

    Catalogue(catalogue)
    with cluster.working("Matching", kernels=True) as spark:
        night = nightly(
            spark, catalogue, inbox, ingest_new=ingest_new, settings=settings, options=options
        )
        if report:
            source = Catalogue(catalogue)
            report.write(source, of_night(spark, source, finished_run(source, night.run)))

    lines = [json.dumps(asdict(night))] if as_json else _sentences(spark, catalogue, night)
    click.echo("\n".join(lines))
    if report:
        report.announce(err=as_json)
    _name_those_set_aside(night)
    if night.set_aside:
        raise click.exceptions.Exit(SOME_SET_ASIDE)


def _sentences(spark: "SparkSession", catalogue: str, night: "Night") -> list[str]:
    from facesig_spark.catalogue import tables
    from facesig_spark.catalogue.folder import Catalogue

    lines: list[str] = []
    if night.copies or night.earlier_copies:
        rows = tables.read(spark, Catalogue(catalogue), "results")
        rows = rows.where(f"accepted AND run = {night.run}").orderBy("query_id", "file", "rank")
        lines += map(match_sentence, rows.head(SENTENCES))
    lines += [
        f"Matched {count(night.files, 'file')}; {night.waiting:,} still being written.",
        f"{count(night.copies, 'copy', 'copies')} among "
        f"{count(night.queries, 'query', 'queries')}, "
        f"and {night.earlier_copies:,} among those of earlier nights.",
        f"Ingested {count(night.ingested, 'video')}.",
    ]
    if night.queries or night.earlier_copies:
        lines.append(f"The rows are in {catalogue.rstrip('/')}/results, with run = {night.run}")
    return lines


def _name_those_set_aside(night: "Night") -> None:
    for reason in dict.fromkeys(night.set_aside.values()):
        click.echo(f"facesig: set aside {shown(reason)}", err=True)
    earlier = list(dict.fromkeys(night.still_set_aside.values()))
    for reason in earlier[:SENTENCES]:
        click.echo(f"facesig: still set aside {shown(reason)}", err=True)
    if len(earlier) > SENTENCES:
        click.echo(f"facesig: and {len(earlier) - SENTENCES:,} more. --json lists all", err=True)
