"""From what a model saw in each meter to the table that ``classify`` returns."""

from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Bools, Floats, Ints
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.methods.fingerprint.describe import Fingerprints, Signs

#: The first of these that holds is a meter's status.
STATUSES = ("too_little_data", "vacant", "suspect_clock", "unfamiliar", "uncertain", "ok")
_ZERO_DAYS = 28  # of nothing at all, after the last usable day
_STANDBY_KW = 0.04
_IDLE_KW = 20  # a larger steady load is a process, not an empty building


def histories(fleet: Fleet) -> pl.DataFrame:
    """Each meter's id, the days that it is judged on, and whether it has fallen silent since."""
    edges = np.stack([fleet.offsets[:-1], fleet.offsets[1:] - 1]).astype(float)
    edges[:, fleet.counts == 0] = np.nan
    first, last = (pl.Series(rows, nan_to_null=True).cast(pl.Int64) for rows in edges)
    table = fleet.meters.select("meter_id", days_used="n_days").with_columns(
        first_day=fleet.days["date"].gather(first), last_day=fleet.days["date"].gather(last)
    )
    zeros = fleet.set_aside.filter(fleet.set_aside["reason"] == "zero")
    if zeros.height < _ZERO_DAYS:
        return table.with_columns(silent=False)
    since = zeros.join(table, on="meter_id").filter(pl.col("date") > pl.col("last_day"))
    silent = since["meter_id"].value_counts().filter(pl.col("count") >= _ZERO_DAYS)["meter_id"]
    return table.with_columns(silent=pl.col("meter_id").is_in(silent.implode()))


def looks_empty(prints: Fingerprints, signs: Signs) -> Bools:
    """Meters that draw next to nothing, or a small load with no daily or weekly rhythm."""
    days = signs.week.reshape(-1, 7, 24)
    steady = np.maximum(np.ptp(days.mean(axis=1), axis=1), np.ptp(days.mean(axis=2), axis=1)) < 0.15
    kw = np.exp(prints.levels[:, 0])
    return (kw < _STANDBY_KW) | (steady & ~(kw > _IDLE_KW))


def candidate_sets(members: Bools, probabilities: Floats, names: pl.Series) -> pl.Series:
    """Each row's member classes, the most probable first, joined with a bar. None is empty."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    rows, ranks = np.nonzero(np.take_along_axis(members, order, axis=1))
    pairs = pl.DataFrame({"row": rows, "name": names.cast(pl.String).gather(order[rows, ranks])})
    return pairs.group_by("row", maintain_order=True).agg(pl.col("name").str.join("|"))["name"]


def statuses(seen: pl.DataFrame, sure: Bools) -> pl.Series:
    holds: list[Any] = [
        seen["days_used"].to_numpy() < MIN_DAYS,
        (seen["vacant"] | seen["silent"]).to_numpy(),
        seen["shift_hours"].to_numpy() != 0,
        seen["unfamiliar"].to_numpy(),
        ~sure,
        np.ones(len(sure), dtype=bool),
    ]
    return pl.Series(STATUSES).gather(np.argmax(holds, axis=0))


def sign_findings(seen: pl.DataFrame) -> pl.DataFrame:
    """What the reader of the answers should know about clocks, solar and units."""
    messages = {
        "standard_time": "the working day moves by an hour in summer, so the stamps seem to be "
        "in standard time all year; --meters can correct them",
        "solar": "solar panels seem to cover part of the load",
        "unsized": "no unit is known, so shape alone was judged; this model also uses size, "
        "so pass --unit",
    }
    shifts: Ints = seen["shift_hours"].to_numpy()
    flagged = [(code, text, seen[code].to_numpy()) for code, text in messages.items()]
    flagged += [
        (
            "suspect_clock",
            f"the stamps seem to need {hours:+d} hours; see --meters",
            shifts == hours,
        )
        for hours in sorted(set(shifts[shifts != 0].tolist()))
    ]
    return findings.combine(
        findings.per_meter(code, text, seen["meter_id"], hit)
        for code, text, hit in flagged
        if hit.any()
    )
