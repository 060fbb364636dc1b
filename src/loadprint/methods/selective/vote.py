"""A trained ensemble as plain arrays: what its members are shown, and how they vote."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.stored import require, require_floats

VIEWS = 4  # level, ramp, relative ramp and bend
_ROWS_AT_ONCE = 8192
_CLIP = 8.0  # standard deviations: one wild reading must not saturate a network


def with_ramps(rows: Floats) -> Floats:
    """Each column, its step from the one before, that step over their size, and its change.

    Opening hours show in the steps of a load curve, which a tree cannot form from the levels.
    The result has shape (rows, 4 x columns), with a column's four views side by side.
    """
    level = np.ascontiguousarray(rows.T, dtype=np.float32)
    views = np.zeros((len(level), VIEWS, len(rows)), dtype=np.float32)
    views[:, 0] = level
    step = np.subtract(level[1:], level[:-1], out=views[1:, 1])
    size = np.abs(level) + np.finfo(np.float32).tiny
    np.divide(step, size[1:] + size[:-1], out=views[1:, 2])
    np.subtract(step[1:], step[:-1], out=views[2:, 3])
    return views.reshape(VIEWS * len(level), len(rows)).T


def spreads(rows: Floats) -> Floats:
    """Each column's standard deviation, or 1 if it has none."""
    deviations = rows.std(axis=0, dtype=np.float64)
    return np.where((np.ptp(rows, axis=0) > 0) & (deviations > 0), deviations, 1)


@dataclass(frozen=True, eq=False)
class Inputs:
    """Turns rows into what members are shown: with ramps or without, standardised or not."""

    n_columns: int
    ramps: bool = False
    centre: Floats | None = None
    spread: Floats | None = None

    def __post_init__(self) -> None:
        if self.centre is not None or self.spread is not None:
            require_floats(self.centre, self.n_features)
            require_floats(self.spread, self.n_features)
            require(np.all(np.asarray(self.spread) > 0), "spreads above 0")

    @classmethod
    def standardising(cls, rows: Floats, ramps: bool = False) -> Inputs:
        """Inputs that have mean 0 and variance 1 over these rows."""
        shown = cls(rows.shape[1], ramps)(rows)
        return cls(rows.shape[1], ramps, shown.mean(axis=0, dtype=np.float64), spreads(shown))

    @property
    def n_features(self) -> int:
        return self.n_columns * (VIEWS if self.ramps else 1)

    def __call__(self, rows: Floats) -> Floats:
        shown = with_ramps(rows) if self.ramps else rows
        if self.centre is None or self.spread is None:
            return shown
        return ((shown - self.centre) / self.spread).clip(-_CLIP, _CLIP).astype(shown.dtype)


class Member(Protocol):
    """One voter."""

    @property
    def n_features(self) -> int: ...

    @property
    def n_classes(self) -> int: ...

    def probabilities(self, rows: Floats) -> Floats:
        """Shape (rows, classes)."""


@dataclass(frozen=True, eq=False)
class Vote:
    """Members of equal weight. With ``hard``, each gives its whole vote to one class."""

    inputs: Inputs
    members: tuple[Member, ...]
    hard: bool = False

    def __post_init__(self) -> None:
        shapes = {(member.n_features, member.n_classes) for member in self.members}
        require(shapes == {(self.inputs.n_features, self.n_classes)}, "members of one shape")

    @property
    def n_classes(self) -> int:
        return self.members[0].n_classes

    def probabilities(self, rows: Floats) -> Floats:
        """Each class's share of the vote: shape (rows, classes)."""
        total = np.zeros((len(rows), self.n_classes))
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            shown = self.inputs(rows[part])
            for member in self.members:
                shares = member.probabilities(shown)
                total[part] += (
                    np.eye(self.n_classes)[shares.argmax(axis=1)] if self.hard else shares
                )
        return total / total.sum(axis=1, keepdims=True)

    def predict(self, rows: Floats) -> Ints:
        """The number of each row's winning class."""
        return self.probabilities(rows).argmax(axis=1)
