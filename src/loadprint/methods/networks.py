"""Small trained networks as plain arrays, which predict with NumPy alone.

Each forward pass takes its array library as ``xp``, so that JAX trains the very same function.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from loadprint.arrays import Floats, softmax
from loadprint.stored import require, require_floats


def sigmoid(xp: Any, x: Any) -> Any:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * xp.tanh(0.5 * x)


@dataclass(frozen=True, eq=False)
class _Layers:
    n_features: int
    #: A matrix and a bias into the hidden layer, then a matrix and a bias into the classes.
    weights: tuple[Floats, ...]

    def __post_init__(self) -> None:
        require(len(self.weights) == 4, "two layers")
        for array, shape in zip(self.weights, self._shapes(), strict=True):
            require_floats(array, *shape)

    def _shapes(self) -> list[tuple[int, ...]]:
        return dense_shapes(self.n_features, len(self.weights[1]), self.n_classes)

    @property
    def n_classes(self) -> int:
        return len(self.weights[3])


def dense_shapes(n_features: int, hidden: int, n_classes: int) -> list[tuple[int, ...]]:
    """The shapes of the weights of a network with one dense hidden layer."""
    return [(n_features, hidden), (hidden,), (hidden, n_classes), (n_classes,)]


@dataclass(frozen=True, eq=False)
class ExtremeMachine(_Layers):
    """Random sigmoid nodes under a least-squares fit of the class indicators."""

    def probabilities(self, rows: Floats) -> Floats:
        """The fitted indicators, cut off at 0 and scaled to sum to 1."""
        into, bias, out, offset = self.weights
        fitted = (sigmoid(np, rows @ into + bias) @ out + offset).clip(1e-12)
        return fitted / fitted.sum(axis=1, keepdims=True)


def _shares(network: "Perceptron | Recurrent", rows: Floats) -> Floats:
    logits = network.logits(np, network.weights, rows.astype(np.float32, copy=False))
    return softmax(np.asfortranarray(logits))  # NumPy reduces a short last axis faster so


@dataclass(frozen=True, eq=False)
class Perceptron(_Layers):
    """A back-propagation network (BPNN) with one layer of SiLU nodes."""

    @staticmethod
    def logits(xp: Any, weights: Any, rows: Any) -> Any:
        into, bias, out, offset = weights
        summed = rows @ into + bias
        return (summed * sigmoid(xp, summed)) @ out + offset

    def probabilities(self, rows: Floats) -> Floats:
        return _shares(self, rows)


def lstm_shapes(n_features: int, hidden: int, n_classes: int, steps: int) -> list[tuple[int, ...]]:
    """The shapes of the weights of an LSTM that reads a row in this many equal stretches."""
    width, gates = -(-n_features // steps), 4 * hidden
    return [(width + hidden, gates), (gates,), (steps * hidden, n_classes), (n_classes,)]


@dataclass(frozen=True, eq=False)
class Recurrent(_Layers):
    """An LSTM that reads a row from left to right, and classifies from all of its states."""

    def _shapes(self) -> list[tuple[int, ...]]:
        hidden = len(self.weights[1]) // 4
        require(0 < hidden <= len(self.weights[2]), "an LSTM with a cell and a step")
        return lstm_shapes(self.n_features, hidden, self.n_classes, len(self.weights[2]) // hidden)

    @staticmethod
    def logits(xp: Any, weights: Any, rows: Any) -> Any:
        into, bias, out, offset = weights
        hidden = len(bias) // 4
        steps, width = len(out) // hidden, len(into) - hidden
        padded = xp.pad(rows, ((0, 0), (0, steps * width - rows.shape[1])))
        state = cell = xp.zeros((len(rows), hidden), dtype=rows.dtype)
        states = []
        for stretch in xp.split(padded, steps, axis=1):
            gates = xp.concatenate([stretch, state], axis=1) @ into + bias
            enter, forget, fresh, show = xp.split(gates, 4, axis=1)
            # The 1 makes an untrained cell remember, which is what lets gradients through.
            cell = sigmoid(xp, forget + 1) * cell + sigmoid(xp, enter) * xp.tanh(fresh)
            state = sigmoid(xp, show) * xp.tanh(cell)
            states.append(state)
        return xp.concatenate(states, axis=1) @ out + offset

    def probabilities(self, rows: Floats) -> Floats:
        return _shares(self, rows)
