"""Train a model of meters or of days, and use a saved one."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import polars as pl

from loadprint.errors import InputError
from loadprint.fleet.lazy import Readings
from loadprint.models.file import load_model
from loadprint.models.meters import MeterModel

if TYPE_CHECKING:
    from loadprint.models.days import DayModel


def train(
    readings: Readings,
    labels: Any,
    method: str = "auto",
    *,
    days: bool = False,
    classes: Any = None,
    updatable: bool = False,
    seed: int = 0,
) -> MeterModel | DayModel:
    """Learn from labelled meters or, with ``days``, from labelled days."""
    if not days:
        from loadprint.models.training import train_meter_model

        return train_meter_model(
            readings, labels, method, classes=classes, updatable=updatable, seed=seed
        )
    if classes is not None or updatable:
        raise InputError("--classes and --updatable are about meters, and do not go with --days.")
    from loadprint.models.days_training import train_day_model

    return train_day_model(readings, labels, method, seed)


def classify(readings: Readings, model: Any, shares: Any = None) -> pl.DataFrame:
    """Classify with a model or its file: a row for each meter, or with a day model for each day."""
    if isinstance(model, str | os.PathLike):
        model = load_model(model)
    if not hasattr(model, "classify"):
        raise InputError("this model holds patterns. Use it with: loadprint patterns --model")
    if shares is None:
        return model.classify(readings)
    if not isinstance(getattr(model, "model_", model), MeterModel):
        raise InputError("--shares is about meters, and this model classifies days.")
    return model.classify(readings, shares)
