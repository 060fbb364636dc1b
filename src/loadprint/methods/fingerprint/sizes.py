"""How large each class's meters are: evidence beside shape, where the unit is known."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Floats, Ints, group_means
from loadprint.methods.fingerprint.describe import LEVELS
from loadprint.stored import require, require_floats

_FLOOR = 0.02**2  # of a log level's variance
_BORROWED = 3  # meters' worth of the pooled variance in each class's own


@dataclass(frozen=True, eq=False)
class Sizes:
    """The centre and variance of each class's log levels, both of shape (classes, levels)."""

    centres: Floats
    variances: Floats

    def __post_init__(self) -> None:
        require_floats(self.centres, None, LEVELS)
        require_floats(self.variances, *self.centres.shape)
        require((self.variances > 0).all(), "positive variances")

    @classmethod
    def fit(cls, levels: Floats, y: Ints) -> Sizes:
        """From levels (meters, views, levels), for the classes that occur."""
        centres, own = group_means(levels.mean(axis=1), y)
        squares = group_means(((levels - centres[own, None]) ** 2).mean(axis=1), y)[0]
        counts = np.bincount(own)[:, None]
        # One meter's worth of wide doubt, for fleets too small to show any spread.
        pooled = ((squares * counts).sum(axis=0) + 0.5) / (len(y) - len(centres) + 1)
        variances = (squares * counts + _BORROWED * pooled) / (counts - 1 + _BORROWED)
        return cls(centres, variances + _FLOOR)

    def squares(self, levels: Floats) -> Floats:
        """Squared standard scores of shape (..., classes, levels)."""
        return (levels[..., None, :] - self.centres) ** 2 / self.variances

    def evidence(self, levels: Floats) -> Floats:
        """Student-t log density (5 degrees of freedom) by class, less that of the best class."""
        density = (-3 * np.log1p(self.squares(levels) / 5) - np.log(self.variances) / 2).mean(-1)
        return density - density.max(axis=-1, keepdims=True)
