"""Pair a fleet with its labels for training."""

from typing import Any

import numpy as np

from loadprint import findings
from loadprint.arrays import Array, Ints
from loadprint.errors import InputError
from loadprint.fleet.fleet import MIN_DAYS, Fleet


def labelled_meters(fleet: Fleet, labels: Any) -> tuple[Fleet, Array, Ints]:
    """The labelled meters that can be judged, the sorted classes, and each meter's class number.

    ``labels`` is a table or its path, matched by id, or an array in the fleet's order.
    """
    if not isinstance(fleet, Fleet):
        raise InputError(f"expected a Fleet from read_fleet, not {type(fleet).__name__}.")
    if hasattr(labels, "columns") or np.ndim(labels) == 0:
        fleet, labels = fleet.align(labels)
    given = np.asarray(labels)
    if given.shape != (len(fleet),):
        raise InputError(f"{len(fleet):,} meters came with labels of shape {given.shape}.")
    fleet = fleet.judged()
    short = fleet.counts < MIN_DAYS
    message = f"labelled meters with under {MIN_DAYS} usable days were left out"
    findings.announce(findings.per_meter("too_little_data", message, fleet.ids, short))
    if short.all():
        raise InputError(f"no labelled meter has {MIN_DAYS} usable days. Try: loadprint inspect")
    classes, y = np.unique(given[~short], return_inverse=True)
    return fleet[~short] if short.any() else fleet, classes, y
