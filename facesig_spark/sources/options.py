"""What a user can say about their files when the files don't say it themselves."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from facesig_spark.errors import InputError
from facesig_spark.sources.cells.headers import role_of

PERSONS = ("auto", "global", "per-video")


@dataclass(frozen=True)
class ReadOptions:
    fps: float | str | None = None  # 25, 29.97 or "30000/1001"
    columns: Mapping[str, str] = field(default_factory=dict)  # {"person": "Speaker"}
    confidence_scale: float | None = None  # the value that means certain, such as 100
    persons: str = "auto"
    encoding: str = "utf-8"  # of CSV, TSV and RTTM
    vendor_ids: bool = False  # persons are Rekognition's and Video Indexer's ids, not their names
    models: str | Path | None = None  # the folder of the face models, for video
    exclude: Sequence[str] = ()  # patterns of files and folders to leave out

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", dict(self.columns))
        patterns = [self.exclude] if isinstance(self.exclude, str) else self.exclude
        object.__setattr__(self, "exclude", tuple(patterns))
        if self.fps is not None and self.rate is None:
            raise InputError(
                f"--fps must be a rate such as 25, 29.97 or 30000/1001, not {self.fps}"
            )
        for name in self.columns:
            if role_of(name) is None:
                raise InputError(
                    f"--column {name}=...: {name!r} is not a column that facesig reads. "
                    "Write ours first and the file's second, as in --column person=Speaker"
                )
        if self.confidence_scale is not None and not 0 < self.confidence_scale < math.inf:
            raise InputError(f"--confidence-scale must be above 0, not {self.confidence_scale}")
        if self.persons not in PERSONS:
            raise InputError(f"--persons must be one of {', '.join(PERSONS)}, not {self.persons!r}")
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"--encoding {self.encoding} is not a text encoding") from None

    @property
    def rate(self) -> float | None:
        """Frames a second. 23.976, 29.97 and 59.94 are short for NTSC's exact rates."""
        try:
            rate = float(Fraction(str(self.fps)))
        except (ValueError, ArithmeticError):
            return None
        ntsc = round(rate) * 1000 / 1001
        if round(rate) in (24, 30, 48, 60, 120) and abs(rate - ntsc) < 0.005:
            return ntsc
        return rate if 0.01 <= rate <= 1000 else None
