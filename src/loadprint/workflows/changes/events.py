"""One meter's changes: vacant spells first, then steps in level, then steps in shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.methods.solar import SUNNY_SHARE
from loadprint.workflows.changes.dating import date_change
from loadprint.workflows.changes.history import History
from loadprint.workflows.changes.steps import LEAST_WEEKS, LONG_WEEKS, Steps

LEAST_STEP = 0.3  # in log kWh: a drop of 26% or a rise of 35%
LEAST_OWN_STEP = 0.1  # before peers are allowed for: standing still is never a change
LEAST_SHAPE_STEP = 0.04  # low, since solar or a model must then confirm it
HOLIDAY_DAYS = 119  # the longest summer break
YEAR_DAYS = 364  # whole weeks
_APART_DAYS = 7 * LEAST_WEEKS
_MATCHED_DAYS = 56
_END_DAYS = 42


class Event(NamedTuple):
    """``kind`` is None for a step in shape alone, which only a model can call a change."""

    day: int
    kind: str | None


def level_steps(own: Steps, peers: Steps) -> Floats:
    """The net step in weeks where it is both sudden and lasting, and 0 elsewhere."""
    lasting, sudden = own.lasting - peers.lasting, own.sudden - peers.sudden
    way = np.sign(lasting)
    # A change during a gap in the readings cannot look sudden.
    abrupt = np.isnan(sudden) | ((way * sudden > LEAST_STEP) & (way * own.sudden > LEAST_OWN_STEP))
    large = (way * lasting > LEAST_STEP) & (way * own.lasting > 2 * LEAST_OWN_STEP)
    return np.where(large & abrupt, lasting + np.nan_to_num(sudden), 0)


def shape_steps(own: Steps, peers: Steps) -> Floats:
    net = own.shape - peers.shape
    return np.where(net > LEAST_SHAPE_STEP, net, 0)


def _peaks(steps: Floats, apart: int) -> Iterator[tuple[int, float]]:
    """The weeks and sizes of the largest steps, with none of like sign ``apart`` weeks near."""
    left = steps.copy()
    while left.any():
        week = int(np.abs(left).argmax())
        yield week, left[week]
        near = left[max(0, week - apart) : week + apart + 1]
        near[near * left[week] > 0] = 0


@dataclass(frozen=True, eq=False)
class Meter:
    """One meter's rows of a History."""

    values: Floats
    dates: Ints
    days_off: Bools
    weeks: Ints  # each day's column in the weekly arrays
    vacant: Bools
    stuck: Bools
    sunny: Bools

    @classmethod
    def of(cls, history: History, number: int) -> Meter:
        fleet = history.fleet
        rows = slice(*fleet.offsets[number : number + 2])
        return cls(
            fleet.values[rows],
            fleet.day_numbers[rows],
            fleet.week_positions[rows] >= 7 - len(fleet.weekend),
            history.week_of_day[rows] - history.weeks[0],
            history.vacant[rows],
            history.stuck[rows],
            history.sunny[rows],
        )

    def _dated(self, about: int, within: int, counted: Bools) -> int:
        days = self.values[counted], self.dates[counted], self.days_off[counted]
        return date_change(*days, about, within)

    def _is_seasonal(self, spell: slice) -> bool:
        """Whether the meter is also vacant at this time of other years; if unknown, and short."""
        dates = self.dates[spell]
        a_year_off = np.isin(self.dates, np.r_[dates - YEAR_DAYS, dates + YEAR_DAYS])
        if a_year_off.sum() >= 28:
            return dates[-1] - dates[0] < YEAR_DAYS and self.vacant[a_year_off].mean() > 0.5
        return spell.stop < len(self.dates) and dates[-1] - dates[0] < HOLIDAY_DAYS

    def _vacancies(self, peers_vacant: Floats) -> Iterator[Event]:
        edges = np.flatnonzero(np.diff(self.vacant, prepend=False, append=False))
        every = np.ones(len(self.dates), dtype=bool)
        for first, last in edges.reshape(-1, 2):
            spell = slice(first, last)
            if self._is_seasonal(spell) or peers_vacant[self.weeks[spell]].mean() > 0.5:
                continue
            for edge, kind in ((first, "vacancy"), (last, "reoccupied")):
                if 0 < edge < len(self.dates):
                    yield Event(self._dated(self.dates[edge], 28, every), kind)

    def _comes_round(self, day: int, size: float, normal: Bools) -> bool:
        """Whether about a year of history ends where it began, so that a step in it is a season."""
        dates, totals = self.dates[normal], self.values[normal].sum(axis=1)
        if not YEAR_DAYS - _END_DAYS < dates[-1] - dates[0] < YEAR_DAYS + 2 * _APART_DAYS:
            return False
        since = dates - max(dates[0], dates[-1] - _END_DAYS - YEAR_DAYS)
        then, now = totals[(since >= 0) & (since < _END_DAYS) & (dates < day)], totals[-_END_DAYS:]
        if not len(then):
            return False
        # Upper quartiles, since a holiday may fall in either period.
        old, new = (np.log(np.quantile(each, 0.75) + 1e-30) for each in (then, now))
        return bool(np.sign(size) * (new - old) < 2 * LEAST_OWN_STEP)

    def _solar_began(self, day: int) -> bool:
        since = self.dates - day
        before = ~self.vacant & (since < 0) & (since >= -YEAR_DAYS)
        after = ~self.vacant & (since >= 0) & (since < YEAR_DAYS // 2)
        if not (before.any() and after.any()) or self.sunny[before].mean() > SUNNY_SHARE / 4:
            return False
        before, after = like_seasons(self.dates, before, after)
        lost = self.values[before].mean(axis=0) - self.values[after].mean(axis=0)
        dark = np.r_[0:5, 21:24]
        nights_stay = abs(lost[dark].mean()) < 0.25 * lost[10:15].mean()
        return bool(nights_stay and self.sunny[after].mean() >= SUNNY_SHARE)

    def _first_sun(self, normal: Bools) -> int | None:
        """When solar began, if signs of it follow a year without; a small step can show so."""
        ahead = np.r_[0, self.sunny.cumsum()]
        soon = (
            ahead[np.minimum(np.arange(len(self.dates)) + _END_DAYS, len(self.dates))] - ahead[:-1]
        )
        onsets = self.dates[self.sunny & (soon >= SUNNY_SHARE * _END_DAYS)]
        if not len(onsets) or onsets[0] < self.dates[0] + YEAR_DAYS:
            return None
        day = min(self._dated(onsets[0], _APART_DAYS, normal), int(onsets[0]))
        return day if self._solar_began(day) else None

    def events(self, level: Floats, shape: Floats, peers_vacant: Floats) -> list[Event]:
        """In order of date, given the meter's rows of the weekly steps."""
        found = list(self._vacancies(peers_vacant))
        normal = ~self.vacant & ~self.stuck
        for steps, apart in ((level, 2 * LEAST_WEEKS), (shape, LONG_WEEKS)):
            for week, size in _peaks(steps, apart):
                about = self.dates[np.searchsorted(self.weeks[:-1], week)]
                day = self._dated(about, _APART_DAYS, normal)
                near = _APART_DAYS if steps is level else 7 * LONG_WEEKS
                if any(abs(day - earlier.day) < near for earlier in found):
                    continue
                if self._solar_began(day):
                    found.append(Event(day, "new_solar"))
                elif steps is shape:
                    found.append(Event(day, None))
                elif not self._comes_round(day, size, normal):
                    found.append(Event(day, "drop" if size < 0 else "rise"))
        if all(event.kind != "new_solar" for event in found) and (sun := self._first_sun(normal)):
            found = [each for each in found if each.kind or abs(each.day - sun) > 7 * LONG_WEEKS]
            found.append(Event(sun, "new_solar"))
        return sorted(found, key=lambda event: event.day)


def like_seasons(dates: Ints, before: Bools, after: Bools) -> tuple[Bools, Bools]:
    """The days of each period whose time of year is in both, if there are enough; or all."""
    phases = dates % YEAR_DAYS
    shared = np.ones(YEAR_DAYS, dtype=bool)
    for period in (before, after):
        shared &= np.bincount(phases[period], minlength=YEAR_DAYS) > 0
    if shared.sum() < _MATCHED_DAYS:
        return before, after
    return before & shared[phases], after & shared[phases]
