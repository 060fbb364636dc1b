"""How like each class a meter looks, judged without its own record.

Kernel ridge regression on fingerprints, much smoother than the classifier's: each score pools the
records of many similar meters, so a few wrong ones sway it little.
"""

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.methods.fingerprint.ridge import Scaler, principal_axes

LANDMARKS = 600
PENALTY = 2.0
REACH = 1.5  # the kernel falls to exp(-REACH) between two meters picked at random
BALANCE = 0.5  # 0 weighs every meter alike, and 1 every class
_ROWS_AT_ONCE = 8192


def _kernel(rows: Floats, landmarks: Floats) -> Floats:
    squares = np.square(rows).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    distances = (squares / 2 - rows @ landmarks.T) / rows.shape[1]
    return np.exp(-REACH * distances) + 0.1  # the constant serves as an intercept


def held_out_scores(features: Floats, y: Ints, taught: Bools, rng: np.random.Generator) -> Floats:
    """Scores of shape (meters, classes), from a fit on the ``taught`` meters but the one scored."""
    counts = np.bincount(y[taught])
    weights = counts[y[taught]] ** -BALANCE
    weights /= weights.mean()
    known = features[taught].astype(np.float32)
    scaler = Scaler.fit(known)
    picks = rng.choice(len(known), min(LANDMARKS, len(known)), False, weights / weights.sum())
    landmarks = scaler(known[picks])
    squares, axes = principal_axes(_kernel(landmarks, landmarks).astype(np.float64))
    basis = (axes / squares**0.25).astype(np.float32)

    def embedded(rows: Floats) -> Floats:
        return _kernel(scaler(rows.astype(np.float32)), landmarks) @ basis

    design = embedded(known)
    weighted = design * weights[:, None].astype(np.float32)
    inverse = np.linalg.inv(weighted.T @ design + PENALTY * np.eye(basis.shape[1]))
    targets = np.eye(len(counts), dtype=np.float32)[y[taught]] - 1 / len(counts)
    solution = (inverse @ (weighted.T @ targets)).astype(np.float32)
    leverage = np.einsum("mk,mk->m", weighted @ inverse.astype(np.float32), design)[:, None]

    scores = np.empty((len(y), len(counts)), dtype=np.float32)
    scores[taught] = (design @ solution - leverage * targets) / (1 - leverage)
    rest = np.flatnonzero(~taught)
    for first in range(0, len(rest), _ROWS_AT_ONCE):
        rows = rest[first : first + _ROWS_AT_ONCE]
        scores[rows] = embedded(features[rows]) @ solution
    return scores
