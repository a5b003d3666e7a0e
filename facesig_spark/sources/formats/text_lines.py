"""Lines of text in bounded memory: a small gzipped file can hold one line of many gigabytes."""

import io
from collections.abc import Iterator

from facesig_spark.errors import InputError

MAX_ROW_BYTES = 16 * 2**20  # of CSV and RTTM


class Lines:
    """A record is one line, unless the reader `spans` several and says where each record ends."""

    def __init__(
        self, stream: io.TextIOWrapper, origin: str, limit: int, *, spans: bool = False
    ) -> None:
        self._stream, self._origin, self._limit, self._spans = stream, origin, limit, spans
        self._number = self._first = self._size = 0

    def __iter__(self) -> Iterator[str]:
        while line := self._stream.readline(self._limit + 1):
            self._number += 1
            if not (self._spans and self._size):
                self._first, self._size = self._number, 0
            self._size += len(line)
            if self._size > self._limit:
                raise InputError(
                    f"{self._origin}, line {self._first}: more than {self._limit >> 20} MB, the "
                    "limit for one line. Are its line ends missing?"
                )
            yield line

    def end_record(self) -> None:
        self._size = 0
