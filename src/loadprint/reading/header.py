"""Find the table in the first rows of a file: title rows, then a header, then readings."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TypeAlias

from loadprint.errors import InputError, some
from loadprint.reading.cells import is_number, unguarded
from loadprint.reading.dates import is_date
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.stamps import NUMERIC_STAMP
from loadprint.reading.vocabulary import UNITS, roles, unknown_words

Row: TypeAlias = Sequence[str]
_SEARCHED_ROWS, _SEARCHED_COLUMNS = 120, 40
NO_ROWS = "there are no readings, at most a header."
NO_DATES = (
    "no column holds dates. Readings need a date and a time each, such as 2024-01-31 00:30; if "
    "they have one, name its column with --time-column."
)
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Sample:
    """The first and last rows of a table as text, each as wide as ``names``."""

    names: tuple[str, ...]
    head: list[Row]
    tail: list[Row]  # empty if ``head`` is all there is
    titles: list[Row]

    @cached_property
    def columns(self) -> list[tuple[str, ...]]:
        return list(zip(*self.head, *self.tail, strict=True))

    def column(self, name: str, option: str) -> int:
        """The column that an option names, by its header or by its number from 1."""
        for tidy in (str, str.casefold):
            if tidy(name) in (names := [tidy(each) for each in self.names]):
                return names.index(tidy(name))
        if name.isdecimal() and 1 <= int(name) <= len(self.names):
            return int(name) - 1
        raise InputError(f"{option}: there is no column {name!r}, only {some(self.names, 12)}.")


def _dated(rows: Sequence[Row], test: Callable[[str], object]) -> tuple[int, list[int]]:
    """The column in which most cells pass the test, and their rows."""
    counts = Counter(
        place
        for row in [*rows[:30], *rows[30::10]]
        for place, cell in enumerate(row[:_SEARCHED_COLUMNS])
        if test(cell)
    )
    place = max(sorted(counts), key=counts.__getitem__, default=0)
    return place, [n for n, row in enumerate(rows) if row[place:] and test(row[place])]


def _filled(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row) if cell}


def _first_readings(rows: Sequence[Row]) -> tuple[int, list[int]]:
    """The column of dates, and the first long run of rows that have one."""
    used = [number for number, row in enumerate(rows) if any(row)]
    found = []
    for test in (is_date, NUMERIC_STAMP.match, _YEAR.fullmatch):
        place, dated = _dated([rows[number] for number in used], test)
        runs: list[list[int]] = []
        for number in dated:
            if not runs or used[number - 1] != runs[-1][-1]:
                runs.append([])
            runs[-1].append(used[number])
        long_enough = min(max(map(len, runs), default=0), 8)
        found.append((place, next((run for run in runs if len(run) >= long_enough), [])))
        if long_enough == 8:
            break
    # A date or two in the titles must not hide a table that is stamped with numbers.
    return max(found, key=lambda each: min(len(each[1]), 8))


def find_header(rows: Sequence[Row]) -> tuple[int | None, int]:
    """The position of the header, None if there is none, and of the first row after it."""
    place, run = _first_readings(rows[:_SEARCHED_ROWS])
    if not run:
        raise NoReadingsError(NO_ROWS if sum(map(any, rows)) < 2 else NO_DATES)
    filled = set().union(*(_filled(rows[number]) for number in run[:20]))
    typical = _filled(rows[run[len(run) // 2]])

    def is_reading(row: Row) -> bool:
        stamped = row[place:] and (is_date(row[place]) or NUMERIC_STAMP.match(row[place]))
        return bool(stamped) and _filled(row) == typical and any(map(is_number, row))

    def merit(number: int) -> tuple[float, int]:
        cells = [rows[number][at] for at in _filled(rows[number]) & filled]
        named = sum(not is_number(cell) and not is_date(cell) for cell in cells)
        return len(cells) + named / (len(filled) + 1) + (not rows[number][0]), number

    above = [n for n in range(run[0]) if 2 * len(_filled(rows[n]) & filled) >= len(typical)]
    above = [n for n in above if not is_reading(rows[n]) and not _is_units(rows[n])]
    if not above:
        return None, next((n for n in range(run[0]) if is_reading(rows[n])), run[0])
    header = max(above, key=merit)
    earlier = [n for n in range(header) if is_reading(rows[n])]
    if earlier and any(map(is_number, rows[header])):
        return None, earlier[0]  # that was a spoilt reading, and it is refused as one
    return header, header + 1


def _is_units(row: Row) -> bool:
    """Whether a row, such as ",,kWh,kvarh", only gives the units of the header above it."""
    cells = [cell.strip("[]() ") for cell in row if cell]
    units = sum(cell.lower() in UNITS for cell in cells)
    named = (roles(cell) & {"time", "meter", "id"} or unknown_words(cell) for cell in cells)
    return 2 * units >= len(cells) > 0 and not any(named)


def with_units(header: Row, below: Row) -> Row | None:
    """The header joined with the row beneath it, if that is a row of units."""
    if not _is_units(below):
        return None
    units = [unit.strip("[]() ") for unit in below] + [""] * len(header)
    return [f"{n} [{unit}]" if unit else n for n, unit in zip(header, units, strict=False)]


def meter_in(row: Row) -> str | None:
    """The id in a title row such as "Meter number, 123" or "Zählpunkt: AT001"."""
    parts = [part.strip() for cell in row for part in cell.split(":") if part.strip()]
    for label, value in pairwise(parts):
        found, value = roles(label), unguarded(value)
        names_one = found & {"point", "meter"} and not found & {"value", "time", "register", "use"}
        if names_one and re.fullmatch(r"(?=.*\d)[\w./-]+", value) and not is_date(value):
            return value
    return None


def meter_in_titles(titles: Sequence[Row]) -> str | None:
    """The id beside its label, or beneath it."""
    for row, below in zip(titles, [*titles[1:], []], strict=False):
        pairs = [row, *zip(row, below, strict=False)]
        if found := next(filter(None, map(meter_in, pairs)), None):
            return found
    return None
