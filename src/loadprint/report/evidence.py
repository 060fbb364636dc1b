"""Gather what the plots show in one pass over the readings, keeping only a bounded sample."""

import warnings
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Floats, ratio, sums_by
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches

SAMPLE = 500  # meters or days of a class
QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)


class Profile(NamedTuple):
    """A class's ``QUANTILES`` for each hour of the week or of the day, and its size."""

    bands: Floats
    size: int


class Evidence(NamedTuple):
    """Profiles by class, the largest first, and the meters asked for that have a usable day."""

    profiles: dict[str, Profile]
    meters: dict[str, Fleet]
    usable: pl.DataFrame  # each date, and the count of all meters with a usable day then


def mean_weeks(fleet: Fleet) -> Floats:
    """Each meter's mean week from Monday, at mean 1: (meters, 168), NaN for a day never seen."""
    keys = fleet.owners * 7 + (fleet.day_numbers + 3) % 7
    days = np.bincount(keys, minlength=7 * len(fleet))[:, None]
    weeks = ratio(sums_by(keys, fleet.values, len(days)), days, np.nan).reshape(-1, 168)
    return ratio(weeks, fleet.meter_means(fleet.values.mean(axis=1))[:, None], np.nan)


def _only(fleet: Fleet, meter_ids: pl.Series) -> Fleet:
    return fleet[fleet.ids.is_in(meter_ids.implode()).to_numpy() & (fleet.counts > 0)]


def _collect(
    sample: pl.DataFrame, wanted: pl.Series, batch: Fleet
) -> tuple[pl.DataFrame, Fleet, pl.DataFrame]:
    fleet = _only(batch, sample["meter_id"])
    if "date" in sample.columns:
        hours = fleet.regrid(24).values
        curves = {"curve": ratio(hours, hours.mean(axis=1, keepdims=True))}
        found = pl.DataFrame(
            {"meter_id": fleet.ids[fleet.owners], "date": fleet.days["date"]} | curves
        )
    else:
        found = pl.DataFrame({"meter_id": fleet.ids, "curve": mean_weeks(fleet.judged())})
    found = sample.join(found, found.columns[:-1]).select("label", "curve")
    return found, _only(batch, wanted), batch.days["date"].value_counts()


def class_sizes(labels: pl.DataFrame) -> pl.DataFrame:
    """Each ``label`` and its number of rows as ``len``, the largest first."""
    counted = labels.drop_nulls("label").group_by("label").len()
    return counted.sort("len", "label", descending=[True, False])


def gather(
    readings: Readings, labels: pl.DataFrame | None = None, meter_ids: Iterable[str] = ()
) -> Evidence:
    """Profile the classes in ``labels``, by day if it has dates, and fetch some meters whole."""
    if labels is None:
        labels = pl.DataFrame(schema={"meter_id": pl.String, "label": pl.String})
    keys = [name for name in ("meter_id", "date") if name in labels.columns]
    rows = labels.select(*keys, "label").drop_nulls().sort(keys)
    shuffled = rows[np.random.default_rng(0).permutation(rows.height)]
    sample = shuffled.filter(pl.int_range(pl.len()).over("label") < SAMPLE)
    job = partial(_collect, sample, pl.Series(list(meter_ids), dtype=pl.String))
    tables, fleets, dates = zip(*as_batches(readings).map(job, "Gathering evidence"), strict=True)
    curves = pl.concat(tables).partition_by("label", as_dict=True)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a day nobody has
        profiles = {
            label: Profile(np.nanquantile(curves[label,]["curve"].to_numpy(), QUANTILES, 0), size)
            for label, size in class_sizes(rows).iter_rows()
            if (label,) in curves
        }
    meters = {name: fleet[at] for fleet in fleets for at, name in enumerate(fleet.ids)}
    return Evidence(profiles, meters, pl.concat(dates).group_by("date").sum().sort("date"))
