"""Apply a model to one batch of meters, and add the batches' profiles up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Floats, Ints, offsets_of, ratio, sums_by
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.models.patterns import PatternModel, with_days

#: Named by their months, which are the same in both hemispheres.
SEASONS = ("Dec-Feb", "Mar-May", "Jun-Aug", "Sep-Nov")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Tally(NamedTuple):
    """What is kept of a batch.

    ``meters`` has a ``calendar`` column: a byte for each date from ``first_day`` on, which is 0 or
    the number of that day's pattern. A row of ``sums`` belongs to a cell, which numbers a group,
    season and day type. It holds the counts of meters, of days and of meters with a unit, then
    the sums of their relative profiles and of their profiles in kW.
    """

    meters: pl.DataFrame
    pattern_days: Ints
    day_types: tuple[str, ...]
    cells: Ints
    sums: Floats


def slot_times(slots: int) -> list[str]:
    return [f"{minute // 60:02}:{minute % 60:02}" for minute in range(0, 1440, 1440 // slots)]


def _calendars(fleet: Fleet, picks: Ints) -> pl.DataFrame:
    first = fleet.day_numbers[fleet.offsets[:-1]]
    last = fleet.day_numbers[fleet.offsets[1:] - 1]
    starts = offsets_of(last - first + 1)
    numbers = np.zeros(starts[-1], np.uint8)
    numbers[fleet.day_numbers + (starts[:-1] - first)[fleet.owners]] = picks + 1
    # The split after the last meter leaves one empty piece.
    calendars = [piece.tobytes() for piece in np.split(numbers, starts[1:])[:-1]]
    return pl.DataFrame(
        {"first_day": first, "last_day": last, "calendar": calendars},
        schema={"first_day": pl.Date, "last_day": pl.Date, "calendar": pl.Binary},
    )


def _cell_sums(
    groups: Ints, energy: Floats, days: Ints, level: Floats, has_unit: Ints
) -> tuple[Ints, Floats]:
    """Add up meters' mean days, of shape (meters, cells, slots), within their groups."""
    meter, cell = np.nonzero(days * (groups >= 0)[:, None])
    means = energy[meter, cell] / days[meter, cell, None]
    rows = [
        np.ones(len(meter)),
        days[meter, cell],
        has_unit[meter],
        ratio(means, level[meter, None]),
        means * has_unit[meter, None] * (means.shape[1] / 24),
    ]
    cells, keys = np.unique(groups[meter] * days.shape[1] + cell, return_inverse=True)
    return cells, sums_by(keys, np.column_stack(rows), len(cells))


def tally(model: PatternModel, classes: pl.DataFrame | None, batch: Fleet) -> Tally:
    """Profiles are summed by segment, or by ``classes``: all ids in order, each with its group."""
    fleet = with_days(batch, model.slots)
    n, slots, n_types = len(fleet), fleet.slots, 1 + len(fleet.weekend)
    picks, segments = model.patterns_of(fleet), model.segments_of(fleet)
    day_type = np.maximum(fleet.week_positions - 7 + n_types, 0)
    season = fleet.days["date"].dt.month().to_numpy() % 12 // 3

    by_type = (fleet.owners * n_types + day_type) * len(model.days) + picks
    counts = np.bincount(by_type, minlength=n * n_types * len(model.days))
    counts = counts.reshape(n, n_types, len(model.days))
    shares = counts.sum(axis=1) / fleet.counts[:, None]

    n_cells = len(SEASONS) * n_types
    cell = fleet.owners * n_cells + season * n_types + day_type
    days = np.bincount(cell, minlength=n * n_cells).reshape(n, n_cells)
    energy = sums_by(cell, fleet.values, n * n_cells).reshape(n, n_cells, slots)
    mean_day = energy.sum(axis=1) / fleet.counts[:, None]
    level = mean_day.mean(axis=1)
    peak = np.maximum.reduceat(fleet.values.ravel(), fleet.offsets[:-1] * slots)
    has_unit = fleet.meters["unit"].is_not_null().to_numpy()

    figures = {
        "regularity": np.where(
            fleet.counts >= MIN_DAYS, counts.max(axis=2).sum(axis=1) / fleet.counts, np.nan
        ),
        "peak_hour": mean_day.reshape(n, 24, slots // 24).sum(axis=2).argmax(axis=1),
        "load_factor": ratio(level, peak),
        "daily_kwh": np.where(has_unit, level * slots, np.nan),
        **{f"share_{name}": share for name, share in zip(model.patterns, shares.T, strict=True)},
    }
    named = {
        "meter_id": fleet.ids,
        "segment": pl.Series([None, *model.segments], dtype=pl.String)[segments + 1],
        "main_pattern": pl.Series(model.patterns)[shares.argmax(axis=1)],
    }
    found = pl.DataFrame(named | figures, nan_to_null=True).hstack(_calendars(fleet, picks))
    meters = batch.meters.select("meter_id", days_used="n_days").join(found, "meter_id", "left")

    groups = segments
    if classes is not None:
        groups = classes["group"][classes["meter_id"].search_sorted(fleet.ids)].to_numpy()
    return Tally(
        meters.with_columns(pl.col(pl.Float64).round(4)),
        counts.sum(axis=(0, 1)),
        ("weekday", *(WEEKDAYS[day] for day in fleet.weekend)),
        *_cell_sums(groups, energy, days, level, has_unit),
    )


def profile_table(tallies: Sequence[Tally], column: str, names: Sequence[str]) -> pl.DataFrame:
    """A row for each group, season, day type and time of day. Each meter counts the same."""
    day_types = tallies[0].day_types
    shape = (len(names), len(SEASONS), len(day_types))
    cells = np.unique(np.concatenate([each.cells for each in tallies]))
    sums = np.zeros((len(cells), tallies[0].sums.shape[1]))
    for each in tallies:
        sums[np.searchsorted(cells, each.cells)] += each.sums
    meters, days, with_unit = sums[:, :3].T
    relative, kw = np.split(sums[:, 3:], 2, axis=1)
    times = slot_times(kw.shape[1])
    group, season, day_type = np.unravel_index(np.repeat(cells, len(times)), shape)
    table = {
        column: pl.Series(names, dtype=pl.String)[group],
        "season": pl.Series(SEASONS)[season],
        "day_type": pl.Series(day_types)[day_type],
        "time": pl.Series(times * len(cells), dtype=pl.String),
        "relative": (relative / meters[:, None]).ravel().round(4),
        "kw": ratio(kw, with_unit[:, None], np.nan).ravel().round(4),
        "meters": np.repeat(meters, len(times)).astype(np.int64),
        "days": np.repeat(days, len(times)).astype(np.int64),
    }
    return pl.DataFrame(table, nan_to_null=True)
