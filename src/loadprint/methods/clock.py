"""Meters whose stamps are not on the local wall clock."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Floats, Ints, group_means
from loadprint.methods.fingerprint.weeks import Weeks
from loadprint.stored import require, require_floats

_SHIFTS = np.arange(-11, 13)
_SMALL = np.abs(_SHIFTS) <= 1
_LARGE = np.abs(_SHIFTS) >= 3  # habits alone move a day by an hour or two
_ROLLED = (np.arange(168) - _SHIFTS[:, None]) % 168
_CLOSER = 1.6  # how many times nearer to a known class a correction must bring a meter
_ODD = 1.4  # times its class's scatter: a meter nearer than this is where it should be
_SHAPE = 48


def summer_lag(weeks: Weeks) -> Ints:
    """-1 or +1 where working days run an hour earlier or later in June than in January, else 0.

    People follow summer time, so a meter left on standard time sees them start an hour early
    in its summer: -1 in the northern hemisphere, +1 in the southern.
    """
    days, held = weeks.working_weeks
    in_year = weeks.middles % 365.25
    # Dates on which summer time is surely in force, or surely not, in Europe and North America.
    sides = [(in_year > 100) & (in_year < 270), (in_year > 315) | (in_year < 62)]
    seasons = np.stack(sides, axis=2) * held[..., None]
    profiles = days @ seasons
    slopes = profiles - np.roll(profiles, 1, axis=1)
    slopes /= np.linalg.norm(slopes, axis=1, keepdims=True) + 1e-9
    june, january = slopes[..., 0], slopes[..., 1]
    match = np.stack([(june * np.roll(january, lag, axis=1)).sum(axis=1) for lag in (-1, 0, 1)])
    best = match.max(axis=0)
    clear = (
        (best > 0.8) & (1 - best < 0.6 * (1 - match[1])) & (seasons.sum(axis=1) >= 4).all(axis=1)
    )
    return np.where(clear, match.argmax(axis=0) - 1, 0)


def _shapes(week: Floats) -> Floats:
    """The mean working day and day off of weeks (..., 168), scaled to the week's range."""
    days = week.reshape(*week.shape[:-1], 7, 24)
    both = [np.add.reduce(days[..., :5, :], -2) / 5, np.add.reduce(days[..., 5:, :], -2) / 2]
    return np.concatenate(both, axis=-1)


def _unit(week: Floats) -> Floats:
    above = week - week.min(axis=1, keepdims=True)
    return above / (above.max(axis=1, keepdims=True) + 1e-3)


@dataclass(frozen=True, eq=False)
class ClockCheck:
    """Finds meters that look like no known class as stamped, and like one when moved."""

    whiten: Floats  # (48, 48)
    centres: Floats  # (centres, 48), whitened
    scatter: Floats  # (centres,): the mean squared distance of a centre's own meters
    usual: float  # nearly all training meters lie within this many times their scatter

    def __post_init__(self) -> None:
        require_floats(self.whiten, _SHAPE, _SHAPE)
        require_floats(self.centres, None, _SHAPE)
        require_floats(self.scatter, len(self.centres))
        require(self.scatter.min() > 0 and self.usual > 0, "a positive scatter")

    @classmethod
    def fit(cls, week: Floats, y: Ints) -> ClockCheck:
        """Fit twice, so that wrong clocks among the training meters teach nothing."""
        sound = cls._fit(week, y).corrections(week) == 0
        sound |= np.bincount(y, sound)[y] == 0
        return cls._fit(week[sound], y[sound])

    @classmethod
    def _fit(cls, week: Floats, y: Ints) -> ClockCheck:
        shapes = _shapes(_unit(week)).astype(np.float64)
        centres, own = group_means(shapes, y)
        apart = shapes - centres[own]
        # Few meters say little about how far habits vary, so the floor starts higher.
        spread = apart.T @ apart / len(y) + (0.003 + 0.3 / len(y)) * np.eye(_SHAPE)
        whiten = np.linalg.cholesky(np.linalg.inv(spread))
        distance = ((apart @ whiten) ** 2).sum(axis=1) + 1
        scatter = (np.bincount(own, distance) + 3 * distance.mean()) / (np.bincount(own) + 3)
        usual = 1.5 * float(np.quantile(distance / scatter[own], 0.98))
        return cls(whiten, centres @ whiten, scatter, usual)

    def with_meters(self, week: Floats, y: Ints) -> ClockCheck:
        """Also know these meters' classes."""
        added = group_means(_shapes(_unit(week)), y)[0] @ self.whiten
        scatter = np.pad(self.scatter, (0, len(added)), mode="maximum")
        return replace(self, centres=np.vstack([self.centres, added]), scatter=scatter)

    def _distances(self, weeks: Floats) -> Floats:
        """From weeks (..., 168) to the nearest class, in units of that class's scatter."""
        rows = _shapes(weeks) @ self.whiten
        squares = (rows**2).sum(axis=-1, keepdims=True) + (self.centres**2).sum(axis=1)
        return ((squares - 2 * rows @ self.centres.T) / self.scatter).min(axis=-1)

    def corrections(self, week: Floats) -> Ints:
        """Hours to add to each meter's stamps, and 0 where they look right."""
        week, hours = _unit(week), np.zeros(len(week), dtype=np.int64)
        odd = np.flatnonzero(self._distances(week) > _ODD)
        distance = self._distances(week[odd][:, _ROLLED])
        stamped, best = (distance[:, shifts].min(axis=1) for shifts in (_SMALL, _LARGE))
        wrong = (stamped > np.maximum(_CLOSER * best, _ODD)) & (best < self.usual)
        hours[odd] = np.where(wrong, _SHIFTS[_LARGE][distance[:, _LARGE].argmin(axis=1)], 0)
        return hours
