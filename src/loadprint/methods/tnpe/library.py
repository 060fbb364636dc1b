"""Online training: a meter's days join a class's library only if they are new to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Bools, Floats
from loadprint.methods.tnpe.days import Days
from loadprint.methods.tnpe.detector import Detector
from loadprint.methods.tnpe.embedding import misfit, pca_mapping, tnpe_mapping
from loadprint.methods.tnpe.settings import Settings
from loadprint.stored import require, require_floats

SAMPLE_DAYS = 2048


def _stride(n_days: int) -> int:
    """The least power of two that thins the days to a sample. It never falls in step with weeks."""
    return 1 << (max(n_days - 1, 0) // SAMPLE_DAYS).bit_length()


@dataclass(frozen=True, eq=False)
class Library:
    """The days that have joined one class and behaviour (Eq. 18).

    The mapping needs only sums over all of them. Limits and neighbours in space come from an even
    sample, so adding a meter costs the same however many came before it.
    """

    n_days: int
    mean: Floats  # (slots,)
    scatter: Floats  # (slots, slots), about the mean
    misfit: Floats  # (slots, slots)
    sample: Floats  # (days, slots)

    def __post_init__(self) -> None:
        require(type(self.n_days) is int and self.n_days >= 0, "a number of days")
        require_floats(self.mean, None)
        slots = len(self.mean)
        require_floats(self.scatter, slots, slots)
        require_floats(self.misfit, slots, slots)
        require_floats(self.sample, -(-self.n_days // _stride(self.n_days)), slots)

    @classmethod
    def empty(cls, slots: int) -> Library:
        square = np.zeros((slots, slots))
        return cls(0, np.zeros(slots), square, square, np.zeros((0, slots), dtype=np.float32))

    def joined_by(self, days: Days, settings: Settings) -> Library:
        added, n_days = len(days.values), self.n_days + len(days.values)
        mean = days.values.mean(axis=0, dtype=np.float64)
        centred, moved = days.values - mean, mean - self.mean
        between = np.outer(moved, moved) * (self.n_days * added / n_days)
        total_misfit = self.misfit
        if settings.embedding == "tnpe":
            pool = np.concatenate([days.values, self.sample])
            own = misfit(pool, days.dates, days.meters, settings.n_neighbors, settings.mu)
            total_misfit = total_misfit + own
        stride = _stride(n_days)
        earlier = self.sample[:: stride // _stride(self.n_days)]
        return Library(
            n_days,
            self.mean + moved * (added / n_days),
            self.scatter + centred.T @ centred + between,
            total_misfit,
            np.concatenate([earlier, days.values[-self.n_days % stride :: stride]]),
        )

    def detector(self, settings: Settings) -> Detector:
        covariance = self.scatter / max(self.n_days - 1, 1)
        if settings.embedding == "tnpe":
            mapping = tnpe_mapping(covariance, self.misfit, settings.n_components)
        else:
            mapping = pca_mapping(covariance, settings.n_components)
        return Detector.from_mapping(mapping, self.mean, covariance, self.sample, settings.quantile)


@dataclass(frozen=True, eq=False)
class ClassModel:
    """One class's detector for each behaviour, and the libraries behind them if they are kept."""

    detectors: tuple[Detector, ...] = ()
    libraries: tuple[Library, ...] = ()

    def __post_init__(self) -> None:
        require(all(isinstance(each, Detector) for each in self.detectors), "detectors")
        require(all(isinstance(each, Library) for each in self.libraries), "libraries")
        require(len(self.libraries) in (0, len(self.detectors)), "a library for each detector")

    def detectors_for(self, behaviour: int) -> tuple[Detector, ...]:
        """The detectors of which the best judges a behaviour.

        Non-routine behaviours are numbered by size, which noise can reorder, so any may match any.
        A class that has shown none judges them as routine.
        """
        return (behaviour and self.detectors[1:]) or self.detectors[:1]

    def offered(self, meters: Sequence[Days], settings: Settings) -> tuple[ClassModel, Bools]:
        """The class after these meters were offered in turn, and which of them joined."""
        detectors, libraries = list(self.detectors), list(self.libraries)
        joined = np.zeros(len(meters), dtype=bool)
        for number, meter in enumerate(meters):
            for behaviour in range(meter.behaviours.max() + 1):
                days = meter.take(np.flatnonzero(meter.behaviours == behaviour))
                if behaviour < len(libraries):
                    if detectors[behaviour].similarity(days.values) >= settings.threshold:
                        continue
                    library = libraries[behaviour]
                elif behaviour and len(days.values) < 2:
                    break  # a lone day shows no habit, and its mean would be a customer's day
                else:
                    library = Library.empty(days.values.shape[1])
                library = library.joined_by(days, settings)
                libraries[behaviour : behaviour + 1] = [library]
                detectors[behaviour : behaviour + 1] = [library.detector(settings)]
                joined[number] = True
        return ClassModel(tuple(detectors), tuple(libraries)), joined
