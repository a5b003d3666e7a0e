"""Numbers as people write them: 1234.5, 1234,5, 1,234.5 and 1 234,5. A blank cell is NaN."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from facesig_spark.sources.cells.arrays import from_numpy, matches, to_numpy
from facesig_spark.sources.cells.rows import Rows

_SPACER = r" '\x{a0}\x{202f}\x{2019}"
_PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_COMMA_DECIMAL = rf"^[+-]?(\d*|\d{{1,3}}([.{_SPACER}]\d{{3}})+),\d+([eE][+-]?\d+)?$"
_GROUPED = rf"^[+-]?\d{{1,3}}([,{_SPACER}]\d{{3}})+(\.\d+)?$"
_BLANK = r"(?i)^(|<?na>?|#?n/a|nan|null|none|-)$"


def is_text(cells: pa.Array) -> bool:
    kind = cells.type
    return not (
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def text_of(cells: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    return pc.replace_substring(text, "\N{MINUS SIGN}", "-")


def plain(cells: pa.Array) -> np.ndarray | None:
    """The values, if Arrow alone can read every one: the usual case, and the quick one."""
    if pa.types.is_boolean(cells.type):
        return None
    try:
        return to_numpy(cells.cast(pa.float64(), safe=False), np.nan)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def parse(text: pa.Array) -> np.ndarray:
    """NaN where the text is no number."""
    if (values := plain(pc.replace_substring(text, ",", "."))) is not None:
        return values.copy()
    values = np.full(len(text), np.nan)
    for pattern, grouping in ((_GROUPED, ","), (_COMMA_DECIMAL, "."), (_PLAIN, "")):
        if (fits := matches(text, pattern)).any():
            digits = text.filter(from_numpy(fits))
            digits = pc.replace_substring_regex(digits, f"[{grouping}{_SPACER}]", "")
            values[fits] = to_numpy(pc.replace_substring(digits, ",", ".").cast(pa.float64()))
    return values


def refuse_unread(rows: Rows, role: str, text: pa.Array, values: np.ndarray, cause: str) -> None:
    if (unread := np.isnan(values)).any():
        rows.refuse(unread & to_numpy(text.is_valid()) & ~matches(text, _BLANK), role, cause)


def numbers(rows: Rows, role: str) -> np.ndarray:
    if (values := plain(rows.cells[role])) is None:
        text = text_of(rows.cells[role])
        refuse_unread(rows, role, text, values := parse(text), "is not a number")
    return values


def confidences(rows: Rows, role: str, scale: float | None) -> np.ndarray:
    """From 0 to 1, and 1 where none is given."""
    if role not in rows.cells:
        return np.ones(len(rows), np.float32)
    scale = rows.confidence_scale or scale
    divisor: float | np.ndarray = scale or 1
    if (written := plain(rows.cells[role])) is None:
        text = text_of(rows.cells[role])
        written = parse(pc.replace_substring_regex(text, rf"(\d)[{_SPACER}]?%$", r"\1"))
        refuse_unread(rows, role, text, written, "is not a number")
        divisor = np.where(matches(text, "%$"), 100, divisor)
    with np.errstate(over="ignore"):
        values = (written / divisor).astype(np.float32)
    if not (values.min() >= 0 and values.max() <= 1):
        hint = "" if scale else ". If the scale is 0 to 100, give --confidence-scale 100"
        rows.refuse(values < 0, role, "is below 0")
        rows.refuse(values > 1, role, f"is outside 0 to {scale or 1:g}{hint}")
        values[np.isnan(values)] = 1
    if scale and scale > 1 and not rows.confidence_scale and not (written > 1).any():
        cause = (
            f"is a fraction and none is above 1, yet --confidence-scale is {scale:g}. "
            "Read this file without that option"
        )
        rows.refuse((written > 0) & (written < 1) & (len(rows) > 1), role, cause)
    return values


class DecimalMark:
    """Whether 1,234 is a thousand or one can only be told from the file's other numbers."""

    def __init__(self) -> None:
        self.decimal: set[str] = set()  # marks seen where they can mean nothing else
        self.grouping: set[str] = set()

    def settle(self, rows: Rows, roles: list[str]) -> None:
        """Leaves only cells in which a lone mark is a decimal one."""
        texts = {r: rows.cells[r] for r in roles if r in rows.cells and is_text(rows.cells[r])}
        texts = {role: cells.cast(pa.string()) for role, cells in texts.items()}
        if not self.decimal and not any(
            b"," in bytes(t.buffers()[2] or b"") for t in texts.values()
        ):
            return
        doubtful = {}
        for role, cells in texts.items():
            texts[role] = text = text_of(cells)
            for mark, other in ((",", "."), (".", ",")):
                lone = matches(text, rf"^[+-]?[1-9]\d{{0,2}}[{mark}]\d{{3}}$")
                if (matches(text, rf"^[+-]?[\d{other}{_SPACER}]*[{mark}]\d+$") & ~lone).any():
                    self.decimal.add(mark)
                if matches(text, rf"\d[{mark}]\d{{3}}[{other}]\d+$").any():
                    self.grouping.add(mark)
                doubtful[role, mark] = lone
        comma = "." not in self.decimal and ("," in self.decimal or rows.decimal_comma)
        for (role, mark), lone in doubtful.items():
            if mark in self.grouping - self.decimal:
                whole = pc.replace_substring(texts[role], mark, "")
                rows.cells[role] = pc.if_else(from_numpy(lone), whole, texts[role])
            elif not comma if mark == "," else "," in self.decimal:
                cause = (
                    f"is ambiguous: its {mark!r} could mark decimals or thousands. "
                    "Save the file with one decimal mark and no thousands separator"
                )
                rows.refuse(lone, role, cause)
