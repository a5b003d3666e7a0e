"""Keeps text that a spreadsheet would run as a formula as text, with a leading apostrophe."""

import pyarrow as pa
import pyarrow.compute as pc

# Text that already has apostrophes before a formula gets one more, so that `restore` can always
# take exactly one away.
_FORMULA = r"['\s]*[=+\-@\t\r\x{ff1d}\x{ff0b}\x{ff0d}\x{ff20}]"


def protect(array: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(array, f"^({_FORMULA})", r"'\1")


def restore(array: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(array, f"^'({_FORMULA})", r"\1")
