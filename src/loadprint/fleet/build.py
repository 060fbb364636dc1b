"""A block of readings, holding whole meters, becomes Fleets."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.fleet.days import REASONS, judge_days
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.grid import lay_out
from loadprint.fleet.intervals import split_flows, to_intervals, totals
from loadprint.fleet.notes import Notes
from loadprint.reading.block import Block
from loadprint.reading.options import ReadingOptions
from loadprint.reading.zones import DAY


@dataclass(frozen=True)
class Batch:
    """Whole meters as days, with the intervals that they were made from."""

    fleets: list[Fleet]  # one for each step, so that no meter's days depend on its neighbours
    ids: pl.Series
    imports: Block
    exports: Block
    findings: pl.DataFrame

    def summary(self) -> pl.DataFrame:
        """Each meter's step, span and totals as read, and its usable days."""
        spans = pl.concat(
            flow.series.select(
                "meter",
                "step",
                count=flow.counts,
                first=flow.stamps[flow.offsets[:-1]],
                last=flow.stamps[flow.offsets[1:] - 1],
            ).cast(pl.Int64)
            for flow in (self.imports, self.exports)
        )
        most_read = [pl.col("count").sum().over("meter", "step"), -pl.col("step")]
        spans = (
            spans.sort(most_read)
            .group_by("meter")
            .agg(
                interval_minutes=pl.col("step").last(),
                first_start=(pl.col("first").min() * 60_000).cast(pl.Datetime("ms")),
                last_start=(pl.col("last").max() * 60_000).cast(pl.Datetime("ms")),
            )
        )
        meters = pl.concat(fleet.meters for fleet in self.fleets).sort("meter_id")
        known = pl.when(pl.col("unit").is_not_null())
        meters = meters.with_columns(
            meter=pl.int_range(pl.len()),
            import_kwh=known.then(pl.Series(totals(self.imports, len(self.ids)))),
            export_kwh=known.then(pl.Series(totals(self.exports, len(self.ids)))),
        )
        return meters.join(spans, "meter", "left").select(
            "meter_id", *spans.columns[1:], "import_kwh", "export_kwh", usable_days="n_days"
        )


def _slot_minutes(imports: Block, n_meters: int) -> Ints:
    """The finest slot that all of a meter's steps fit in, and that divides an hour."""
    minutes = np.ones(n_meters, np.int64)
    steps = imports.column("step")
    np.lcm.at(minutes, imports.column("meter"), np.where(60 % steps == 0, steps, 60))
    absent = np.bincount(imports.column("meter"), minlength=n_meters) == 0
    minutes[absent] = 60
    return minutes


def _fleet(
    imports: Block, exports: Block, members: Bools, minutes: int, known: Bools, notes: Notes
) -> Fleet:
    grid = lay_out(imports.take(members[imports.column("meter")]), minutes)
    export = grid.day_sums(exports)
    reasons, filled = judge_days(grid, export, notes)
    meters, dates = grid.meters, grid.dates.astype(np.int32)
    aside = np.flatnonzero(reasons)
    usable = np.flatnonzero(reasons == 0)
    days = {
        "date": pl.Series(dates[usable]).cast(pl.Date),
        "export": export[usable].astype(np.float32),
        "filled": filled[usable],
    }
    rows = np.flatnonzero(members)
    table = {
        "meter_id": notes.ids.gather(rows),
        "n_days": np.bincount(meters[usable], minlength=len(members))[rows],
        "unit": pl.Series([None, "kWh"]).gather(known[rows].astype(np.uint32)),
        "minutes": np.full(len(rows), minutes, np.int32),
    }
    set_aside = {
        "meter_id": notes.ids.gather(meters[aside]),
        "date": pl.Series(dates[aside]).cast(pl.Date),
        "reason": pl.Series(REASONS).gather(reasons[aside]),
    }
    values = grid.values.take(usable, axis=0) if len(aside) else grid.values
    if not len(values):  # the finest grid, so that it makes no other batch's coarser
        values = np.zeros((0, DAY), np.float32)
    return Fleet(values, pl.DataFrame(days), pl.DataFrame(table), pl.DataFrame(set_aside))


def build(block: Block, options: ReadingOptions) -> Batch:
    ids = block.series["meter_id"].unique().sort()
    meter = ids.search_sorted(block.series["meter_id"]).cast(pl.Int64)
    block = replace(block, series=block.series.with_columns(meter=meter))
    notes = Notes(ids)
    imports, exports = split_flows(to_intervals(block, options, notes))
    known = np.ones(len(ids), bool)
    if block.series["scale"].has_nulls():
        known[:] = False
        known[block.series.drop_nulls("scale")["meter"].to_numpy()] = True
        known[imports.column("meter")[np.isnan(imports.column("scale"))]] = False
    notes.rows("exports", exports, np.flatnonzero(exports.values))
    minutes = _slot_minutes(imports, len(ids))
    fleets = [
        _fleet(imports, exports, minutes == step, int(step), known, notes)
        for step in np.unique(minutes)
    ]
    found = notes.table()
    chosen = options.start is not None or options.end is not None
    for number, fleet in enumerate(fleets):
        mine = found.filter(pl.col("meter_id").is_in(fleet.ids.implode())) if fleets[1:] else found
        fleets[number] = replace(
            fleet, findings=mine, weekend=options.weekend, period_chosen=chosen
        )
    return Batch(fleets, ids, imports, exports, found)
