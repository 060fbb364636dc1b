"""Boil each labelled meter down to what the audit needs, batch by batch."""

import numpy as np
import polars as pl

from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.methods.fingerprint.describe import describe
from loadprint.models import answers
from loadprint.workflows.audit.habits import habits


def survey(wanted: pl.Series, fleet: Fleet) -> tuple[pl.Series, pl.DataFrame | None]:
    """The ids of all the batch's meters, and a row for each labelled one with enough days."""
    read = fleet.ids
    fleet = fleet[read.is_in(wanted.implode()).to_numpy()].judged()
    fleet = fleet[fleet.counts >= MIN_DAYS]
    if not len(fleet):
        return read, None
    prints, signs = describe(fleet)
    daily = fleet.meter_means(np.einsum("ds->d", fleet.values))
    daily[fleet.meters["unit"].is_null().to_numpy()] = np.nan
    figures = {
        "meter_id": fleet.ids,
        "features": prints.features.astype(np.float16),
        "week": signs.week,
        "log_size": prints.levels[:, 0],
        "vacant": answers.histories(fleet)["silent"].to_numpy() | signs.vacant,
        "steady": answers.looks_empty(prints, signs),
        "solar": signs.solar,
        "annual_kwh": pl.Series((365 * daily).round(1), nan_to_null=True),
    }
    return read, pl.DataFrame(figures).hstack(habits(fleet, signs.week, daily))
