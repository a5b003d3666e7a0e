"""RTTM, the speaker turns that diarisers write. Read and written."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.rows import TEXT_BATCH_ROWS, Rows
from facesig_spark.sources.formats.text_lines import MAX_ROW_BYTES, Lines
from facesig_spark.sources.options import ReadOptions
from facesig_spark.sources.split import Split

_ROLES = ("video_id", "person", "start", "duration", "confidence", "scope")
# Lines of these types only say that their recording exists.
_OTHER_TYPES = re.compile(
    r"SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
# Diarisers number the speakers of each recording afresh: 3, B, S0, S12, MS4, C1, cluster_2.
_CLUSTER_NUMBER = re.compile(r"\d{1,2}|[A-Z]|(?i:[MF]?S|C|cluster|sp|voice)[_#-]?\d{1,3}")


def read(split: Split, options: ReadOptions) -> Iterator[Rows]:
    records: list[tuple[str, ...]] = []
    numbers: list[int] = []

    def rows(numbers: list[int]) -> Rows:
        return Rows.from_text(_ROLES, records, lambda row: f"{split.origin}, line {numbers[row]}")

    with split.open_text(options.encoding) as stream:
        for number, line in enumerate(Lines(stream, split.origin, MAX_ROW_BYTES), 1):
            fields = line.split()
            if not fields or fields[0].startswith((";", "#")):
                continue
            if len(records) == TEXT_BATCH_ROWS:
                yield rows(numbers)
                records, numbers = [], []
            records.append(_record(fields, f"{split.origin}, line {number}"))
            numbers.append(number)
    # A diariser that hears nobody leaves an empty file.
    yield rows(numbers) if records else Rows.nobody(split.origin)


def lines(table: pa.Table) -> pa.Array:
    """Exported rows (video_id, person, start, end, confidence) as lines, without line ends.

    Fields can't hold white space, so it is percent-encoded; `read` decodes it.
    """
    start, end = (np.rint(table[c].fill_null(0).to_numpy() * 1000) for c in ("start", "end"))
    video, person = _escaped(table["video_id"]), _escaped(table["person"])
    onset, length = (pa.array(ms / 1000).cast(pa.string()) for ms in (start, end - start))
    confidence = table["confidence"].combine_chunks().cast(pa.float32()).cast(pa.string())
    fields = [video, "1", onset, length, "<NA> <NA>", person, confidence.fill_null("<NA>"), "<NA>"]
    turns = pc.binary_join_element_wise("SPEAKER", *fields, " ")
    nobody = pc.binary_join_element_wise(
        "NON-SPEECH", video, "1 0 0 <NA> other <NA> <NA> <NA>", " "
    )
    return pc.coalesce(turns, nobody)


def _record(fields: list[str], place: str) -> tuple[str, ...]:
    kind = fields[0].upper()
    if kind != "SPEAKER" and not _OTHER_TYPES.fullmatch(kind):
        raise InputError(f"{place}: an RTTM line starts with SPEAKER, not {fields[0]!r:.40}")
    if len(fields) not in (9, 10):
        raise InputError(
            f"{place}: {len(fields)} fields where RTTM has 9 or 10. "
            "Is the line cut short, or is there a space in a name?"
        )
    video = _unescaped(fields[1])
    if kind != "SPEAKER":
        return video, "", "", "", "", ""
    scope = "video" if _CLUSTER_NUMBER.fullmatch(fields[7]) else ""
    return video, _unescaped(fields[7]), fields[3], fields[4], fields[8], scope


def _escape(name: str) -> str:
    return re.sub(r"[\s%]", lambda found: quote(found[0]), name)


def _escaped(names: pa.ChunkedArray) -> pa.Array:
    encoded = names.cast(pa.string()).combine_chunks().dictionary_encode()
    distinct = [_escape(name) for name in encoded.dictionary.to_pylist()]
    return pa.array(distinct, pa.string()).take(encoded.indices)


def _unescaped(field: str) -> str:
    """A % that `lines` can't have written stays as it is."""
    return unquote(field) if "%" in field and _escape(unquote(field)) == field else field
