"""How each file was understood, and what each meter holds."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from loadprint.arrays import run_sums
from loadprint.fleet.build import Batch
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches


@dataclass(frozen=True)
class Inspection:
    """What :func:`inspect` found.

    Attributes
    ----------
    files : one dictionary for each file or sheet
        Its format, layout, columns, unit, stamps and step, or why it was ``skipped``.
    meters : table with a row for each meter
        ``meter_id``, ``interval_minutes``, ``first_start`` and ``last_start`` on the local clock,
        ``import_kwh`` and ``export_kwh`` as read (null if the unit is unknown), ``usable_days``.
    findings : table
        All that was repaired or set aside; see :mod:`loadprint.findings`.
    """

    files: list[dict[str, Any]]
    meters: pl.DataFrame
    findings: pl.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """The same in plain types, with each meter's findings under it."""
        record = pl.struct("code", "count", "message")
        own = self.findings.group_by("meter_id").agg(findings=record)
        meters = self.meters.join(own, "meter_id", "left", maintain_order="left").with_columns(
            pl.col("first_start", "last_start").dt.to_string("%Y-%m-%dT%H:%M:%S"),
            pl.col("findings").fill_null([]),
        )
        overall = self.findings.join(self.meters, "meter_id", "anti")
        return {"files": self.files, "meters": meters.to_dicts(), "findings": overall.to_dicts()}


def _summary_of_days(fleet: Fleet) -> pl.DataFrame:
    """As much as a Fleet still knows: its usable days."""
    known = pl.when(pl.col("unit").is_not_null())
    dates = fleet.days["date"].cast(pl.Datetime("ms")).extend_constant(None, 1)
    first, last = (
        dates.gather((at + 1) * (fleet.counts > 0) - 1)
        for at in (fleet.offsets[:-1], fleet.offsets[1:] - 1)
    )
    return fleet.meters.select(
        "meter_id",
        interval_minutes=pl.col("minutes").cast(pl.Int64),
        first_start=first,
        last_start=last + pl.duration(minutes=1440 - pl.col("minutes"), time_unit="ms"),
        import_kwh=known.then(pl.Series(run_sums(fleet.values, fleet.offsets).sum(axis=1))),
        export_kwh=known.then(pl.Series(run_sums(fleet.days["export"].to_numpy(), fleet.offsets))),
        usable_days="n_days",
    )


def inspect(readings: Readings) -> Inspection:
    """Check how readings are understood before anything is learnt from them."""
    batches = as_batches(readings)
    if isinstance(batches, Fleet):
        return Inspection([], _summary_of_days(batches), batches.findings)
    summaries, found = batches.map_batches(Batch.summary, "Inspecting")
    return Inspection(batches.plan.files, pl.concat(summaries).sort("meter_id"), found)
