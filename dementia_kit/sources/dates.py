"""Text to dates, without ever guessing between 3 April and 4 March."""

import re
from collections.abc import Sequence
from datetime import date

from dementia_kit.sources.spelling import tidy

ORDERS = ("ymd", "dmy", "mdy")
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_TIME_OF_DAY = re.compile(r"[t ,:]+(오전 |오후 )?\d{1,2}:\d{2}(:\d{2}(\.\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d{2}:?\d{2})?$")
_FILLER = re.compile(r"(?<=\d)(st|nd|rd|th)\b|\b(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?\b|[년월일年月日]")


def _month(word: str) -> int:
    if word.isdecimal():
        return int(word)
    return next((number for number, name in enumerate(_MONTHS, 1) if len(word) > 2 and name.startswith(word)), 0)


def _read(parts: Sequence[str], order: str) -> date | None:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if not (year.isdecimal() and day.isdecimal() and len(year) in (2, 4) and len(day) <= 2 and len(month) < 10):
        return None
    # Two-digit years follow POSIX: 69 to 99 are the 1900s.
    full_year = int(year) + (0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000)
    try:
        return date(full_year, _month(month), int(day)) if 1900 < full_year < 2200 else None
    except ValueError:
        return None


def _readings(text: str) -> dict[str, date]:
    """The date that this text is under each order that makes it one."""
    bare = _FILLER.sub(" ", _TIME_OF_DAY.sub("", tidy(text).casefold()))
    parts = [bare[:4], bare[4:6], bare[6:]] if re.fullmatch(r"\d{8}", bare) else re.findall(r"\d+|[^\W\d_]+", bare)
    if len(parts) != 3:
        return {}
    found = {order: day for order in ORDERS if (day := _read(parts, order))}
    if "dmy" in found and not parts[1].isdecimal():  # 03-Apr-15, as Excel and SAS write it
        return dict.fromkeys(ORDERS, found["dmy"])
    if found and (len(parts[0]) == 4 or not parts[0].isdecimal()):  # a year or a month's name comes first
        return dict.fromkeys(ORDERS, next(iter(found.values())))
    return found


def parse_dates(texts: Sequence[str], order: str | None) -> tuple[list[date | None], list[bool]]:
    """Each text's date or None, and which texts are ambiguous. The column as a whole settles the order."""
    readings = [_readings(text) for text in texts]
    counts = {one: sum(one in reading for reading in readings) for one in ORDERS}
    orders = [order] if order else [one for one in ORDERS if counts[one] == max(counts.values())]
    ambiguous = [len({reading.get(one) for one in orders} - {None}) > 1 for reading in readings]
    return [reading.get(orders[0]) for reading in readings], ambiguous
