"""Results as sentences."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import click

from facesig_spark.reporting.words import clock, count

SOME_SET_ASIDE = 3
SENTENCES = 20


def shown(name: str) -> str:
    """An id is the user's text, and must not steer the terminal."""
    return name if name.isprintable() else repr(name)


def say_skipped(skipped: Mapping[str, int], *, err: bool = False) -> None:
    from facesig_spark.sources.sidecars import by_kind

    if skipped:
        click.echo(shown(f"Skipped, as they are no input: {by_kind(skipped)}."), err=err)


def say_notices(notices: Sequence[str]) -> None:
    for notice in notices[:SENTENCES]:
        click.echo(f"facesig: {shown(notice)}", err=True)
    if len(notices) > SENTENCES:
        click.echo(f"facesig: and {len(notices) - SENTENCES:,} more of the kind", err=True)


def say_first(lines: Iterable[str], total: int, rest: str) -> None:
    """A long list is cut short. `rest` says where the others are."""
    for line in islice(lines, SENTENCES):
        click.echo(f"  {line}")
    if total > SENTENCES:
        click.echo(f"  and {total - SENTENCES:,} more, {rest}")


def finish(set_aside: list[tuple[str, str]]) -> None:
    """Say which files were set aside and why, and exit accordingly."""
    for file, reason in set_aside:
        click.echo(f"facesig: set aside {shown(file)}: {shown(reason)}", err=True)
    if set_aside:
        raise click.exceptions.Exit(SOME_SET_ASIDE)


def match_sentence(row: Any) -> str:
    if not row.accepted:
        return f"{shown(row.query_id)} is {row.outcome}: {row.reason}."
    speed = f" at {row.speed:.3f} times its speed" if abs(row.speed - 1) >= 0.005 else ""
    if row.evalue is None:
        basis = f"similarity {row.similarity:.2f}"
    else:
        basis = f"e-value {row.evalue:.0e}" if row.evalue > 1e-99 else "e-value below 1e-99"
    return (
        f"{shown(row.query_id)} {clock(row.query_start)}-{clock(row.query_end)} is a copy of "
        f"{shown(row.video_id)} {clock(row.video_start)}-{clock(row.video_end)}{speed} ({basis})."
        + _said_of(row)
    )


def outcome_sentences(unchecked: int, false_share: float | None) -> list[str]:
    """What a count of copies leaves unsaid."""
    lines = []
    if false_share is not None:
        share = f"About {false_share:.2%}" if false_share >= 1e-4 else "Under 0.01%"
        lines.append(f"{share} of the copies are expected to be false matches.")
    if unchecked:
        lines.append(
            f"Unchecked, as a copy could have been missed: {count(unchecked, 'query', 'queries')}."
        )
    return lines


def _said_of(row: Any) -> str:
    if getattr(row, "allowed", False):
        return " It is allowed."
    return f" Verdict: {verdict}." if (verdict := getattr(row, "verdict", None)) else ""


def pair_sentence(row: Any) -> str:
    a, b = shown(row.video_a), shown(row.video_b)
    if row.relation == "duplicate":
        return f"{b} is a duplicate of {a}."
    if row.relation == "contains":
        return f"{a} contains {b}, which is {row.coverage_a:.0%} of it."
    return f"{a} overlaps {b}: they share {row.coverage_a:.0%} and {row.coverage_b:.0%}."
