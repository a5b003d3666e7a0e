"""The catalogue as files: its marker, its lock and its tables' snapshots. No JVM is needed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.exceptions import DeltaError
from filelock import FileLock, Timeout
from pyarrow.fs import FileSelector, FileType

from facesig_spark.catalogue.location import Location
from facesig_spark.errors import FacesigError, InputError

FORMAT_VERSION = 1
MARKER, LOCK = "facesig.json", ".lock"
BUCKETS = 16
LOCK_WAIT_SECONDS = 5


@dataclass(frozen=True)
class Status:
    format_version: int
    videos: int
    videos_without_faces: int
    quartets: int
    persons: int
    hours: float  # from each video's first appearance to its last


class Catalogue:
    """Each table is read as it stood when first asked for, until `refresh`."""

    def __init__(self, location: str | Path, *, may_be_new: bool = False) -> None:
        self.location = Location.of(location)
        self._files: dict[str, list[Location]] = {}
        self.buckets = BUCKETS
        if (self.location / MARKER).kind == FileType.File:
            self._read_marker()
        elif not may_be_new or not self._is_vacant():
            problem = (
                "does not exist" if self.location.kind == FileType.NotFound else f"has no {MARKER}"
            )
            advice = "Name a new or empty folder" if may_be_new else "`facesig ingest` creates one"
            raise InputError(f"{self.location.shown} is not a catalogue: it {problem}. {advice}")

    def _read_marker(self) -> None:
        marker = self.location / MARKER
        try:
            with marker.filesystem.open_input_stream(marker.path) as stream:
                content = json.load(stream)
            if (version := content["format_version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{marker.shown}: the catalogue has format version {version}, and this "
                    f"facesig reads up to {FORMAT_VERSION}. Upgrade facesig"
                )
            self.buckets = int(content["buckets"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{marker.shown} is damaged: {error!r}") from error

    def _is_vacant(self) -> bool:
        if self.location.kind != FileType.Directory:
            return self.location.kind == FileType.NotFound
        entries = self.location.filesystem.get_file_info(FileSelector(self.location.path))
        return all(entry.base_name.startswith(".") for entry in entries)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the one writer, and create the catalogue if it is new. A crash releases the lock."""
        if self.location.scheme:
            raise InputError(
                f"{self.location.shown}: only a catalogue on a local or mounted disk can be "
                "written, because facesig has no lock for object stores"
            )
        folder = Path(self.location.path)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / LOCK).acquire(timeout=LOCK_WAIT_SECONDS)
        except Timeout:
            raise FacesigError(f"{self.location.shown}: another run is writing to it") from None
        except OSError as error:
            raise InputError(f"{self.location.shown} can't be written: {error.strerror}") from error
        with lock:
            if not (folder / MARKER).exists():
                draft = folder / f".{MARKER}"
                draft.write_text(json.dumps({"format_version": FORMAT_VERSION, "buckets": BUCKETS}))
                draft.replace(folder / MARKER)
            self._read_marker()
            self.refresh()
            yield

    def refresh(self) -> None:
        self._files.clear()

    def files(self, table: str) -> list[Location]:
        """Spark takes seconds to replay a Delta log that delta-rs replays in milliseconds."""
        if table not in self._files:
            if table != "videos":
                self.files("videos")  # first, so that the others hold all of its batches
            self._files[table] = self._list(self.location / table)
        return self._files[table]

    def has(self, table: str) -> bool:
        return DeltaTable.is_deltatable((self.location / table).for_delta_rs)

    def _list(self, table: Location) -> list[Location]:
        if table.kind == FileType.NotFound or not DeltaTable.is_deltatable(table.for_delta_rs):
            return []
        try:
            delta = DeltaTable(table.for_delta_rs)
        except DeltaError as error:
            raise FacesigError(f"{table.shown} is damaged: {error}") from error
        if delta.protocol().min_reader_version > 1:
            raise InputError(f"{table.shown} has a Delta feature turned on that facesig can't read")
        paths = pa.table(delta.get_add_actions())["path"].to_pylist()
        return [table / unquote(path) for path in sorted(paths)]

    def _parquet(self, table: str) -> Iterator[pq.ParquetFile]:
        for file in self.files(table):
            try:
                with file.filesystem.open_input_file(file.path) as stream:
                    yield pq.ParquetFile(stream)
            except (OSError, pa.ArrowInvalid) as error:
                raise FacesigError(f"{file.shown} is missing or damaged: {error}") from error

    def status(self) -> Status:
        videos = faceless = quartets = milliseconds = 0
        for file in self._parquet("videos"):
            for batch in file.iter_batches(columns=["quartets", "start_ms", "end_ms"]):
                sizes, starts, ends = batch.to_pydict().values()
                videos, faceless = videos + len(sizes), faceless + sizes.count(0)
                quartets, milliseconds = (
                    quartets + sum(sizes),
                    milliseconds + sum(ends) - sum(starts),
                )
        persons = sum(file.metadata.num_rows for file in self._parquet("persons"))
        return Status(FORMAT_VERSION, videos, faceless, quartets, persons, milliseconds / 3.6e6)


def status(catalogue: str | Path) -> Status:
    return Catalogue(catalogue).status()
