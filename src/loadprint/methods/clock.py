"""Meters whose stamps are not on the local wall clock."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Floats, Ints, group_means
from loadprint.methods.fingerprint.weeks import Weeks
from loadprint.stored import require_floats

_SHIFTS = np.arange(-11, 13)
_SMALL = np.abs(_SHIFTS) <= 1
_LARGE = np.abs(_SHIFTS) >= 3  # habits alone move a day by an hour or two
_ROLLED = (np.arange(168) - _SHIFTS[:, None]) % 168
_CLOSER = 1.6  # how many times nearer to a known class a correction must bring a meter
_SHAPE = 48


def summer_lag(weeks: Weeks) -> Ints:
    """-1 or +1 where working days run an hour earlier or later in June than in January, else 0.

    People follow summer time, so a meter left on standard time sees them start an hour early
    in its summer: -1 in the northern hemisphere, +1 in the southern.
    """
    days, held = weeks.working_weeks
    in_year = weeks.middles % 365.25
    seasons = np.stack([(in_year > 100) & (in_year < 270), (in_year > 315) | (in_year < 62)], 2)
    seasons = seasons * held[..., None]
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
    usual: float  # the squared distance within which nearly all training meters lie

    def __post_init__(self) -> None:
        require_floats(self.whiten, _SHAPE, _SHAPE)
        require_floats(self.centres, None, _SHAPE)
        require_floats(np.array([self.usual, self.centres[0, 0]]), 2)

    @classmethod
    def fit(cls, week: Floats, y: Ints) -> ClockCheck:
        """Fit twice, so that wrong clocks among the training meters teach nothing."""
        sound = cls._fit(week, y).corrections(week, closer=1) == 0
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
        usual = np.quantile(((apart @ whiten) ** 2).sum(axis=1), 0.98)
        return cls(whiten, centres @ whiten, 1.5 * float(usual) + 1)

    def with_meters(self, week: Floats, y: Ints) -> ClockCheck:
        """Also know these meters' classes."""
        added = group_means(_shapes(_unit(week)), y)[0] @ self.whiten
        return replace(self, centres=np.vstack([self.centres, added]))

    def corrections(self, week: Floats, closer: float = _CLOSER) -> Ints:
        """Hours to add to each meter's stamps, and 0 where they look right."""
        moved = _shapes(_unit(week)[:, _ROLLED]).reshape(-1, _SHAPE) @ self.whiten
        nearest = ((self.centres**2).sum(axis=1) - 2 * moved @ self.centres.T).min(axis=1)
        distance = (nearest + np.einsum("ij,ij->i", moved, moved)).reshape(-1, len(_SHIFTS))
        best = distance[:, _LARGE].min(axis=1)
        wrong = (distance[:, _SMALL].min(axis=1) > closer * best) & (best < self.usual)
        return np.where(wrong, _SHIFTS[_LARGE][distance[:, _LARGE].argmin(axis=1)], 0)
