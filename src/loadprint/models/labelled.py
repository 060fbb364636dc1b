"""Pair meters with their labels for training."""

from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Array, Bools, Ints
from loadprint.errors import InputError
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.reading.labels import read_labels


def _is_table(labels: Any) -> bool:
    return hasattr(labels, "columns") or np.ndim(labels) == 0


def _in_order(fleet: Any, labels: Any) -> Array:
    if not isinstance(fleet, Fleet):
        raise InputError(f"expected a Fleet from read_fleet, not {type(fleet).__name__}.")
    given = np.asarray(labels)
    if given.shape != (len(fleet),):
        raise InputError(f"{len(fleet):,} meters came with labels of shape {given.shape}.")
    return given


def label_table(fleet: Any, labels: Any) -> pl.DataFrame:
    """Ids and labels, from a table, its path, or an array in a fleet's order."""
    if not _is_table(labels):
        given = pl.Series(_in_order(fleet, labels).tolist(), strict=False)
        return pl.DataFrame({"meter_id": fleet.ids, "label": given}).fill_nan(None).drop_nulls()
    return read_labels(labels)


def leave_out_short(meter_ids: pl.Series, short: Bools) -> None:
    """Name the labelled meters that have too few days, and refuse if all have."""
    if short.all():
        raise InputError(
            f"no labelled meter has {MIN_DAYS} usable days. Run loadprint inspect to see why."
        )
    message = f"labelled meters with under {MIN_DAYS} usable days were left out"
    findings.announce(findings.per_meter("too_little_data", message, meter_ids, short))


def labelled_meters(fleet: Fleet, labels: Any) -> tuple[Fleet, Array, Ints]:
    """The labelled meters that can be judged, the sorted classes, and each meter's class number.

    ``labels`` is a table or its path, matched by id, or an array in the fleet's order.
    """
    if isinstance(fleet, Fleet) and _is_table(labels):
        fleet, labels = fleet.align(labels)
    given = _in_order(fleet, labels)
    fleet = fleet.judged()
    short = fleet.counts < MIN_DAYS
    leave_out_short(fleet.ids, short)
    classes, y = np.unique(given[~short], return_inverse=True)
    return fleet[~short] if short.any() else fleet, classes, y
