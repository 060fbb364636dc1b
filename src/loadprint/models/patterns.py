"""Saved patterns of days and segments of meters, to apply unchanged to other readings."""

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Floats, Ints, ratio, sums_by
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.methods.patterns.shapes import day_shapes, nearest
from loadprint.models.file import save_model
from loadprint.output import PathLike
from loadprint.stored import require, require_floats

MOST_PATTERNS = 100


def with_days(fleet: Fleet, slots: int) -> Fleet:
    """The meters that have a usable day, on this grid. The others' step does not matter."""
    held = fleet if fleet.counts.all() else fleet[fleet.counts > 0]
    return held.regrid(slots) if len(held) else replace(held, values=np.zeros((0, slots), "f4"))


def week_shapes(fleet: Fleet) -> Floats:
    """Each meter's mean weekday and mean weekend day by the hour, scaled together: (meters, 48)."""
    keys = fleet.owners * 2 + fleet.is_weekend
    days = np.bincount(keys, minlength=2 * len(fleet))[:, None]
    means = ratio(sums_by(keys, fleet.regrid(24).values, len(days)), days).reshape(-1, 2, 24)
    # A meter seen on one kind of day only is taken to be the same on the other.
    means = np.where(days.reshape(-1, 2, 1) > 0, means, means[:, ::-1])
    return day_shapes(means.reshape(-1, 48))


@dataclass(frozen=True, eq=False)
class PatternModel:
    """Typical days and typical weeks, each with its description.

    Attributes
    ----------
    days : array of shape (patterns, slots)
        The mean of each pattern's days, each scaled to a root mean square of 1.
    weeks : array of shape (segments, 48)
        The mean of each segment's :func:`week_shapes`. It has no rows if no meter had a week.
    """

    days: Floats
    day_descriptions: tuple[str, ...]
    weeks: Floats
    week_descriptions: tuple[str, ...]

    def __post_init__(self) -> None:
        require_floats(self.days, len(self.day_descriptions), None)
        require_floats(self.weeks, len(self.week_descriptions), 48)
        require(1 <= len(self.days) <= MOST_PATTERNS >= len(self.weeks), "1 to 100 patterns")
        require(self.slots in range(24, 1441, 24) and 1440 % self.slots == 0, "whole days")
        words = self.day_descriptions + self.week_descriptions
        require(all(isinstance(each, str) for each in words), "descriptions in words")

    @property
    def slots(self) -> int:
        return self.days.shape[1]

    @property
    def patterns(self) -> list[str]:
        return [f"P{number + 1}" for number in range(len(self.days))]

    @property
    def segments(self) -> list[str]:
        return [f"S{number + 1}" for number in range(len(self.weeks))]

    def patterns_of(self, fleet: Fleet) -> Ints:
        """Each day's position in ``patterns``. Finer days are summed down; coarser are refused."""
        return nearest(day_shapes(fleet.regrid(self.slots).values), self.days)

    def segments_of(self, fleet: Fleet) -> Ints:
        """Each meter's position in ``segments``, or -1 with too few days to tell."""
        if not len(self.weeks):
            return np.full(len(fleet), -1)
        return np.where(fleet.counts >= MIN_DAYS, nearest(week_shapes(fleet), self.weeks), -1)

    def save(self, path: PathLike) -> None:
        save_model(self, path)
