"""One date or one time of day, in the ways that people write them."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from loadprint.reading.vocabulary import words
from loadprint.reading.zones import EPOCH, fixed_offset

FIRST_YEAR, LAST_YEAR = 1950, 2099
ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = [
    re.compile(starts)
    for starts in (
        "jan|jaen|ene|gen", "f[e]?[bv]", "mar|maa|mrt|mrz|maer", "a[pbv]r", "ma[yig]|mei",
        "jun|juin|giu", "jul|juil|lug", "aug|aou|ago", "se[pt]", "o[ckt]t", "nov", "d[ei][cz]",
    )
]  # fmt: skip
_WEEKDAY = re.compile(r"^[^\W\d]{2,10}\.?,?\s+(?=\d|[^\W\d]{3,10}\.? \d)")
_NUMERIC = re.compile(r"(\d{1,4})\s?([./\-年])\s?(\d{1,2})\s?(?:\2|月)\s?(\d{1,4})[.日]?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)")
_DAY_NAME = re.compile(
    r"(\d{1,2})(?:st|nd|rd|th|er)?[ ./-]*(?:de )?([^\W\d]{3,10})[ ,./-]*(?:de )?(\d{4}|\d\d)"
)
_NAME_DAY = re.compile(r"([^\W\d]{3,10})[ ./-]+(\d{1,2})(?:st|nd|rd|th)?[ ,./-]+(\d{4}|\d\d)")
_YEAR_NAME = re.compile(r"(\d{4})[ ./-]([^\W\d]{3,10})[ ./-](\d{1,2})")
_NO_YEAR = re.compile(r"(\d\d)/(\d\d)")

_CLOCK = r"(\d{1,2})(?:[:h.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?\s?m\.?|uhr|h)?"
_TIME = re.compile(
    rf"{_CLOCK}\s*(z|(?:utc|gmt)?\s*[+-]\d\d?(?::?\d\d)?)?\s*(?:[(\[]?([a-z]{{3,4}}|\w+/\w+)[)\]]?)?",
    re.IGNORECASE,
)
_RANGE = re.compile(
    rf"(.+?)\s*(?:[-\u2013~]|\s(?:to|bis|à|a|tot)\s)\s*(?:\S+[ T])??{_CLOCK}", re.IGNORECASE
)
_SHEET_DAY = re.compile(r"(?:1899-12-3[01]|(1900-01-01))[ T]")  # how a sheet stores a bare time
#: Cuts a stamp into its date and its time; the same in Python and in polars.
STAMP_PARTS = (
    r"^(.*?[\d日]\.?)(?:[\s,T_]+(?:- |at |um |à )?|:)"
    r"(\d{1,2}(?:[:h]\d\d.*|\.\d\d(?:\.\d\d)?|\s?[AaPp][Mm]))$"
)
_PARTS = re.compile(STAMP_PARTS)


def _day(year: str, month: int, day: str) -> int | None:
    if len(year) not in (2, 4):
        return None
    full = int(year) + (0 if len(year) == 4 else 2000 if int(year) < 70 else 1900)
    try:
        return (date(full, month, int(day)) - EPOCH).days
    except ValueError:
        return None


def _month(name: str) -> int:
    plain = "".join(words(name))
    return next((n for n, starts in enumerate(_MONTHS, 1) if starts.match(plain)), 0)


def lacks_year(text: str) -> bool:
    return bool(_NO_YEAR.fullmatch(text))


@lru_cache(maxsize=65536)
def parse_date(text: str, order: str, year: int = 2000) -> int | None:
    """Days since 1970. ``order`` and ``year`` count only where the text leaves them open."""
    if match := _NUMERIC.fullmatch(text):
        fields = dict(
            zip("ymd" if len(match[1]) == 4 else order, match.group(1, 3, 4), strict=True)
        )
        return _day(fields["y"], int(fields["m"]), fields["d"])
    if match := _COMPACT.fullmatch(text):
        return _day(match[1], int(match[2]), match[3])
    if match := _DAY_NAME.fullmatch(text):
        return _day(match[3], _month(match[2]), match[1])
    if match := _NAME_DAY.fullmatch(text):
        return _day(match[3], _month(match[1]), match[2])
    if match := _YEAR_NAME.fullmatch(text):
        return _day(match[1], _month(match[2]), match[3])
    if match := _NO_YEAR.fullmatch(text):
        day, month = match.group(1, 2) if order == "dmy" else match.group(2, 1)
        return None if order == "ymd" else _day(str(year), int(month), day)
    if len(text) < 40 and (match := _WEEKDAY.match(text)):
        return parse_date(text[match.end() :], order, year)
    return None


class Time(NamedTuple):
    minute: int  # of the day, to the nearest; 24:00 is 1440
    offset: int | None = None  # minutes ahead of UTC
    end: int | None = None  # of a range such as 00:00-00:15


def _minute(hour: str, minute: str | None, second: str | None, half: str | None) -> int | None:
    hours, seconds = int(hour), float((second or "0").replace(",", "."))
    if half and hours <= 12:
        hours = hours % 12 + 12 * (half.lower() == "p")
    total = hours * 60 + int(minute or 0) + (seconds >= 30)
    return total if total <= 1440 and int(minute or 0) < 60 and seconds < 61 else None


@lru_cache(maxsize=65536)
def parse_time(text: str, ranges: bool = False) -> Time | None:
    """``ranges`` reads 04:00-05:00 as an hour and not as a time five hours behind UTC."""
    if len(text) > 80:
        return None
    if match := _SHEET_DAY.match(text):
        time = parse_time(text[match.end() :])
        return time and Time(time.minute + 1440 * bool(match[1]))
    if re.fullmatch(r"\d{3,4}", text):
        text = f"{text[:-2]}:{text[-2:]}"
    if ranges and (match := _RANGE.fullmatch(text)) and (start := parse_time(match[1])):
        return start._replace(end=_minute(*match.groups()[1:]))
    match = _TIME.fullmatch(text)
    if not match or (minute := _minute(*match.groups()[:4])) is None:
        return None
    # Other abbreviations are a local clock, whichever it is.
    zone = match[5] or {"UTC": "UTC", "GMT": "GMT", "BST": "+01"}.get((match[6] or "").upper())
    return Time(minute, fixed_offset(zone) if zone else None)


def split_stamp(text: str) -> tuple[str, str | None]:
    match = _PARTS.match(text) if len(text) < 120 else None
    return (match[1], match[2]) if match else (text, None)


@lru_cache(maxsize=65536)
def is_date(cell: str) -> bool:
    """Whether a cell is a date, with or without a time, that could not be a plain number."""
    day, time = split_stamp(cell.lstrip("'"))
    if (time is None and (day.isdigit() or lacks_year(day))) or _SHEET_DAY.match(cell):
        return False
    return any(parse_date(day, order) is not None for order in ORDERS)


def is_time(cell: str) -> bool:
    clocklike = re.search(r"\d[:h]\d\d|\d\s?[ap]m", cell, re.IGNORECASE)
    return bool(clocklike and parse_time(cell, True))
