"""Train a model of meters, and go on training one."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats, Ints
from loadprint.errors import InputError, some
from loadprint.fleet.lazy import Readings
from loadprint.methods.calibration import Calibration, assumed_shares
from loadprint.methods.clock import ClockCheck
from loadprint.methods.fingerprint.auto import fit_head
from loadprint.methods.fingerprint.describe import Fingerprints
from loadprint.methods.fingerprint.views import BANDS, Band
from loadprint.methods.novelty import Familiarity
from loadprint.models.examples import Examples, gather
from loadprint.models.levels import ENOUGH_METERS
from loadprint.models.meters import Judge, MeterModel
from loadprint.models.methods import HIERARCHICAL, METHODS
from loadprint.models.scorer import Scorer
from loadprint.parallel import parallel_map


def check_method(method: str, updatable: bool = False) -> None:
    """Refuse before any reading a method that does not exist, or cannot do what is asked."""
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}. Choose from: {', '.join(METHODS)}.")
    if updatable and method not in HIERARCHICAL:
        raise InputError(
            f"{method} cannot be updated; train it again with all the labels. "
            f"These methods can: {', '.join(HIERARCHICAL)}."
        )
    if method.startswith("selective"):
        from loadprint.models.days_training import check_day_method

        check_day_method(method)


def class_numbers(labels: pl.Series) -> tuple[tuple[Any, ...], Ints]:
    """The sorted classes, of which there must be two, and each label's number."""
    classes = labels.unique().sort()
    if len(classes) < 2:
        raise InputError(
            f"every labelled meter with readings is {classes[0]!r}. Two classes are needed."
        )
    return tuple(classes), classes.search_sorted(labels).to_numpy().astype(np.int64)


def small_classes(labels: pl.Series) -> pl.DataFrame:
    """Findings that name the classes with very few meters."""
    counts = labels.value_counts().sort(labels.name)
    found = []
    for code, message, low, high in (
        ("class_of_one", "a class with one meter is learned, but cannot be scored", 1, 1),
        ("small_class", "too few meters to calibrate, so always among the candidates", 2, 8),
    ):
        small = counts.filter(pl.col("count").is_between(low, high))
        if small.height:
            named = some((f"{name} ({count})" for name, count in small.iter_rows()), 8)
            found.append(findings.finding(code, f"{message}: {named}", small.height))
    return findings.combine(found)


def _reached_bands(examples: Examples, y: Ints) -> int:
    """How many bands of history every sizeable class's meters reach."""
    days, counts = examples.table["days"].to_numpy(), np.bincount(y)
    sizeable = np.flatnonzero(counts >= min(ENOUGH_METERS, counts.max()))
    shortest = min(np.median(days[y == number]) for number in sizeable)
    return sum(band.min_days <= shortest for band in BANDS)


def _fit_judge(
    y: Ints,
    shares: Floats,
    calibration: Calibration | None,
    task: tuple[Band, Fingerprints],
) -> Judge:
    band, views = task
    familiarity = Familiarity.fit(views, y, band.plain, band.solar)
    if calibration:
        return Judge(band.min_days, None, calibration, calibration, familiarity)
    head, shape, sized = fit_head(views, band, y, shares)
    days = int(np.median(views.days[:, band.plain]))
    by_shape = Calibration.fit(shape, y, shares, days)
    by_both = Calibration.fit(sized, y, shares, days) if head.sizes else by_shape
    return Judge(band.min_days, head, by_both, by_shape, familiarity)


def _fit_scorer(
    method: str, examples: Examples, y: Ints, seed: int, updatable: bool
) -> tuple[Scorer, Floats]:
    assert examples.fleet
    if method in HIERARCHICAL:
        from loadprint.models.hierarchical import fit_hierarchical

        return fit_hierarchical(
            method, examples.fleet, y, y.max() + 1, seed=seed, updatable=updatable
        )
    from loadprint.models.days_training import fit_day_vote

    return fit_day_vote(method, examples.fleet, y, y.max() + 1, seed=seed)


def fit_model(examples: Examples, method: str, seed: int, updatable: bool = False) -> MeterModel:
    """Fit a method, its calibration and its checks, from these examples alone."""
    classes, y = class_numbers(examples.table["label"])
    shares = assumed_shares(np.bincount(y, examples.table["stands_for"].to_numpy()))
    scorer, calibration = None, None
    if method != "auto":
        scorer, held_out = _fit_scorer(method, examples, y, seed, updatable)
        days = int(np.median(examples.table["days"].to_numpy()))
        calibration = Calibration.fit(held_out[:, None], y, shares, days)
    reached = _reached_bands(examples, y)
    tasks = list(zip(examples.bands, examples.views, strict=True))[:reached]
    judges = parallel_map(partial(_fit_judge, y, shares, calibration), tasks, "Fitting")
    return MeterModel(
        method,
        classes,
        shares,
        tuple(judges),
        most_days=BANDS[reached].min_days - 1 if reached < len(BANDS) else None,
        scorer=scorer,
        clock=ClockCheck.fit(examples.week, y),
        levels=examples.levels(classes),
    )


def train_meter_model(
    readings: Readings,
    labels: Any,
    method: str = "auto",
    *,
    classes: Any = None,
    updatable: bool = False,
    seed: int = 0,
) -> MeterModel:
    check_method(method, updatable)
    examples, _ = gather(readings, labels, (method,), classes=classes, seed=seed)
    model = fit_model(examples, method, seed, updatable)
    findings.announce(small_classes(examples.table["label"]))
    message = "labelled meters seem to be on a wrong clock; correcting them with --meters helps"
    wrong = model.clock.corrections(examples.week) != 0
    findings.announce(
        findings.per_meter("suspect_clock", message, examples.table["meter_id"], wrong)
    )
    return model


def update(
    model: MeterModel, readings: Readings, labels: Any, *, seed: int = 0
) -> tuple[MeterModel, pl.DataFrame]:
    """Teach an updatable model more meters or classes. The model passed in does not change.

    Returns the new model and a row for each meter offered: ``meter_id``, ``label``, and ``new``,
    which is whether it brought behaviour that the model did not know.
    """
    from loadprint.models.hierarchical import HierarchicalScorer, train_online

    scorer = getattr(model, "scorer", None)
    if not (isinstance(scorer, HierarchicalScorer) and scorer.updatable):
        raise InputError(
            "this model was not trained with --updatable, so it holds no days to add to. "
            "Train one with --updatable, or train again with all the labels."
        )
    examples, _ = gather(readings, labels, (model.method,), seed=seed)
    assert examples.fleet
    spelt = {str(name).casefold(): name for name in model.classes}
    given = [spelt.get(str(label).casefold(), label) for label in examples.table["label"]]
    added = sorted(set(given) - set(model.classes))
    classes = (*model.classes, *added)
    y = np.array([classes.index(label) for label in given])
    scorer, new, _ = train_online(scorer, examples.fleet, y, len(classes), seed=None)

    judges, clock = model.judges, model.clock
    if new.any():
        clock = clock.with_meters(examples.week[new], y[new])
        calibration = judges[0].calibration.with_classes(len(classes))
        judges = tuple(
            Judge(
                judge.min_days,
                None,
                calibration,
                calibration,
                judge.familiarity.with_meters(views[new], y[new]),
            )
            for judge, views in zip(judges, examples.views, strict=False)
        )
    shares = np.pad(model.shares, (0, len(added)), mode="median")
    updated = replace(
        model,
        classes=classes,
        shares=shares / shares.sum(),
        judges=judges,
        scorer=scorer,
        clock=clock,
        levels=model.levels and model.levels.with_classes(added),
    )
    return updated, pl.DataFrame(
        {"meter_id": examples.table["meter_id"], "label": given, "new": new}
    )
