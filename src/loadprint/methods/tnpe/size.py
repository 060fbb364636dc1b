"""A meter's size as evidence apart from its shape: broad, since buildings of a kind differ."""

import numpy as np

from loadprint.arrays import Floats, Ints, ratio
from loadprint.fleet.fleet import Fleet

DEGREES_OF_FREEDOM = 5
FORGIVEN = 0.5  # in log kWh: within a factor of 1.65 of its class, a size costs nothing
LEAST_SPREAD = 0.2  # in log kWh, added in squares to the spread seen within classes
#: Against the mean log density of a day, whose 24 hours are far from independent.
WEIGHT = 4.0


def log_sizes(fleet: Fleet) -> Floats:
    """The log of each meter's mean kWh a day, or NaN where its unit is unknown."""
    means = fleet.meter_means(np.einsum("ds->d", fleet.values))
    known = fleet.meters["unit"].is_not_null().to_numpy() & (means > 0)
    return np.log(np.where(known, means, np.nan))


def size_sums(sizes: Floats, y: Ints, n_classes: int) -> Floats:
    """Each class's count of known log sizes, their sum and their sum of squares."""
    known = ~np.isnan(sizes)
    sums = [np.bincount(y[known], sizes[known] ** power, n_classes) for power in range(3)]
    return np.stack(sums, axis=1, dtype=np.float64)


def size_scores(sizes: Floats, sums: Floats) -> Floats:
    """Weighted log densities, flat on top and with Student-t tails: shape (meters, classes)."""
    counts, totals, squares = sums.T
    centres = ratio(totals, counts)
    within = max((squares - centres * totals).sum(), 0) / max((counts - 1).sum(), 1)
    distances = (np.abs(sizes[:, None] - centres) - FORGIVEN).clip(0) ** 2 / (
        within + LEAST_SPREAD**2
    )
    tails = np.log1p(np.nan_to_num(distances) / DEGREES_OF_FREEDOM)
    return -WEIGHT * (DEGREES_OF_FREEDOM + 1) / 2 * tails
