import json
from dataclasses import asdict

import click

from facesig_spark.cli.options import Cluster, cluster_options, read_options, setting_options
from facesig_spark.cli.words import SOME_SET_ASIDE, count, shown
from facesig_spark.settings import Settings
from facesig_spark.sources.options import ReadOptions


@click.command()
@click.argument("catalogue")
@click.argument("inbox")
@click.option("--ingest-new", is_flag=True, help="Add what is no copy to the catalogue.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as one JSON object.")
@setting_options("max_evalue", "any_speed", "settle_seconds")
@read_options
@cluster_options
def nightly(
    catalogue: str,
    inbox: str,
    ingest_new: bool,
    as_json: bool,
    settings: Settings,
    options: ReadOptions,
    cluster: Cluster,
) -> None:
    """Match whatever is new in an inbox, once.

    Earlier queries are checked against references added since. Rows are appended to the Delta
    table CATALOGUE/results.

    \b
    Example:
      facesig nightly archive inbox/ --json
    """
    from facesig_spark import nightly
    from facesig_spark.catalogue.folder import Catalogue

    Catalogue(catalogue)
    spark = cluster.start(kernels=True)
    night = nightly(
        spark, catalogue, inbox, ingest_new=ingest_new, settings=settings, options=options
    )
    sentences = (
        f"Matched {count(night.files, 'file')}; {night.waiting:,} still being written.\n"
        f"{count(night.copies, 'copy', 'copies')} among "
        f"{count(night.queries, 'query', 'queries')}, "
        f"and {night.earlier_copies:,} among those of earlier nights.\n"
        f"Ingested {count(night.ingested, 'video')}. "
        f"The rows are in {catalogue.rstrip('/')}/results, with run = {night.run}"
    )
    click.echo(json.dumps(asdict(night)) if as_json else sentences)
    for reason in dict.fromkeys(night.set_aside.values()):
        click.echo(f"facesig: set aside {shown(reason)}", err=True)
    if night.set_aside:
        raise click.exceptions.Exit(SOME_SET_ASIDE)
