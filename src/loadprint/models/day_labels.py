"""Match a table of labelled days with the readings."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats, Ints
from loadprint.errors import InputError, some
from loadprint.fleet.fleet import Fleet
from loadprint.models.days import day_levels, day_rows

if TYPE_CHECKING:
    from loadprint.fleet.lazy import Readings

_KEY = ["meter_id", "date"]


def day_label_table(labels: Any) -> pl.DataFrame:
    """A file or frame of day labels as meter_id, date and label, each day once and in order."""
    from loadprint.reading.labels import read_labels

    table = read_labels(labels)
    if "date" not in table.columns:
        raise InputError(
            "the labels have no date column, so they label meters and not days. "
            "Add one, or leave out --days."
        )
    table = table.select(*_KEY, "label").unique().sort(*_KEY, "label")
    twice = table.filter(pl.struct(_KEY).is_duplicated()).unique(_KEY, maintain_order=True)
    if twice.height:
        days = twice.select(pl.format("{} on {}", *_KEY)).to_series()
        raise InputError(f"these days have two labels: {some(days)}. Keep one for each.")
    return table


def _keep_labelled(table: pl.DataFrame, fleet: Fleet) -> Fleet:
    mine = table.filter(pl.col("meter_id").is_in(fleet.ids.implode()))
    days = fleet.days.with_columns(meter_id=fleet.ids.gather(fleet.owners))
    # A day's level is set against all of its meter's days, so it is worked out before any go.
    days = days.join(mine, on=_KEY, how="left", maintain_order="left").with_columns(
        levels=pl.Series(day_levels(fleet), dtype=pl.Array(pl.Float64, 2))
    )
    labelled = replace(fleet, days=days).keep_days(days["label"].is_not_null().to_numpy())
    return labelled[labelled.counts > 0]


def match_days(
    readings: Readings, table: pl.DataFrame
) -> tuple[Floats, tuple[str, ...], Ints, pl.Series]:
    """The rows of the labelled days, the class names, and each row's class number and meter id."""
    from loadprint.fleet.lazy import as_batches

    batches = as_batches(readings).map(partial(_keep_labelled, table), "Finding labelled days")
    if not any(len(batch) for batch in batches):
        raise InputError(
            f"no label matches a usable day. The labels name {some(table['meter_id'].unique().sort(), 3)}"
            f", from {table['date'].min()!s} to {table['date'].max()!s}. Compare them with what "
            "loadprint inspect shows."
        )
    fleet = Fleet.concat([batch for batch in batches if len(batch)])
    missed = table.join(fleet.days, on=_KEY, how="anti")["meter_id"].value_counts()
    message = "labelled days have no usable readings, and are left out"
    findings.announce(
        findings.per_meter(
            "label_without_day", message, missed["meter_id"], missed["count"].to_numpy()
        )
    )
    labels = fleet.days["label"]
    classes = tuple(labels.unique().sort())
    if len(classes) < 2:
        raise InputError(
            f"every labelled day with readings is {classes[0]!r}. Label ordinary days as well, "
            "so that there are two classes to tell apart."
        )
    y = labels.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)
    return day_rows(fleet, fleet.days["levels"].to_numpy()), classes, y, fleet.days["meter_id"]


def labelled_days(fleet: Fleet, labels: Any) -> tuple[Floats, tuple[str, ...], Ints, Ints]:
    """The rows of the labelled days, the class names, and each row's class and meter position."""
    rows, classes, y, meter_ids = match_days(fleet, day_label_table(labels))
    return rows, classes, y, fleet.ids.search_sorted(meter_ids).to_numpy().astype(np.int64)
