"""A fleet's days as the method sees them: free of scale, and each with its behaviour."""

from typing import NamedTuple

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.fleet.fleet import Fleet
from loadprint.methods.tnpe.behaviours import Count, separate

EXTREME_DAYS = 0.05  # the share of days that does not set a meter's trough or peak
BOUNDS = (-1, 2)  # a glitch must not swamp a library's covariance


class Days(NamedTuple):
    """Days ordered by meter and date."""

    values: Floats  # (days, slots), scaled
    behaviours: Ints
    dates: Ints
    meters: Ints

    def take(self, rows: Ints | slice) -> "Days":
        return Days(self.values[rows], self.behaviours[rows], self.dates[rows], self.meters[rows])


def _spared_least(per_day: Floats, offsets: Ints) -> Floats:
    """Each meter's least figure once its most extreme days are passed over."""
    meters = np.split(per_day, offsets[1:-1])
    return np.array([np.sort(own)[int(len(own) * EXTREME_DAYS)] for own in meters])


def scaled(fleet: Fleet) -> Floats:
    """The square root of each reading, from 0 at its meter's trough to 1 at its peak.

    The root keeps cooling peaks from hiding the base load. Every meter needs a day.
    """
    roots = np.sqrt(fleet.values)
    by_slot = np.ascontiguousarray(roots.T)  # extremes are found several times faster this way
    trough = _spared_least(by_slot.min(axis=0), fleet.offsets)
    peak = -_spared_least(-by_slot.max(axis=0), fleet.offsets)
    roots -= trough[fleet.owners, None]
    roots /= np.where(peak > trough, peak - trough, 1)[fleet.owners, None]
    return roots.clip(*BOUNDS, out=roots)


def prepare(fleet: Fleet, behaviours: Count) -> Days:
    found = separate(fleet.values, fleet.offsets, behaviours)
    return Days(scaled(fleet), found, fleet.day_numbers, fleet.owners)
