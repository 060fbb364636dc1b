"""How far a meter lies from everything that a model was trained on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Bools, Floats, Ints, group_means
from loadprint.methods.fingerprint.describe import Fingerprints
from loadprint.methods.fingerprint.features import WIDTH
from loadprint.methods.fingerprint.ridge import Scaler
from loadprint.methods.fingerprint.sizes import Sizes
from loadprint.methods.folds import dealt_folds
from loadprint.stored import require, require_floats

AXES = 24
FALSE_ALARMS = 0.015  # the share of held-out meters past the limit
_BORROWED = 5
SIZE_LIMIT = 4.0  # standard deviations


def _main_axes(rows: Floats) -> Floats:
    """Roughly the first principal axes, by subspace iteration: far sooner than an eigensolver."""
    shape = (rows.shape[1], min(AXES, len(rows) // 3 + 1))
    axes = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    for _ in range(2):
        axes = np.linalg.qr(rows.T @ (rows @ axes))[0]
    return axes


def _limits(distances: Floats, y: Ints, classes: int) -> Floats:
    """Each class's limit, from held-out meters' distances (meters, views) to their own class."""
    logs = np.log(distances + 1e-6)
    # Homes scatter more than offices do. A class with few meters leans on the rest.
    usual = np.bincount(y, logs.mean(axis=1), classes) + _BORROWED * logs.mean()
    usual /= np.bincount(y, minlength=classes) + _BORROWED
    margin = 1.4 + 10 / len(y)  # new sites stray further, and few meters seldom show the tail
    return margin * np.exp(usual + np.quantile(logs - usual[y, None], 1 - FALSE_ALARMS))


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Distance to the nearest class, leaving out the ways in which a class's meters vary anyway."""

    scaler: Scaler
    axes: Floats  # (features, axes), orthonormal
    centres: Floats  # (centres, features)
    sizes: Sizes | None  # a row for each centre
    limits: Floats  # (2, centres): of the squared distance, without and with solar

    def __post_init__(self) -> None:
        require_floats(self.scaler.mean, WIDTH)
        require_floats(self.axes, WIDTH, None)
        require_floats(self.centres, None, WIDTH)
        require_floats(self.limits, 2, len(self.centres))
        rows = len(self.sizes.centres) if self.sizes else len(self.centres)
        require(rows == len(self.centres) > 0, "a size for each centre")

    @classmethod
    def fit(cls, views: Fingerprints, y: Ints, plain: Bools, solar: Bools) -> Familiarity:
        """``plain`` and ``solar`` pick views. The limits come from held-out meters."""
        held_out = np.zeros((len(y), len(plain)))
        for seen, unseen in dealt_folds(y, 3):
            rows = views.features[unseen].reshape(-1, WIDTH)
            distances = cls._fit(views.features[seen], y[seen])._distances(rows)
            held_out[unseen] = distances.min(axis=1).reshape(-1, len(plain)).clip(0)
        fitted, tried = cls._fit(views.features, y), np.bincount(y)[y] > 1
        sizes = None if np.isnan(views.levels).any() else Sizes.fit(views.levels[:, plain], y)
        if not tried.any():
            return replace(fitted, sizes=sizes)
        limits = [_limits(held_out[tried][:, own], y[tried], y.max() + 1) for own in (plain, solar)]
        return replace(fitted, sizes=sizes, limits=np.maximum.accumulate(limits))

    @classmethod
    def _fit(cls, views: Floats, y: Ints) -> Familiarity:
        plain = views[:, 0].astype(np.float32)
        centres, own = group_means(plain, y)
        within = (plain - centres[own]).var(axis=0)
        gain = 1 / np.sqrt(within + (0.02 + 2 / len(y)) * plain.var(axis=0) + 1e-6)
        scaler = Scaler(plain.mean(axis=0), gain)
        centres = (centres - scaler.mean) * gain
        apart = (scaler(views, 30) - centres[own, None]).reshape(-1, WIDTH)
        return cls(scaler, _main_axes(apart), centres, None, np.full((2, len(centres)), 1e30))

    def _distances(self, features: Floats) -> Floats:
        rows = self.scaler(features, 30)
        centres = self.centres - self.centres @ self.axes @ self.axes.T
        own = np.einsum("ij,ij->i", rows, rows) - ((rows @ self.axes) ** 2).sum(axis=1)
        return own[:, None] + (centres**2).sum(axis=1) - 2 * rows @ centres.T

    def with_meters(self, views: Fingerprints, y: Ints) -> Familiarity:
        """Also know these meters' classes."""
        added = self.scaler(group_means(views.features[:, 0].astype(np.float32), y)[0], 30)
        sizes = None
        if self.sizes and not np.isnan(views.levels).any():
            new = Sizes.fit(views.levels[:, :1], y)
            sizes = Sizes(
                np.vstack([self.sizes.centres, new.centres]),
                np.vstack([self.sizes.variances, new.variances]),
            )
        limits = np.pad(self.limits, [(0, 0), (0, len(added))], mode="maximum")
        return replace(self, centres=np.vstack([self.centres, added]), sizes=sizes, limits=limits)

    def unfamiliar(self, prints: Fingerprints, solar: Bools) -> Bools:
        """Meters that no class matches in both shape and, where it is known, size."""
        near = self._distances(prints.features) <= self.limits[solar.astype(int)]
        if self.sizes:
            near &= ~(self.sizes.squares(prints.levels).mean(axis=2) > SIZE_LIMIT**2)
        return ~near.any(axis=1)
