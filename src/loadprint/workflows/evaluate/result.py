"""Figures from out-of-fold answers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint.arrays import Floats, Ints, ratio
from loadprint.methods import metrics

RESAMPLES = 300
BINS = 10
COVERAGES = np.arange(1, 11) / 10


@dataclass(frozen=True, eq=False)
class MethodResult:
    """One method's results, pooled over the folds."""

    method: str
    #: The names of ``metrics.headline``, ``calibration_error`` and, for meters, ``set_coverage``,
    #: ``set_size``, ``ok_share`` and ``ok_accuracy`` (None if no status is ok).
    figures: dict[str, float | None]
    intervals: dict[str, tuple[float, float]]  # 95%, for each name of ``metrics.headline``
    per_class: pl.DataFrame  # label, count, precision, recall, f1; set_coverage, ok_share
    confusion: Floats  # true classes as rows; weighted if shares were given
    calibration: pl.DataFrame  # a row for each bin in use: probability, accuracy, count
    coverage: pl.DataFrame  # label (null for all), coverage, accuracy: surest answers first
    answers: pl.DataFrame  # meter_id, [date], recorded, label, probability, [candidates, status]

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            **self.figures,
            "intervals": self.intervals,
            "per_class": self.per_class.to_dicts(),
            "confusion": self.confusion.round(3).tolist(),
            "calibration": self.calibration.to_dicts(),
            "coverage": self.coverage.to_dicts(),
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each method asked for, in order, and last the baseline ``majority``."""

    methods: tuple[MethodResult, ...]
    classes: tuple[str, ...]
    folds: int
    group_by: str | None
    days: bool
    findings: pl.DataFrame

    def __repr__(self) -> str:
        return repr(self.summary())

    def summary(self) -> pl.DataFrame:
        """A row for each method, with its single figures."""
        return pl.DataFrame([{"method": each.method, **each.figures} for each in self.methods])

    def to_dict(self) -> dict[str, Any]:
        """What ``evaluate --json`` prints."""
        return {
            "methods": [each.to_dict() for each in self.methods],
            "classes": self.classes,
            "folds": self.folds,
            "group_by": self.group_by,
            "days": self.days,
            "findings": self.findings.to_dicts(),
        }


def _intervals(
    y: Ints, said: Ints, weights: Floats, units: Ints, n_classes: int, seed: int
) -> dict[str, tuple[float, float]]:
    """Bootstrap whole units, since the answers within one are not independent."""
    rng, count = np.random.default_rng(seed), units.max() + 1
    minority = metrics.minority_classes(metrics.confusion(y, said, n_classes))
    draws = []
    for _ in range(RESAMPLES):
        times = np.bincount(rng.integers(count, size=count), minlength=count)[units]
        draws.append(
            metrics.headline(metrics.confusion(y, said, n_classes, weights * times), minority)
        )
    bounds = {
        name: np.quantile([draw[name] for draw in draws], [0.025, 0.975]) for name in draws[0]
    }
    return {name: (float(low), float(high)) for name, (low, high) in bounds.items()}


def calibration_bins(top: Floats, right: Floats, weights: Floats) -> tuple[pl.DataFrame, float]:
    bins = np.minimum((top * BINS).astype(int), BINS - 1)
    mass = np.bincount(bins, weights)
    said, found = (ratio(np.bincount(bins, weights * each), mass) for each in (top, right))
    table = pl.DataFrame({"probability": said, "accuracy": found, "count": np.bincount(bins)})
    return table.filter(pl.col("count") > 0), float(mass @ np.abs(said - found) / mass.sum())


def _coverage(label: str | None, top: Floats, right: Floats, weights: Floats) -> pl.DataFrame:
    order = np.argsort(-top, kind="stable")
    mass, hits = np.cumsum(weights[order]), np.cumsum((weights * right)[order])
    ends = np.searchsorted(mass, COVERAGES * mass[-1] * (1 - 1e-9))
    columns = {"coverage": COVERAGES, "accuracy": hits[ends] / mass[ends]}
    return pl.DataFrame(columns).insert_column(0, pl.lit(label, pl.String).alias("label"))


def score_answers(
    method: str,
    answers: pl.DataFrame,
    classes: tuple[str, ...],
    weights: Floats,
    units: Ints,
    seed: int,
) -> MethodResult:
    """``weights`` and ``units`` (the meter or group that is resampled) go with each answer."""
    y, said = (
        answers[name].cast(pl.Enum(classes)).to_physical().to_numpy().astype(np.int64)
        for name in ("recorded", "label")
    )
    top, right = answers["probability"].to_numpy(), (y == said).astype(float)
    matrix = metrics.confusion(y, said, len(classes), weights)
    counts = np.bincount(y, minlength=len(classes))
    calibration, error = calibration_bins(top, right, weights)
    minority = metrics.minority_classes(metrics.confusion(y, said, len(classes)))
    figures: dict[str, float | None] = {
        **metrics.headline(matrix, minority),
        "calibration_error": error,
    }
    per_class = {"label": classes, "count": counts}
    per_class |= {
        each.__name__: each(matrix) for each in (metrics.precision, metrics.recall, metrics.f1)
    }
    if "status" in answers.columns:
        ok = (answers["status"] == "ok").to_numpy()
        for name, each in (("set_coverage", answers["covered"].to_numpy()), ("ok_share", ok)):
            figures[name] = float(np.average(each, weights=weights))
            per_class[name] = ratio(np.bincount(y, each, len(classes)), counts)
        figures["set_size"] = float(np.average(answers["set_size"].to_numpy(), weights=weights))
        figures["ok_accuracy"] = (
            float(np.average(right, weights=weights * ok)) if ok.any() else None
        )
    # By the class answered, since that is all a user knows of a new meter.
    parts = [(None, np.ones(len(y), dtype=bool))] + [(c, said == n) for n, c in enumerate(classes)]
    return MethodResult(
        method,
        figures,
        _intervals(y, said, weights, units, len(classes), seed),
        pl.DataFrame(per_class).filter(pl.col("count") > 0),
        matrix,
        calibration,
        pl.concat(
            _coverage(c, top[own], right[own], weights[own]) for c, own in parts if own.any()
        ),
        answers.drop("covered", "set_size", strict=False),
    )
