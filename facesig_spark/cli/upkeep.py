import click

from facesig_spark.cli.options import Cluster, cluster_options, setting_options
from facesig_spark.reporting.words import count
from facesig_spark.settings import Settings


@click.command()
@click.argument("catalogue")
@click.argument("ids", metavar="VIDEO_ID...", nargs=-1, required=True)
@cluster_options
def remove(catalogue: str, ids: tuple[str, ...], cluster: Cluster) -> None:
    """Take videos out of a catalogue, all or nothing.

    \b
    Example:
      facesig remove archive season1/episode4
    """
    from facesig_spark import remove, status

    status(catalogue)
    with cluster.working("Removing") as spark:
        removed = remove(spark, catalogue, ids)
    click.echo(f"Removed {count(removed, 'video')}.")


@click.command()
@click.argument("catalogue")
@click.argument("name")
@cluster_options
def forget(catalogue: str, name: str, cluster: Cluster) -> None:
    """Erase a person for good, old files included. It may fail a running reader.

    \b
    Example:
      facesig forget archive "Ann Lee"
    """
    from facesig_spark import status
    from facesig_spark.pipelines.upkeep.forget import erase

    status(catalogue)
    with cluster.working("Erasing") as spark:
        done = erase(spark, catalogue, name)
    click.echo(
        f"Erased from {count(done.videos, 'video')} and "
        f"{count(done.queries, 'stored query', 'stored queries')}. "
        "That name can't be ingested again, but in later video the face is a new, unnamed person."
    )
    if not done.videos:
        click.echo("facesig: no video showed that name. Is it spelled as in `export`?", err=True)


@click.command()
@click.argument("catalogue")
@setting_options("keep_hours")
@cluster_options
def maintain(catalogue: str, settings: Settings, cluster: Cluster) -> None:
    """Compact a catalogue, and clear what crashed runs left. `status` says when it is due.

    \b
    Example:
      facesig maintain archive
    """
    from facesig_spark import maintain, status

    status(catalogue)
    with cluster.working("Compacting") as spark:
        done = maintain(spark, catalogue, settings=settings)
    click.echo(
        f"The tables had {count(done.files_before, 'file')} and have {done.files_after:,}. "
        f"Deleted {count(done.files_deleted, 'old file')}."
    )
