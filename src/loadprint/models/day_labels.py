"""Match a table of labelled days with the readings."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats, Ints
from loadprint.errors import InputError, some
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.models.days import day_levels, day_rows
from loadprint.reading.labels import read_labels, restore_zeros

_KEY = ["meter_id", "date"]


def day_label_table(labels: Any) -> pl.DataFrame:
    """A file or frame of day labels as meter_id, date and label, each day once and in order."""
    table = read_labels(labels)
    if "date" not in table.columns:
        raise InputError(
            "the labels have no date column, so they label meters and not days. "
            "Add one, or leave out --days."
        )
    return table.select(*_KEY, "label").sort(_KEY)


def _keep_candidates(wanted: pl.DataFrame, fleet: Fleet) -> Fleet:
    """The days that may be labelled. Leading zeros are settled once all ids are known."""
    bare = fleet.ids.str.strip_chars_start("0")
    days = fleet.days.with_columns(
        meter_id=fleet.ids.gather(fleet.owners),
        bare=bare.gather(fleet.owners),
        # A day's level is set against all of its meter's days, so it is worked out before any go.
        levels=pl.Series(day_levels(fleet), dtype=pl.Array(pl.Float64, 2)),
    )
    mine = wanted.filter(pl.col("bare").is_in(bare.implode()))
    return _keep_matches(replace(fleet, days=days), mine, ["bare", "date"], "wanted")


def _keep_matches(fleet: Fleet, table: pl.DataFrame, keys: list[str], column: str) -> Fleet:
    days = fleet.days.join(table, on=keys, how="left", maintain_order="left")
    kept = replace(fleet, days=days).keep_days(days[column].is_not_null().to_numpy())
    return kept[kept.counts > 0]


def match_days(
    readings: Readings, table: pl.DataFrame
) -> tuple[Floats, tuple[str, ...], Ints, pl.DataFrame]:
    """The rows of the labelled days, the class names, and each row's class and (meter_id, date)."""
    bare = pl.col("meter_id").str.strip_chars_start("0")
    wanted = table.select("date", bare=bare, wanted=True).unique()
    job = partial(_keep_candidates, wanted)
    batches = as_batches(readings).map(job, "Finding labelled days")
    if not any(map(len, batches)):
        raise InputError(
            "no label matches a usable day. The labels name "
            f"{some(table['meter_id'].unique().sort(), 3)}, from {table['date'].min()!s} to "
            f"{table['date'].max()!s}. Compare them with what loadprint inspect shows."
        )
    fleet = Fleet.concat(batches)
    table = restore_zeros(fleet.ids, table)
    fleet = _keep_matches(fleet, table, _KEY, "label")
    missed = table.join(fleet.days, on=_KEY, how="anti")["meter_id"].value_counts()
    message = "labelled days without usable readings were left out"
    counts = missed["count"].to_numpy()
    findings.announce(findings.per_meter("label_without_day", message, missed["meter_id"], counts))
    labels = fleet.days["label"]
    classes = tuple(labels.unique().sort())
    if len(classes) < 2:
        raise InputError(
            f"the labelled days with readings are all {some(classes)}. Label ordinary days "
            "as well, so that there are two classes to tell apart."
        )
    y = labels.cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)
    return day_rows(fleet, fleet.days["levels"].to_numpy()), classes, y, fleet.days[_KEY]
