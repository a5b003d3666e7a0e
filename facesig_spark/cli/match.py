import click

from facesig_spark.cli.options import Cluster, cluster_options, read_options, setting_options
from facesig_spark.cli.words import count, finish, match_sentence
from facesig_spark.settings import Settings
from facesig_spark.sources.options import ReadOptions

SENTENCES = 20


@click.command()
@click.argument("catalogue")
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--out", required=True, metavar="FILE", help="A .csv or .parquet file, or else a Delta table."
)
@click.option(
    "--format",
    "layout",
    type=click.Choice(["facesig", "vsc"]),
    default="facesig",
    help="vsc: the Video Similarity Challenge's columns, for accepted rows.",
)
@setting_options("max_evalue", "any_speed", "top", "decide", "threshold", "similarity")
@read_options
@cluster_options
def match(
    catalogue: str,
    inputs: tuple[str, ...],
    out: str,
    layout: str,
    settings: Settings,
    options: ReadOptions,
    cluster: Cluster,
) -> None:
    """Find which inputs are copies, of what, and where.

    \b
    Example:
      facesig match archive uploads/ --out matches.csv
    """
    given = click.get_current_context().get_parameter_source
    if (
        given("threshold") == click.core.ParameterSource.COMMANDLINE
        and settings.decide != "overlap"
    ):
        raise click.UsageError(
            "--threshold goes with --decide overlap. The default decision takes --max-evalue"
        )

    from pyspark.sql import functions as F

    from facesig_spark import sources
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines import output
    from facesig_spark.pipelines.match import as_vsc, match_loaded
    from facesig_spark.pipelines.video.queries import load_queries

    source = Catalogue(catalogue)
    splits = sources.plan(inputs, options)
    target = output.table_destination(out, [path for split in splits for path in split.paths])
    spark = cluster.start(kernels=True)
    loaded, set_aside = load_queries(spark, source, splits, options)
    matches = match_loaded(spark, source, loaded, settings, set_aside)
    output.write(as_vsc(matches) if layout == "vsc" else matches, target)

    for row in matches.where("accepted OR rank = 1").head(SENTENCES):
        click.echo(match_sentence(row))
    queries, copies = (
        matches.where("rank = 1").agg(F.count("*"), F.count_if("accepted")).collect()[0]
    )
    click.echo(
        f"{count(copies, 'copy', 'copies')} among {count(queries, 'query', 'queries')}. "
        f"All rows are in {out}"
    )
    finish([(file.origin, file.reason) for file in set_aside])
