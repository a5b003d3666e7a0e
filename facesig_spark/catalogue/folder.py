"""The catalogue as files: its marker, its lock and its tables' snapshots. No JVM is needed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.fs import FileSelector, FileType

from facesig_spark.catalogue import MARKER, locks, rewriting, schemas, sharding, totals
from facesig_spark.catalogue.location import Location
from facesig_spark.catalogue.log import Change, DataFile, Log, Snapshot
from facesig_spark.catalogue.meter import Meter
from facesig_spark.catalogue.parquet_files import ParquetFile, map_reads, opened
from facesig_spark.catalogue.partitions import FEWEST_BUCKETS
from facesig_spark.catalogue.totals import Totals
from facesig_spark.errors import InputError

FORMAT_VERSION = 2
BESIDE_VIDEOS = ("quartets", "persons", "looks")
BUCKETS = FEWEST_BUCKETS
QUARTETS_PER_FILE = 8_000_000  # about 80 MB
SPARE_FILES = 40  # of `videos`, before maintenance is due
ROWS_PER_BLOCK = 65_536


@dataclass(frozen=True)
class Status:
    format_version: int
    videos: int
    videos_without_faces: int
    quartets: int
    persons: int
    hours: float  # from each video's first appearance to its last; without faces, of motion
    maintenance_due: bool
    videos_without_motion: int  # of those that came from video files
    keeps_faces: bool


class Catalogue:
    """Each table is read as it stood when first asked for, until `refresh` or its own commit."""

    def __init__(self, location: str | Path, *, may_be_new: bool = False) -> None:
        self.location = Location.of(location)
        self.meter = Meter()
        self._has_labels: bool | None = None
        self._snapshots: dict[str, Snapshot] = {}
        self._has_all_motion = False  # only videos of format 1 lack it, so once true it stays so
        self._status: Status | None = None
        self._shards: dict[int, list[sharding.Shard]] = {}
        self._lock: locks.Lock | None = None
        self.buckets, self.format_version, self.keeps_faces = BUCKETS, FORMAT_VERSION, True
        if (self.location / MARKER).kind == FileType.File:
            self._read_marker()
        elif not may_be_new or not self._is_vacant():
            problem = (
                "does not exist" if self.location.kind == FileType.NotFound else f"has no {MARKER}"
            )
            advice = (
                "Name a new or empty folder"
                if may_be_new
                else "`facesig ingest` makes one in a new folder"
            )
            raise InputError(f"{self.location.shown} is not a catalogue: it {problem}. {advice}")
        elif self.location.lies_beside(MARKER):
            raise InputError(
                f"{self.location.shown} is inside another catalogue, whose upkeep could "
                "delete it. Name a folder elsewhere"
            )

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
            self.buckets, self.format_version = int(content["buckets"]), version
            self.keeps_faces = bool(content.get("faces", True))
            self._has_all_motion = bool(content.get("all_motion"))
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{marker.shown} is damaged: {error!r}") from error

    def _is_vacant(self) -> bool:
        if self.location.kind != FileType.Directory:
            return self.location.kind == FileType.NotFound
        entries = self.location.filesystem.get_file_info(FileSelector(self.location.path))
        return all(entry.base_name.startswith(".") for entry in entries)

    @contextmanager
    def writing(self) -> Iterator[locks.Lock]:
        """Be the one writer, and create the catalogue if it is new.

        Format 2 only adds tables and columns, so a catalogue of format 1 needs just its new number.
        That comes first, to keep out an earlier facesig, which would not keep those up to date.
        """
        if self._lock:
            yield self._lock
            return
        with locks.exclusive(self.location) as lock:
            self.refresh()
            self._lock = lock
            try:
                if is_known := (self.location / MARKER).kind != FileType.NotFound:
                    self._read_marker()
                is_current = is_known and self.format_version == FORMAT_VERSION
                if not self._has_all_motion and not self._lacking_motion():
                    self._has_all_motion, is_current = True, False
                if not is_current:
                    self.set_buckets(self.buckets)
                yield lock
            finally:
                self._lock = None

    def set_buckets(self, buckets: int) -> None:
        with self.writing() as lock:
            about = {"format_version": FORMAT_VERSION, "buckets": buckets}
            lock.replace(
                MARKER, about | {"faces": self.keeps_faces, "all_motion": self._has_all_motion}
            )
        self.buckets, self.format_version = buckets, FORMAT_VERSION

    def commit(self, table: str, change: Change) -> None:
        with self.writing() as lock, lock.committing(table) as confirm:
            if table == "videos":
                change = replace(change, note={"totals": self._totals_after(change)._asdict()})
            self.log(table).commit(change, confirm)
            self._snapshots.pop(table, None)
            self.refresh()

    def _totals_after(self, change: Change) -> Totals:
        folder, gone = self.location / "videos", set(change.removed)
        return totals.changed(
            self.totals(),
            kept=[folder / file.name for file in self.data_files("videos") if file not in gone],
            removed=[folder / file.name for file in gone],
            added=[folder / file["path"] for file in change.added],
        )

    def append(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        """Rows that the driver holds, with no Spark job."""
        with self.writing():
            given = pa.Table.from_pylist(rows, schemas.arrow(table))
            self.commit(table, Change(rewriting.written(self.location, table, [given])))

    def keep_no_faces(self) -> None:
        """From now on, whatever later commands say."""
        with self.writing():
            if self.files("looks"):
                raise InputError(
                    f"{self.location.shown} already holds face embeddings. For --no-faces, name "
                    "a new catalogue"
                )
            self.keeps_faces = False
            self.set_buckets(self.buckets)

    def refresh(self) -> None:
        if not self._lock:  # the one writer knows of every commit
            self._snapshots.clear()
        self._shards.clear()
        self._status = self._has_labels = None

    def pin(self) -> None:
        """For a writer that goes on reading once it has let go of the lock."""
        for table in self.held():
            self._snapshot(table)

    def log(self, table: str) -> Log:
        return Log(self.location, table)

    def files(self, table: str) -> list[Location]:
        folder = self.location / table
        return [folder / file.name for file in self.data_files(table)]

    def data_files(self, table: str) -> list[DataFile]:
        return self._snapshot(table).files

    def _snapshot(self, table: str) -> Snapshot:
        """Spark takes seconds to replay a Delta log that delta-rs replays in milliseconds."""
        # A writer adds to the others before it commits to `videos`, and deletes from them after.
        # So they agree with any state of `videos` that lasted while they were listed.
        while not self._snapshots and not self._lock:
            listed = {name: self.log(name).snapshot() for name in ("videos", *BESIDE_VIDEOS)}
            if listed["videos"] == self.log("videos").snapshot():
                self._snapshots = listed
        if table not in self._snapshots:
            self._snapshots[table] = self.log(table).snapshot()
        return self._snapshots[table]

    def totals(self) -> Totals:
        snapshot = self._snapshot("videos")
        if "totals" not in snapshot.note:  # as in format 1
            note = {"totals": totals.of_files(self.files("videos"))._asdict()}
            snapshot = self._snapshots["videos"] = snapshot._replace(note=note)
        return Totals(**snapshot.note["totals"])

    def has(self, table: str) -> bool:
        return self.log(table).exists()

    def held(self) -> list[str]:
        """The tables that it has a folder for, committed or not."""
        entries = self.location.filesystem.get_file_info(FileSelector(self.location.path))
        return sorted(schemas.names() & {entry.base_name for entry in entries if not entry.is_file})

    def _parquet(self, table: str) -> Iterator[ParquetFile]:
        for file in self.files(table):
            with opened(file, self.meter) as parquet:
                yield parquet

    def blocks(self, table: str, *columns: str) -> Iterator[pa.Table]:
        """For the driver to read a table in bounded memory."""
        for file in self._parquet(table):
            yield from map(pa.table, file.batches(file.groups, columns or None, ROWS_PER_BLOCK))

    def shards(self, shard_quartets: int) -> list[sharding.Shard]:
        """They follow from the catalogue alone, so answers don't depend on the cluster."""
        if shard_quartets not in self._shards:
            quartets = self.totals().quartets
            self._shards[shard_quartets] = sharding.into_shards(
                self._row_groups(), quartets, shard_quartets
            )
        return self._shards[shard_quartets]

    def _row_groups(self) -> Iterator[sharding.RowGroup]:
        for file, parquet in zip(self.files("videos"), self._parquet("videos"), strict=True):
            sizes = map_reads(partial(parquet.read, columns=["quartets"]), parquet.groups, file)
            for group, own in enumerate(sizes):
                yield sharding.RowGroup(file, group, own["quartets"].to_numpy())

    def has_labels(self) -> bool:
        """Whether anyone in it is known only within one video."""
        if self._has_labels is None:
            keys = (chunk for file in self._parquet("persons") for chunk in file.chunks("person"))
            self._has_labels = any(one.num_values and one.statistics.min < 0 for one in keys)
        return self._has_labels

    def has_old_layout(self) -> bool:
        """Whether some of its videos can be read only by the row group, as in format 1."""
        return not all(file.bare_columns for file in self._parquet("videos"))

    def status(self) -> Status:
        if self._status is None:
            videos, faceless, quartets, milliseconds, _ = self.totals()
            persons, hours = self._snapshot("persons").rows, milliseconds / 3.6e6
            spare_files = len(self.data_files("videos")) - quartets // QUARTETS_PER_FILE
            is_due = spare_files > SPARE_FILES or buckets_for(quartets) > self.buckets
            self._status = Status(
                self.format_version,
                videos,
                faceless,
                quartets,
                persons,
                hours,
                is_due,
                self._lacking_motion(),
                self.keeps_faces,
            )
        return self._status

    def motion_hours(self) -> float:
        """Of each video's latest row: those of replaced files stay until `maintain`."""
        videos = self._hashes("motion", "video_id")
        batch, length_ms = (self._numbers("motion", name) for name in ("batch", "length_ms"))
        newest_first = np.argsort(-batch)
        latest = newest_first[np.unique(videos[newest_first], return_index=True)[1]]
        is_held = np.isin(videos[latest], self._hashes("videos", "video_id"))
        return float(length_ms[latest[is_held]].sum() / 3.6e6)

    def _lacking_motion(self) -> int:
        if self._has_all_motion or not self.files("video_files"):
            return 0
        # As 64-bit hashes, since the ids of a large catalogue would not fit the driver.
        filed = self._hashes("video_files", "video_id", "content_hash")
        moving = self._hashes("motion", "video_id")
        is_filed = np.isin(self._hashes("videos", "video_id", "content_hash"), filed)
        return int(np.sum(is_filed & ~np.isin(self._hashes("videos", "video_id"), moving)))

    def _numbers(self, table: str, column: str) -> np.ndarray:
        blocks = (block[column].to_numpy() for block in self.blocks(table, column))
        return np.concatenate([np.empty(0, np.int64), *blocks])

    def _hashes(self, table: str, *columns: str) -> np.ndarray:
        blocks = (block.to_pydict().values() for block in self.blocks(table, *columns))
        return np.fromiter(
            (hash(row) for block in blocks for row in zip(*block, strict=True)), np.int64
        )


def buckets_for(quartets: int) -> int:
    return max(BUCKETS, 1 << (quartets // QUARTETS_PER_FILE).bit_length())


def status(catalogue: str | Path) -> Status:
    source = Catalogue(catalogue)
    if source.keeps_faces:
        return source.status()
    return replace(source.status(), hours=source.motion_hours())
