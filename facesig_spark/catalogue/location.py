"""A folder or a storage URI, as Arrow, delta-rs and Spark each want it."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pyarrow.fs import FileSystem, FileType, LocalFileSystem

from facesig_spark.errors import InputError


@dataclass(frozen=True)
class Location:
    shown: str
    filesystem: FileSystem = field(compare=False, repr=False)
    path: str
    scheme: str  # empty for a local path

    @classmethod
    def of(cls, given: str | Path) -> "Location":
        scheme, separator, rest = str(given).partition("://")
        if not separator:
            return cls(str(given), LocalFileSystem(), str(Path(given).expanduser().resolve()), "")
        scheme = "s3" if scheme == "s3a" else scheme
        try:
            filesystem, path = FileSystem.from_uri(f"{scheme}://{rest}")
        except (OSError, ValueError) as error:
            raise InputError(f"{scheme}:// can't be opened: {type(error).__name__}") from error
        scheme = "" if scheme == "file" else scheme
        return cls(f"{scheme}://{path}" if scheme else path, filesystem, path.rstrip("/"), scheme)

    def __truediv__(self, name: str) -> "Location":
        return Location(f"{self.shown}/{name}", self.filesystem, f"{self.path}/{name}", self.scheme)

    @property
    def kind(self) -> FileType:
        return self.filesystem.get_file_info(self.path).type

    def holds(self, name: str) -> bool:
        return self.kind == FileType.Directory and (self / name).kind != FileType.NotFound

    def lies_beside(self, name: str) -> bool:
        """Whether a folder above it holds `name`, as far up as they may be read."""
        folder = self.path
        with suppress(OSError):
            while "/" in folder:
                folder = folder.rpartition("/")[0]
                if self.filesystem.get_file_info(f"{folder}/{name}").type != FileType.NotFound:
                    return True
        return False

    def is_inside(self, other: "Location") -> bool:
        """Or is the same place."""
        return self.scheme == other.scheme and Path(self.path).is_relative_to(other.path)

    @property
    def mount_point(self) -> str | None:
        folders = [] if self.scheme else Path(self.path, "_").parents
        return next((str(folder) for folder in folders if os.path.ismount(folder)), None)

    @property
    def for_delta_rs(self) -> str:
        return f"{self.scheme}://{self.path}" if self.scheme else Path(self.path).as_uri()

    @property
    def for_spark(self) -> str:
        scheme = {"": "file", "s3": "s3a"}.get(self.scheme, self.scheme)
        return f"{scheme}://{self.path}"
