"""Put shapes into plain words, such as "evening peak 18:00-22:00, high base"."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from loadprint.arrays import Floats

FLAT = 0.85  # a day whose lowest hour reaches this share of its highest
PEAK_HOURS = 7  # a longer stretch is a load, not a peak
_PARTS_OF_DAY = (
    ["night"] * 5 + ["morning"] * 6 + ["midday"] * 3 + ["afternoon"] * 3 + ["evening"] * 6
) + ["night"]


class _Spell(NamedTuple):
    """Hours in a row, which may run through midnight."""

    start: int
    length: int
    top: int

    def __str__(self) -> str:
        return f"{self.start:02}:00-{(self.start + self.length - 1) % 24 + 1:02}:00"


def _spells(height: Floats) -> list[_Spell]:
    """The stretches in the upper half of the day's range, in the order of their tops.

    It takes a clear dip to part two of them, not a wobble around the halfway line.
    """
    hours = (np.arange(24) + height.argmin()) % 24  # start low, so that no run is cut in two
    edges = np.flatnonzero(np.diff(np.append(height[hours] >= 0.4, False))) + 1
    spells = []
    for run in np.split(hours, edges)[1::2]:
        if len(high := run[height[run] >= 0.5]):
            length = (high[-1] - high[0]) % 24 + 1
            spells.append(_Spell(high[0], length, high[height[high].argmax()]))
    return sorted(spells, key=lambda spell: spell.top)


def _name(spell: _Spell) -> str:
    end = spell.start + spell.length
    if spell.length <= PEAK_HOURS:
        return f"{_PARTS_OF_DAY[spell.top]} peak"
    if spell.length > 19:
        return "load"
    if (spell.start + spell.length / 2 + 1) % 24 < 7:  # centred between 23:00 and 06:00
        return "overnight load"
    if spell.start >= 12:
        return "afternoon and evening load" if spell.start < 16 else "evening load"
    if end <= 14:
        return "morning load"
    return "day and evening load" if end > 20 else "daytime load"


def _outline(day: Floats) -> str:
    height = (day - day.min()) / np.ptp(day)
    spells = _spells(height)
    highest = f"{_PARTS_OF_DAY[day.argmax()]} peak at {day.argmax():02}:00"
    # Solar panels dig a narrow trough between night and evening; night lighting leaves a wide one.
    trough = day.min() < 0.6 * day[:5].min() and height[18:].max() >= 0.5
    if trough and 10 <= day.argmin() <= 14 and sum(height < 0.15) <= 8:
        return f"midday dip, {highest}"
    if len(spells) > 2:
        return f"several peaks, the highest at {day.argmax():02}:00"
    if all(spell.length <= PEAK_HOURS for spell in spells):
        parts = " and ".join(dict.fromkeys(_PARTS_OF_DAY[spell.top] for spell in spells))
        return f"{parts} {'peaks' if spells[1:] else 'peak'} {' and '.join(map(str, spells))}"
    pointed = len(spells) == 1 and sum(height >= 0.8) <= spells[0].length / 3
    said = " and ".join(f"{_name(spell)} {spell}" for spell in spells)
    return f"{said}, {highest}" if pointed else said


def _wordings(shape: Floats) -> list[str]:
    """Ever more exact descriptions of one day."""
    day = shape.reshape(24, -1).mean(axis=1)
    base = day.min() / day.max() if day.any() else 1.0
    if base >= FLAT:
        return ["flat", f"flat, a little higher at {day.argmax():02}:00"]
    outline = _outline(day)
    level = "low" if base < 0.3 else "medium" if base < 0.55 else "high"
    exact = f"{outline}, base {base:.0%} of peak"
    return [f"{outline}, {level} base", exact]


def _distinct(choices: Sequence[list[str]]) -> tuple[str, ...]:
    """For each, the shortest wording that no other has; twins to the end are numbered."""
    said = [wordings[0] for wordings in choices]
    for depth in range(1, max(map(len, choices), default=0) + 1):
        times = Counter(said)
        for number, wordings in enumerate(choices):
            if times[said[number]] > 1:
                numbered = f"{wordings[-1]} ({number + 1})"
                said[number] = wordings[depth] if depth < len(wordings) else numbered
    return tuple(said)


def describe_days(shapes: Floats) -> tuple[str, ...]:
    """A different description for each row of ``shapes``."""
    return _distinct([_wordings(shape) for shape in shapes])


def _weekend(weekday: Floats, weekend: Floats) -> str:
    if weekend.sum() > 1.15 * weekday.sum():
        return "busier at weekends"
    if weekend.sum() > 0.88 * weekday.sum():
        return "as much at weekends"
    return "less at weekends" if weekend.sum() > 0.65 * weekday.sum() else "quiet at weekends"


def describe_weeks(weeks: Floats) -> tuple[str, ...]:
    """A different description for each row of a weekday followed by a weekend day."""
    pairs = [np.split(week, 2) for week in weeks]
    return _distinct(
        [[f"{day}; {_weekend(*pair)}" for day in _wordings(pair[0])] for pair in pairs]
    )
