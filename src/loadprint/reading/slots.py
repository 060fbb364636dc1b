"""Day rows: the columns that make up a day, and the stamp of each of their cells."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.reading.columns import Column
from loadprint.reading.dates import parse_time
from loadprint.reading.layout import Layout
from loadprint.reading.timing import on_the_clock
from loadprint.reading.zones import DAY, clocks_change

_SLOT_COUNTS = (24, 48, 72, 96, 144, 288, 1440)
_CLOCK = r"\d{1,2}[:h.]\d\d(?::\d\d)?(?: ?[ap]m)?"
_CLOCK_LABEL = re.compile(
    rf"(?i)(?:1899-12-3\d |1900-01-01 )?{_CLOCK}(?: ?(?:-|\u2013|to) ?{_CLOCK})?"
    r"|\d{1,2} ?[ap]m|(?<!\d)\d{4}(?!\d)"
)
_NUMBER_LABEL = re.compile(r"\d{1,4}(?=\D*$)")


class Slots(NamedTuple):
    """A day's worth of columns."""

    columns: list[Column]
    name: str  # what their headers share
    minutes: tuple[int, ...]  # of the day, as each is labelled
    ends: bool
    numbered: bool


def _step(count: int) -> int | None:
    """The step of a day of so many columns, which may allow for a 25th hour."""
    return next((DAY // n for n in _SLOT_COUNTS if count in (n, n + n // 24)), None)


def _by_clock(run: list[Column], name: str, labels: Sequence[str]) -> Slots | None:
    times = [time for label in labels if (time := parse_time(label, True))]
    if (step := _step(len(run))) is None:
        return None
    minutes = [time.minute for time in times]
    if len(times) < len(run):  # headers that run on to 25:00 count the hours gone by
        return _by_number(run, name, ()) if minutes == [*range(step, DAY + 1, step)] else None
    if minutes[-1] in (0, DAY - 1):
        minutes[-1] = DAY
    if minutes[1] - minutes[0] != step or sum(b - a != step for a, b in pairwise(minutes)) > 1:
        return None
    return Slots(run, name, tuple(minutes), times[0].end is None and max(minutes) == DAY, False)


def _by_number(run: list[Column], name: str, labels: Sequence[str]) -> Slots | None:
    counted = {int(label) - place for place, label in enumerate(labels)}
    if (step := _step(len(run))) is None or counted not in ({0}, {1}, set()):
        return None
    return Slots(run, name, tuple(range(0, len(run) * step, step)), False, True)


def _in_order(labels: dict[Column, str]) -> dict[Column, str]:
    """As the labels count, since a pivot may have sorted them as text."""

    def count(column: Column) -> int:
        label = labels[column]
        return int(label) if label.isdecimal() else (parse_time(label, True) or (DAY,))[0]

    return {column: labels[column] for column in sorted(labels, key=count)}


def find_slots(columns: Sequence[Column]) -> list[Slots]:
    """Groups of columns whose headers differ only by a time of day, or by a count from 0 or 1."""
    values = [column for column in columns if column.kind in ("number", "empty")]
    if not any(column.name for column in columns):
        # With no header, a numeric id and date may come before the day.
        runs = [values[-count:] for count in _SLOT_COUNTS if 0 <= len(values) - count <= 2]
        return [found for run in runs if (found := _by_number(run, "", ()))]
    for pattern, read in ((_CLOCK_LABEL, _by_clock), (_NUMBER_LABEL, _by_number)):
        groups: defaultdict[str, dict[Column, str]] = defaultdict(dict)
        for column in values:
            if label := pattern.search(name := column.name.removesuffix(".0")):
                shared = f"{name[: label.start()]} {name[label.end() :]}".strip(" _-[]()")
                groups[shared][column] = label[0]
        tried = (
            read([*run], name, [*run.values()]) or read([*ordered], name, [*ordered.values()])
            for name, run in groups.items()
            if _step(len(run)) and (ordered := _in_order(run))
        )
        if days := list(filter(None, tried)):
            return days
    return []


def slot_stamps(layout: Layout, days: Ints, values: Floats) -> tuple[Ints, Bools]:
    """The stamp of every cell of these day rows, and the cells that only pad a shorter day."""
    slots = np.array(layout.slots, np.int32)
    wall = np.tile(slots, (len(days), 1))
    if layout.numbered:
        usual, hour = DAY // slots[1], 60 // slots[1]
        long = ~np.isnan(values[:, usual:]).all(axis=1) & clocks_change(days, forward=False)
        short = np.isnan(values[:, usual - hour :]).all(axis=1) & clocks_change(days, forward=True)
        odd = np.flatnonzero(long | short)
        wall[odd] = on_the_clock(slots, short[odd, None], long[odd, None])
    padding = wall > DAY - layout.numbered
    wall += days[:, None] * DAY
    return wall.ravel(), padding.ravel()
