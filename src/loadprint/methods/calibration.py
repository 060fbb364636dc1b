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
_LOWEST_BAR = 0.7  # or the easy classes' right answers would carry coin flips over the bar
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


def fit_scaling(
    clues: Floats, y: Ints, shares: Floats, freedom: float = 0.0
) -> tuple[Floats, Floats, Floats, float]:
    """Turn held-out clues (meters, views, classes, clues) into log likelihoods, by least log loss.

    Returns a weight for each clue; for each class an extra weight on the first clue and a bias,
    both with prior variance ``freedom``; and the loss for each meter.
    """
    meters, views, k, count = clues.shape
    flat = clues.reshape(-1, k, count).astype(np.float64)
    first, own = flat[..., 0], np.eye(k)[np.repeat(y, views)]
    as_mixed = shares[y] / np.bincount(y)[y]  # weighs the meters as if they came in these shares
    weights = np.repeat(as_mixed * meters / as_mixed.sum(), views)[:, None] / views
    # As in Platt's method, a little doubt keeps the weights finite when no answer is wrong.
    rival = np.eye(k)[np.where(own, -np.inf, first).argmax(axis=1)]
    aim = own + (rival - own) / (meters + 2)
    stiffness = np.concatenate([np.full(count, 1e-4), np.full(2 * k, 1 / max(freedom, 1e-9))])

    def loss(theta: Floats) -> tuple[float, Floats]:
        logits = flat @ theta[:count] + first * theta[count:-k] + theta[-k:] + np.log(shares)
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return stiffness @ theta**2 / 2 - (weights * aim * logits).sum(), np.exp(logits)

    def by_parameter(per_class: Floats) -> Floats:
        return np.hstack([np.einsum("nk,nkc->nc", per_class, flat), per_class * first, per_class])

    theta = np.zeros(len(stiffness))
    value, said = loss(theta)
    for _ in range(40):  # Newton's method: the loss is convex
        slope = by_parameter(weights * (said - aim)).sum(axis=0) + stiffness * theta
        mass, mean = weights * said, by_parameter(said)
        curve = np.diag(stiffness) - mean.T @ (weights * mean)
        shared = np.array([by_parameter(mass * flat[..., c]).sum(axis=0) for c in range(count)])
        curve[:count] += shared
        curve[count:, :count] += shared[:, count:].T
        moments = [np.diag((mass * first**power).sum(axis=0)) for power in range(3)]
        curve[count:, count:] += np.block([moments[:0:-1], moments[1::-1]])
        step = np.linalg.solve(curve, slope)
        if slope @ step < 1e-3:
            break
        while (tried := loss(theta - step))[0] > value:
            step /= 2
        theta, (value, said) = theta - step, tried
    return theta[:count], theta[count:-k], theta[-k:], value / meters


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
        scores = scores - scores.max(axis=2, keepdims=True)
        temperature = max(float(fit_scaling(scores[..., None], y, shares)[0][0]), 1e-6)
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
    return float(np.clip(top[order[passing[-1]]], _LOWEST_BAR, SURE if right.all() else 1))
