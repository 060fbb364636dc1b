"""Meters laid out as calendar weeks, so that a statistic of many meters is one array operation."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from loadprint.arrays import Bools, Floats, Ints, ranges
from loadprint.fleet.fleet import Fleet

# A meter is padded to a length that depends on itself alone, so its company changes no sum.
_LENGTHS = np.array([3, 5, 7, 10, 15, 24, 40])
_YEAR = 54
_VALUES_AT_ONCE = 700_000  # keeps the working arrays in cache


@dataclass(frozen=True, eq=False)
class Weeks:
    """Hourly meters scaled to mean 1. Absent days are zeros."""

    load: Floats  # (meters, 24, 7, weeks), with the weekend last
    held: Floats  # (meters, 7, weeks): 1 where there is a day
    middles: Ints  # (meters, weeks): the day number of each week's middle
    mean: Floats  # (meters,): the hourly mean that the load was divided by
    working_days: int

    @classmethod
    def scaled(cls, load: Floats, held: Floats, middles: Ints, working_days: int) -> "Weeks":
        """Takes ``load`` over, and scales it in place."""
        mean = load.reshape(len(load), -1).sum(axis=1) / (24 * held.sum(axis=(1, 2)))
        load /= np.maximum(mean, 1e-30)[:, None, None, None]
        return cls(load, held, middles, mean, working_days)

    def __len__(self) -> int:
        return len(self.load)

    @property
    def days(self) -> Floats:
        """The load with weekday and week as one axis: shape (meters, 24, days)."""
        return self.load.reshape(len(self), 24, -1)

    @cached_property
    def mean_week(self) -> Floats:
        """Shape (meters, 7, 24). A weekday that was never seen takes the mean day."""
        totals = (self.load.transpose(0, 2, 1, 3) @ self.held[..., None])[..., 0]
        counts = self.held.sum(axis=2, keepdims=True)
        overall = totals.sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
        return np.where(counts > 0, totals / np.maximum(counts, 1), overall)

    @cached_property
    def working_weeks(self) -> tuple[Floats, Floats]:
        """Each week's mean working day (meters, 24, weeks), and which weeks have one."""
        working = (np.arange(7) < self.working_days).astype(np.float32)
        counts = working @ self.held
        means = (working @ self.load) / np.maximum(counts, 1)[:, None]
        return means, np.minimum(counts, 1)

    def without(self, weeks: Bools) -> "Weeks":
        """The same meters with these weeks, of shape (meters, weeks), left out."""
        if not weeks.any():
            return self
        load = self.load * ~weeks[:, None, None]
        changed = weeks.any(axis=1)
        rest = Weeks.scaled(load, self.held * ~weeks[:, None], self.middles, self.working_days)
        load[~changed] = self.load[~changed]
        mean = np.where(changed, rest.mean, 1) * self.mean
        return Weeks(load, rest.held, self.middles, mean, self.working_days)


def by_weeks(fleet: Fleet) -> Iterator[tuple[Ints, Weeks, Ints]]:
    """Yield a few meters' positions, their weeks, and the week of each of their days in turn.

    The fleet is hourly and no meter is empty. Weeks without any day take no room.
    """
    starts = fleet.day_numbers - fleet.week_positions
    fresh = np.ones(len(starts), dtype=bool)
    fresh[1:] = starts[1:] != starts[:-1]
    fresh[fleet.offsets[:-1]] = True
    week = np.cumsum(fresh, dtype=np.int32)
    week -= np.repeat(week[fleet.offsets[:-1]], fleet.counts)
    needed = week[fleet.offsets[1:] - 1] + 1
    fitting = _LENGTHS[np.searchsorted(_LENGTHS, needed).clip(max=len(_LENGTHS) - 1)]
    lengths = np.where(needed > _LENGTHS[-1], -(-needed // _YEAR) * _YEAR, fitting)
    working_days = 7 - len(fleet.weekend)
    for length in np.flatnonzero(np.bincount(lengths)):
        alike = np.flatnonzero(lengths == length)
        pieces = min(len(alike), -(-len(alike) * int(length) * 168 // _VALUES_AT_ONCE))
        for meters in np.array_split(alike, pieces):
            rows = ranges(fleet.offsets[meters], fleet.counts[meters])
            owner = np.repeat(np.arange(len(meters)), fleet.counts[meters])
            own_week = week[rows]
            cells = (owner * 7 + fleet.week_positions[rows]) * length + own_week
            source = np.zeros(len(meters) * 7 * length, dtype=np.intp)
            source[cells] = rows
            held = np.zeros(len(source), dtype=np.float32)
            held[cells] = 1
            days = fleet.values.take(source, axis=0)
            days[np.flatnonzero(held == 0)] = 0
            load = np.ascontiguousarray(days.reshape(len(meters), -1, 24).transpose(0, 2, 1))
            middles = np.zeros((len(meters), length), dtype=np.int32)
            middles[owner, own_week] = starts[rows] + 3
            shape = (len(meters), 7, length)
            load = load.reshape(len(meters), 24, 7, length)
            yield meters, Weeks.scaled(load, held.reshape(shape), middles, working_days), own_week


def weighted_mean(values: Floats, weights: Floats) -> Floats:
    """Average (meters, k, n) over n, with weights (meters, n); 0 where those are all 0."""
    # For n = 5, OpenBLAS's AVX-512 kernel also adds up unused lanes, whose litter may raise a flag.
    with np.errstate(invalid="ignore"):
        totals = (values @ weights[..., None])[..., 0]
    return totals / np.maximum(weights.sum(axis=1), 1)[:, None]


def quantiles(values: Floats, held: Floats, levels: tuple[float, ...]) -> Floats:
    """Nearest-rank quantiles of (meters, k, n) over the held n: shape (meters, k, levels)."""
    ordered = values + np.where(held > 0, np.float32(0), np.float32(np.inf))[:, None]
    ordered.sort(axis=2)
    ranks = np.rint(np.maximum(held.sum(axis=1) - 1, 0)[:, None] * levels).astype(np.intp)
    picked = np.take_along_axis(ordered, ranks[:, None], axis=2)
    picked[np.isinf(picked)] = 0
    return picked


def hour_means(*spans: tuple[int, int], hours: int = 24) -> Floats:
    """A matrix whose rows average the hours from each span's start up to its end."""
    inside = np.array([(np.arange(hours) >= a) & (np.arange(hours) < b) for a, b in spans])
    return (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)
