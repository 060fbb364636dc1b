"""Find the columns that say when: a stamp, a date and a time, or a header for each slot."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from loadprint.reading.columns import Column
from loadprint.reading.dates import parse_time, split_stamp
from loadprint.reading.layout import Clock, Layout
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.stamps import NUMERIC_STAMP
from loadprint.reading.vocabulary import words
from loadprint.reading.zones import DAY

_SLOT_COUNTS = (24, 48, 72, 96, 144, 288, 1440)
_FIELDS = {
    "year": "year jahr annee ano jaar anno",
    "month": "month monat mois mes maand mese",
    "day": "day tag jour dia dag giorno",
    "minute": "minute minuto minuut",
}
_CLOCK_LABEL = re.compile(
    r"(?:1899-12-3\d |1900-01-01 )?\d{1,2}[:h.]\d\d(?::\d\d)?(?: ?[ap]m)?"
    r"(?: ?(?:-|\u2013|to) ?\d{1,2}[:h.]\d\d(?::\d\d)?(?: ?[ap]m)?)?|\d{1,2} ?[ap]m|(?<!\d)\d{4}(?!\d)",
    re.IGNORECASE,
)


def _has_times(column: Column) -> bool:
    """Whether a column of dates tells times of day apart."""
    if column.kind == "number":
        return any(len(cell) > 8 or not cell.isdecimal() for cell in column.distinct[:50])
    times = {split_stamp(cell)[1] for cell in column.distinct[:200]} - {None}
    return any((time := parse_time(text, True)) and (time.minute or time.end) for text in times)


def _field(columns: Sequence[Column], field: str) -> Column | None:
    named = (c for c in columns if c.integers and " ".join(words(c.name)) in _FIELDS[field].split())
    return next(named, None)


def _first_and_last(columns: Sequence[Column]) -> tuple[Column | None, Column | None]:
    """The column of starts, or of the only stamps there are; and that of ends, if both exist."""
    ends = [c for c in columns if "end" in c.roles and "start" not in c.roles]
    starts = sorted(
        (c for c in columns if c not in ends),
        key=lambda c: ("utc" in c.roles, "start" not in c.roles),
    )
    if starts and ends:
        return starts[0], min(ends, key=lambda c: ("utc" in c.roles) != ("utc" in starts[0].roles))
    return next(iter(starts + ends), None), None


def find_clock(layout: Layout, columns: Sequence[Column], chosen: Sequence[Column]) -> Layout:
    """The layout with its stamps' columns, taken from ``chosen`` if the user named any."""
    pool = chosen or [
        c for c in columns if "bookkeeping" not in c.roles or c.roles & {"start", "end", "period"}
    ]
    dates = [c for c in pool if c.kind == "date"] or [
        c for c in columns if c.kind == "date" and not chosen
    ]
    dates = dates or [
        c for c in pool
        if c.distinct and NUMERIC_STAMP.match(c.distinct[0])
        and (chosen or c.roles & {"time", "start", "end"} or len(c.distinct[0]) == 8 or not c.name)
        and not c.roles & {"point", "meter"}
    ]  # fmt: skip
    # A billing period or the day of the download may stand beside the readings' own stamps.
    most = max((len(c.distinct) for c in dates), default=0)
    dates = [c for c in dates if 2 * len(c.distinct) >= most]
    stamps = [c for c in dates if _has_times(c)]
    date, last_date = _first_and_last(stamps or dates)
    parts = [_field(pool, field) for field in ("year", "month", "day")]
    if date is None and not all(parts):
        raise NoReadingsError("no column holds dates. Name it with --time-column.")
    day = (date.place,) if date else tuple(part.place for part in parts if part)
    others = [c for c in pool if c.place not in day and c is not last_date]
    times = [c for c in others if c.kind == "time" or _is_hhmm(c)]
    if stamps and (len(stamps[0].distinct) > 1 or not times):
        times = []
    time, last_time = _first_and_last([c for c in times if "duration" not in c.roles])
    layout = replace(layout, clock=Clock(day, (time.place,) if time else ()))
    if last_time or (last_date and stamps):
        until = Clock(
            (last_date.place,) if last_date else (), (last_time.place,) if last_time else ()
        )
        layout = replace(layout, until=until)
    said = time or date
    if time is None and not stamps:
        numbered = [
            c
            for c in others
            if c.integers
            and max(c.integers) <= 1500
            and (chosen or c.roles & {"period", "time"})
            and c not in parts
            and "duration" not in c.roles
        ]
        numbered = [
            c
            for c in numbered
            if not c.roles & {"value", "use", "import"}
            and not {"day", "week", "weekday"} & set(words(c.name))
        ]
        hour = max(numbered, key=lambda c: len(c.integers), default=None)
        if hour and (minute := _field(others, "minute")):
            layout = replace(layout, clock=Clock(day, (hour.place, minute.place)))
        elif hour:
            return replace(layout, period=hour.place, ends=False)
    heard = said.roles if said else frozenset()
    utc = any("utc" in c.roles and "gmt" not in words(c.name) for c in (date, time) if c)
    ends = False if layout.until or "start" in heard else True if "end" in heard else None
    return replace(layout, ends=ends, utc=utc)


def _is_hhmm(column: Column) -> bool:
    """Times written as numbers: 0, 30, 100, 130."""
    found = column.integers
    timely = bool(found) and bool(column.roles & {"time", "period"}) and 100 <= max(found) <= 2400
    return timely and all(n % 5 == 0 and n % 100 < 60 for n in found)


class Slots(NamedTuple):
    """A day's worth of columns."""

    columns: list[Column]
    name: str  # what their headers share
    minutes: tuple[int, ...]
    ends: bool | None
    numbered: bool


def _step(count: int) -> int | None:
    """The step of a day of so many columns, which may allow for a 25th hour."""
    return next((DAY // n for n in _SLOT_COUNTS if count in (n, n + n // 24)), None)


def _by_clock(labels: Sequence[str]) -> tuple[tuple[int, ...], bool | None] | None:
    times = [parse_time(label, True) for label in labels]
    minutes = [time.minute for time in times if time]
    if len(minutes) < len(labels) or (step := _step(len(minutes))) is None:
        return None
    if minutes[-1] == 0 or minutes[-1] == DAY - 1:
        minutes[-1] = DAY
    if sum(b - a == step for a, b in pairwise(minutes)) < len(minutes) - 2:
        return None
    ranged = any(time and time.end is not None for time in times)
    return tuple(minutes), not ranged and max(minutes) == DAY


def find_slots(columns: Sequence[Column]) -> list[Slots]:
    """Groups of columns whose headers differ only by a time of day, or by a count from 0 or 1."""
    values = [c for c in columns if c.kind in ("number", "empty")]
    if not any(c.name for c in columns):
        run = values[-max((n for n in _SLOT_COUNTS if n <= len(values) <= n + 2), default=0) :]
        step = _step(len(run))
        return [Slots(run, "", tuple(range(0, len(run) * step, step)), False, True)] if step else []
    found = []
    for pattern in (_CLOCK_LABEL, re.compile(r"\d+(?=\D*$)")):
        groups = defaultdict(list)
        for column in values:
            if label := pattern.search(column.name.removesuffix(".0")):
                rest = label.string[: label.start()], label.string[label.end() :]
                groups[" ".join(rest).strip(" _-[]()")].append((column, label[0]))
        for name, members in groups.items():
            run, labels = [column for column, _ in members], [label for _, label in members]
            if pattern is _CLOCK_LABEL:
                if clock := _by_clock(labels):
                    found.append(Slots(run, name, *clock, False))
            elif (step := _step(len(run))) and list(map(int, labels)) in (
                list(range(first, first + len(run))) for first in (0, 1)
            ):
                found.append(Slots(run, name, tuple(range(0, len(run) * step, step)), False, True))
        if found:
            break
    return found


def dates_only(layout: Layout, columns: Sequence[Column]) -> bool:
    clock = layout.clock
    return (
        not clock.time
        and layout.period is None
        and (len(clock.date) > 1 or not _has_times(columns[clock.date[0]]))
    )
