"""The tasks that take whole groups of rows by `query_footage`."""

import pyarrow as pa

from facesig_spark.tasks.columns import Columns, from_rows
from facesig_spark.tasks.rights.allowance import AllowList
from facesig_spark.tasks.rights.cases import Case, by_strength, cases_of, folded, pairs_of
from facesig_spark.tasks.rights.timecode import moment, timecode
from facesig_spark.tasks.rights.uploads import Row, Upload, uploads_in

TIMES = ("query_start", "query_end", "video_start", "video_end")
_AS_FOUND = ("query_id", "video_id", "file", "run", "query_footage", "speed", "outcome")


def allowed(allow_list: AllowList, table: pa.Table) -> Columns:
    """For each row, by its `number`."""
    return from_rows(
        [
            {"number": row["number"], "allowed": allowance.covers(row)}
            for upload in uploads_in(table)
            for allowance in [allow_list.of(upload)]
            for row in upload.rows
        ]
    )


def cases(allow_list: AllowList, table: pa.Table) -> Columns:
    """Each as a claim, with its `state`."""
    return from_rows(
        [
            _claim(upload, case) | {"state": state}
            for upload in uploads_in(table)
            for state, case in cases_of(upload, allow_list.of(upload))
        ]
    )


def drafts(allow_list: AllowList, table: pa.Table) -> Columns:
    """The claim that each pair would be, were it confirmed. Duplicates share their `claim`."""
    rows = []
    for upload in uploads_in(table):
        for case in folded(by_strength(pairs_of(upload, allow_list.of(upload)))):
            group = [case, *case.duplicates]
            key = "\n".join(case.best[name] or "" for name in ("file", "query_id", "video_id"))
            for preference, pair in enumerate(group):
                pair.duplicates = [other for other in group if other is not pair]
                rows.append(_claim(upload, pair) | {"claim": key, "preference": preference})
    return from_rows(rows)


def _claim(upload: Upload, case: Case) -> Row:
    best, said = case.best, case.said or {}
    stretches = sorted(case.stretches, key=lambda row: row["query_start"])
    longest = max(stretches, key=lambda row: row["query_end"] - row["query_start"], default=None)
    codes = list(map(_timecodes, stretches))
    first_run = min(pair.first_run for pair in [case, *case.duplicates])
    files = {row["file"] for row in upload.rows} - {best["file"]}
    return {
        **{name: best[name] for name in _AS_FOUND},
        **{name: longest and round(longest[name], 3) for name in TIMES},
        **{f"{name}_timecode": longest and _timecodes(longest)[name] for name in TIMES},
        "seconds": longest and round(case.seconds, 3),
        "stretches": _listed(["{}-{} = {}-{}".format(*own.values()) for own in codes]),
        "evalue": min(_known(stretches, "evalue"), default=None),
        "evidence": max(_known(stretches, "evidence"), default=None),
        **{name: said.get(name) for name in ("verdict", "reviewer", "note")},
        "decided": _in_utc(said["decided"]) if said else None,
        "first_run": first_run,
        "first_seen": _in_utc(first_run),
        "last_seen": _in_utc(max(row["run"] for row in upload.rows)),
        "also_in": _listed(sorted(pair.best["video_id"] for pair in case.duplicates)),
        "other_files": _listed(sorted(filter(None, files))),
        "names": list(upload.metadata),
        "values": list(upload.metadata.values()),
    }


def _timecodes(row: Row) -> dict[str, str]:
    return {name: timecode(row[name], row.get(f"{name[:5]}_frame_rate")) for name in TIMES}


def _known(rows: list[Row], column: str) -> list[float]:
    return [row[column] for row in rows if row[column] is not None]


def _listed(texts: list[str]) -> str | None:
    return " | ".join(texts) or None


def _in_utc(microseconds: int) -> str:
    return f"{moment(microseconds):%Y-%m-%dT%H:%M:%SZ}"
