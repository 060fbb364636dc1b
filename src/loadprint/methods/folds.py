"""Quick inner folds, for figures that must come from meters which a fit has not seen."""

from collections.abc import Iterator

import numpy as np

from loadprint.arrays import Bools, Ints


def dealt_folds(y: Ints, folds: int) -> Iterator[tuple[Bools, Bools]]:
    """Deal each class's meters round the folds. A class's only meter is never held out."""
    fold = np.empty(len(y), dtype=int)
    fold[np.argsort(y, kind="stable")] = np.arange(len(y)) % folds
    fold[np.bincount(y)[y] == 1] = -1
    for number in range(folds):
        held_out = fold == number
        if held_out.any():
            yield ~held_out, held_out
