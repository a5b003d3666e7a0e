from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from facesig_spark.cli.options import Cluster, cluster_options, option_group, read_options
from facesig_spark.cli.words import shown
from facesig_spark.sources.options import ReadOptions

if TYPE_CHECKING:
    from collections.abc import Sequence

    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.catalogue.location import Location
    from facesig_spark.pipelines.report.results import Results
    from facesig_spark.sources import Split

VIDEOS: dict[str, Any] = {
    "metavar": "DIR",
    "multiple": True,
    "help": "For the report, where video files have moved: a folder, as it was given to ingest.",
}
NO_PICTURES: dict[str, Any] = {
    "is_flag": True,
    "help": "Put no frames in the report, and write no previews beside it.",
}


@dataclass(frozen=True)
class Wanted:
    """The report that another verb is to end with."""

    target: "Location"
    at_hand: dict[str, str]
    pictures: bool

    def write(
        self, catalogue: "Catalogue", results: "Results", inputs: "Sequence[Split]" = ()
    ) -> None:
        from facesig_spark.pipelines.report import page_of

        page = page_of(catalogue, results, inputs, self.at_hand, pictures=self.pictures)
        page.write(self.target)

    def announce(self, *, err: bool = False) -> None:
        click.echo(f"The report is in {self.target.shown}", err=err)


def _wanted(report_file: str | None, videos: tuple[str, ...], no_pictures: bool) -> Wanted | None:
    if report_file is None:
        if videos or no_pictures:
            raise click.UsageError(f"--{'videos' if videos else 'no-pictures'} goes with --report")
        return None

    from facesig_spark.reporting.destination import destination
    from facesig_spark.reporting.playback import find_videos

    given = click.get_current_context().params
    if given.get("out") and Path(given["out"]).resolve() == Path(report_file).resolve():
        raise click.UsageError("--out and --report name the same place")
    inboxes = (given["inbox"],) if "inbox" in given else ()
    return Wanted(destination(report_file, outside=inboxes), find_videos(videos), not no_pictures)


report_options = option_group(
    "report",
    _wanted,
    {
        "--report": {"name": "report_file", "metavar": "FILE", "help": "Write an HTML report."},
        "--videos": VIDEOS,
        "--no-pictures": NO_PICTURES,
    },
)


@click.command()
@click.argument("catalogue")
@click.argument("results", required=False)
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--out", default="report.html", show_default=True, metavar="FILE", help="The page.")
@click.option("--queries", metavar="INPUT", multiple=True, help="The same as INPUT.")
@click.option("--videos", **VIDEOS)
@click.option("--no-pictures", **NO_PICTURES)
@click.option("--run", type=click.IntRange(1), help="A nightly run's number. [default: the latest]")
@click.option("--backlog", is_flag=True, help="All that is still to review, of every night.")
@click.option("--only", metavar="ID", multiple=True, help="List only this id; * is a wildcard.")
@read_options
@cluster_options
def report(
    catalogue: str,
    results: str | None,
    inputs: tuple[str, ...],
    out: str,
    queries: tuple[str, ...],
    videos: tuple[str, ...],
    no_pictures: bool,
    run: int | None,
    backlog: bool,
    only: tuple[str, ...],
    options: ReadOptions,
    cluster: Cluster,
) -> None:
    """Show results as one HTML page that works offline.

    RESULTS is what match wrote, or dedup's folder. Without it, the latest nightly run is shown.
    INPUT is what match was given, for the queries' lanes and pictures.

    \b
    Examples:
      facesig report archive matches.csv uploads/ --videos references/ --out matches.html
      facesig report archive duplicates/
      facesig report archive
      facesig report archive --backlog
    """
    from facesig_spark.pipelines.report import Request

    given = [*inputs, *queries] or None
    request = Request.checked(catalogue, results, out, given, videos, run, backlog, options)
    with cluster.working("Drawing the report") as spark:
        page = request.carry_out(spark, only, not no_pictures)
    for line in (f"{page.summary.headline}.", *page.summary.notes, *page.left_out):
        click.echo(shown(line))
    click.echo(f"The report is in {out}")
