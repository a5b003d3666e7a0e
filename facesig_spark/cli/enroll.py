import click

from facesig_spark.cli.options import EXCLUDE, MODELS, Cluster, cluster_options
from facesig_spark.cli.words import finish
from facesig_spark.reporting.words import count


@click.command()
@click.argument("catalogue")
@click.argument("folder")
@click.option("--exclude", **EXCLUDE)
@click.option("--models", **MODELS)
@cluster_options
def enroll(
    catalogue: str, folder: str, exclude: tuple[str, ...], models: str | None, cluster: Cluster
) -> None:
    """Name the faces in a catalogue, for its exports.

    FOLDER has a subfolder of pictures for each name. Enrol before or after ingest: no match
    changes.

    \b
    Example:
      facesig enroll archive portraits/
    """
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.sources.portraits import portraits

    Catalogue(catalogue, may_be_new=True)
    portraits(folder, exclude)

    from facesig_spark import enroll

    with cluster.working("Enrolling") as spark:
        done = enroll(spark, catalogue, folder, models=models, exclude=exclude)
    click.echo(f"Enrolled {count(done.names, 'name')} from {count(done.pictures, 'picture')}.")
    finish([(file.origin, file.reason) for file in done.set_aside])
