"""Array types, and operations on rows that are stored meter after meter."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]


def offsets_of(counts: Ints) -> Ints:
    """Where each run starts, and where the last one ends: shape (runs + 1,)."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def ranges(starts: Ints, counts: Ints) -> Ints:
    """``arange(start, start + count)`` for every pair, joined."""
    offsets = offsets_of(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)


def run_sums(rows: Array, offsets: Ints) -> Floats:
    """Sum the rows of each run in float64; an empty run sums to 0."""
    sums = np.zeros((len(offsets) - 1, *rows.shape[1:]))
    held = np.diff(offsets) > 0
    if held.any():
        sums[held] = np.add.reduceat(rows, offsets[:-1][held], axis=0, dtype=np.float64)
    return sums


def ratio(top: Array | float, bottom: Array, otherwise: float = 0.0) -> Floats:
    """``top / bottom``, and ``otherwise`` where ``bottom`` is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(bottom != 0, top / bottom, otherwise)


def softmax(scores: Floats) -> Floats:
    """Turn log scores into probabilities along the last axis."""
    shifted = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shifted / shifted.sum(axis=-1, keepdims=True)


def sums_by(keys: Ints, rows: Floats, n_keys: int) -> Floats:
    """Add up the rows that share a key, where keys run from 0 up to ``n_keys``."""
    offsets = offsets_of(np.bincount(keys, minlength=n_keys))
    return run_sums(rows[np.argsort(keys, kind="stable")], offsets)


def group_means(rows: Floats, groups: Ints) -> tuple[Floats, Ints]:
    """The mean row of each group that occurs, in sorted order, and each row's place among them."""
    _, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    return (sums_by(places, rows, len(counts)) / counts[:, None]).astype(rows.dtype), places
