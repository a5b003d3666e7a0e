"""Cells as a reader found them, not yet checked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.arrays import repeated, strings
from facesig_spark.sources.cells.headers import Layout

TEXT_BATCH_ROWS = 100_000  # of rows held as Python objects, at about 1 KB each


@dataclass
class Rows:
    cells: dict[str, pa.Array]  # by role
    place: Callable[[int], str]  # the file and the row, as the user sees them
    units: Mapping[str, str | None] = field(default_factory=dict)
    confidence_scale: float | None = None  # where the format fixes it
    decimal_comma: bool = False  # where the format suggests it

    @classmethod
    def of(
        cls,
        layout: Layout,
        columns: Sequence[pa.Array] | Mapping[int, pa.Array],
        place: Callable[[int], str],
    ) -> "Rows":
        cells = {role: columns[column.position] for role, column in layout.items()}
        return cls(cells, place, {role: column.unit for role, column in layout.items()})

    @classmethod
    def from_text(
        cls, roles: Iterable[str], records: Sequence[Sequence[str]], place: Callable[[int], str]
    ) -> "Rows":
        """Records whose plain numbers are seconds."""
        cells = {role: strings([row[i] for row in records]) for i, role in enumerate(roles)}
        return cls(cells, place, dict.fromkeys(cells, "seconds"))

    @classmethod
    def nobody(cls, origin: str) -> "Rows":
        return cls.from_text(("person", "start", "end"), [], lambda _: origin)

    def __len__(self) -> int:
        return len(self.cells["person"])

    def refuse(self, bad: np.ndarray, role: str, cause: str) -> None:
        """Stop at the first bad row, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            raise InputError(f"{self.place(row)}: {role} {self.shown(role, row)}{cause}")

    def shown(self, role: str, row: int) -> str:
        value = self.cells[role][row].as_py()
        text = "" if value is None else str(value).strip()
        return f"{text[:60]!r} " if text else ""


def partition_headers(own: Sequence[str], partition: Sequence[tuple[str, str]]) -> list[str]:
    """The file's headers, then those of its folders (`video_id=007/`) that it lacks."""
    return [*own, *("" if key in own else key for key, _ in partition)]


def partition_columns(partition: Sequence[tuple[str, str]], count: int) -> list[pa.Array]:
    return [repeated(value, count) for _, value in partition]
