"""A batch's events as rows: the energy and the class on each side, and a line in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Floats, Ints
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.methods.calibration import with_shares
from loadprint.models.meters import MeterModel
from loadprint.workflows.changes.events import YEAR_DAYS, Event, Meter, like_seasons
from loadprint.workflows.changes.history import History

SCHEMA = pl.Schema(
    {
        "meter_id": pl.String,
        "date": pl.Date,
        "kind": pl.String,
        "kwh_before": pl.Float64,
        "kwh_after": pl.Float64,
        "ratio": pl.Float64,
        "class_before": pl.String,
        "class_after": pl.String,
        "description": pl.String,
    }
)
LEAST_MOVED = 0.5  # of the probability, from some classes to others, for a change of use


class Change(NamedTuple):
    """An event, with the rows of the History that stand for each side of it."""

    meter: int
    event: Event
    before: Ints
    after: Ints


def with_sides(meter: Meter, number: int, first_row: int, events: list[Event]) -> Iterator[Change]:
    """Each side is up to a year, of like seasons, and stops at the next change of known kind."""
    for event in events:
        others = [each.day for each in events if each.kind]
        start = max([event.day - YEAR_DAYS, *(day for day in others if day < event.day)])
        end = min([event.day + YEAR_DAYS, *(day for day in others if day > event.day)])
        before = (meter.dates >= start) & (meter.dates < event.day)
        after = (meter.dates >= event.day) & (meter.dates < end)
        if before.any() and after.any():
            sides = like_seasons(meter.dates, before, after)
            yield Change(number, event, *(first_row + np.flatnonzero(side) for side in sides))


def _chances(history: History, sides: list[Ints], meters: Ints, model: MeterModel) -> Floats:
    """The model's probabilities for each side as a meter of its own; NaN with too few days."""
    fleet = history.fleet
    used = [rows[~history.vacant[rows] & (history.totals[rows] > 0)] for rows in sides]
    described = fleet.meters[meters].with_columns(
        meter_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(9),
        n_days=pl.Series([len(rows) for rows in used]),
    )
    rows = np.concatenate(used)
    seen = model.examine(
        Fleet(fleet.values[rows], fleet.days[rows], described, weekend=fleet.weekend)
    )
    judged = seen["days_used"].to_numpy()[:, None] >= MIN_DAYS
    return np.where(judged, with_shares(seen["even"].to_numpy(), model.shares), np.nan)


def _with_classes(
    table: pl.DataFrame, names: pl.Series, before: Floats, after: Floats
) -> pl.DataFrame:
    old, new = (
        pl.when(pl.Series(~np.isnan(side[:, 0]))).then(names.gather(side.argmax(axis=1)))
        for side in (before, after)
    )
    new_use = (old != new) & pl.Series(np.abs(after - before).sum(axis=1) / 2 > LEAST_MOVED)
    unexplained = pl.col("kind").is_null() | pl.col("kind").is_in(["drop", "rise"])
    return table.with_columns(
        kind=pl.when(unexplained & new_use).then(pl.lit("change_of_use")).otherwise("kind"),
        class_before=old,
        class_after=new,
    )


def _description() -> pl.Expr:
    ratio = pl.col("ratio")
    percent = ((ratio - 1).abs() * 100).round().cast(pl.Int64, strict=False)
    way = pl.when(ratio < 1).then(pl.lit("less")).otherwise(pl.lit("more"))
    amount = pl.format("uses {}% {}", percent, way)
    words = {
        "drop": amount.fill_null("uses less"),
        "rise": amount.fill_null("uses more"),
        "vacancy": pl.format("stands idle and {}", amount).fill_null(
            "reads one unchanging value: the premises are empty or the meter is stuck"
        ),
        "reoccupied": pl.lit("is in use again after standing idle"),
        "new_solar": pl.lit("imports less around noon but the same at night, as with solar panels"),
        "change_of_use": pl.format(
            "looked like {} and now looks like {}", "class_before", "class_after"
        ),
    }
    return pl.coalesce(pl.when(pl.col("kind") == kind).then(text) for kind, text in words.items())


def tabulate(history: History, changes: list[Change], model: MeterModel | None) -> pl.DataFrame:
    if not changes:
        return SCHEMA.to_frame()
    meters = np.array([change.meter for change in changes])
    sides = [change.before for change in changes], [change.after for change in changes]

    def daily(rows: Ints) -> float | None:
        known = rows[~history.stuck[rows]]
        return float(history.totals[known].mean()) if 2 * len(known) > len(rows) else None

    before, after = (pl.Series(map(daily, side), dtype=pl.Float64) for side in sides)
    has_unit = history.fleet.meters["unit"].gather(meters).is_not_null()
    table = pl.select(
        meter_id=history.fleet.ids.gather(meters),
        date=pl.Series([change.event.day for change in changes]).cast(pl.Date),
        kind=pl.Series([change.event.kind for change in changes], dtype=pl.String),
        kwh_before=pl.when(has_unit).then(before).round(3),
        kwh_after=pl.when(has_unit).then(after).round(3),
        ratio=pl.when(before > 0).then(after / before).round(3),
        class_before=pl.lit(None, pl.String),
        class_after=pl.lit(None, pl.String),
    )
    if model is not None:
        chances = (_chances(history, side, meters, model) for side in sides)
        table = _with_classes(table, pl.Series(model.classes).cast(pl.String), *chances)
    return table.drop_nulls("kind").with_columns(description=_description())
