"""The fingerprint: several hundred numbers that describe a meter's habits, free of its size.

A saved model names ``VERSION``, and its weights fit these numbers alone: any change to them
needs a new version beside this one.
"""

from functools import cached_property

import numpy as np

from loadprint.arrays import Floats
from loadprint.methods.fingerprint.weeks import Weeks, hour_means, quantiles, weighted_mean

VERSION = 1
#: The groups of features, in order, and their widths.
GROUPS = {"week": 185, "days": 174, "contrasts": 170, "texture": 150, "calendar": 31}
WIDTH = sum(GROUPS.values())
#: The features that hold the log base load of a quiet and of a middling working day.
BASE_LOADS = [GROUPS["week"] + 3, GROUPS["week"] + 4]

_TINY = 1e-3  # of the mean load: differences below this are not trusted
_ANGLES = np.arange(24) * 2 * np.pi / 24
# The day's mean; night, morning, daytime and evening; and its first harmonic.
_PARTS = np.vstack(
    [
        hour_means((0, 24), (0, 5), (6, 9), (9, 17), (18, 23)),
        np.array([np.cos(_ANGLES), np.sin(_ANGLES)], dtype=np.float32) / 24,
    ]
)
_BLOCKS = hour_means((0, 4), (4, 7), (7, 9), (9, 12), (12, 15), (15, 18), (18, 21), (21, 24))
_SPELLS = hour_means((0, 6), (8, 13), (13, 17), (17, 23), hours=23)
_BLOCK_PAIRS = np.triu_indices(len(_BLOCKS), 1)


def _log(values: Floats, floor: float = 0.01) -> Floats:
    return np.log(values + floor)


def _slope(profile: Floats) -> Floats:
    return profile - profile[:, np.arange(-1, 23)]


def _row(*parts: Floats) -> Floats:
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)


def unit_range(profile: Floats) -> Floats:
    """Scale each row to run from 0 to 1."""
    above = profile - profile.min(axis=1, keepdims=True)
    return above / (above.max(axis=1, keepdims=True) + _TINY)


class _Habits:
    """The arrays that the groups of features share."""

    def __init__(self, weeks: Weeks) -> None:
        self.weeks = weeks
        self.days = weeks.days
        self.held = weeks.held.reshape(len(weeks), -1)
        cut = weeks.working_days * weeks.held.shape[2]
        self.work, self.rest = np.s_[..., :cut], np.s_[..., cut:]

        week = weeks.mean_week
        self.workday = week[:, : weeks.working_days].mean(axis=1)
        self.profiles = _row(week[:, :4].mean(axis=1), week[:, 4:])
        self.floor = self.profiles.min(axis=1, keepdims=True)
        self.swing = self.profiles.max(axis=1, keepdims=True) - self.floor + _TINY

        parts = _PARTS @ self.days
        self.level, self.night, self.harmonic = parts[:, 0], parts[:, 1], parts[:, 5:]
        self.over_night = parts[:, 2:5] - parts[:, 1:2]  # morning, daytime, evening
        self.centred = self.days - self.level[:, None]
        self.steps = self.days[:, 1:] - self.days[:, :-1]

    def on_workdays(self, values: Floats) -> Floats:
        return weighted_mean(values[self.work], self.held[self.work])

    def spread(self, by_hour: Floats) -> Floats:
        """Where in the day a spread lies, and how large it is."""
        size = by_hour.mean(axis=1, keepdims=True)
        return _row(_log(by_hour / (size + 1e-5), 0.05), _log(size), _log(size / self.swing))

    @cached_property
    def covariance(self) -> Floats:
        """Between the hours of working days: shape (meters, 24, 24)."""
        held = self.held[self.work]
        apart = self.days[self.work] - self.on_workdays(self.days)[..., None]
        apart *= held[:, None]
        return apart @ apart.transpose(0, 2, 1) / np.maximum(held.sum(axis=1), 1)[:, None, None]


def _week(habits: _Habits) -> Floats:
    """The mean week: its profiles, where they rise and fall, and how its days compare."""
    week, floor, swing = habits.weeks.mean_week, habits.floor, habits.swing
    rise = _slope(habits.workday) / swing
    day_off = week[:, habits.weeks.working_days :].mean(axis=1)
    return _row(
        _log(habits.profiles, 0.05),
        rise,
        _slope(rise),
        _slope(day_off) / swing,
        (week.mean(axis=2) - floor) / swing,
        np.ptp(week, axis=2) / swing,
        _log(_row(swing, floor, swing / (floor + 0.01))),
    )


def _days(habits: _Habits) -> Floats:
    """Quantiles of figures of single days, for working days and days off apart."""
    days, steps, level = habits.days, habits.steps, habits.level
    base, peak = days.min(axis=1), days.max(axis=1)
    height = peak - base + _TINY
    jumps = np.abs(steps)
    bends = steps[:, 1:] - steps[:, :-1]
    bend = np.abs(bends, out=bends).sum(axis=1) / 22
    size = np.sqrt(np.einsum("mhd,mhd->md", habits.centred, habits.centred) / 24) + 1e-4
    typical = habits.workday - habits.workday.mean(axis=1, keepdims=True)
    typical /= np.sqrt(24 * (typical**2).sum(axis=1, keepdims=True)) + 1e-6
    figures = np.concatenate(
        [
            np.stack([level, base, peak, height, bend / height, 10 * bend], axis=1),
            np.stack([base / (peak + 1e-4), height / habits.swing], axis=1),
            np.stack([jumps.sum(axis=1) / 23, jumps.max(axis=1), level - base], axis=1)
            / height[:, None],
            habits.over_night / height[:, None],
            habits.over_night[:, 1:] / habits.swing[..., None],
            np.concatenate([typical[:, None] @ days, habits.harmonic], axis=1) / size[:, None],
        ],
        axis=1,
    )
    work, rest = (
        quantiles(figures[part], habits.held[part], (0.1, 0.25, 0.5, 0.75, 0.9))
        for part in (habits.work, habits.rest)
    )
    for each in (work, rest):
        each[:, :6] = _log(each[:, :6], 0.02)
    daytime = habits.over_night[:, 1:2] / habits.swing[..., None]
    usual = work[:, 14, 3, None, None] * np.array([[0.25], [0.5], [0.75]], dtype=np.float32)
    return _row(
        work[..., ::2],
        rest[..., ::2],
        _log(work[..., 3] - work[..., 1]),
        _log(rest[..., 3] - rest[..., 1]),
        (work[..., 4] + work[..., 0] - 2 * work[..., 2]) / (work[..., 4] - work[..., 0] + _TINY),
        np.sqrt(habits.on_workdays((daytime < usual).astype(np.float32))),  # share of shut days
    )


def _contrasts(habits: _Habits) -> Floats:
    """Busy working days against quiet ones, and late evenings against early ones."""
    held, swing = habits.held[habits.work], habits.swing
    keys = np.stack([habits.level, habits.over_night[:, 2]], axis=1)[habits.work]
    cuts = quantiles(keys, held, (0.3, 0.7))
    picks = np.concatenate([keys >= cuts[..., 1:], keys <= cuts[..., :1]], axis=1) * held[:, None]
    means = picks @ habits.days[habits.work].transpose(0, 2, 1)
    means /= np.maximum(picks.sum(axis=2, keepdims=True), 1)
    busy, late, quiet, early = means.transpose(1, 0, 2)
    gain = busy - quiet
    with_night = habits.covariance[..., :5].sum(axis=2) / 5
    variance = np.einsum("mii->mi", habits.covariance) - 2 * with_night  # of each hour less night
    variance += with_night[:, :5].mean(axis=1, keepdims=True)
    return _row(
        (_row(busy, quiet) - habits.floor) / swing,
        gain / (np.abs(gain).mean(axis=1, keepdims=True) + _TINY),
        unit_range(late),
        unit_range(early),
        (late - early) / swing,
        habits.spread(np.sqrt(variance.clip(0))),
    )


def _changes(values: Floats, held: Floats) -> Floats:
    """Mean change by hour to the next day, the day after, the next week and within the weekend."""
    weeks = held.shape[1] // 7
    found = []
    for first, last, lag in ((0, 3, weeks), (0, 2, 2 * weeks), (0, 4, 1), (5, 6, weeks)):
        now = np.s_[..., first * weeks : last * weeks]
        later = np.s_[..., first * weeks + lag : last * weeks + lag]
        both = held[now] * held[later]
        if lag == 1:
            both[:, weeks - 1 :: weeks] = 0  # the last week is followed by another weekday's first
        change = values[later] - values[now]
        found.append(weighted_mean(np.abs(change, out=change), both))
    return np.stack(found, axis=1)


def _texture(habits: _Habits) -> Floats:
    """How days vary: a timetable repeats after a week, a thermostat after a day, people never."""
    of_steps = _changes(habits.steps, habits.held)
    of_shape = _changes(habits.centred[:, :23], habits.held)
    spells = np.log(np.stack([of_shape, of_steps], axis=1) @ _SPELLS.T + 1e-4)
    rising = (habits.steps > 0).astype(np.float32)
    blocks = _BLOCKS @ habits.covariance @ _BLOCKS.T
    deviation = np.sqrt(np.einsum("mii->mi", blocks).clip(0) + 1e-6)
    first, second = _BLOCK_PAIRS
    together = blocks[:, first, second] / (deviation[:, first] * deviation[:, second])
    return _row(
        spells[:, :, 0],
        spells[:, :, 0] - np.log(habits.swing)[..., None],
        spells[:, :, 1:] - spells[:, :, :1],
        habits.spread(of_steps[:, 0]),
        habits.on_workdays(rising),
        weighted_mean(rising[habits.rest], habits.held[habits.rest]),
        np.arctanh(0.98 * together.clip(-1, 1)),
        habits.spread(deviation),
        _log(habits.covariance.mean(axis=(1, 2)).clip(0), 1e-4),
    )


def _calendar(habits: _Habits) -> Floats:
    """Terms and seasons. Only even harmonics of the year are used, which both hemispheres share."""
    means, held = habits.weeks.working_weeks
    level, night, morning, daytime, evening = (_PARTS[:5] @ means).transpose(1, 0, 2)
    series = np.stack(
        [level, night, daytime - night, evening - night, morning - night, evening - daytime], axis=1
    )
    series = (series - weighted_mean(series, held)[..., None]) * held[:, None]
    series /= np.sqrt((series**2).sum(axis=2, keepdims=True) + 1e-6)
    together = (series @ series.transpose(0, 2, 1))[:, *np.triu_indices(6, 1)]
    turns = (habits.weeks.middles[..., None] * np.array([2, 4]) / 365.25 % 1).astype(np.float32)
    waves = np.concatenate([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)], axis=2)
    most_of_a_year = held.sum(axis=1) >= 30
    return _row(together, series[:, :4] @ waves * most_of_a_year[:, None, None])


def features(weeks: Weeks) -> Floats:
    """Shape (meters, ``WIDTH``), in the order of ``GROUPS``."""
    habits = _Habits(weeks)
    return _row(*(group(habits) for group in (_week, _days, _contrasts, _texture, _calendar)))
