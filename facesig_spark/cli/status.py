import json
from dataclasses import asdict

import click

from facesig_spark.reporting.words import count


@click.command()
@click.argument("catalogue")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(catalogue: str, as_json: bool) -> None:
    """Say what a catalogue holds, without starting Spark.

    \b
    Example:
      facesig status archive
    """
    from facesig_spark import status

    held = status(catalogue)
    decimals = 3 if 0 < held.hours < 0.1 else 1  # a few clips must not look like none
    faceless = (
        f" ({held.videos_without_faces:,} with no faces)" if held.videos_without_faces else ""
    )
    faceless = faceless if held.keeps_faces else " (no faces are kept)"
    advice = " `facesig maintain` is due." if held.maintenance_due else ""
    if held.videos_without_motion:
        lacking = count(held.videos_without_motion, "video")
        advice += f" No motion is stored for {lacking}: ingest the files again to add it."
    sentence = (
        f"{count(held.videos, 'video')}{faceless}, {held.hours:,.{decimals}f} hours, "
        f"{count(held.quartets, 'quartet')}, {count(held.persons, 'person')}. "
        f"Format version {held.format_version}.{advice}"
    )
    click.echo(json.dumps(asdict(held)) if as_json else sentence)
