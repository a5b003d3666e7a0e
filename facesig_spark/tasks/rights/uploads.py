"""Which rows of one piece of footage are of one upload.

A scraper fetches the same upload night after night, perhaps under other names. Two people may also
upload the same file, and only one of them have a licence.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any

import pyarrow as pa

from facesig_spark.sources.rights.metadata import Fields

Row = dict[str, Any]  # of `results`, with `metadata` and `verdicts`


@dataclass
class Upload:
    rows: list[Row]
    metadata: Fields  # the latest of each column

    @property
    def first_run(self) -> int:
        return int(min(row["run"] for row in self.rows))

    @property
    def verdicts(self) -> dict[str | None, Row]:
        """On its footage, by video."""
        return {said["video_id"]: said for said in self.rows[0]["verdicts"] or ()}


def uploads_in(table: pa.Table) -> Iterator[Upload]:
    """Of rows in order of `query_footage`."""
    for _, rows in groupby(table.to_pylist(), itemgetter("query_footage")):
        uploads: list[Upload] = []
        for arrival in _arrivals(list(rows)):
            same = [upload for upload in uploads if _is_again(upload, arrival)]
            if upload := max(same, key=lambda one: _shares_id(one, arrival), default=None):
                upload.rows += arrival.rows
                upload.metadata |= arrival.metadata
            else:
                uploads.append(arrival)
        yield from uploads


def _arrivals(rows: list[Row]) -> list[Upload]:
    """One for each file and id, the earliest first."""
    by_file = defaultdict(list)
    for row in sorted(rows, key=lambda row: (row["run"], row["query_id"], row["file"] or "")):
        by_file[row["file"], row["query_id"]].append(row)
    return [
        Upload(own, {name: value for name, value in own[-1]["metadata"] or () if value})
        for own in by_file.values()
    ]


def _is_again(upload: Upload, arrival: Upload) -> bool:
    shared = upload.metadata.keys() & arrival.metadata.keys()
    differing = {name for name in shared if upload.metadata[name] != arrival.metadata[name]}
    if "url" in shared:
        return "url" not in differing
    if _shares_id(upload, arrival):
        return "uploader" not in differing
    return not differing and all(row["run"] != arrival.first_run for row in upload.rows)


def _shares_id(upload: Upload, arrival: Upload) -> bool:
    return any(row["query_id"] == arrival.rows[0]["query_id"] for row in upload.rows)
