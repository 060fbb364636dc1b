"""Folds that keep each meter, and each group of meters, on one side."""

import warnings

import numpy as np
import polars as pl
from sklearn.model_selection import GroupKFold, StratifiedKFold

from loadprint.arrays import Ints
from loadprint.errors import InputError, some


def groups_of(table: pl.DataFrame, group_by: str | None) -> pl.Series:
    """Each row's group: its value in the column ``group_by``, or else its meter."""
    if group_by is None:
        return table["meter_id"]
    columns = {name.strip().casefold(): name for name in table.columns}
    if (name := columns.get(group_by.strip().casefold())) is None:
        raise InputError(
            f"the labels have no column {group_by!r} to group by, only {some(table.columns, 12)}."
        )
    groups = table[name].cast(pl.String).str.strip_chars().str.to_uppercase()
    if groups.has_nulls():
        blank = table["meter_id"].filter(groups.is_null()).unique().sort()
        raise InputError(f"these meters have no {name}: {some(blank)}. Fill it in to group by it.")
    pairs = pl.DataFrame({"meter_id": table["meter_id"], "group": groups}).unique()
    if (split := pairs["meter_id"].filter(pairs["meter_id"].is_duplicated())).len():
        raise InputError(f"these meters have more than one {name}: {some(split.unique().sort())}.")
    return groups


def assign_folds(y: Ints, groups: Ints | None, folds: int, seed: int) -> Ints:
    """Each row's fold: whole groups if given, else stratified. There may be fewer than asked."""
    if folds < 2:
        raise InputError(f"evaluation needs 2 folds or more, not {folds}.")
    possible = np.bincount(y).max() if groups is None else groups.max() + 1
    if possible < 2:
        what = (
            "no class has two labelled meters"
            if groups is None
            else "all labels are of one meter or group"
        )
        raise InputError(f"{what}, so nothing can be held out. Label more meters.")
    count = int(min(folds, possible))
    splitter = (
        StratifiedKFold(count, shuffle=True, random_state=seed)
        if groups is None
        else GroupKFold(count)
    )
    fold = np.empty(len(y), dtype=np.int64)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # we name those ourselves
        for number, (_, held_out) in enumerate(splitter.split(y, y, groups)):
            fold[held_out] = number
    return fold


def check_training_sides(y: Ints, fold: Ints) -> None:
    for number in range(fold.max() + 1):
        if len(np.unique(y[fold != number])) < 2:
            raise InputError(
                "one fold holds every meter of all classes but one, which leaves nothing to "
                "learn from. Label each class in at least two groups."
            )
