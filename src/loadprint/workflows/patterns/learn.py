"""Learn patterns and segments from a sample that does not depend on how meters are batched."""

import math
from functools import partial

import numpy as np
import polars as pl

from loadprint.arrays import Floats
from loadprint.errors import InputError
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.fleet.lazy import LazyFleet
from loadprint.methods.patterns.shapes import day_shapes, fit_shapes
from loadprint.methods.patterns.words import describe_days, describe_weeks
from loadprint.models.patterns import PatternModel, week_shapes, with_days

SAMPLE_METERS = 20_000
SAMPLE_DAYS = 100_000
SAMPLE_VALUES = 10_000_000
_GOLDEN = (5**0.5 - 1) / 2  # steps of this size favour no weekday and no season


def _count(fleet: Fleet) -> pl.DataFrame:
    return fleet.meters.select("meter_id", "n_days", slots=fleet.slots)


def census(source: Fleet | LazyFleet) -> pl.DataFrame:
    """Every meter's id and number of usable days, and the ``slots`` of its batch."""
    return pl.concat(source.map(_count, "Counting days")).sort("meter_id")


def _draw(
    chosen: pl.DataFrame, rate: float, slots: int, fleet: Fleet
) -> tuple[Fleet, pl.DataFrame]:
    """About ``rate`` of the chosen meters' days, and the weeks of those that have one."""
    mine = fleet.meters.with_row_index().join(chosen, "meter_id").sort("index")
    fleet = with_days(fleet[mine["index"].to_numpy()], slots)
    nth = np.arange(len(fleet.values)) - fleet.offsets[fleet.owners]
    drawn = (nth * _GOLDEN + mine["phase"].to_numpy()[fleet.owners]) % 1 < rate
    weeks = pl.DataFrame({"meter_id": fleet.ids, "week": week_shapes(fleet)})
    return fleet.keep_days(drawn), weeks.filter(fleet.counts >= MIN_DAYS)


def _fit(shapes: Floats, wanted: int | None, seed: int, what: str) -> Floats:
    centres = fit_shapes(shapes, wanted, seed) if len(shapes) else shapes
    if wanted and len(centres) < wanted:
        raise InputError(
            f"{wanted} {what} were asked for, but the readings hold only {len(centres)} that "
            f"differ. Ask for fewer, or leave out --{what}."
        )
    return centres


def learn(
    source: Fleet | LazyFleet,
    meters: pl.DataFrame,
    patterns: int | None,
    segments: int | None,
    seed: int,
) -> PatternModel:
    """Fit the model in one pass over ``source``, whose :func:`census` is ``meters``."""
    rng = np.random.default_rng(seed)
    usable = meters.filter(pl.col("n_days") > 0)
    slots = math.gcd(*usable["slots"].unique())
    chosen = usable[rng.permutation(usable.height)[:SAMPLE_METERS]]
    rate = min(SAMPLE_DAYS, SAMPLE_VALUES / slots) / float(chosen["n_days"].sum())
    phases = chosen.select("meter_id", phase=rng.random(chosen.height))
    samples, tables = zip(
        *source.map(partial(_draw, phases, rate, slots), "Sampling days"), strict=True
    )
    days = _fit(day_shapes(Fleet.concat(samples).values), patterns, seed, "patterns")
    shapes = pl.concat(tables).sort("meter_id")["week"].to_numpy()
    weeks = _fit(shapes, segments, seed, "segments")
    return PatternModel(days, describe_days(days), weeks, describe_weeks(weeks))
