"""Which of a table's columns holds what."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from facesig_spark.errors import InputError

MAX_TITLE_ROWS = 100

EYES = ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y")
_PLAIN = {"video_id", "person", "confidence", "scope", "x", "y", "width", "height", "x2", "y2"}
_PLAIN |= {*EYES, "person2", "person3", "score", "score2", "score3", "face_label"}
_SPELLINGS = {
    **{"videoid": "video_id", "person1": "person", "score1": "score", "confidence1": "score"},
    **{"confidence2": "score2", "confidence3": "score3", "w": "width", "h": "height"},
    **{"x1": "x", "y1": "y", "left": "x", "top": "y", "right": "x2", "bottom": "y2"},
}
_TIME = re.compile(
    r"(start|end|duration|time)(?:_?time|stamp)?"
    r"(?:_?(?:(?P<seconds>s|secs?|seconds)|(?P<ms>ms|millis|milliseconds)|(?P<frame>frames?)"
    r"|tc|timecode))?"
)
# Ignoring one of these would merge a file's videos into one, or make every guess certain.
_LOOKALIKES = {
    "video_id": re.compile(
        r"(video|vid|clip|file|recording|episode|asset|media|movie|film|programme|program|meeting)"
        r"(_?(id|name|path|file|title))?|id|uri|title"
    ),
    "confidence": re.compile(r"conf|score|certainty|prob|probability|similarity|confidence_.*"),
}


class Column(NamedTuple):
    position: int
    header: str
    unit: str | None  # of a time, where the header gives it: seconds, ms or frame


Layout = dict[str, Column]


def role_of(header: str) -> tuple[str, str | None] | None:
    """The role and unit that a header names: `Start (ms)` gives ("start", "ms")."""
    name = re.sub(r"_(?=\d$)", "", _simplified(header))
    name = {"frame": "time_frame", "timecode": "time", **_SPELLINGS}.get(name, name)
    if time := _TIME.fullmatch(name):
        return time[1], time.lastgroup
    return (name, None) if name in _PLAIN else None


def layout_of(headers: Sequence[str], renames: Mapping[str, str], origin: str) -> Layout:
    """The columns of a table of quartets (it has `start`) or of detections (it has `time`)."""
    found = _candidates(headers, renames)
    if "start" not in found and "time" in found and ("x" in found or EYES[0] in found):
        box = ("x", "y", "x2", "y2") if "x2" in found else ("x", "y", "width", "height")
        needed = ["time", "person", *(EYES if EYES[0] in found else box)]
        optional = ["video_id", "person2", "person3", "score2", "score3"]
        optional.append("score" if "score" in found else "confidence")
    else:
        timed_by_length = "duration" in found and "end" not in found
        needed = ["person", "start", "duration" if timed_by_length else "end"]
        optional = ["video_id", "confidence", "scope", "face_label"]
    renamed = {r[0]: theirs for ours, theirs in renames.items() if (r := role_of(ours))}
    needed += [
        role for role in ("video_id", "confidence") if role in optional and renamed.get(role)
    ]

    if missing := [role for role in needed if role not in found]:
        shown = ", ".join(repr(header.strip()[:40]) for header in headers[:20] if header.strip())
        raise InputError(
            f"{origin}: no {' or '.join(missing)} column among {shown or 'its empty header'}. "
            f"If it has another name, give --column {missing[0]}=NAME"
        )
    layout = {role: _only(found[role], role, origin) for role in needed + optional if role in found}
    taken = {column.position for column in layout.values()}
    for role, lookalike in _LOOKALIKES.items():
        if role in optional and role not in layout and role not in renamed:
            for position, header in enumerate(headers):
                if position not in taken and lookalike.fullmatch(_simplified(header)):
                    raise InputError(
                        f"{origin}: there is no {role} column, but {header!r} may be one. Give "
                        f"--column '{role}={header.strip()}' if so, or --column {role}= if not"
                    )
    return layout


def likeness(row: Sequence[str], renames: Mapping[str, str]) -> int:
    """How many roles the row would name as a header. Titles and data name none, or few."""
    return len(_candidates(row, renames))


def header_position(rows: Iterable[Sequence[str]], renames: Mapping[str, str]) -> int:
    """The first row that names a person and times, or else the nearest thing to one."""
    ranks = []
    for position, row in enumerate(rows):
        roles = _candidates(row, renames)
        if len(roles) >= 3 and "person" in roles:
            return position
        ranks.append((len(roles), sum(bool(cell.strip()) for cell in row)))
    return ranks.index(max(ranks))


def _simplified(header: str) -> str:
    return re.sub(r"[\W_]+", "_", header.casefold()).strip("_")


def _candidates(headers: Sequence[str], renames: Mapping[str, str]) -> dict[str, list[Column]]:
    own: dict[str, list[Column]] = {}
    chosen: dict[str, list[Column]] = {}
    for position, header in enumerate(headers):
        name = _simplified(header) or header.strip()
        ours = [o for o, t in renames.items() if t and (_simplified(t) or t.strip()) == name]
        for role, unit in filter(None, map(role_of, ours or [header])):
            # In `--column "start=In (ms)"` the file's header still gives the unit.
            if role in ("start", "end", "duration", "time") and not unit and ours:
                unit = (role_of(f"{role}_{name.rpartition('_')[2]}") or (role, None))[1]
            (chosen if ours else own).setdefault(role, []).append(Column(position, header, unit))
    for ours_, theirs in renames.items():
        if not theirs and (ignored := role_of(ours_)):
            own.pop(ignored[0], None)
    if "duration" in chosen:
        own.pop("end", None)
    return own | chosen


def _only(columns: list[Column], role: str, origin: str) -> Column:
    # Shot lists often give one time in several units. Frames are the one that needs a rate.
    best = [column for column in columns if column.unit in ("seconds", "ms")]
    best = best or [column for column in columns if column.unit is None] or columns
    if len(best) > 1:
        raise InputError(
            f"{origin}: both {best[0].header!r} and {best[1].header!r} could be the {role}. "
            f"Rename one, or choose with --column {role}=NAME"
        )
    return best[0]
