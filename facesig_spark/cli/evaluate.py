from typing import Any

import click

from facesig_spark.cli.options import Cluster, cluster_options, setting_options
from facesig_spark.cli.simulate import noise_options, whole_numbers
from facesig_spark.evaluation.options import PARTS, Noise, Sampling, Study
from facesig_spark.settings import Settings

PAPERS_SIZE: dict[str, Any] = {"videos": 1000, "queries": 100}


@click.command(context_settings={"show_default": True})
@click.argument("catalogue", required=False)
@click.option("--out", required=True, metavar="DIR", help="A new or empty folder.")
@click.option(
    "--queries",
    type=int,
    help=f"In each cell. [default: {Study.queries}; with CATALOGUE, {Sampling.queries}, "
    f"and {Sampling.clips} clips of its video files]",
)
@click.option("--seed", default=Study.seed, help="The same seed gives the same queries.")
@click.option("--full", is_flag=True, help="The paper's size: 1,000 videos, 100 queries a cell.")
@click.option("--videos", type=int, help=f"To simulate. [default: {Study.videos}]")
@click.option("--minutes", type=float, help=f"Of each of those. [default: {Study.minutes:g}]")
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, help="A part to run.")
@click.option(
    "--lengths",
    type=whole_numbers,
    metavar="N,...",
    default=",".join(map(str, Sampling.lengths)),
    help="Of the excerpts of CATALOGUE, in seconds. Clips of its video files are "
    f"{', '.join(map(str, Sampling.clip_lengths))} unless this is given.",
)
@noise_options
@setting_options("max_evalue")
@cluster_options
def evaluate(
    catalogue: str | None,
    out: str,
    full: bool,
    lengths: tuple[int, ...],
    noise: Noise,
    settings: Settings,
    cluster: Cluster,
    **size: Any,
) -> None:
    """Measure false accepts and misses, as tables and plots.

    Without CATALOGUE, rerun the paper's experiments on simulated films and series. With it, search
    for degraded excerpts of its signatures, and edited clips of its video files. It is only read.

    \b
    Examples:
      facesig evaluate --out figures
      facesig evaluate archive --out figures --lengths 60,300 --detector-noise 0.3
    """
    size = {name: value for name, value in size.items() if value not in (None, ())}
    plan: Study | Sampling
    if catalogue is None:
        if (lengths, noise) != (Sampling.lengths, Noise()):
            raise click.UsageError("--lengths and the noise options go with a CATALOGUE")
        plan = Study(**(PAPERS_SIZE if full else {}) | size)
    elif full or size.keys() - {"queries", "seed"}:
        raise click.UsageError("--full, --videos, --minutes and --only go without a CATALOGUE")
    else:
        clips = {"clips": size["queries"]} if "queries" in size else {}
        clips |= {"clip_lengths": lengths} if lengths != Sampling.lengths else {}
        plan = Sampling(lengths, noise=noise, **size, **clips)

    from facesig_spark.catalogue.folder import Catalogue
    from facesig_spark.evaluation.evaluate import evaluate
    from facesig_spark.evaluation.results import empty_folder
    from facesig_spark.sources.own_outputs import EVALUATION_PAGE

    if catalogue is not None:
        Catalogue(catalogue)
    folder = empty_folder(out)
    folder.mkdir(parents=True, exist_ok=True)
    spark = cluster.start(kernels=True)
    results = evaluate(spark, catalogue, plan=plan, settings=settings, scratch=folder)
    results.write(folder)
    click.echo(f"{results}\n\nThe tables and plots are in {out}: start with {EVALUATION_PAGE}")
