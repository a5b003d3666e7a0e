"""Video ids and persons. The work is done once a distinct name, not once a row."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import from_numpy, matches, strings, to_numpy
from facesig_spark.sources.cells.rows import Rows

MAX_NAME_BYTES = 1024

_NOBODY = r"(?i)^(unknown|<na>|#?n/a)$"
_FORMULA_ERROR = r"^#((REF|VALUE|DIV/0|NUM|NULL|SPILL)!|NAME\?)$"
# What recognisers and diarisers call someone they can't name: Unknown #1, SPEAKER_00, spk00.
_PLACEHOLDER = (
    r"(?i)^((unknown|unidentified)([ _-]?(person|face|speaker))?|speaker|spkr?)"
    r"([ _#-]*\d+|[ _#-]+[a-z])$"
)


class Labels(NamedTuple):
    codes: np.ndarray  # into `names`, or -1 for none
    names: pa.Array

    def where(self, flags: np.ndarray) -> np.ndarray:
        """A flag for each name, as a flag for each row."""
        if not flags.any():
            return np.zeros(len(self.codes), bool)
        return np.append(flags, False).take(self.codes)

    def to_arrow(self) -> pa.Array:
        """With a dictionary that holds each name in use, once, and no other."""
        used = np.zeros(len(self.names) + 1, bool)
        used[self.codes] = True
        distinct = pc.dictionary_encode(self.names.filter(from_numpy(used[:-1])))
        codes = self.codes
        if len(distinct.dictionary) < len(self.names):
            recoded = np.zeros(len(used), np.int32)
            recoded[:-1][used[:-1]] = to_numpy(distinct.indices)
            codes = recoded.take(codes)
        indices = from_numpy(codes, self.codes >= 0 if used[-1] else None)
        return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)


def labels(rows: Rows, role: str) -> Labels:
    cells = rows.cells[role]
    if pa.types.is_nested(cells.type):
        raise InputError(f"{rows.place(0)}: {role} is a {cells.type}, not text")
    if pa.types.is_floating(cells.type):  # pandas turns ids into floats when one is missing
        values = to_numpy(cells.cast(pa.float64()), np.nan)
        cells = from_numpy(values, ~np.isnan(values))
    if not pa.types.is_dictionary(cells.type):
        cells = pc.dictionary_encode(cells.cast(pa.string()))
    names = pc.utf8_trim_whitespace(cells.dictionary.cast(pa.string()))
    found = Labels(to_numpy(cells.indices.cast(pa.int32()), -1), names)

    sizes = to_numpy(pc.binary_length(names))
    rows.refuse(found.where(sizes > MAX_NAME_BYTES), role, f"is over {MAX_NAME_BYTES} bytes long")
    # Most likely a stray quotation mark has swallowed the rows after it.
    rows.refuse(found.where(matches(names, r"[\x00\r\n]")), role, "holds a line break or a NUL")
    rows.refuse(found.where(matches(names, _FORMULA_ERROR)), role, "is a spreadsheet's error")
    absent = sizes == 0
    if role.startswith("person"):
        absent |= matches(names, _NOBODY)
    if absent.any():
        return Labels(np.where(found.where(absent), np.int32(-1), found.codes), names)
    return found


def placeholders(persons: Labels, choice: str) -> np.ndarray:
    """Which rows' labels mean nothing outside their own video, going by the label alone."""
    if choice != "auto":
        return (persons.codes >= 0) & (choice == "per-video")
    return persons.where(matches(persons.names, _PLACEHOLDER))


def per_video(rows: Rows, persons: Labels, choice: str) -> np.ndarray:
    """The same, where a `scope` cell comes before the label."""
    guessed = placeholders(persons, choice)
    if choice != "auto" or "scope" not in rows.cells:
        return guessed
    scope = labels(rows, "scope")
    local = scope.where(matches(scope.names, "(?i)^(per-)?video$"))
    unclear = (scope.codes >= 0) & ~local & ~scope.where(matches(scope.names, "(?i)^global$"))
    cause = "is neither 'global' nor 'video'. If it means something else, give --column scope="
    rows.refuse(unclear, "scope", cause)
    return np.where(scope.codes >= 0, local, guessed) & (persons.codes >= 0)


def joined(parts: list[Labels]) -> Labels:
    """One after the other, with one code for each distinct name."""
    distinct = pc.dictionary_encode(pa.concat_arrays([strings([]), *(p.names for p in parts)]))
    tables = np.split(to_numpy(distinct.indices), np.cumsum([len(p.names) for p in parts])[:-1])
    codes = [
        np.append(table, np.int32(-1))[p.codes] for table, p in zip(tables, parts, strict=True)
    ]
    return Labels(np.concatenate(codes), distinct.dictionary)
