import click

from facesig_spark.cli.options import Cluster, cluster_options, read_options
from facesig_spark.cli.words import finish
from facesig_spark.reporting.words import count
from facesig_spark.sources.options import ReadOptions


@click.command()
@click.argument("catalogue")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--replace", is_flag=True, help="Overwrite known videos whose content differs.")
@read_options
@cluster_options
def ingest(
    catalogue: str, inputs: tuple[str, ...], replace: bool, options: ReadOptions, cluster: Cluster
) -> None:
    """Add videos or their signatures to a catalogue.

    INPUT is a file, a folder, a glob or a Delta table. CATALOGUE is created if it is new.
    Signatures go in all or nothing. Video files go in by batches: rerun a stopped ingest to resume.

    \b
    Example:
      facesig ingest archive videos/ logs/ episodes.parquet
    """
    from facesig_spark import ingest, sources
    from facesig_spark.catalogue.folder import Catalogue

    Catalogue(catalogue, may_be_new=True)
    splits = sources.plan(inputs, options)
    with cluster.working("Ingesting") as spark:
        done = ingest(spark, catalogue, splits, replace=replace, options=options)
    click.echo(
        f"Added {count(done.added, 'video')}, replaced {done.replaced:,} and left "
        f"{done.unchanged:,} unchanged; wrote {count(done.quartets, 'quartet')}."
    )
    finish([(file.origin, file.reason) for file in done.set_aside])
