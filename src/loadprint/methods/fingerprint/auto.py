"""The `auto` method for one length of history: shape decides, and size may settle close calls."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.methods.calibration import fit_temperature
from loadprint.methods.fingerprint.describe import Fingerprints
from loadprint.methods.fingerprint.features import WIDTH
from loadprint.methods.fingerprint.ridge import Ridge, fit_ridge
from loadprint.methods.fingerprint.sizes import Sizes
from loadprint.methods.fingerprint.views import Band
from loadprint.methods.folds import dealt_folds
from loadprint.stored import require, require_floats

SIZE_WEIGHTS = (0.04, 0.1, 0.25, 0.6)
# A clear shape wins by about 1. Size never outweighs that, since other fleets have other sizes.
SIZE_CAP = 0.6


def _size_term(evidence: Floats, weight: float) -> Floats:
    return np.maximum(weight * evidence, -SIZE_CAP)


@dataclass(frozen=True, eq=False)
class Head:
    ridge: Ridge
    sizes: Sizes | None
    size_weight: float

    def __post_init__(self) -> None:
        require_floats(self.ridge.scaler.mean, WIDTH)
        require_floats(np.array([self.size_weight]), 1)
        require(not self.sizes or len(self.sizes.centres) == self.n_classes, "a size a class")

    @property
    def n_classes(self) -> int:
        return len(self.ridge.bias)

    def scores(self, prints: Fingerprints) -> Floats:
        """Shape (meters, classes). A meter with no unit is scored on shape alone."""
        scores = self.ridge.scores(prints.features)
        if self.sizes:
            scores += np.nan_to_num(
                _size_term(self.sizes.evidence(prints.levels), self.size_weight)
            )
        return scores


def fit_head(
    views: Fingerprints, band: Band, y: Ints, shares: Floats, seed: int
) -> tuple[Head, Floats, Floats]:
    """The head, and the plain views' held-out scores without size and with it.

    Every class has a meter. Size counts as far as it lowers the held-out log loss.
    """
    weights = np.array([view.weight for view in band.views])
    ridge, held_out = fit_ridge(views.features, y, len(shares), weights, seed)
    shape, levels = held_out[:, band.plain], views.levels[:, band.plain]
    if np.isnan(levels).any():
        return Head(ridge, None, 0.0), shape, shape
    evidence = np.zeros_like(shape)
    for seen, unseen in dealt_folds(y, 5):
        evidence[unseen] = Sizes.fit(levels[seen], y[seen]).evidence(levels[unseen])
    tries = [(weight, shape + _size_term(evidence, weight)) for weight in (0.0, *SIZE_WEIGHTS)]
    weight, sized = min(tries, key=lambda each: fit_temperature(each[1], y, shares)[1])
    return Head(ridge, Sizes.fit(levels, y) if weight else None, weight), shape, sized
