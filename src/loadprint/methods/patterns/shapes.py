"""Find typical shapes by k-means, with their number chosen from the data.

The loop is written here because scikit-learn's takes longer to import than this takes to run, and
its centres vary in their last digits with the number of threads.
"""

import numpy as np

from loadprint.arrays import Floats, Ints, ratio

MOST_SHAPES = 12
#: One more shape must explain this share of the variance that is left...
MIN_GAIN = 0.04
#: ...and no two may be closer than this root mean square, where a whole shape measures 1.
MIN_GAP = 0.12
_SEARCH_VALUES = 150_000  # rival starts are compared on a sample of this size
_STARTS = 3
_SWAPS = 2
_TRIES = 24


def day_shapes(values: Floats) -> Floats:
    """Scale each row to a root mean square of 1; a row of zeros stays as it is.

    Scaled to mean 1, an idle day with one spike would lie so far out as to claim a shape of its
    own. Scaled to its peak, a day would be grouped by its noise.
    """
    squares = np.einsum("ij,ij->i", values, values, dtype=np.float64)
    scale = ratio(1.0, np.sqrt(squares / values.shape[1])).astype(np.float32)
    return values.astype(np.float32, copy=False) * scale[:, None]


def nearest(shapes: Floats, centres: Floats) -> Ints:
    """The position of the centre closest to each row."""
    closeness = shapes @ centres.T
    closeness -= (centres**2).sum(axis=1) / 2
    return closeness.argmax(axis=1)


def misfit(shapes: Floats, centres: Floats) -> Floats:
    """Each row's squared distance from its closest centre. Their sum is the inertia."""
    residuals = shapes - centres[nearest(shapes, centres)]
    return np.einsum("ij,ij->i", residuals, residuals).astype(np.float64)


def _sizes(shapes: Floats, centres: Floats) -> Ints:
    return np.bincount(nearest(shapes, centres), minlength=len(centres))


def _settle(shapes: Floats, centres: Floats, rounds: int = 40) -> Floats:
    """Lloyd's iteration. A centre that has lost all its rows stays where it is."""
    indicators = np.eye(len(centres), dtype=shapes.dtype)
    for _ in range(rounds):
        picks = nearest(shapes, centres)
        sizes = np.bincount(picks, minlength=len(centres))[:, None]
        moved = ratio(indicators[picks].T @ shapes, sizes) + centres * (sizes == 0)
        shift = np.abs(moved - centres).max()
        centres = moved.astype(shapes.dtype)
        if shift < 2e-3:
            break
    return centres


def _add_centre(shapes: Floats, centres: Floats, rng: np.random.Generator) -> Floats:
    """Greedy k-means++: of a few rows drawn by their misfit, add the one that helps most."""
    left = misfit(shapes, centres)
    if left.max() < 1e-8:
        return centres
    drawn = shapes[rng.choice(len(shapes), _TRIES, p=left / left.sum())]
    apart = (shapes**2).sum(axis=1) + (drawn**2).sum(axis=1)[:, None] - 2 * drawn @ shapes.T
    return np.vstack([centres, drawn[np.minimum(apart, left).sum(axis=1).argmin()]])


def _seeded(shapes: Floats, count: int, rng: np.random.Generator) -> Floats:
    centres = shapes[rng.integers(len(shapes), size=1)]
    for _ in range(count - 1):
        centres = _add_centre(shapes, centres, rng)
    return _settle(shapes, centres)


def _swapped(shapes: Floats, centres: Floats, rng: np.random.Generator) -> Floats:
    """Trade the centre that is least missed for a new one, if that fits better.

    This finds a rare but very unlike shape that the search's small sample lacked.
    """
    more = _settle(shapes, _add_centre(shapes, centres, rng), rounds=2)
    if len(more) == len(centres):
        return centres
    squares = ((more[:, None] - more) ** 2).sum(axis=2)
    np.fill_diagonal(squares, np.inf)
    spare = (_sizes(shapes, more) * squares.min(axis=1)).argmin()
    rival = _settle(shapes, np.delete(more, spare, axis=0))
    return min(centres, rival, key=lambda each: misfit(shapes, each).sum())


def _grown(shapes: Floats, rng: np.random.Generator) -> Floats:
    """Add shapes one at a time, and keep the most that were each worth adding."""
    # Among a few rows every split explains much, even of noise, so more is asked of it.
    most, gain = min(MOST_SHAPES, len(shapes) ** 0.5), min(0.5, MIN_GAIN + 3.5 / len(shapes))
    best = centres = shapes.mean(axis=0, keepdims=True)
    kept = misfit(shapes, centres).sum()
    # A step can fail by an unlucky start, so the search goes on for two more.
    while len(centres) < min(most, len(best) + 3):
        more = _add_centre(shapes, centres, rng)
        if len(more) == len(centres):
            break
        centres = _settle(shapes, more)
        left = misfit(shapes, centres).sum()
        gaps = np.sqrt(((centres[:, None] - centres) ** 2).mean(axis=2))
        distinct = gaps[np.triu_indices(len(centres), 1)].min() >= MIN_GAP
        if distinct and left <= kept * (1 - gain) ** (len(centres) - len(best)):
            best, kept = centres, left
    return best


def fit_shapes(shapes: Floats, n: int | None = None, seed: int = 0) -> Floats:
    """Centres of shape (n, slots) for these rows, the commonest first.

    Without ``n`` the data decide. Fewer than ``n`` come back only if the rows
    have fewer different shapes.
    """
    rng = np.random.default_rng(seed)
    size = max(_SEARCH_VALUES // shapes.shape[1], 3000)
    sample = shapes[rng.permutation(len(shapes))[:size]]
    rivals = [] if n else [_grown(sample, rng)]
    rivals += [_seeded(sample, n or len(rivals[0]), rng) for _ in range(_STARTS)]
    centres = _settle(shapes, min(rivals, key=lambda rival: misfit(sample, rival).sum()))
    for _ in range(_SWAPS):
        centres = _swapped(shapes, centres, rng)
    sizes = _sizes(shapes, centres)
    return centres[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
