"""Times as seconds, milliseconds, frames, clock readings or SMPTE timecode."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.signature.quartets import MAX_SECONDS
from facesig_spark.sources.cells import numbers
from facesig_spark.sources.cells.arrays import from_numpy, matches, to_numpy
from facesig_spark.sources.cells.rows import Rows

_CLOCK = r"^-?(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]?\d(?:[.,]\d+)?)$"
_TIMECODE = (
    r"^-?(?P<hours>\d+)[:;](?P<minutes>[0-5]\d)[:;](?P<seconds>[0-5]\d)"
    r"[:;](?P<frames>\d{1,3})$"
)
_PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def seconds(rows: Rows, role: str, fps: float | None) -> np.ndarray:
    """NaN where the cell is blank."""
    cells = rows.cells[role]
    if pa.types.is_duration(cells.type) or pa.types.is_time(cells.type):
        ticks = cells.view(pa.int32() if cells.type.bit_width == 32 else pa.int64())
        return to_numpy(ticks.cast(pa.float64(), safe=False), np.nan) / _PER_SECOND[cells.type.unit]
    if (values := numbers.plain(cells)) is not None:
        return _from_unit(rows, role, values, fps)

    text = numbers.text_of(cells)
    values = _from_unit(rows, role, numbers.parse(text), fps)
    if (fits := matches(text, _CLOCK)).any():
        hours, minutes, second = _fields(text, fits, _CLOCK, ["hours", "minutes", "seconds"])
        read = np.where(minutes < 60, hours * 3600, np.nan)
        read = np.where(np.isnan(hours), 0, read) + minutes * 60 + second
        values[fits] = (np.where(matches(text, "^-"), -read, read))[fits]
    if (fits := matches(text, _TIMECODE)).any():
        read = _timecodes(rows, role, text, fits, fps)
        values[fits] = (np.where(matches(text, "^-"), -read, read))[fits]
    cause = "is not a time. Write seconds, HH:MM:SS.mmm, or HH:MM:SS:FF with --fps"
    numbers.refuse_unread(rows, role, text, values, cause)
    return values


def milliseconds(rows: Rows, role: str, times: np.ndarray) -> np.ndarray:
    if not (times.min() >= -MAX_SECONDS and times.max() <= MAX_SECONDS):
        rows.refuse(np.isnan(times), role, "is missing")
        cause = (
            f"is beyond {MAX_SECONDS // 86400} days. Times count from the video's beginning; "
            f"if these are milliseconds, give --column {role}_ms=NAME"
        )
        rows.refuse(np.abs(times) > MAX_SECONDS, role, cause)
    scaled = times * 1000
    return np.rint(scaled, out=scaled).astype(np.int32)


def refuse_possible_frames(rows: Rows, roles: list[str]) -> None:
    """With a frame rate in hand, a table of whole numbers could as well be counting frames."""
    unlabelled = [role for role in roles if rows.units.get(role) is None]
    columns = [numbers.plain(rows.cells[role]) for role in unlabelled]
    if columns and all(c is not None and not (np.floor(c) < c).any() for c in columns):
        frames, plain = (
            " ".join(f"--column {role}_{unit}=NAME" for role in unlabelled)
            for unit in ("frame", "seconds")
        )
        cause = f"could be frames or seconds, as --fps is given. Give {frames}, or {plain}"
        rows.refuse(np.nan_to_num(np.asarray(columns[-1])) != 0, unlabelled[-1], cause)


def _from_unit(rows: Rows, role: str, values: np.ndarray, fps: float | None) -> np.ndarray:
    unit = rows.units.get(role)
    if unit == "frame":
        if not fps:
            rows.refuse(~np.isnan(values), role, "counts frames. Give their rate, as in --fps 25")
        rows.refuse(np.floor(values) < values, role, "is not a whole number of frames")
        return values / (fps or 1)
    return values / 1000 if unit == "ms" else values


def _fields(text: pa.Array, fits: np.ndarray, pattern: str, names: list[str]) -> np.ndarray:
    parts = pc.extract_regex(text.filter(from_numpy(fits)), pattern)
    fields = np.full((len(names), len(text)), np.nan)
    for field, name in zip(fields, names, strict=True):
        field[fits] = numbers.parse(pc.replace_substring(parts.field(name), ",", "."))
    return fields


def _timecodes(
    rows: Rows, role: str, text: pa.Array, fits: np.ndarray, fps: float | None
) -> np.ndarray:
    if not fps:
        rows.refuse(fits, role, "is a timecode. Give its frame rate, as in --fps 25")
    rate = fps or 1
    nominal = max(round(rate), 1)
    names = ["hours", "minutes", "seconds", "frames"]
    hours, minutes, second, frames = _fields(text, fits, _TIMECODE, names)
    rows.refuse(frames >= nominal, role, f"has more frames than a second holds at --fps {rate:g}")
    drops = fits & matches(text, r";\d+$")
    if nominal not in (30, 60) or rate == nominal:
        rows.refuse(drops, role, "is a drop-frame timecode, which needs --fps 29.97 or 59.94")
    # Drop-frame skips the first labels of every minute but each tenth, to keep up with the clock.
    skipped = drops * (nominal // 15)
    minutes += hours * 60
    no_such_label = (second == 0) & (minutes % 10 > 0) & (frames < skipped)
    rows.refuse(no_such_label, role, "is a label that drop-frame timecode skips")
    return ((minutes * 60 + second) * nominal + frames - skipped * (minutes - minutes // 10)) / rate
