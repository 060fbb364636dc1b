"""A model of the register's errors, which turns held-out scores into the chance of each true class.

A meter has a true class, seen through its scores, and is then recorded rightly or wrongly. Errors
are scattered, or pour into one class, as when businesses are recorded as homes. Their rates are
fitted together with the scores' calibration, so errors that run one way are expected, not learned.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from loadprint.arrays import Bools, Floats, Ints, softmax

#: Prior odds of an error, and the variance of their log: of scattered ones in all, of those into
#: any one class, and of those into the class that the user suspects.
SCATTERED, ONE_WAY, SUSPECTED = (0.05, 0.5), (0.003, 4.0), (0.05, 2.0)
#: Shared among the weights with which the scores, and size, bear on one class.
MIXING_VARIANCE = 0.35
BIAS_VARIANCE = 1.0  # it takes many meters to show that a class has no true member
_FREE_VARIANCE = 25.0


class _Parameters(NamedTuple):
    sharpness: Floats  # (1,)
    scattered: Floats  # (1,): log odds
    one_way: Floats  # (classes,): log odds
    bias: Floats  # (classes,)
    mixing: Floats  # (inputs, classes)

    @classmethod
    def of(cls, vector: Floats, n_classes: int) -> "_Parameters":
        *parts, mixing = np.split(vector, np.cumsum([1, 1, n_classes, n_classes]))
        return cls._make([*parts, mixing.reshape(-1, n_classes)])

    def vector(self) -> Floats:
        return np.concatenate([np.ravel(part) for part in self])

    def odds(self) -> Floats:
        """Of being recorded as each class wrongly, against being recorded rightly."""
        return np.exp(self.scattered) + np.exp(self.one_way)

    def records(self) -> Floats:
        """The chance of each record (columns) given the true class (rows)."""
        odds = np.where(np.eye(len(self.bias)), 1, self.odds())
        return odds / odds.sum(axis=1, keepdims=True)

    def from_readings(self, inputs: Floats) -> Floats:
        scores = inputs[:, : len(self.bias)]
        return softmax(self.sharpness * scores + self.bias + inputs @ self.mixing)


def _prior(n_classes: int, n_inputs: int, suspected: int | None) -> tuple[Floats, Floats]:
    """The mean and variance of every parameter."""
    odds, spread = np.where(np.arange(n_classes)[:, None] == suspected, SUSPECTED, ONE_WAY).T
    one, each, mixing = np.ones(1), np.ones(n_classes), np.ones((n_inputs, n_classes))
    scattered = np.log(SCATTERED[0] / (n_classes - 1))
    means = _Parameters(1.5 * one, scattered * one, np.log(odds), 0 * each, 0 * mixing)
    variances = _Parameters(
        _FREE_VARIANCE * one,
        SCATTERED[1] * one,
        spread,
        BIAS_VARIANCE * each,
        MIXING_VARIANCE / n_inputs * mixing,
    )
    return means.vector(), variances.vector()


def record_loss(vector: Floats, inputs: Floats, own: Floats) -> tuple[float, Floats]:
    """The records' negative log likelihood and its gradient.

    ``own`` is (meters, classes): each meter's weight under its recorded class, and 0 elsewhere.
    """
    model = _Parameters.of(vector, own.shape[1])
    weights, records, alone = own.sum(axis=1), model.records(), model.from_readings(inputs)
    joint = alone * records.T[own.argmax(axis=1)]
    likelihood = joint.sum(axis=1)
    given_record = joint / likelihood[:, None]
    by_score = (alone - given_record) * weights[:, None]
    flows = given_record.T @ own
    by_record = flows.sum(axis=1, keepdims=True) * records - flows
    by_odds = (by_record.sum(axis=0) - by_record.diagonal()) / model.odds()
    gradient = _Parameters(
        (by_score * inputs[:, : own.shape[1]]).sum(),
        by_odds.sum() * np.exp(model.scattered),
        by_odds * np.exp(model.one_way),
        by_score.sum(axis=0),
        inputs.T @ by_score,
    )
    return float(-weights @ np.log(likelihood)), gradient.vector()


def _inputs(scores: Floats, log_sizes: Floats) -> Floats:
    """Standard scores, then size and its square, which are 0 where the unit is unknown."""
    sizes = np.zeros((len(scores), 2))
    known = ~np.isnan(log_sizes)
    if known.any():
        own = log_sizes[known]
        standard = ((own - own.mean()) / (own.std() + 0.1)).clip(-3, 3)
        sizes[known] = np.column_stack([standard, (standard**2 - 1) / 2])
    return np.hstack([scores / (scores.std() + 1e-6), sizes])


def true_class_chances(
    scores: Floats, log_sizes: Floats, y: Ints, taught: Bools, suspected: int | None
) -> Floats:
    """Each meter's chance of being of each class, given its readings and its record.

    The model is fitted on the ``taught`` meters, each standing for its share of its class.
    """
    inputs, n_classes = _inputs(scores, log_sizes), scores.shape[1]
    known, own = inputs[taught], np.diag(np.bincount(y) / np.bincount(y[taught]))[y[taught]]
    means, variances = _prior(n_classes, inputs.shape[1], suspected)
    scale = np.sqrt(np.minimum(variances, 1))  # evens out the curvature for the optimiser

    def objective(step: Floats) -> tuple[float, Floats]:
        apart = step * scale
        loss, gradient = record_loss(means + apart, known, own)
        return loss + float(apart @ (apart / variances)) / 2, (gradient + apart / variances) * scale

    # A class that has swallowed many others also fits as a class of everything, so one of the two
    # starts assumes that one-way errors are common.
    suspicious = _Parameters.of(np.zeros_like(means), n_classes)._replace(
        one_way=np.full(n_classes, 4.0)
    )
    limits: dict[str, Any] = {"bounds": [(-30, 30)] * len(means), "options": {"maxiter": 200}}
    fits = [
        minimize(objective, start, method="L-BFGS-B", jac=True, **limits)
        for start in (np.zeros_like(means), suspicious.vector())
    ]
    best = min(fits, key=lambda fit: fit.fun)
    model = _Parameters.of(means + best.x * scale, n_classes)
    joint = model.from_readings(inputs) * model.records().T[y]
    return joint / joint.sum(axis=1, keepdims=True)
