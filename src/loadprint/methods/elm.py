"""The extreme learning machine, the neural baseline of Gu, Li et al."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar

from loadprint.arrays import Floats, Ints
from loadprint.methods.networks import ExtremeMachine, sigmoid
from loadprint.methods.selective.base import VoteClassifier
from loadprint.methods.selective.vote import Inputs, Vote

HIDDEN = 60  # the paper's
_RIDGE = 1e-4  # only to keep the solve well posed


def fit_elm(rows: Floats, y: Ints, n_classes: int, seed: Any, hidden: int = HIDDEN) -> Vote:
    """Draw a hidden layer at random, and fit the class indicators on it by least squares."""
    random = check_random_state(seed)
    inputs = Inputs.standardising(rows)
    into = random.normal(size=(rows.shape[1], hidden)) / np.sqrt(rows.shape[1])
    bias = random.uniform(-1, 1, hidden)
    nodes = sigmoid(np, inputs(rows) @ into + bias)
    mean = nodes.mean(axis=0)
    nodes -= mean
    wanted = np.eye(n_classes)[y]
    out = np.linalg.solve(nodes.T @ nodes + _RIDGE * np.eye(hidden), nodes.T @ wanted)
    weights = (into, bias, out, wanted.mean(axis=0) - mean @ out)
    return Vote(inputs, (ExtremeMachine(rows.shape[1], weights),))


class ELMClassifier(VoteClassifier):
    """Extreme learning machine: random sigmoid nodes under a least-squares output layer.

    Columns are standardised inside the fit.

    Parameters
    ----------
    n_hidden : number of hidden nodes.
    random_state : seed of the hidden layer.
    """

    def __init__(self, n_hidden: int = HIDDEN, random_state: Any = None) -> None:
        self.n_hidden = n_hidden
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on rows of shape (samples, features)."""
        check_scalar(self.n_hidden, "n_hidden", Integral, min_val=1)
        rows, numbers = self._training_data(X, y)
        self.vote_ = fit_elm(rows, numbers, len(self.classes_), self.random_state, self.n_hidden)
        return self
