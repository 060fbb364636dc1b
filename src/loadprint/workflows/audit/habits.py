"""A meter's habits in figures that a person can check against its heat map."""

import numpy as np
import polars as pl

from loadprint.arrays import Floats, ratio
from loadprint.fleet.fleet import Fleet

_DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY_STARTS = 3  # so that an evening which runs past midnight stays in its own day
_SEASON_DAYS = 180


def _quiet_share(fleet: Fleet) -> Floats:
    """The share of working days whose swing is under half the usual; NaN without half a year."""
    swing, working = np.ptp(np.ascontiguousarray(fleet.values.T), axis=0), ~fleet.is_weekend
    usual = ratio(fleet.meter_means(swing * working), fleet.meter_means(working))
    quiet = fleet.meter_means(working & (swing < usual[fleet.owners] / 2))
    return np.where(fleet.counts >= _SEASON_DAYS, ratio(quiet, fleet.meter_means(working)), np.nan)


def habits(fleet: Fleet, week: Floats, daily_kwh: Floats) -> pl.DataFrame:
    """A row for each meter, from its mean week of shape (meters, 168). Hours run from 3 to 27."""
    days = np.roll(week, -_DAY_STARTS, axis=1).reshape(-1, 7, 24)
    workday = days[:, :4].mean(axis=1)
    base, peak = workday.min(axis=1), workday.max(axis=1)
    activity = (days - base[:, None, None]) / (peak - base + 1e-6)[:, None, None]
    working = activity[:, :4].mean(axis=1)
    busy, by_day = working >= 0.5, activity.mean(axis=2) / (working.mean(axis=1)[:, None] + 1e-6)

    def highest(start: int, end: int) -> Floats:
        return working[:, start - _DAY_STARTS : end - _DAY_STARTS].max(axis=1)

    figures = {
        "start": _DAY_STARTS + busy.argmax(axis=1),
        "end": _DAY_STARTS + 24 - busy[:, ::-1].argmax(axis=1),
        "unbroken": (np.diff(busy, prepend=False, append=False).sum(axis=1) == 2),
        "peak_hour": _DAY_STARTS + workday.argmax(axis=1),
        "midday_dip": np.minimum(highest(5, 10), highest(17, 24)) - highest(13, 15),
        "base": ratio(base, peak, 1),
        "sixth_day": by_day[:, 5],
        "last_day": by_day[:, 6],
        "quiet_share": _quiet_share(fleet),
        "daily_kwh": daily_kwh,
    }
    last = fleet.weekend[-1]
    return (
        pl.DataFrame(figures)
        .fill_nan(None)
        .with_columns(sixth_name=pl.lit(_DAY_NAMES[last - 1]), last_name=pl.lit(_DAY_NAMES[last]))
    )
