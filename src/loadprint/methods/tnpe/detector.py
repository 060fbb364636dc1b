"""Feature detection: T2, SPE and their limits (Eqs. 9-11)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Bools, Floats
from loadprint.stored import require, require_floats

RIDGE = 1e-3  # of the residual's mean variance
LEAST_VARIANCE = 1e-6  # days are scaled to a range of 1, so this is a thousandth of it, squared
_ROUNDING = 1e-4  # a day that set a limit must pass it, however it is batched


@dataclass(frozen=True, eq=False)
class Detector:
    """The binary classifier of one class and behaviour.

    ``(day - mean) @ whitener`` gives the day's ``n_components`` scores and then its residual,
    each with variance 1 in the library. Their sums of squares are T2 and SPE.
    """

    mean: Floats  # (slots,)
    whitener: Floats  # (slots, slots)
    n_components: int
    limits: Floats  # of T2 and of SPE

    def __post_init__(self) -> None:
        require_floats(self.mean, None)
        slots = len(self.mean)
        require_floats(self.whitener, slots, slots)
        require(np.linalg.slogdet(self.whitener).sign != 0, "a whitener of full rank")
        require(type(self.n_components) is int, "a whole number of components")
        require(0 <= self.n_components <= slots, "no more components than slots")
        require_floats(self.limits, 2)

    @classmethod
    def from_mapping(
        cls, mapping: Floats, mean: Floats, covariance: Floats, days: Floats, quantile: float
    ) -> Detector:
        """Build on a mapping whose scores are white, with limits from the library's ``days``."""
        d = mapping.shape[1]
        # Eq. 10 needs an orthonormal mapping, so rebuild the day from its scores by least squares.
        leftover = np.eye(len(mean)) - mapping @ mapping.T @ covariance
        residual = leftover @ np.linalg.qr(mapping, mode="complete").Q[:, d:]
        variances, axes = np.linalg.eigh(residual.T @ covariance @ residual)
        variances += max(RIDGE * variances.sum() / max(len(variances), 1), LEAST_VARIANCE)
        whitener = np.hstack([mapping, residual @ axes / np.sqrt(variances)])
        unlimited = cls(mean, whitener, d, np.zeros(2))
        limits = np.quantile(unlimited.statistics(days), quantile, axis=0)
        return replace(unlimited, limits=limits + _ROUNDING)

    def statistics(self, days: Floats) -> Floats:
        """T2 and SPE of each day: shape (days, 2)."""
        squares = np.square((days - self.mean) @ self.whitener)
        is_score = np.arange(len(self.mean)) < self.n_components
        return squares @ np.stack([is_score, ~is_score], axis=1).astype(np.float64)

    def accepts(self, days: Floats) -> Bools:
        """Whether each day lies inside both limits (Eq. 11)."""
        t2, spe = self.statistics(days).T
        return (t2 <= self.limits[0]) & (spe <= self.limits[1])
