"""From a method's scores to probabilities, 90% sets and a bar for sure answers.

All of it is fitted on held-out meters. Scores say how well each class fits; how common each class
is comes in apart, as shares, so that a fleet with another mix needs no new model.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from loadprint.arrays import Bools, Floats, Ints, softmax
from loadprint.stored import require, require_floats

COVERAGE = 0.9  # of each class's meters have their class among the candidates
SURE = 0.9  # of the answers that pass the bar are right
MOST_STRAYS = 0.05
_LOWEST_BAR = 0.7  # or the easy classes' right answers would carry coin flips over the bar
_OFTEN_WRONG = 0.3
_NEVER = 2.0  # a bar that no probability reaches
_FAINTEST = 0.01  # mean log odds: scores that held-out meters do not bear out still break ties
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
    strays: Floats  # (classes,): the share of a class's meters that may look like any other
    floors: Floats  # (classes,): a class is a candidate from this even-mix probability up
    bars: Floats  # (classes,): an answer is sure from this probability up

    def __post_init__(self) -> None:
        require_floats(self.floors, None)
        require_floats(np.append(self.bars, self.temperature), len(self.floors) + 1)
        require(self.days > 0 and self.temperature > 0, "positive days and temperature")
        require_floats(self.strays, len(self.floors))
        require(((self.strays >= 0) & (self.strays < 1)).all(), "shares of strays")

    @classmethod
    def fit(cls, scores: Floats, y: Ints, shares: Floats, days: int) -> Calibration:
        """From held-out scores (meters, views, classes); a meter without any has NaN."""
        tried = ~np.isnan(scores).any(axis=(1, 2)) & (np.bincount(y)[y] > 1)
        scores, y = scores[tried], y[tried]
        # By the rule of three, n meters cannot show that an oddity is rarer than 3 in n. Without
        # this the tails are too thin, which a lopsided mix magnifies.
        strays = np.minimum(3 / np.bincount(y, minlength=len(shares)).clip(1), MOST_STRAYS)
        if not len(y):
            return cls(days, 1.0, strays, np.zeros(len(shares)), np.full(len(shares), _NEVER))
        scores = scores - scores.max(axis=2, keepdims=True)
        fitted = fit_scaling(scores[..., None], y, shares)[0][0]
        temperature = float(max(fitted, _FAINTEST / max(-scores.mean(), _FAINTEST)))
        even = _even(temperature * scores, strays)
        return cls(days, temperature, strays, _floors(even, y), _bars(with_shares(even, shares), y))

    def with_classes(self, n_classes: int) -> Calibration:
        """New classes are always candidates: nothing held out says when they can be dropped."""
        added = (0, n_classes - len(self.floors))
        strays = np.pad(self.strays, added, constant_values=MOST_STRAYS)
        bars = np.pad(self.bars, added, mode="minimum")
        return replace(self, floors=np.pad(self.floors, added), strays=strays, bars=bars)

    def even(self, scores: Floats, days: Ints) -> Floats:
        """Probabilities for an even mix, softer for much less history than was calibrated on."""
        softer = np.sqrt(np.minimum(1.5 * days / self.days, 1))
        return _even(scores * (self.temperature * softer)[:, None], self.strays)


def _even(scores: Floats, strays: Floats) -> Floats:
    return with_shares((1 - strays) * softmax(scores) + strays / len(strays), np.ones(1))


def _floors(even: Floats, y: Ints) -> Floats:
    """Class-conditional conformal quantiles, and 0 for a class with too few meters for one."""
    floors = np.zeros(even.shape[2])
    for number, count in enumerate(np.bincount(y)):
        if misses := int((1 - COVERAGE) * (count + 1) + 1e-9):
            floors[number] = np.sort(even[y == number, :, number], axis=None)[
                (misses - 1) * even.shape[1]
            ]
    return floors if np.count_nonzero(floors) > 1 else np.zeros_like(floors)


def _bar(top: Floats, right: Bools, views: int) -> float:
    """The lowest probability above which held-out answers are right often enough."""
    order = np.argsort(-top, kind="stable")
    # One meter's worth of imagined errors, so that a lucky handful proves nothing.
    enough = np.cumsum(right[order]) >= SURE * (np.arange(len(top)) + 1 + views) - 1e-9
    if not enough.any():
        return _NEVER
    return float(np.clip(top[order][enough][-1], _LOWEST_BAR, SURE if right.all() else 1))


def _bars(probabilities: Floats, y: Ints) -> Floats:
    """One bar for all, but a class whose answers above it were often wrong must earn its own."""
    _, views, classes = probabilities.shape
    top, said = probabilities.max(axis=2).ravel(), probabilities.argmax(axis=2).ravel()
    right = said == np.repeat(y, views)
    bars = np.full(classes, shared := _bar(top, right, views))
    passed = top >= shared
    wrong = np.bincount(said, passed & ~right, classes)
    for number in np.flatnonzero(wrong > _OFTEN_WRONG * np.bincount(said, passed, classes)):
        bars[number] = max(shared, _bar(top[said == number], right[said == number], views))
    return bars
