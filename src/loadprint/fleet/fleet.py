"""The one data type: the usable days of many meters on one grid."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Array, Bools, Floats, Ints, offsets_of, ranges, run_sums
from loadprint.errors import InputError
from loadprint.parallel import parallel_map

R = TypeVar("R")

MIN_DAYS = 7  # a meter with fewer usable days is not judged
YEAR_DAYS = 366
BATCH_VALUES = 1_000_000
METERS = pl.Schema(
    {"meter_id": pl.String, "n_days": pl.Int64, "unit": pl.String, "minutes": pl.Int32}
)
DAYS = pl.Schema({"date": pl.Date, "export": pl.Float32, "filled": pl.UInt16})
SET_ASIDE = pl.Schema({"meter_id": pl.String, "date": pl.Date, "reason": pl.String})


@dataclass(frozen=True, eq=False, repr=False)
class Fleet:
    """Whole usable days, ordered by meter id and then by date.

    Its length is its number of meters, and indexing picks meters by position.

    Attributes
    ----------
    values : float32 array of shape (days, slots)
        Energy imported in each slot of the local day: finite and never negative.
    days : table with a row for each row of ``values``
        ``date``, ``export`` (the day's energy) and ``filled`` (slots that were interpolated).
    meters : table with a row for each meter read, even one with no usable day
        ``meter_id``, ``n_days``, ``unit`` ("kWh", or null if unknown) and its own step in
        ``minutes``.
    set_aside : table of days that have readings but do not pass as behaviour
        ``meter_id``, ``date`` and ``reason`` ("zero", "stuck", "estimated", "incomplete", or
        "exporting" for a day with export and no import).
    findings : table
        All that was repaired or set aside; see :mod:`loadprint.findings`.
    weekend : the days off, with Monday as 0, in the order in which they come.
    period_chosen : whether the user picked the dates, in which case all of them are judged.
    """

    values: Floats
    days: pl.DataFrame
    meters: pl.DataFrame
    set_aside: pl.DataFrame = field(default_factory=SET_ASIDE.to_frame)
    findings: pl.DataFrame = field(default_factory=findings.combine)
    weekend: tuple[int, ...] = (5, 6)
    period_chosen: bool = False

    @classmethod
    def from_days(cls, values: Any, meter_ids: Any, dates: Any, unit: str | None = "kWh") -> Fleet:
        """Wrap clean days of shape (days, slots), given each day's meter and date."""
        matrix = np.asarray(values, dtype=np.float32)
        if matrix.ndim != 2 or not (np.isfinite(matrix) & (matrix >= 0)).all():
            raise InputError("days must be a matrix of finite values, none of them negative.")
        keys = pl.DataFrame(
            {"meter_id": meter_ids, "date": np.asarray(dates, dtype="datetime64[D]")}
        ).with_columns(pl.col("meter_id").cast(pl.String), row=np.arange(len(matrix)))
        keys = keys.sort("meter_id", "date")
        meters = keys.group_by("meter_id", maintain_order=True).agg(n_days=pl.len())
        meters = meters.with_columns(unit=pl.lit(unit), minutes=1440 // matrix.shape[1])
        days = keys.select("date", export=0, filled=0).cast(DAYS)
        return cls(matrix[keys["row"].to_numpy()], days, meters.cast(METERS))

    @classmethod
    def concat(cls, fleets: Sequence[Fleet]) -> Fleet:
        """Join fleets that share no meter, on the finest grid that they all reach."""
        slots = int(np.gcd.reduce([fleet.slots for fleet in fleets]))
        joined = replace(
            fleets[0],
            values=np.concatenate([fleet.regrid(slots).values for fleet in fleets]),
            **{
                name: pl.concat([getattr(fleet, name) for fleet in fleets], rechunk=True)
                for name in ("days", "meters", "set_aside", "findings")
            },
        )
        return joined if joined.ids.is_sorted() else joined[joined.ids.arg_sort().to_numpy()]

    def __len__(self) -> int:
        return self.meters.height

    def __repr__(self) -> str:
        return f"Fleet({len(self):,} meters, {len(self.values):,} days, {self.slots} slots a day)"

    def __getitem__(self, key: Any) -> Fleet:
        # scikit-learn indexes anything with a shape as X[rows, ...].
        picked = np.atleast_1d(np.arange(len(self))[key])
        meters = self.meters[picked]
        rows = ranges(self.offsets[picked], self.counts[picked])
        mine = pl.col("meter_id").is_in(meters["meter_id"].implode()).fill_null(True)
        return replace(
            self,
            values=self.values[rows],
            days=self.days[rows],
            meters=meters,
            set_aside=self.set_aside.filter(mine),
            findings=self.findings.filter(mine),
        )

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def slots(self) -> int:
        return self.values.shape[1]

    @property
    def ids(self) -> pl.Series:
        return self.meters["meter_id"]

    @cached_property
    def counts(self) -> Ints:
        """Each meter's number of usable days."""
        return self.meters["n_days"].to_numpy()

    @cached_property
    def offsets(self) -> Ints:
        """Meter ``i`` owns rows ``offsets[i]`` up to ``offsets[i + 1]``."""
        return offsets_of(self.counts)

    @cached_property
    def owners(self) -> Ints:
        """The position of each day's meter."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def day_numbers(self) -> Ints:
        """Each day's date, counted from 1970-01-01."""
        return self.days["date"].to_physical().to_numpy()

    @cached_property
    def week_positions(self) -> Ints:
        """Each day's place in the week from 0 to 6, where 6 is the weekend's last day."""
        return (self.day_numbers + 3 + 6 - self.weekend[-1]) % 7  # day 0 was a Thursday

    @property
    def is_weekend(self) -> Bools:
        return self.week_positions >= 7 - len(self.weekend)

    def meter_means(self, per_day: Array) -> Floats:
        """Average a figure or a row of figures over each meter's days; 0 with no days."""
        return (run_sums(per_day, self.offsets).T / np.maximum(self.counts, 1)).T

    def keep_days(self, keep: Bools) -> Fleet:
        """The same meters with only these days."""
        if keep.all():
            return self
        counts = np.bincount(self.owners[keep], minlength=len(self))
        meters = self.meters.with_columns(n_days=pl.Series(counts, dtype=pl.Int64))
        return replace(self, values=self.values[keep], days=self.days.filter(keep), meters=meters)

    def regrid(self, slots: int) -> Fleet:
        """Sum the days down to this many slots."""
        if slots == self.slots:
            return self
        if self.slots % slots:
            raise InputError(
                f"readings every {1440 / self.slots:g} minutes cannot be summed to the step of "
                f"{1440 / slots:g} minutes that is needed here. Bring finer readings."
            )
        merge = np.repeat(np.eye(slots, dtype=np.float32), self.slots // slots, axis=0)
        return replace(self, values=self.values @ merge)

    def judged(self) -> Fleet:
        """What a meter is judged on: hours, over its latest 12 months or the chosen period."""
        if self.period_chosen or not len(self.values):
            return self.regrid(24)
        last = np.repeat(self.day_numbers[self.offsets[1:] - 1], self.counts)
        return self.keep_days(self.day_numbers > last - YEAR_DAYS).regrid(24)

    def align(self, labels: Any) -> tuple[Fleet, Array]:
        """The labelled meters, and their labels in the fleet's order."""
        from loadprint.reading.labels import match_labels

        matched = match_labels(self.ids, labels)
        return self[matched["position"].to_numpy()], matched["label"].to_numpy()

    def map(self, job: Callable[[Fleet], R], doing: str) -> list[R]:
        """Run ``job`` on batches of meters in parallel, as a scanned fleet does on its files."""
        batch = self.offsets[:-1] * self.slots // BATCH_VALUES
        parts = np.split(np.arange(len(self)), np.flatnonzero(np.diff(batch)) + 1)
        return parallel_map(job, [self[part] for part in parts] if parts[1:] else [self], doing)
