"""One task's share of the inputs."""

import codecs
import io
from dataclasses import dataclass, field

import pyarrow as pa
from pyarrow.fs import FileSystem

from facesig_spark.errors import InputError

MAX_DOCUMENT_BYTES = 256 * 2**20  # of what is parsed whole; a day of Rekognition is about this


@dataclass(frozen=True)
class Split:
    origin: str  # the file, as the user would name it
    size: int  # bytes
    reader: str  # the module of `formats` that reads it
    video_id: str  # from the file's name, for rows that name no video
    filesystem: FileSystem = field(compare=False, repr=False)
    paths: tuple[str, ...]  # several only for the pages of one result
    row_groups: range | None = None
    partition: tuple[tuple[str, str], ...] = ()  # columns that are kept outside the file
    name: str = ""  # of a video file: its path below the folder given

    def open(self, page: int = 0) -> pa.NativeFile:
        path = self.paths[page]
        compression = "gzip" if path.lower().endswith(".gz") else None
        return self.filesystem.open_input_stream(path, compression=compression)

    def open_text(self, encoding: str = "utf-8", page: int = 0) -> io.TextIOWrapper:
        encoding = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
        return io.TextIOWrapper(self.open(page), encoding)

    def page_origin(self, page: int) -> str:
        folder, slash, _ = self.origin.rpartition("/")
        return folder + slash + self.paths[page].rpartition("/")[2]

    def content(self) -> bytes:
        with self.open() as stream:
            content = bytearray()
            while block := stream.read(2**20):
                content += block
                self.limit(len(content))
        return bytes(content)

    def limit(self, size: int) -> None:
        if size > MAX_DOCUMENT_BYTES:
            raise InputError(
                f"{self.origin}: more than {MAX_DOCUMENT_BYTES // 2**20} MB, the limit for this "
                "format, which is read whole. Split it, or save it as CSV or Parquet"
            )
