import click

from facesig_spark.cli.options import Cluster, cluster_options, metadata_option, read_options
from facesig_spark.cli.words import finish, say_first, say_notices, say_skipped, shown
from facesig_spark.reporting.words import count
from facesig_spark.sources.options import ReadOptions


@click.command()
@click.argument("catalogue")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("--replace", is_flag=True, help="Overwrite known videos whose content differs.")
@click.option(
    "--no-faces",
    is_flag=True,
    help="Keep only motion: no models, no biometric data. Later commands follow the catalogue.",
)
@metadata_option
@read_options
@cluster_options
def ingest(
    catalogue: str,
    inputs: tuple[str, ...],
    replace: bool,
    no_faces: bool,
    metadata: str | None,
    options: ReadOptions,
    cluster: Cluster,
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
    from facesig_spark.pipelines.rights.metadata import read

    Catalogue(catalogue, may_be_new=True)
    table, plan = read(metadata, options), sources.plan(inputs, options)
    with cluster.working("Ingesting") as spark:
        done = ingest(
            spark,
            catalogue,
            plan,
            replace=replace,
            no_faces=no_faces,
            metadata=table,
            options=options,
        )
    is_motion_alone = not (done.quartets or Catalogue(catalogue, may_be_new=True).keeps_faces)
    kept = "kept motion alone" if is_motion_alone else f"wrote {count(done.quartets, 'quartet')}"
    click.echo(
        f"Added {count(done.added, 'video')}, replaced {done.replaced:,} and left "
        f"{done.unchanged:,} unchanged; {kept}."
    )
    say_skipped(done.skipped)
    say_notices(done.notices)
    if done.motion_added:
        click.echo(f"Added motion to {count(done.motion_added, 'known video')}.")
    if done.moved:
        click.echo(f"Recognised {count(done.moved, 'file')} in a new place or under a new name.")
    if twins := done.elsewhere_too:
        click.echo(
            f"Not added again, as a known file elsewhere is the same: {count(len(twins), 'file')}. "
            "For dedup to list a copy, give both folders in one command."
        )
        say_first(map(shown, twins), len(twins), "of the same kind")
    if done.gone:
        click.echo(
            f"Gone from these folders: {count(len(done.gone), 'file')}. "
            "Each stays searchable until `facesig remove` takes it out."
        )
        lines = (f"{shown(video_id)} was {shown(path)}" for video_id, path in done.gone.items())
        say_first(lines, len(done.gone), "marked `gone` in the table video_files")
    finish([(file.origin, file.reason) for file in done.set_aside])
