"""A fleet's days as the method sees them: free of scale, and each with its behaviour."""

from typing import NamedTuple

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.fleet.fleet import Fleet
from loadprint.methods.tnpe.behaviours import Count, separate


class Days(NamedTuple):
    """Days ordered by meter and date."""

    values: Floats  # (days, slots), scaled
    behaviours: Ints
    dates: Ints
    meters: Ints

    def take(self, rows: Ints | slice) -> "Days":
        return Days(self.values[rows], self.behaviours[rows], self.dates[rows], self.meters[rows])


def scaled(fleet: Fleet) -> Floats:
    """The square root of each reading, from 0 at its meter's least to 1 at its most.

    The root keeps cooling peaks from hiding the base load. Every meter needs a day.
    """
    roots = np.sqrt(fleet.values)
    starts = fleet.offsets[:-1] * fleet.slots
    least = np.minimum.reduceat(roots.ravel(), starts)
    span = np.maximum.reduceat(roots.ravel(), starts) - least
    roots -= least[fleet.owners, None]
    roots /= np.where(span > 0, span, 1)[fleet.owners, None]
    return roots


def prepare(fleet: Fleet, behaviours: Count) -> Days:
    found = separate(fleet.values, fleet.offsets, behaviours)
    return Days(scaled(fleet), found, fleet.day_numbers, fleet.owners)
