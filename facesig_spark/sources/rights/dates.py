"""Dates as people write them. 01/02/2027 has two readings, and neither is guessed."""

import re
from contextlib import suppress
from datetime import date, datetime

_TIME_OF_DAY = re.compile(r"(?i)[T ,]+\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([AP]M)? ?(Z|UTC|[+-][\d:]+)?$")
_WEEKDAY = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*")
_FORMS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d"),
    *("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y"),
)


def readings(text: str) -> list[date]:
    """Every day that it could mean, in order."""
    text = _WEEKDAY.sub("", _TIME_OF_DAY.sub("", text.strip()))
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", text)
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    days = set()
    for form in _FORMS:
        with suppress(ValueError):
            days.add(datetime.strptime(" ".join(words), form).date())
    return sorted(days)


def one_day(text: str) -> date:
    """Raises a ValueError that says what is wrong."""
    match readings(text):
        case [day]:
            return day
        case []:
            raise ValueError(f"{text[:40]!r} is not a date. Write it as in 2027-01-31")
        case days:
            raise ValueError(f"{text!r} could be {' or '.join(map(str, days))}. Write one of those")
