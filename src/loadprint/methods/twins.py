"""Meters that are all but copies of each other, and so flatter any test that parts them."""

import numpy as np

from loadprint.arrays import Array, Bools, Floats, Ints
from loadprint.fleet.fleet import Fleet

_BINS = 183
_ALIKE = 0.993  # mean of two correlations: of the mean weeks, and of the day-to-day levels


def _unit(rows: Array) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)


def twin_keys(fleet: Fleet, week: Floats) -> Floats:
    """A unit vector for each meter, from its mean week and how each date departs from that."""
    totals = fleet.values.sum(axis=1)
    usual = week.reshape(-1, 7, 24).mean(axis=2)[fleet.owners, fleet.week_positions]
    apart = totals / fleet.meter_means(totals)[fleet.owners] - usual
    bins = fleet.owners * _BINS + fleet.day_numbers % _BINS
    dates = np.bincount(bins, apart, len(fleet) * _BINS).reshape(-1, _BINS)
    return np.hstack([_unit(week), _unit(dates)], dtype=np.float32) / np.float32(2**0.5)


def has_twin_across(keys: Floats, folds: Ints) -> Bools:
    """Which meters have a near copy in another fold."""
    found = np.zeros(len(keys), dtype=bool)
    for first in range(0, len(keys), 1000):
        rows = np.s_[first : first + 1000]
        found[rows] = ((keys[rows] @ keys.T > _ALIKE) & (folds[rows, None] != folds)).any(axis=1)
    return found
