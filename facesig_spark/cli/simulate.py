from dataclasses import fields

import click

from facesig_spark.cli.options import Cluster, cluster_options, option_group
from facesig_spark.evaluation.options import QUARTET_LENGTHS, SHAPES, Archive, Noise
from facesig_spark.reporting.words import count

noise_options = option_group(
    "noise",
    Noise,
    {
        f"--{error.name}-noise": {
            "name": error.name,
            "type": float,
            "default": error.default,
            "help": error.metadata["meaning"],
        }
        for error in fields(Noise)
    },
)


def whole_numbers(text: str) -> tuple[int, ...]:
    parts = text.replace(",", " ").split()
    if not parts or not all(part.isdecimal() and 0 < int(part) <= 10**6 for part in parts):
        raise ValueError(f"{text!r} is not a list of positive whole numbers, such as 32,64")
    return tuple(dict.fromkeys(map(int, parts)))


@click.command(context_settings={"show_default": True})
@click.argument("out")
@click.option(
    "--shape", type=click.Choice(SHAPES), default=Archive.shape, help="A series keeps its cast."
)
@click.option("--videos", default=Archive.videos, help="In the catalogue.")
@click.option("--minutes", default=Archive.minutes, help="Of each video.")
@click.option("--queries", type=click.IntRange(1, 10**9), default=100, help="Half are copies.")
@click.option(
    "--lengths",
    type=whole_numbers,
    metavar="N,...",
    default=",".join(map(str, QUARTET_LENGTHS)),
    help="Of the queries, in quartets.",
)
@click.option("--seed", default=Archive.seed, help="The same seed gives the same data.")
@noise_options
@cluster_options
def simulate(
    out: str,
    shape: str,
    videos: int,
    minutes: float,
    queries: int,
    lengths: tuple[int, ...],
    seed: int,
    noise: Noise,
    cluster: Cluster,
) -> None:
    """Make up a catalogue, queries and their truth.

    The folder OUT gets catalogue.parquet, queries.parquet and truth.csv.

    \b
    Example:
      facesig simulate trial --shape series --videos 500 --lengths 16,32 --detector-noise 2
    """
    archive = Archive(shape, videos, minutes, seed)

    from facesig_spark.evaluation.simulate import destinations, simulate

    destinations(out)
    with cluster.working("Simulating") as spark:
        simulate(spark, archive, queries=queries, lengths=lengths, noise=noise).write(out)
    click.echo(
        f"Wrote {count(videos, 'video')} and {count(queries, 'query', 'queries')}, "
        f"with {count((queries + 1) // 2, 'copy', 'copies')} among them, to {out}"
    )
