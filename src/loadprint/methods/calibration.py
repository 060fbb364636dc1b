"""From a method's scores to probabilities, 90% sets and a bar for sure answers.

All of it is fitted on held-out meters. Scores say how well each class fits; how common each class
is comes in apart, as shares, so that a fleet with another mix needs no new model.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Floats, Ints, softmax
from loadprint.stored import require, require_floats

COVERAGE = 0.9  # of each class's meters have their class among the candidates
SURE = 0.9  # of the answers that pass the bar are right
_HALF_TRUST_METERS = 1000


def assumed_shares(counts: Ints) -> Floats:
    """The mix to assume when none is given: near even for few labels, theirs for many.

    A few hundred labelled meters were usually picked class by class, and say little about the
    fleet's mix. Many thousands are usually the register itself.
    """
    weights = np.maximum(counts, 1) ** (counts.sum() / (counts.sum() + _HALF_TRUST_METERS))
    return weights / weights.sum()


def with_shares(even: Floats, shares: Floats) -> Floats:
    """Probabilities that hold for an even mix, moved to this mix."""
    weighted = np.maximum(even, 1e-300) * shares
    return weighted / weighted.sum(axis=-1, keepdims=True)


def estimate_shares(even: Floats, shares: Floats) -> Floats:
    """The mix under which these meters are most likely, by expectation-maximisation."""
    for _ in range(30):
        shares = shares * (1 / (even @ shares + 1e-300) @ even) / len(even)
    return shares


def fit_temperature(scores: Floats, y: Ints, shares: Floats) -> tuple[float, float]:
    """The factor on scores (meters, views, classes) with the least log loss, and that loss."""
    counts = np.bincount(y, minlength=len(shares))
    weights = np.where(counts[y] > 2, shares[y] * len(y) / counts[y], 1)
    weights /= weights.sum()
    centred = scores - scores.max(axis=2, keepdims=True)
    own = np.arange(len(shares)) == y[:, None, None]
    # As in Platt's method, a little doubt keeps the factor finite when no answer is wrong.
    doubt = 1 / (len(y) + 2)
    rival = np.where(own, -np.inf, centred).max(axis=2)
    aim = (1 - doubt) * (centred * own).sum(axis=2) + doubt * rival
    low, high = np.array([-7, 6]) - np.log(np.abs(aim - rival).mean() + 1e-9)
    for _ in range(14):
        factor = np.exp((low + high) / 2)
        mass = np.exp(factor * centred) * shares
        total = mass.sum(axis=2)
        slope = weights @ (np.einsum("mvc,mvc->mv", mass, centred) / total - aim).mean(axis=1)
        low, high = (low, np.log(factor)) if slope > 0 else (np.log(factor), high)
    loss = weights @ ((np.log(total) - factor * aim).mean(axis=1) - np.log(shares[y]))
    return float(factor), float(loss)


@dataclass(frozen=True, eq=False)
class Calibration:
    """For meters with one length of history, judged with or without their size."""

    days: int  # the history that the held-out meters had
    temperature: float
    floors: Floats  # (classes,): a class is a candidate from this even-mix probability up
    bar: float  # an answer is sure from this probability up

    def __post_init__(self) -> None:
        require_floats(self.floors, None)
        require_floats(np.array([self.temperature, self.bar]), 2)
        require(self.days > 0 and self.temperature > 0, "positive days and temperature")

    @classmethod
    def fit(cls, scores: Floats, y: Ints, shares: Floats, days: int) -> Calibration:
        """From held-out scores (meters, views, classes); a meter without any has NaN."""
        tried = ~np.isnan(scores).any(axis=(1, 2)) & (np.bincount(y)[y] > 1)
        scores, y = scores[tried], y[tried]
        if not len(y):
            return cls(days, 1.0, np.zeros(len(shares)), 2.0)
        temperature, _ = fit_temperature(scores, y, shares)
        even = softmax(temperature * scores)
        return cls(days, temperature, _floors(even, y), _bar(with_shares(even, shares), y))

    def with_classes(self, n_classes: int) -> Calibration:
        """New classes are always candidates: nothing held out says when they can be dropped."""
        return replace(self, floors=np.pad(self.floors, (0, n_classes - len(self.floors))))

    def even(self, scores: Floats, days: Ints) -> Floats:
        """Probabilities for an even mix, softer for much less history than was calibrated on."""
        softer = np.sqrt(np.minimum(1.5 * days / self.days, 1))
        return softmax(scores * (self.temperature * softer)[:, None])


def _floors(even: Floats, y: Ints) -> Floats:
    """Class-conditional conformal quantiles, and 0 for a class with too few meters for one."""
    floors = np.zeros(even.shape[2])
    for number, count in enumerate(np.bincount(y)):
        if misses := int((1 - COVERAGE) * (count + 1) + 1e-9):
            floors[number] = np.sort(even[y == number, :, number], axis=None)[
                (misses - 1) * even.shape[1]
            ]
    return floors if np.count_nonzero(floors) > 1 else np.zeros_like(floors)


def _bar(probabilities: Floats, y: Ints) -> float:
    """The lowest probability above which held-out answers are right often enough."""
    views = probabilities.shape[1]
    top = probabilities.max(axis=2).ravel()
    order = np.argsort(-top, kind="stable")
    right = (probabilities.argmax(axis=2) == y[:, None]).ravel()[order]
    # One meter's worth of imagined errors, so that a lucky handful proves nothing.
    passing = np.flatnonzero(np.cumsum(right) >= SURE * (np.arange(len(top)) + 1 + views) - 1e-9)
    if not len(passing):
        return 2.0
    return float(np.clip(top[order[passing[-1]]], 0.5, SURE if right.all() else 1))
