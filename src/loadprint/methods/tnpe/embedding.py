"""TNPE's mapping matrix (Eqs. 1-8), and PCA's for the baselines.

``X M X'`` is ``R'R`` for the residuals ``R = X - W X``. We call that slots-by-slots matrix the
misfit. It is a sum over days, so no days-by-days matrix is formed and new days just add to it.
"""

import numpy as np

from loadprint.arrays import Floats, Ints

RIDGE = 1e-3  # of the Gram matrix's trace, as is usual for locally linear weights
NO_NEIGHBOUR = -1
_NEGLIGIBLE = 1e-10  # of the largest eigenvalue
_PAIRS_AT_ONCE = 250_000
_DAYS_AT_ONCE = 4096


def _smallest(distances: Floats, k: int) -> Ints:
    """The columns of each row's ``k`` smallest finite values, which are overwritten."""
    rows = np.arange(len(distances))
    columns = np.empty((len(distances), k), dtype=np.int64)
    for rank in range(k):  # for a small k, several times faster than argpartition
        best = distances.argmin(axis=1)
        columns[:, rank] = np.where(np.isfinite(distances[rows, best]), best, NO_NEIGHBOUR)
        distances[rows, best] = np.inf
    return columns


def neighbours_in_space(pool: Floats, n_days: int, k: int) -> Ints:
    """The ``k`` nearest rows of ``pool`` for each of its first ``n_days`` rows."""
    centred = pool - pool[0]  # keeps the products small, and so their rounding
    half_squares = np.einsum("ds,ds->d", centred, centred) / 2
    step = max(1, _PAIRS_AT_ONCE // len(pool))
    found = []
    for first in range(0, n_days, step):
        distances = -centred[first : min(first + step, n_days)] @ centred.T
        distances += half_squares
        np.fill_diagonal(distances[:, first:], np.inf)
        found.append(_smallest(distances, k))
    return np.concatenate(found)


def neighbours_in_time(dates: Ints, meters: Ints, k: int) -> Ints:
    """Each day's ``k`` nearest days of the same meter. Days are ordered by meter, then date."""
    own = np.arange(len(dates))[:, None]
    window = own + np.r_[-k:0, 1 : k + 1]
    inside = window.clip(0, len(dates) - 1)
    allowed = (inside == window) & (meters[inside] == meters[own])
    picks = _smallest(np.where(allowed, np.abs(dates[inside] - dates[own]), np.inf), k)
    return np.where(picks == NO_NEIGHBOUR, NO_NEIGHBOUR, window[own, picks])


def residuals(days: Floats, pool: Floats, neighbours: Ints) -> Floats:
    """What is left of each day after rebuilding it from its neighbours in ``pool`` (Eq. 1).

    The weights sum to 1. A day with no neighbour leaves nothing.
    """
    present = (neighbours != NO_NEIGHBOUR)[..., None]
    gaps = (days[:, None].astype(np.float64) - pool[neighbours]) * present
    gram = gaps @ gaps.mT
    trace = np.einsum("dkk->d", gram)[:, None, None]
    gram += np.where(trace > 0, RIDGE * trace, 1) * np.eye(neighbours.shape[1])
    weights = np.linalg.solve(gram, present.astype(np.float64))
    total = weights.sum(axis=1)
    return (weights.mT @ gaps)[:, 0] / np.where(total > 0, total, 1)


def misfit(pool: Floats, dates: Ints, meters: Ints, k: int, mu: float) -> Floats:
    """``X M X'`` (Eqs. 5-7) for the dated days that ``pool`` starts with.

    The rest of the pool only offers neighbours in space. ``mu`` weights space, as in Eq. 3.
    """
    days = pool[: len(dates)]
    total = np.zeros((pool.shape[1], pool.shape[1]))
    for weight, neighbours in (
        (mu, neighbours_in_space(pool, len(days), k)),
        (1 - mu, neighbours_in_time(dates, meters, k)),
    ):
        for first in range(0, len(days), _DAYS_AT_ONCE):
            rows = slice(first, first + _DAYS_AT_ONCE)
            left = residuals(days[rows], pool, neighbours[rows])
            total += weight * left.T @ left
    return total


def pca_mapping(covariance: Floats, d: int) -> Floats:
    """Up to ``d`` directions of most variance, scaled so that scores have variance 1."""
    variances, axes = np.linalg.eigh(covariance)
    kept = np.flatnonzero(variances > _NEGLIGIBLE * max(variances[-1], 0))[::-1][:d]
    return axes[:, kept] / np.sqrt(variances[kept])


def tnpe_mapping(covariance: Floats, misfit: Floats, d: int) -> Floats:
    """Up to ``d`` generalised eigenvectors with the smallest non-zero eigenvalues (Eq. 8).

    Scores have variance 1 and no correlation. Whitening first allows for days that span fewer
    dimensions than they have slots.
    """
    whitener = pca_mapping(covariance, len(covariance))
    values, vectors = np.linalg.eigh(whitener.T @ misfit @ whitener)
    return whitener @ vectors[:, values > _NEGLIGIBLE * values.max(initial=0)][:, :d]
