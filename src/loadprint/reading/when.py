"""Find the columns that say when: a stamp, a date and a time, or a date and a numbered period."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loadprint.reading.columns import Column
from loadprint.reading.dates import parse_time, split_stamp
from loadprint.reading.header import NO_DATES
from loadprint.reading.layout import Clock, Layout
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.stamps import NUMERIC_STAMP
from loadprint.reading.vocabulary import words

_FIELDS = {
    "year": "year jahr annee ano jaar anno",
    "month": "month monat mois mes maand mese",
    "day": "day tag jour dia dag giorno",
    "minute": "minute minuto minuut",
}


def _has_times(column: Column) -> bool:
    """Whether a column of dates tells times of day apart."""
    if column.kind == "number":
        return any(len(cell) > 8 or not cell.isdecimal() for cell in column.distinct[:50])
    times = filter(None, (split_stamp(cell)[1] for cell in column.distinct[:200]))
    return any((time := parse_time(text, True)) and (time.minute or time.end) for text in times)


def _is_numeric_stamp(column: Column, chosen: bool) -> bool:
    if not column.distinct or not NUMERIC_STAMP.match(first := column.distinct[0]):
        return False
    headed = chosen or column.roles & {"time", "start", "end"} or not column.name
    return bool(headed or len(first) == 8) and not column.roles & {"point", "meter"}


def _is_hhmm(column: Column) -> bool:
    """Times written as numbers: 0, 30, 100, 130, or 0.30 and 1.00."""
    if column.kind != "number" or not column.roles & {"time", "period"} or column.says_energy:
        return False
    if all(re.fullmatch(r"[012]?\d\.[0-5][05]", cell) for cell in column.distinct):
        return True
    found = column.integers
    return 100 <= max(found, default=0) <= 2400 and all(not n % 5 and n % 100 < 60 for n in found)


def _is_period(column: Column, chosen: bool) -> bool:
    named = chosen or column.roles & {"period", "time"}
    if not named or column.roles & {"duration", "value", "use", "import"}:
        return False
    calendar = {"day", "week", "weekday"} & set(words(column.name)) and "period" not in column.roles
    return 0 <= max(column.integers, default=-1) <= 1500 and not calendar


def _field(columns: Sequence[Column], field: str) -> Column | None:
    named = (c for c in columns if " ".join(words(c.name)) in _FIELDS[field].split())
    return next((column for column in named if column.integers), None)


def _start_and_end(columns: Sequence[Column]) -> tuple[Column | None, Column | None]:
    """The column of starts, or of the only stamps there are; and that of ends, if both exist."""
    ends = [c for c in columns if "end" in c.roles and "start" not in c.roles]
    starts = [c for c in columns if c not in ends]
    if not starts:
        return next(iter(ends), None), None
    start = min(starts, key=lambda c: ("utc" in c.roles, "start" not in c.roles))
    return start, next((c for c in ends if ("utc" in c.roles) == ("utc" in start.roles)), None)


def _places(*columns: Column | None) -> tuple[int, ...]:
    return tuple(column.place for column in columns if column)


def _date_columns(columns: Sequence[Column], chosen: bool) -> list[Column]:
    dates = [c for c in columns if c.kind == "date"]
    dates = dates or [c for c in columns if _is_numeric_stamp(c, chosen)]
    # A billing period, or the time of the download, may stand beside the readings' own stamps.
    dates = [c for c in dates if chosen or "bookkeeping" not in c.roles] or dates
    most = max((len(column.distinct) for column in dates), default=0)
    return [column for column in dates if 2 * len(column.distinct) >= most]


def find_clock(layout: Layout, columns: Sequence[Column], chosen: Sequence[Column]) -> Layout:
    """The layout with its stamps' columns, taken from ``chosen`` if the user named any."""
    pool = chosen or columns
    dates = _date_columns(pool, bool(chosen))
    stamps = [column for column in dates if _has_times(column)]
    date, end_date = _start_and_end(stamps or dates)
    day = _places(date) or _places(*(_field(pool, field) for field in ("year", "month", "day")))
    if date is None and len(day) < 3:
        raise NoReadingsError(NO_DATES)
    others = [c for c in pool if c.place not in day and c is not end_date]
    times = [c for c in others if (c.kind == "time" or _is_hhmm(c)) and "duration" not in c.roles]
    time, end_time = _start_and_end([] if stamps and stamps[0].distinct[1:] else times)
    clock = Clock(day, _places(time))
    if time is None and not stamps:
        periods = [column for column in others if _is_period(column, bool(chosen))]
        hour = max(periods, key=lambda column: len(column.integers), default=None)
        if hour and (minute := _field(others, "minute")):
            clock = Clock(day, _places(hour, minute))
        elif hour:
            return replace(layout, clock=clock, period=hour.place, numbered=True, ends=False)
    until = None
    if end_time or (end_date and stamps):
        until = Clock(_places(end_date), _places(end_time))
    heard = frozenset[str]().union(*(column.roles for column in (date, time) if column))
    said = time.roles if time and time.roles & {"start", "end"} else heard
    ends = False if until or "start" in said else True if "end" in said else None
    layout = replace(layout, dates_once=bool(date and time and 2 * date.fullness < time.fullness))
    return replace(layout, clock=clock, until=until, ends=ends, utc="utc" in heard)


def dates_only(layout: Layout, columns: Sequence[Column]) -> bool:
    date, time = layout.clock.date, layout.clock.time
    return not time and layout.period is None and bool(date[1:] or not _has_times(columns[date[0]]))
