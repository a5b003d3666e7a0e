"""Times as a takedown notice gives them. All count from the video's first frame."""

import math
from datetime import UTC, datetime


def timecode(seconds: float, rate: float | None) -> str:
    """SMPTE, which is drop-frame at 29.97 and 59.94. Without a rate, HH:MM:SS.mmm."""
    seconds = max(seconds, 0)
    if not rate or rate < 1:
        whole, milliseconds = divmod(round(seconds * 1000), 1000)
        return f"{_clock(whole)}.{milliseconds:03}"
    nominal, frame = round(rate), math.floor(seconds * rate + 0.5)
    drops = nominal in (30, 60) and abs(rate - nominal / 1.001) < 0.005
    if drops:
        # The first labels of every minute but each tenth are skipped, to keep up with the clock.
        skipped = nominal // 15
        tens, rest = divmod(frame, nominal * 600 - 9 * skipped)
        frame += skipped * (9 * tens + max(rest - skipped, 0) // (nominal * 60 - skipped))
    elif abs(rate - nominal) > 0.0011 * nominal:  # such as 12.5, for which there is no timecode
        return timecode(seconds, None)
    whole, frames = divmod(frame, nominal)
    return f"{_clock(whole)}{';' if drops else ':'}{frames:02}"


def moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds // 10**6, UTC)


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
