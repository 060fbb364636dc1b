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

    def detectors_for(self, behaviour: int, settings: Settings) -> tuple[Detector, ...]:
        """The detectors of which the best judges each day of a behaviour.

        With two behaviours, routine meets routine and the other the other, if the class has one.
        Beyond two, their order by size means little from meter to meter, so any may match any.
        """
        if settings.behaviours != 2:
            return self.detectors
        return self.detectors[-1:] if behaviour else self.detectors[:1]

    def accepts(self, days: Floats, behaviour: int, settings: Settings) -> Bools:
        """Which of a behaviour's days the class accepts. Their share is H (Eq. 12)."""
        accepted = np.zeros(len(days), dtype=bool)
        for detector in self.detectors_for(behaviour, settings):
            accepted |= detector.accepts(days)
        return accepted

    def _after(self, days: Days, behaviour: int, settings: Settings) -> ClassModel:
        """The class after one meter's days of one behaviour: itself, if they show nothing new."""
        similarity = self.accepts(days.values, behaviour, settings).mean()
        if similarity >= settings.threshold and self.detectors:
            return self
        place = min(behaviour, len(self.libraries))
        if place and place == len(self.libraries) and len(days.values) < 2:
            return self  # a lone day shows no habit, and its mean would be a customer's day
        libraries = (*self.libraries, Library.empty(days.values.shape[1]))
        library = libraries[place].joined_by(days, settings)
        return ClassModel(
            (*self.detectors[:place], library.detector(settings), *self.detectors[place + 1 :]),
            (*self.libraries[:place], library, *self.libraries[place + 1 :]),
        )

    def offered(self, meters: Sequence[Days], settings: Settings) -> tuple[ClassModel, Bools]:
        """The class after these meters were offered in turn, and which of them joined."""
        model, joined = self, np.zeros(len(meters), dtype=bool)
        for number, meter in enumerate(meters):
            before = model
            for behaviour in np.unique(meter.behaviours):
                days = meter.take(np.flatnonzero(meter.behaviours == behaviour))
                model = model._after(days, behaviour, settings)
            joined[number] = model is not before
        return model, joined
