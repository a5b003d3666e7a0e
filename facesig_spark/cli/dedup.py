from collections import Counter

import click

from facesig_spark.cli.options import Cluster, cluster_options, setting_options
from facesig_spark.cli.report import Wanted, report_options
from facesig_spark.cli.words import SENTENCES, pair_sentence
from facesig_spark.errors import InputError
from facesig_spark.reporting.words import count
from facesig_spark.settings import Settings


@click.command()
@click.argument("catalogue")
@click.option("--out", metavar="DIR", help="The folder for the result tables.")
@click.option(
    "--not-duplicates",
    type=click.Path(exists=True, dir_okay=False),
    help="A CSV of video_a,video_b: pairs to leave out, now and in later runs.",
)
@report_options
@setting_options("max_evalue", "any_speed")
@cluster_options
def dedup(
    catalogue: str,
    out: str | None,
    not_duplicates: str | None,
    report: Wanted | None,
    settings: Settings,
    cluster: Cluster,
) -> None:
    """Find the copies within a catalogue. Nothing is deleted.

    Writes pairs, segments, groups, recurring and covered, as Parquet files. A later run searches
    only what is new.

    \b
    Example:
      facesig dedup archive --out duplicates/ --report duplicates.html
    """
    if not (out or report):
        raise click.UsageError("Give --out DIR for the tables, --report FILE for a page, or both")

    from pyarrow.fs import FileType

    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines import output
    from facesig_spark.pipelines.dedup import RESULTS, dedup
    from facesig_spark.pipelines.dedup.verdicts import ruled_out
    from facesig_spark.pipelines.report.duplicates import RELATIONS, of_duplicates

    Catalogue(catalogue)
    folder = output.destination(out) if out else None
    if folder and folder.kind == FileType.File:
        raise InputError(f"--out {folder.shown} is a file, not a folder")
    with cluster.working("Deduplicating", kernels=True) as spark:
        found = dedup(spark, catalogue, not_duplicates=not_duplicates, settings=settings)
        if folder:
            for name in RESULTS:
                output.write(getattr(found, name), folder / f"{name}.parquet")
        if report:
            source = Catalogue(catalogue)
            report.write(source, of_duplicates(spark, source, found))

    is_lesser = found.pairs.relation != "duplicate"
    for row in found.pairs.orderBy(is_lesser, "relation", "video_a", "video_b").head(SENTENCES):
        click.echo(pair_sentence(row))
    pairs = Counter({row[0]: row[1] for row in found.pairs.groupBy("relation").count().collect()})
    kept = Counter({row[0]: row[1] for row in found.groups.groupBy("keep").count().collect()})
    relations = (f"{pairs[name]:,} {name}" for name in RELATIONS)
    click.echo(
        f"Searched {count(found.searched, 'new video')}.\n"
        f"Pairs: {', '.join(relations)}.\n"
        f"Groups: {kept[True]:,}, with {count(kept[False], 'video')} besides those to keep.\n"
        f"Compilations wholly covered by other videos: {found.covered.count():,}.\n"
        f"Recurring titles and adverts: {found.recurring.count():,}."
    )
    if barred := ruled_out(Catalogue(catalogue)):
        click.echo(f"Pairs left out by your verdicts: {barred:,}.")
    if out:
        click.echo(f"The tables are in {out}")
    if report:
        report.announce()
