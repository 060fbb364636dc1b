"""The one call behind ``loadprint patterns``."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Ints, ratio
from loadprint.errors import InputError
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.fleet.lazy import LazyFleet, Readings, as_batches
from loadprint.models.file import load_model
from loadprint.models.patterns import MOST_PATTERNS, PatternModel
from loadprint.output import PathLike
from loadprint.parallel import on_cluster
from loadprint.reading.labels import match_labels
from loadprint.workflows.patterns.learn import census, learn
from loadprint.workflows.patterns.result import Patterns
from loadprint.workflows.patterns.tally import profile_table, slot_times, tally

HELD_READINGS = 50_000_000


def _held_if_small(source: Fleet | LazyFleet) -> Fleet | LazyFleet:
    """Reading is most of a pass's time, so what easily fits in memory is read only once."""
    if isinstance(source, Fleet) or on_cluster():
        return source
    size = sum(share.readings for share in source.plan.shares)
    return source.collect() if size <= HELD_READINGS else source


def _checked(model: Any, **counts: int | None) -> PatternModel | None:
    for name, count in counts.items():
        if count is not None and model is not None:
            raise InputError(f"a saved model has its own {name}. Give --{name} or --model.")
        if count is not None and count not in range(1, MOST_PATTERNS + 1):
            raise InputError(f"{name} must be a whole number from 1 to {MOST_PATTERNS}: {count!r}.")
    opened = model if model is None or hasattr(model, "save") else load_model(model)
    if opened is not None and not isinstance(opened, PatternModel):
        raise InputError(
            "this model classifies; it holds no patterns. Use it with loadprint classify, or give "
            "the patterns.loadprint that an earlier run of loadprint patterns wrote."
        )
    return opened


def _require_days(counts: pl.Series) -> None:
    if not counts.sum():
        raise InputError(
            "no meter has a usable day, so there are no patterns. Run loadprint inspect to see why."
        )


def _shape_table(model: PatternModel, days: Ints) -> pl.DataFrame:
    curves = ratio(model.days, model.days.mean(axis=1, keepdims=True)).astype(float).round(4)
    return pl.DataFrame(
        {
            "pattern": model.patterns,
            "description": model.day_descriptions,
            "days": days,
            "share": (days / days.sum()).round(4),
            **dict(zip(slot_times(model.slots), curves.T, strict=True)),
        }
    )


def _segment_table(model: PatternModel, meters: pl.DataFrame) -> pl.DataFrame:
    typical = pl.col("regularity", "load_factor", "daily_kwh")
    members = meters.drop_nulls("segment").group_by("segment")
    figures = members.agg(pl.len().alias("meters"), typical.median().round(4))
    named = {"segment": model.segments, "description": model.week_descriptions}
    size = pl.col("meters").fill_null(0).cast(pl.Int64)
    return (
        pl.DataFrame(named, schema=dict.fromkeys(named, pl.String))
        .join(figures, "segment", "left", maintain_order="left")
        .select(*named, size, (size / size.sum()).fill_nan(0).round(4).alias("share"), typical)
    )


def find_patterns(
    readings: Readings,
    patterns: int | None = None,
    *,
    segments: int | None = None,
    model: PatternModel | PathLike | None = None,
    labels: Any = None,
    seed: int = 0,
) -> Patterns:
    """Find the typical days in ``readings``, and segments of meters with like weeks.

    Parameters
    ----------
    patterns, segments : how many to find; by default the data decide.
    model : the ``model`` of an earlier result, or its file, to apply unchanged instead.
    labels : a labels file or table, to get typical profiles by class instead of by segment.
    """
    fitted, source = _checked(model, patterns=patterns, segments=segments), as_batches(readings)
    matched = classes = None
    if fitted is None or labels is not None:
        source = _held_if_small(source)
        counted = census(source)
        _require_days(counted["n_days"])
        if labels is not None:
            matched = match_labels(counted["meter_id"], labels).select("meter_id", "label")
            group = pl.col("label").rank("dense").cast(int).fill_null(0) - 1
            classes = counted.join(matched, "meter_id", "left", maintain_order="left")
            classes = classes.select("meter_id", group=group)
        fitted = fitted or learn(source, counted, patterns, segments, seed)

    tallies = source.map(partial(tally, fitted, classes), "Matching days to patterns")
    meters = pl.concat([each.meters for each in tallies]).sort("meter_id")
    _require_days(meters["days_used"])
    short = (meters["days_used"] < MIN_DAYS).to_numpy()
    message = f"a meter with under {MIN_DAYS} usable days is in no segment"
    findings.announce(findings.per_meter("too_little_data", message, meters["meter_id"], short))

    if matched is None:
        profiles = profile_table(tallies, "segment", fitted.segments)
    else:
        profiles = profile_table(tallies, "label", matched["label"].unique().sort().to_list())
        meters = meters.join(matched, "meter_id", "left", maintain_order="left")
    front = ["meter_id", *([] if matched is None else ["label"]), "segment", "main_pattern"]
    front += ["regularity", "peak_hour", "load_factor", "daily_kwh"]
    return Patterns(
        model=fitted,
        shapes=_shape_table(fitted, np.sum([each.pattern_days for each in tallies], axis=0)),
        meters=meters.select(*front, "days_used", "first_day", "last_day", "^share_.*$"),
        segments=_segment_table(fitted, meters),
        profiles=profiles,
        calendars=meters["calendar"],
    )
