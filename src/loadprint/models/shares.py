"""The mix of classes in a fleet: as the user gives it, and as the meters suggest it."""

from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats
from loadprint.errors import InputError, some
from loadprint.methods.calibration import estimate_shares
from loadprint.models.levels import Levels
from loadprint.reading.classes import read_shares

_MIX_METERS = 30  # fewer say nothing about a mix
_MIX_DIFFERS = 0.25  # the share of meters that would have to change class


def class_shares(
    shares: Any, classes: tuple[Any, ...], usual: Floats, levels: Levels | None
) -> Floats:
    """A share for each class, from a mapping, a table or its path.

    Fractions, percentages and counts all serve. A broader group's share, and whatever is left
    for the classes not named, is divided as in ``usual``.
    """
    own = [str(name).casefold() for name in classes]
    paths = levels.paths if levels else [()] * len(own)
    result, named = np.zeros(len(own)), np.zeros(len(own), dtype=bool)
    for name, share in read_shares(shares).iter_rows():
        key = str(name).strip().casefold()
        members = np.array([key == each for each in own])
        if not members.any():
            members = np.array([key in [(g or "").casefold() for g in path] for path in paths])
        if not members.any():
            raise InputError(f"the shares name {name!r}, but the classes are {some(classes, 20)}.")
        if (members & named).any():
            raise InputError(f"the shares name {name!r} twice, alone or within a broader class.")
        result += share * members * usual / usual[members].sum()
        named |= members
    if not named.all():
        whole = 1 if result.sum() <= 1.001 else 100
        if result.sum() > 100.1:
            missing = some(name for name, done in zip(classes, named, strict=True) if not done)
            raise InputError(f"the shares look like counts, so give one for {missing} too.")
        result += max(whole - result.sum(), 0) * ~named * usual / usual[~named].sum()
    result = np.maximum(result / result.sum(), 1e-9)
    return result / result.sum()


def mix_finding(even: Floats, shares: Floats, classes: tuple[Any, ...]) -> pl.DataFrame:
    """A finding if these meters, by their even-mix probabilities, do not come in these shares."""
    if len(even) < _MIX_METERS:
        return findings.combine()
    seen = estimate_shares(even[:: len(even) // 20_000 + 1], shares)
    if np.abs(seen - shares).sum() / 2 < _MIX_DIFFERS:
        return findings.combine()
    most = np.argmax(seen - shares)
    return findings.finding(
        "mix_differs",
        f"about {seen[most]:.0%} of these meters look like {classes[most]}, where the "
        f"probabilities assume {shares[most]:.0%}. If you know the mix, pass --shares",
    )
