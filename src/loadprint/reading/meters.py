"""The table behind --meters: each meter's zone, clock correction and excluded periods."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Ints, ranges
from loadprint.errors import InputError, some
from loadprint.reading.block import Block
from loadprint.reading.cells import BadCellError, to_numbers
from loadprint.reading.side_tables import as_dates, id_column, name_of, read_table
from loadprint.reading.vocabulary import words
from loadprint.reading.zones import DAY, check_zone

COLUMNS = ("timezone", "stamped_in", "shift_hours", "exclude_from", "exclude_to")
_FOREVER = 100_000  # days


@dataclass(frozen=True)
class MeterTable:
    clocks: pl.DataFrame  # meter_id, timezone, stamped_in, and shift in minutes
    periods: pl.DataFrame  # meter_id, and the first minute that is excluded and the first after

    @classmethod
    def read(cls, source: Any, date_order: str | None = None) -> "MeterTable":
        name, given = name_of(source, "the meters table"), read_table(source)
        spelled = {"_".join(words(column)): column for column in given.columns}
        if not spelled.keys() & set(COLUMNS):
            raise InputError(
                f"{name}: it needs a meter id and one of {', '.join(COLUMNS)}, "
                f"but has {some(given.columns)}."
            )
        table = given.select(
            meter_id=id_column(given),
            **{c: pl.col(spelled[c]) if c in spelled else pl.lit(None, pl.String) for c in COLUMNS},
        ).drop_nulls("meter_id")
        try:
            for zone in pl.concat([table["timezone"], table["stamped_in"]]).drop_nulls().unique():
                check_zone(zone)
            hours = to_numbers(table["shift_hours"], "shift_hours", None, ",").fill_nan(None)
        except (InputError, BadCellError) as error:
            raise InputError(f"{name}: {getattr(error, 'problem', error)}") from None
        if (hours.abs() > 24).any():
            raise InputError(f"{name}: shift_hours must lie between -24 and 24.")
        settings = table.select(
            "meter_id", "timezone", "stamped_in", shift=(hours * 60).round().cast(pl.Int32)
        )
        each = settings.group_by("meter_id", maintain_order=True)
        clashes = each.agg(pl.all().drop_nulls().n_unique()).filter(
            pl.any_horizontal(pl.exclude("meter_id") > 1)
        )
        if clashes.height:
            raise InputError(
                f"{name}: {some(clashes['meter_id'])} has two zones or shifts. Keep one."
            )

        spans = table.filter(pl.any_horizontal(pl.col("exclude_from", "exclude_to").is_not_null()))
        days = as_dates(
            pl.concat([spans["exclude_from"], spans["exclude_to"]]), name, date_order
        ).cast(pl.Int64)
        periods = spans.select(
            "meter_id",
            first=days.head(spans.height).fill_null(-_FOREVER) * DAY,
            stop=(days.tail(spans.height).fill_null(_FOREVER) + 1) * DAY,
        )
        if (backwards := periods.filter(pl.col("first") >= pl.col("stop"))).height:
            raise InputError(
                f"{name}: a period of {backwards['meter_id'][0]} ends before it starts."
            )
        return cls(each.agg(pl.all().drop_nulls().first()), periods)

    def clocks_of(self, ids: pl.Series) -> pl.DataFrame:
        found = ids.to_frame().join(self.clocks, "meter_id", "left", maintain_order="left")
        return found.with_columns(pl.col("shift").fill_null(0))

    def excluded(self, block: Block) -> Ints:
        """The readings that start in one of their meter's excluded periods."""
        hit = block.series.with_row_index("place").join(self.periods, "meter_id")
        places = hit["place"].to_numpy()
        rows = ranges(block.offsets[places], block.counts[places])
        first, stop = (
            np.repeat(hit[edge].to_numpy(), block.counts[places]) for edge in ("first", "stop")
        )
        return np.unique(rows[(block.stamps[rows] >= first) & (block.stamps[rows] < stop)])

    def unmatched(self, ids: pl.Series) -> pl.DataFrame:
        absent = self.clocks.filter(~pl.col("meter_id").is_in(ids.implode()))["meter_id"]
        return findings.per_meter(
            "settings_unused", "meters in the meters table that have no readings", absent
        )
