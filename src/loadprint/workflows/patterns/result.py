"""What ``find_patterns`` returns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from loadprint.arrays import ranges
from loadprint.models.patterns import PatternModel
from loadprint.output import PathLike, csv_safe, write_table
from loadprint.workflows.patterns.folder import replacing

CHUNK_DAYS = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Patterns:
    """The patterns and segments of a fleet. docs/patterns.md explains every column.

    Attributes
    ----------
    model : the patterns and segments, to save or to apply to other readings.
    shapes : a row for each pattern, with its description, its share of days and its curve.
    meters : a row for each meter read, with its segment, figures and pattern shares.
    segments : a row for each segment.
    profiles : the typical day of each segment or class, by season and day type.
    calendars : every day's pattern at one byte a day; :meth:`days` makes it a table.
    """

    model: PatternModel
    shapes: pl.DataFrame
    meters: pl.DataFrame
    segments: pl.DataFrame
    profiles: pl.DataFrame
    calendars: pl.Series

    def __repr__(self) -> str:
        return (
            f"Patterns({self.shapes.height} patterns in {self.shapes['days'].sum():,} days, "
            f"{self.segments.height} segments of {self.meters.height:,} meters)"
        )

    def days(self, meter_ids: str | Iterable[str] | None = None) -> pl.DataFrame:
        """Each day's pattern as day labels (meter_id, date, label), for some meters or for all."""
        return pl.concat(self.iter_days(meter_ids))

    def iter_days(self, meter_ids: str | Iterable[str] | None = None) -> Iterator[pl.DataFrame]:
        """The table of :meth:`days` in pieces, for a fleet whose days do not fit in memory."""
        meters = self.meters.select("meter_id", "first_day", "days_used", self.calendars)
        meters = meters.filter(pl.col("days_used") > 0)
        if meter_ids is not None:
            wanted = [meter_ids] if isinstance(meter_ids, str) else list(meter_ids)
            meters = meters.filter(pl.col("meter_id").is_in(wanted))
        chunk = meters["days_used"].cum_sum().to_numpy() // CHUNK_DAYS
        for rows in np.split(np.arange(meters.height), np.flatnonzero(np.diff(chunk)) + 1):
            part = meters[rows]
            numbers = np.frombuffer(b"".join(part["calendar"]), np.uint8)
            spans = part["calendar"].bin.size().cast(pl.Int64).to_numpy()
            dates = ranges(part["first_day"].to_physical().to_numpy(), spans)
            yield pl.DataFrame(
                {
                    "meter_id": part["meter_id"][
                        np.repeat(np.arange(len(rows)), part["days_used"])
                    ],
                    "date": pl.Series(dates[numbers > 0]).cast(pl.Date),
                    "label": pl.Series(self.model.patterns)[numbers[numbers > 0] - 1],
                }
            )

    def _write_days(self, path: Path) -> None:
        with path.open("wb") as file:
            for number, days in enumerate(self.iter_days()):
                csv_safe(days).write_csv(file, include_header=number == 0)

    def write(self, folder: PathLike) -> None:
        """Write the tables as CSV, and the model, into ``folder``.

        An earlier result there is replaced. Any other file, or one changed since, is never touched.
        """
        with replacing(folder) as scratch:
            for name in ("shapes", "meters", "segments", "profiles"):
                write_table(getattr(self, name), scratch / f"{name}.csv")
            self._write_days(scratch / "days.csv")
            self.model.save(scratch / "patterns.loadprint")
