"""One pass over a fleet's days that yields all that models of meters look at."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.fleet.fleet import Fleet
from loadprint.methods.clock import summer_lag
from loadprint.methods.fingerprint.features import BASE_LOADS, WIDTH, features
from loadprint.methods.fingerprint.weeks import Weeks, by_weeks
from loadprint.methods.solar import SUNNY_SHARE, shows_solar
from loadprint.methods.vacancy import vacant_weeks

LEVELS = 1 + len(BASE_LOADS)


@dataclass(frozen=True, eq=False)
class Fingerprints:
    """A row for each meter, or in training for each meter and view."""

    features: Floats  # (..., WIDTH)
    levels: Floats  # (..., LEVELS): log kW of the mean and base loads; NaN without a unit
    days: Ints

    def __getitem__(self, key: Any) -> Fingerprints:
        return Fingerprints(self.features[key], self.levels[key], self.days[key])

    @classmethod
    def join(cls, parts: Sequence[Fingerprints], how: Any, axis: int) -> Fingerprints:
        """``how`` is ``np.concatenate`` or ``np.stack``."""
        return cls(*(how([getattr(p, each.name) for p in parts], axis) for each in fields(cls)))


@dataclass(frozen=True, eq=False)
class Signs:
    """What a meter's days show without any model."""

    week: Floats  # (meters, 168): the mean week, at mean 1
    vacant: Bools  # at the end of its history
    solar: Bools
    summer_lag: Ints


def _blank(fleet: Fleet) -> Fingerprints:
    levels = np.where(fleet.meters["unit"].is_null().to_numpy(), np.nan, 0).astype(np.float32)
    rows = np.empty((len(fleet), WIDTH), dtype=np.float32)
    return Fingerprints(rows, np.repeat(levels[:, None], LEVELS, axis=1), fleet.counts.copy())


def _fill(prints: Fingerprints, meters: Ints, weeks: Weeks) -> None:
    prints.features[meters] = rows = features(weeks)
    prints.levels[meters] += np.log(weeks.mean + 1e-9)[:, None]
    prints.levels[meters, 1:] += rows[:, BASE_LOADS]
    prints.days[meters] = weeks.held.sum(axis=(1, 2))


def fingerprint(fleet: Fleet) -> Fingerprints:
    """The fingerprints of an hourly fleet in which no meter is empty."""
    prints = _blank(fleet)
    for meters, weeks, _ in by_weeks(fleet):
        _fill(prints, meters, weeks)
    return prints


def describe(fleet: Fleet) -> tuple[Fingerprints, Signs]:
    """Fingerprints that leave vacant spells out, and the signs that qualify an answer."""
    prints = _blank(fleet)
    exports = fleet.meter_means(fleet.days["export"].to_numpy() > 0) >= SUNNY_SHARE
    week = np.empty((len(fleet), 168), dtype=np.float32)
    signs = Signs(week, np.zeros_like(exports), exports, np.zeros(len(fleet), dtype=np.int8))
    for meters, every_week, _ in by_weeks(fleet):
        vacant = vacant_weeks(every_week)
        latest = (every_week.middles * (every_week.working_weeks[1] > 0)).argmax(axis=1)
        signs.vacant[meters] = vacant[np.arange(len(meters)), latest]
        weeks = every_week.without(vacant)
        _fill(prints, meters, weeks)
        signs.week[meters] = weeks.mean_week.reshape(-1, 168)
        signs.solar[meters] |= shows_solar(weeks)
        signs.summer_lag[meters] = summer_lag(weeks)
    return prints, signs
