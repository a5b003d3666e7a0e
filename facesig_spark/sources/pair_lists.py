"""A user's list of pairs of videos: CSV with video_a, video_b and, optionally, duplicates."""

import csv
from pathlib import Path

import pyarrow as pa

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.spreadsheet_text import restore
from facesig_spark.sources.failures import blaming
from facesig_spark.sources.formats.csv_head import find_columns

MAX_BYTES = 64 * 2**20
_ANSWERS = {
    **dict.fromkeys(["", "false", "no", "0"], False),
    **dict.fromkeys(["true", "yes", "1"], True),
}


def read_pairs(file: str | Path) -> pa.Table:
    with blaming(str(file)):
        if Path(file).stat().st_size > MAX_BYTES:
            raise InputError(
                f"{file}: more than {MAX_BYTES >> 20} MB, the limit for a list of pairs"
            )
        text = Path(file).read_text(encoding="utf-8-sig")
        head = find_columns(text, ("video_a", "video_b", "duplicates"))
        if not {"video_a", "video_b"}.issubset(names := head.headers):
            raise InputError(f"{file}: no header with the columns video_a and video_b")
        # Not `splitlines`, which also breaks at characters that an id may hold.
        lines = text.split("\n")[head.lines :]
        pairs: dict[str, list[object]] = {"video_a": [], "video_b": [], "duplicates": []}
        for number, cells in enumerate(
            csv.reader(lines, delimiter=head.delimiter, skipinitialspace=True), head.lines + 1
        ):
            row = dict(zip(names, map(str.strip, cells), strict=False))
            if not any(row.values()):
                continue
            if not (row.get("video_a") and row.get("video_b")):
                raise InputError(f"{file}, line {number}: a pair needs two videos")
            if (answer := _ANSWERS.get(row.get("duplicates", "").lower())) is None:
                raise InputError(f"{file}, line {number}: duplicates must be yes, no or blank")
            for column, value in zip(
                pairs.values(), (row["video_a"], row["video_b"], answer), strict=True
            ):
                column.append(value)
    ids = {name: restore(pa.array(pairs[name], pa.string())) for name in ("video_a", "video_b")}
    return pa.table(ids | {"duplicates": pa.array(pairs["duplicates"], pa.bool_())})
