"""Deal rows out class by class: into quick inner folds, or into a sample."""

from collections.abc import Iterator

import numpy as np

from loadprint.arrays import Array, Bools, Ints, offsets_of


def places(y: Ints, lots: Array) -> Ints:
    """Each row's place in a queue by class, and within a class by lot."""
    return np.lexsort((lots, y)).argsort()


def turns(y: Ints, lots: Array) -> Ints:
    """Each row's place among those of its own class."""
    return places(y, lots) - offsets_of(np.bincount(y))[y]


def taken_in_turn(y: Ints, lots: Array, most: int) -> Bools:
    """At most this many rows, from each class in turn, so that rare ones keep all."""
    return places(turns(y, lots), lots) < most


def dealt_folds(y: Ints, folds: int) -> Iterator[tuple[Bools, Bools]]:
    """Deal each class's meters round the folds. A class's only meter is never held out."""
    fold = places(y, np.arange(len(y))) % folds
    fold[np.bincount(y)[y] == 1] = -1
    for number in range(folds):
        held_out = fold == number
        if held_out.any():
            yield ~held_out, held_out
