"""The data sets of the second paper's experiments, and how their results are written."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl

from benchmarks.common import DATA, ROOT
from loadprint.methods.patterns.shapes import day_shapes, fit_shapes, nearest


def by_peak(days: np.ndarray) -> np.ndarray:
    return days / days.max(axis=1, keepdims=True)


@cache
def eld_days() -> tuple[np.ndarray, np.ndarray]:
    """The whole quarter-hourly days of ELD over their peaks, in five classes made by k-means."""
    columns = pl.read_parquet(DATA / "eld" / "eld_15min.parquet").drop("timestamp").to_numpy()
    days = columns[: len(columns) // 96 * 96].T.reshape(-1, 96)
    days = days[np.isfinite(days).all(axis=1) & (np.ptp(days, axis=1) > 0)]
    shapes = day_shapes(days)
    return by_peak(days), nearest(shapes, fit_shapes(shapes, 5, 0))


def spread(figures: Any) -> str:
    """The mean and the standard deviation over seeds."""
    return f"{np.mean(figures):.4f} ± {np.std(figures, ddof=1):.4f}"


def save(figure: Any, name: str) -> None:
    figure.savefig(ROOT / "docs" / "img" / f"{name}.png", dpi=80)
