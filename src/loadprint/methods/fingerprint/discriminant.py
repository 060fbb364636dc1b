"""Read ridge scores together: a class is known by how it scores on all classes, not just its own.

Classes that nothing tells apart then score alike, and chance cannot make one of them look sure.
"""

from dataclasses import replace

import numpy as np

from loadprint.arrays import Floats, Ints
from loadprint.methods.calibration import fit_scaling
from loadprint.methods.fingerprint.ridge import Ridge

_IDEAL_METERS = 2  # imagined in each class, which score 1 for it and 0 for the rest
_SHRINKAGE = 0.5  # of the scores' covariance, towards none


def with_discriminant(ridge: Ridge, held_out: Floats, y: Ints) -> tuple[Ridge, Floats]:
    """Blend in a linear discriminant of the scores (meters, views, classes), as far as it helps.

    It is linear, so it folds into the ridge's weights. The held-out scores stay held out.
    """
    unit = np.eye(held_out.shape[2])
    means, counts = held_out.mean(axis=1), np.bincount(y) + _IDEAL_METERS
    sums = unit[y].T @ means + _IDEAL_METERS * unit
    centres = sums / counts[:, None]
    apart = (held_out - centres[y, None]).reshape(-1, len(unit))
    scatter = apart.T @ apart
    scatter /= scatter.diagonal().mean() + 1e-12
    precision = np.linalg.inv((1 - _SHRINKAGE) * scatter + _SHRINKAGE * unit)

    def rule(points: Floats) -> tuple[Floats, Floats]:
        axes = points @ precision
        return axes, -(axes * points).sum(axis=1) / 2

    axes, bias = rule(centres)
    clue = held_out @ axes.T + bias
    own_axes, own_bias = rule((sums[y] - means) / (counts[y, None] - 1))
    clue[np.arange(len(y)), :, y] = np.einsum("mvk,mk->mv", held_out, own_axes) + own_bias[:, None]

    even = np.full(len(unit), 1 / len(unit))
    weights = fit_scaling(np.stack([held_out, clue], axis=-1), y, even, 1.0)[0].clip(0)
    # Where scores are often wrong, few meters place the centres badly.
    right = (held_out.argmax(axis=2) == y[:, None]).mean()
    share = right * weights[1] / (weights.sum() + 1e-12)
    blend = (1 - share) * unit + share * axes.T
    folded = (ridge.weights @ blend).astype(np.float32)
    ridge = replace(ridge, weights=folded, bias=ridge.bias @ blend + share * bias)
    return ridge, (1 - share) * held_out + share * clue
