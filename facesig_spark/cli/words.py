"""Results as sentences."""

from typing import Any

import click

SOME_SET_ASIDE = 3


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def clock(seconds: float) -> str:
    minutes, whole = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds <= -0.5 else ''}{minutes // 60}:{minutes % 60:02}:{whole:02}"


def shown(name: str) -> str:
    """An id is the user's text, and must not steer the terminal."""
    return name if name.isprintable() else repr(name)


def finish(set_aside: list[tuple[str, str]]) -> None:
    """Say which files were set aside and why, and exit accordingly."""
    for file, reason in set_aside:
        click.echo(f"facesig: set aside {shown(file)}: {reason}", err=True)
    if set_aside:
        raise click.exceptions.Exit(SOME_SET_ASIDE)


def match_sentence(row: Any) -> str:
    if not row.accepted:
        return f"{shown(row.query_id)} is not accepted: {row.reason}."
    speed = f" at {row.speed:.3f} times its speed" if abs(row.speed - 1) >= 0.005 else ""
    if row.evalue is None:
        basis = f"similarity {row.similarity:.2f}"
    else:
        basis = f"e-value {row.evalue:.0e}" if row.evalue > 1e-99 else "e-value below 1e-99"
    return (
        f"{shown(row.query_id)} {clock(row.query_start)}-{clock(row.query_end)} is a copy of "
        f"{shown(row.video_id)} {clock(row.video_start)}-{clock(row.video_end)}{speed} ({basis})."
    )
