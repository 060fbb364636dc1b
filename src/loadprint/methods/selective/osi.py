"""OSI, optimisation selection integration (the paper's section 3.2).

``right`` has shape (members, rows), and says which rows each member classified correctly.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import huber

from loadprint.arrays import Bools, Floats, Ints
from loadprint.methods.folds import places

HUBER = 0.6  # the paper's
_POSITIVE = 1e-4  # a smaller weight is the solver's rounding


def margin_loss(margins: Floats) -> Floats:
    """The Huber loss of each margin's shortfall from 1, a unanimous right vote (Eq. 15)."""
    return huber(HUBER, np.maximum(1 - margins, 0))


def optimal_weights(right: Bools, penalty: float = 1.0) -> Floats:
    """Weights on the simplex that minimise the summed loss plus ``penalty`` |w|^2 (Eq. 16)."""
    # No choice of weights moves the margin of a row on which all members agree.
    signs = np.where(right[:, right.any(axis=0) & ~right.all(axis=0)], 1.0, -1.0)
    scale = signs.shape[1] + penalty + 1  # the solver's tolerance is absolute

    def objective(weights: Floats) -> tuple[float, Floats]:
        margins = weights @ signs
        value = margin_loss(margins).sum() + penalty * weights @ weights
        slope = 2 * penalty * weights - signs @ (1 - margins).clip(0, HUBER)
        return value / scale, slope / scale

    weights = minimize(
        objective,
        np.full(len(right), 1 / len(right)),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(right),
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-10, "maxiter": 500},
    ).x
    return np.where(weights > _POSITIVE, weights, 0)


def stratified_folds(y: Ints, n_folds: int, seed: int) -> Ints:
    """Deal each class's samples round the folds in random order."""
    return places(y, np.random.default_rng(seed).random(len(y))) % n_folds


def fold_weights(right: Bools, y: Ints, n_folds: int, penalty: float, seed: int) -> Floats:
    """The optimal weights on each stratified part of the rows (Eq. 17): (folds, members)."""
    fold = stratified_folds(y, n_folds, seed)
    return np.array([optimal_weights(right[:, fold == each], penalty) for each in range(n_folds)])


def forward_selection(right: Bools, most: int) -> tuple[Ints, Floats]:
    """Add, one by one, the member that most lowers the loss of the equally weighted vote.

    Returns the members in that order, and the mean loss with each added.
    """
    hits = right.astype(np.float64)
    chosen: list[int] = []
    reached = []
    for size in range(1, min(most, len(right)) + 1):
        so_far = 2 * hits[chosen].sum(axis=0) - len(chosen)
        if_wrong, if_right = margin_loss((so_far - 1) / size), margin_loss((so_far + 1) / size)
        losses = if_wrong.mean() + hits @ (if_right - if_wrong) / right.shape[1]
        losses[chosen] = np.inf
        chosen.append(int(losses.round(12).argmin()))  # rounded, so that ties break alike anywhere
        reached.append(losses[chosen[-1]])
    return np.array(chosen), np.array(reached)
