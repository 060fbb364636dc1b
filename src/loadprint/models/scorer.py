"""What a method must offer to become a model of meters."""

from typing import Protocol

from loadprint.arrays import Floats
from loadprint.fleet.fleet import Fleet


class Scorer(Protocol):
    """A stored part (see :mod:`loadprint.stored`) that needs NumPy alone to score meters."""

    @property
    def n_classes(self) -> int: ...

    @property
    def uses_size(self) -> bool:
        """Whether scores depend on kWh, so that the readings' unit must be known."""

    def scores(self, fleet: Fleet) -> Floats:
        """Finite log scores of shape (meters, classes), before calibration.

        The fleet is hourly and every meter in it has a day at least. A meter's scores do not
        depend on which other meters come with it.
        """
