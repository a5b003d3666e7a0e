from collections.abc import Mapping
from typing import Any

import click

from facesig_spark.cli.options import Cluster, cluster_options, option_group
from facesig_spark.cli.words import SENTENCES, say_first, shown
from facesig_spark.reporting.words import count
from facesig_spark.sources.options import ReadOptions

_ENCODING = {"default": "utf-8", "help": "Of a CSV file."}


@click.command()
@click.argument("catalogue")
@click.argument("file")
@click.option("--reviewer", metavar="NAME", help="Who decided, for rows that don't say.")
@option_group("options", ReadOptions, {"--encoding": _ENCODING})
@cluster_options
def verdicts(
    catalogue: str, file: str, reviewer: str | None, options: ReadOptions, cluster: Cluster
) -> None:
    """Record which matches are copies, and which are not.

    FILE has query_id, video_id and verdict (copy, not a copy, or undecided to take one back), and
    may have reviewer and note. A report saves such a file. Dedup's verdict files are taken too.

    \b
    Example:
      facesig verdicts archive verdicts.csv --reviewer "Ann Lee"
    """
    from facesig_spark import status, verdicts
    from facesig_spark.sources.rights.verdict_lists import read_verdicts

    status(catalogue)
    read_verdicts(file, options.encoding)
    with cluster.working("Recording") as spark:
        done = verdicts(spark, catalogue, file, reviewer=reviewer, options=options)
    click.echo(
        f"Recorded {done.copies:,} as copies and {done.not_copies:,} as not, "
        f"and took {done.undecided:,} back."
    )
    if done.pairs:
        click.echo(f"Of those, within the catalogue and for dedup: {count(done.pairs, 'pair')}.")
    if done.without_source:
        click.echo(
            f"facesig: copies with a blank video_id: {done.without_source:,}. They can't be "
            "claimed, and stay in the backlog, until a verdict names their source",
            err=True,
        )


@click.command()
@click.argument("catalogue")
@click.argument("file")
@click.option("--metadata", metavar="FILE", help="Shows columns that no night has had yet.")
@option_group(
    "options",
    ReadOptions,
    {
        "--fps": {"metavar": "RATE", "help": "For timecodes in start and end."},
        "--encoding": _ENCODING,
    },
)
@cluster_options
def allow(
    catalogue: str, file: str, metadata: str | None, options: ReadOptions, cluster: Cluster
) -> None:
    """Replace the allow-list: matches that are never claimed.

    A row of FILE names any of a query's metadata columns, such as uploader. It may narrow itself
    by video_id, by start and end in that video, and by the dates from and until. A file with only
    its header empties the list.

    \b
    Example:
      facesig allow archive licences.csv
    """
    from facesig_spark import allow
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines.rights.allow import read_rules

    read_rules(Catalogue(catalogue), file, metadata, options)
    with cluster.working("Recording") as spark:
        rows = allow(spark, catalogue, file, metadata=metadata, options=options)
    click.echo(f"The allow-list now has {count(rows, 'row')}.")


@click.command()
@click.argument("catalogue")
@click.option(
    "--out", metavar="FILE", required=True, help="A .csv or .parquet file, or else a Delta table."
)
@click.option("--to-review", is_flag=True, help="List the copies that have no verdict yet instead.")
@click.option("--since", metavar="NIGHT", help="The first night: a date in UTC, or a run's number.")
@click.option("--until", metavar="NIGHT", help="The last night.")
@click.option("--fps", metavar="RATE", help="For SMPTE timecode where no rate is known.")
@cluster_options
def claims(
    catalogue: str,
    out: str,
    to_review: bool,
    since: str | None,
    until: str | None,
    fps: str | None,
    cluster: Cluster,
) -> None:
    """Write the takedown list: the nights' copies that a reviewer has confirmed.

    There is one row for each upload and source, under the night that first found it. Nothing that
    is allowed is listed.

    \b
    Examples:
      facesig claims archive --out claims.csv --since 2027-01-01
      facesig claims archive --out review.csv --to-review
    """
    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.pipelines import output
    from facesig_spark.pipelines.rights.claims import claims, counts, runs_between

    source, target = Catalogue(catalogue), output.table_destination(out)
    runs_between(since, until)
    ReadOptions(fps=fps)
    with cluster.working("Listing") as spark:
        rows = claims(spark, catalogue, to_review=to_review, since=since, until=until, fps=fps)
        output.write(rows, target)
        total, backlog = rows.count(), counts(spark, source).by_state
    click.echo(f"{count(total, 'claim')}{' to review' if to_review else ''}, in {out}")
    say_first(map(_sentence, rows.head(SENTENCES)), total, "in that file")
    click.echo(backlog_sentence(backlog))
    if backlog["to_review"] and not (total or to_review):
        click.echo("A match becomes a claim once `facesig verdicts` confirms it.")
    if not source.has("runs"):
        click.echo("facesig: claims come from nightly runs, and there has been none", err=True)


def backlog_sentence(backlog: Mapping[str, int]) -> str:
    return (
        f"Of all nights: {backlog['to_review']:,} to review, {backlog['unchecked']:,} unchecked, "
        f"and {backlog['confirmed']:,} confirmed."
    )


def _sentence(row: Any) -> str:
    return shown(f"{row.query_id} copies {row.video_id}: {row.stretches or 'no times are known'}")
