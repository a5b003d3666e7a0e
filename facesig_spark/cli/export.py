import click

from facesig_spark.cli.options import Cluster, cluster_options
from facesig_spark.reporting.words import count


@click.command()
@click.argument("catalogue")
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="A .csv, .parquet or .rttm file, or else a Delta table.",
)
@cluster_options
def export(catalogue: str, out: str, cluster: Cluster) -> None:
    """Write the catalogue's quartets, flat.

    \b
    Example:
      facesig export archive --out quartets.parquet
    """
    from facesig_spark import export, status
    from facesig_spark.pipelines import output

    held, target = status(catalogue), output.table_destination(out, holds_quartets=True)
    with cluster.working("Exporting") as spark:
        output.write(export(spark, catalogue), target)
    click.echo(f"Wrote {count(held.quartets, 'quartet')} of {count(held.videos, 'video')} to {out}")
