"""Meters' whole histories, with the days on which they stood idle, week by week."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats, Ints, offsets_of, ratio, run_sums
from loadprint.fleet.fleet import Fleet
from loadprint.methods.fingerprint.weeks import hour_means
from loadprint.methods.solar import sunlit
from loadprint.methods.vacancy import vacant_days

_BLOCKS = hour_means((0, 3), (3, 6), (6, 8), (8, 11), (11, 14), (14, 17), (17, 20), (20, 24))


@dataclass(frozen=True, eq=False)
class History:
    """An hourly fleet in which days of zeros or of one stuck value count as days without load."""

    fleet: Fleet
    stuck: Bools  # days whose true load is unknown
    vacant: Bools

    @classmethod
    def of(cls, fleet: Fleet) -> "History":
        """Every meter needs a usable day. Idle days before its first are not history."""
        fleet = fleet.regrid(24)
        firsts = pl.DataFrame(
            {"meter_id": fleet.ids, "first": fleet.days["date"].gather(fleet.offsets[:-1])}
        )
        idle = fleet.set_aside.join(firsts.with_row_index("owner"), on="meter_id").filter(
            pl.col("reason").is_in(["zero", "stuck"]), pl.col("date") > pl.col("first")
        )
        stuck = np.r_[np.zeros(len(fleet.values), bool), (idle["reason"] == "stuck").to_numpy()]
        if idle.height:
            days = pl.concat([fleet.days, idle.select("date")], how="diagonal").fill_null(0)
            owners = np.r_[fleet.owners, idle["owner"].to_numpy()]
            order = np.lexsort((days["date"].to_physical().to_numpy(), owners))
            values = np.pad(fleet.values, ((0, idle.height), (0, 0)))[order]
            meters = fleet.meters.with_columns(n_days=np.bincount(owners))
            fleet, stuck = (
                replace(fleet, values=values, days=days[order], meters=meters),
                stuck[order],
            )
        return cls(fleet, stuck, vacant_days(fleet))

    @cached_property
    def week_of_day(self) -> Ints:
        """Weeks are numbered from 1970 and end with the weekend."""
        return (self.fleet.day_numbers - self.fleet.week_positions) // 7

    @cached_property
    def weeks(self) -> Ints:
        """The week numbers of the weekly arrays' columns."""
        return np.arange(self.week_of_day.min(), self.week_of_day.max() + 1)

    @cached_property
    def totals(self) -> Floats:
        return np.einsum("ds->d", self.fleet.values)

    @cached_property
    def sunny(self) -> Bools:
        """Days that show generation, by export or by a dip at noon."""
        return sunlit(self.fleet.values) | (self.fleet.days["export"].to_numpy() > 0)

    def _weekly(self, per_day: Floats, counted: Bools) -> Floats:
        """Means of shape (meters, weeks, working day or day off, figures), NaN without a day."""
        shape = (len(self.fleet), len(self.weeks), 2)
        cells = self.fleet.owners * len(self.weeks) + self.week_of_day - self.weeks[0]
        counts = np.bincount((2 * cells + self.fleet.is_weekend)[counted], minlength=np.prod(shape))
        sums = run_sums(per_day[counted], offsets_of(counts))
        return ratio(sums, counts[:, None], np.nan).reshape(*shape, -1)

    def vacant_weeks(self) -> Floats:
        """1 for a vacant week, 0 for another and NaN for one without a working day."""
        every = np.ones(len(self.vacant), dtype=bool)
        return self._weekly(self.vacant[:, None].astype(np.float32), every)[..., 0, 0]

    def series(self) -> tuple[Floats, Floats]:
        """Each week's log level (meters, weeks), and its shape (meters, weeks, blocks of hours).

        Both are NaN for a week that is vacant or lacks a working day or a day off.
        """
        per_day = np.column_stack([self.totals / 24, self.fleet.values @ _BLOCKS.T])
        means = self._weekly(per_day, ~self.vacant & ~self.stuck)
        off = len(self.fleet.weekend) / 7
        level = means[..., 0] @ np.array([1 - off, off])
        level += 0.02 * self.fleet.meter_means(self.totals / 24)[:, None] + 1e-30
        shape = means[..., 1:].reshape(*level.shape, -1) / level[..., None]
        return np.log(level), np.log(shape + 0.1)
