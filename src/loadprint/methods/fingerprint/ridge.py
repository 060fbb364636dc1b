"""The learner behind `auto`: class-balanced ridge regression on fingerprints.

Its answer for a meter that it has not seen has a closed form, so one fit gives the weights, the
penalty and honest held-out scores for calibration.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Floats, Ints, ratio
from loadprint.stored import require_floats

PENALTIES = (3.0, 1.0, 0.5, 0.25, 0.1, 0.03, 0.01)


@dataclass(frozen=True, eq=False)
class Scaler:
    """Standard scores, cut off at 3 so that one wild feature cannot decide."""

    mean: Floats
    gain: Floats

    def __post_init__(self) -> None:
        require_floats(self.mean, None)
        require_floats(self.gain, len(self.mean))

    @classmethod
    def fit(cls, rows: Floats) -> Scaler:
        return cls(rows.mean(axis=0), 1 / (rows.std(axis=0) + 1e-3))

    def __call__(self, rows: Floats, limit: float = 3) -> Floats:
        return ((rows - self.mean) * self.gain).clip(-limit, limit)


@dataclass(frozen=True, eq=False)
class Ridge:
    """Scores near 1 for a meter's own class and near 0 for the others."""

    scaler: Scaler
    weights: Floats  # (features, classes)
    bias: Floats  # (classes,)

    def __post_init__(self) -> None:
        require_floats(self.bias, None)
        require_floats(self.weights, len(self.scaler.mean), len(self.bias))

    def scores(self, features: Floats) -> Floats:
        # In float64, so that a meter's company in a batch cannot show in rounded results.
        return self.scaler(features).astype(np.float64) @ self.weights + self.bias


def principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """Squared singular values, largest first, and axes (features, k), from the smaller Gram."""
    tall = len(rows) > rows.shape[1]
    squares, vectors = np.linalg.eigh(rows.T @ rows if tall else rows @ rows.T)
    real = np.flatnonzero(squares > 1e-6 * max(squares[-1], 1e-12))[::-1]
    squares, vectors = squares[real], vectors[:, real]
    return squares, vectors if tall else rows.T @ vectors / np.sqrt(squares)


def fit_ridge(
    views: Floats, y: Ints, n_classes: int, view_weights: Floats, *, balanced: bool = True
) -> tuple[Ridge, Floats]:
    """Fit on fingerprints of shape (meters, views, features), of which the first view is plain.

    Also returns scores (meters, views, classes), each from a fit without any view of that meter.
    """
    meters, n_views, width = views.shape
    scaler = Scaler.fit(views[:, 0].astype(np.float32))
    shrink = width**-0.5  # rows of about unit length, whatever the width
    rows = scaler(views.reshape(-1, width)) * shrink

    counts = np.bincount(y, minlength=n_classes)
    by_meter = meters / np.count_nonzero(counts) / counts[y] if balanced else np.ones(meters)
    root = np.sqrt(np.outer(by_meter, view_weights / view_weights.sum())).astype(np.float32)
    # Targets are centred on a constant, not their mean, which would leak each meter's own class.
    targets = np.eye(n_classes, dtype=np.float32)[y][:, None] - np.float32(1 / n_classes)
    design = np.hstack([rows, np.ones((len(rows), 1), dtype=np.float32)]) * root.reshape(-1, 1)
    goal = targets * root[..., None]

    squares, axes = principal_axes(design)
    rotated = (design @ axes).reshape(meters, n_views, -1)
    moments = rotated.reshape(len(design), -1).T @ goal.reshape(len(design), -1)
    tries = []
    for penalty in PENALTIES:
        damped = rotated / (squares + penalty)
        leverage = damped @ rotated.transpose(0, 2, 1)
        fitted = (damped.reshape(len(design), -1) @ moments).reshape(goal.shape)
        missed = np.linalg.solve(np.eye(n_views) - leverage, goal - fitted)
        tries.append(((missed**2).sum(), penalty, targets - missed / root[..., None]))
    _, penalty, held_out = min(tries, key=lambda each: each[0])
    weights = axes @ (moments / (squares + penalty)[:, None])

    zero, gain = _class_scales(held_out[:, 0], y, counts)
    final = (weights * gain).astype(np.float32)
    ridge = Ridge(scaler, final[:-1] * shrink, final[-1] - zero * gain)
    return ridge, (held_out - zero) * gain


def _class_scales(held_out: Floats, y: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """Ridge shrinks the scores of rare and hard classes most; this stretches them back."""
    own = np.bincount(y, held_out[np.arange(len(y)), y], len(counts))
    zero = ratio(held_out.sum(axis=0) - own, len(y) - counts)
    gap = ratio(own, counts) - zero
    usual = max(float(np.median(gap[counts > 2])), 0.1) if (counts > 2).any() else 1.0
    trust = np.maximum(counts - 1, 0)
    return zero, 1 / np.maximum((trust * gap + usual) / (trust + 1), 0.4 * usual)
