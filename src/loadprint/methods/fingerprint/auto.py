"""The `auto` method for one length of history: shape decides, and size may settle close calls."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.methods.calibration import fit_scaling
from loadprint.methods.fingerprint.describe import Fingerprints
from loadprint.methods.fingerprint.discriminant import with_discriminant
from loadprint.methods.fingerprint.features import WIDTH
from loadprint.methods.fingerprint.ridge import Ridge, fit_ridge
from loadprint.methods.fingerprint.sizes import Sizes
from loadprint.methods.fingerprint.views import Band
from loadprint.methods.folds import dealt_folds
from loadprint.stored import require, require_floats

FREEDOM = 1.0  # how far one class's scale and bias may stray from the rest's
SIZE_FLOOR = -1.0  # a size this much less likely than the best class's is simply wrong
# A clear shape wins by about 1. Size never outweighs that, since other fleets have other sizes.
SIZE_CAP = 0.7
SIZE_GAIN = 0.08  # the share of the log loss for which a model comes to depend on the unit


def _size_clue(sizes: Sizes, levels: Floats) -> Floats:
    return np.maximum(sizes.evidence(levels), SIZE_FLOOR)


@dataclass(frozen=True, eq=False)
class Scaling:
    """From ridge scores and size to log likelihoods, with a scale for each class."""

    gains: Floats  # (classes,)
    bias: Floats  # (classes,)
    size_weight: float

    def __post_init__(self) -> None:
        require_floats(np.append(self.gains, self.size_weight), None)
        require_floats(self.bias, len(self.gains))

    @classmethod
    def fit(cls, clues: list[Floats], y: Ints, shares: Floats) -> tuple[Scaling, float]:
        """From held-out ridge scores and, optionally, the size clue. Also returns the log loss."""
        freedom = FREEDOM * min(len(y) / len(shares) / 20, 1)  # less, with few meters a class
        weights, extra, bias, loss = fit_scaling(np.stack(clues, axis=-1), y, shares, freedom)
        gains = np.maximum(weights[0] + extra, 0.5)
        size_weight = np.clip(weights[1:].sum(), 0, SIZE_CAP * gains.mean())
        return cls(gains, bias, float(size_weight)), loss

    def __call__(self, shape: Floats, size: Floats | float = 0.0) -> Floats:
        return shape * self.gains + self.bias + self.size_weight * size


@dataclass(frozen=True, eq=False)
class Head:
    ridge: Ridge
    by_shape: Scaling
    by_both: Scaling
    sizes: Sizes | None

    def __post_init__(self) -> None:
        require_floats(self.ridge.scaler.mean, WIDTH)
        sized = self.sizes.centres if self.sizes else self.ridge.bias
        counts = {len(each) for each in (self.by_shape.bias, self.by_both.bias, sized)}
        require(counts == {self.n_classes}, "the same classes throughout")

    @property
    def n_classes(self) -> int:
        return len(self.ridge.bias)

    def scores(self, prints: Fingerprints) -> Floats:
        """Shape (meters, classes). A meter of unknown size is scored on shape alone."""
        shape = self.ridge.scores(prints.features)
        if not self.sizes:
            return self.by_shape(shape)
        both = self.by_both(shape, _size_clue(self.sizes, prints.levels))
        return np.where(np.isnan(both), self.by_shape(shape), both)


def fit_head(
    views: Fingerprints, band: Band, y: Ints, shares: Floats
) -> tuple[Head, Floats, Floats]:
    """The head, and the plain views' held-out scores without size and with it.

    Every class has a meter. Size is used only where it clearly lowers the held-out log loss.
    """
    weights = np.array([view.weight for view in band.views])
    ridge, held_out = fit_ridge(views.features, y, len(shares), weights)
    shape, levels = held_out[:, band.plain], views.levels[:, band.plain]
    tried = np.bincount(y)[y] > 1
    if len(np.unique(y[tried])) < 2:
        plain = Scaling(np.full(len(shares), 3.0), np.zeros(len(shares)), 0.0)
        return Head(ridge, plain, plain, None), plain(shape), plain(shape)
    ridge, shape = with_discriminant(ridge, shape, y)
    by_shape, shape_loss = Scaling.fit([shape[tried]], y[tried], shares)
    if not np.isnan(levels).any():
        size = np.zeros_like(shape)
        for seen, unseen in dealt_folds(y, 5):
            size[unseen] = _size_clue(Sizes.fit(levels[seen], y[seen]), levels[unseen])
        by_both, loss = Scaling.fit([shape[tried], size[tried]], y[tried], shares)
        if by_both.size_weight and loss < shape_loss * (1 - SIZE_GAIN):
            head = Head(ridge, by_shape, by_both, Sizes.fit(levels, y))
            return head, by_shape(shape), by_both(shape, size)
    return Head(ridge, by_shape, by_shape, None), by_shape(shape), by_shape(shape)
