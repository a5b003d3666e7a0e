"""Which files of an inbox are new, and have been written to the end."""

import time
from dataclasses import dataclass
from typing import NamedTuple

from pyarrow.fs import FileSelector

from facesig_spark.catalogue.folder import Catalogue
from facesig_spark.sources.failures import blaming
from facesig_spark.sources.listing import Entry, entries

UNFINISHED = (".part", ".partial", ".tmp", ".crdownload", ".filepart", "._copying_")


class Version(NamedTuple):
    size: int
    modified_ns: int


@dataclass(frozen=True)
class Arrivals:
    ready: list[Entry]
    versions: dict[str, Version]  # by an entry's identity
    waiting: int
    still_set_aside: dict[str, str]  # each one's reason


def arrivals(inbox: str, catalogue: Catalogue, settle_seconds: float) -> Arrivals:
    with blaming(inbox):
        listed = {entry.identity: entry for entry in entries(inbox)}
    versions = {identity: _version(entry) for identity, entry in listed.items()}
    seen: dict[str, tuple[int, Version, str | None]] = {}
    for block in catalogue.blocks("inbox"):
        for row in block.to_pylist():
            if row["file"] in listed and row["run"] > seen.get(row["file"], (0,))[0]:
                seen[row["file"]] = (
                    row["run"],
                    Version(row["size"], row["modified_ns"]),
                    row["reason"],
                )
    new = [
        identity
        for identity in listed
        if identity not in seen or seen[identity][1] != versions[identity]
    ]
    named_as_done = [identity for identity in new if not identity.lower().endswith(UNFINISHED)]
    ready = _settled([listed[identity] for identity in named_as_done], versions, settle_seconds)

    bad = {
        identity: reason
        for identity, (_, version, reason) in sorted(seen.items())
        if reason and version == versions[identity]
    }
    # A paged result that was set aside as cut short is whole once its last page has come.
    folders = {_folder(entry.identity) for entry in ready if entry.name.lower().endswith(".json")}
    pages = {file for file in bad if file.lower().endswith(".json") and _folder(file) in folders}
    return Arrivals(
        sorted([*ready, *(listed[page] for page in pages)], key=lambda entry: entry.identity),
        versions,
        len(new) - len(ready),
        {file: reason for file, reason in bad.items() if file not in pages},
    )


def _folder(identity: str) -> str:
    return identity.rpartition("/")[0]


def _version(entry: Entry) -> Version:
    infos = [entry.info]
    if not entry.info.is_file:
        infos = entry.filesystem.get_file_info(FileSelector(f"{entry.info.path}/_delta_log"))
    return Version(
        sum(info.size or 0 for info in infos),
        max((info.mtime_ns or 0 for info in infos), default=0),
    )


def _settled(new: list[Entry], versions: dict[str, Version], seconds: float) -> list[Entry]:
    """Those that have not changed for `seconds`. The youngest are watched until then."""
    ages = [time.time() - versions[entry.identity].modified_ns / 1e9 for entry in new]
    if (youngest := min(ages, default=seconds)) >= seconds:
        return new
    time.sleep(seconds - max(0.0, youngest))
    again = (entry._replace(info=entry.filesystem.get_file_info(entry.info.path)) for entry in new)
    return [
        entry
        for entry in again
        if entry.info.mtime_ns is not None and _version(entry) == versions[entry.identity]
    ]
