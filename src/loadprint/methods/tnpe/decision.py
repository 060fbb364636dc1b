"""From detectors to a class: the paper's counting rule (Eqs. 21-24) and the graded one."""

from collections.abc import Sequence

import numpy as np

from loadprint.arrays import Floats, Ints, ratio
from loadprint.methods.tnpe.days import Days
from loadprint.methods.tnpe.detector import Detector
from loadprint.methods.tnpe.library import ClassModel
from loadprint.methods.tnpe.settings import Settings

DEGREES_OF_FREEDOM = 5
#: Standard deviations of noise on a scaled reading. Each class explains a meter by the best one.
NOISE_LEVELS = np.array([0.003, 0.01, 0.03, 0.1])
#: How much better, in log density a day, a meter must fit once its clock is moved by an hour.
SHIFT_COST = 2.0
LEAST_PROBABILITY = 1e-4
_VALUES_AT_ONCE = 200_000  # keeps the working array in cache


def similarities(classes: Sequence[ClassModel], days: Days, settings: Settings) -> Floats:
    """H for each behaviour, meter and class. It is 0 for a behaviour that a meter lacks."""
    n_meters = days.meters[-1] + 1
    found = np.zeros((days.behaviours.max() + 1, n_meters, len(classes)))
    for behaviour, shares in enumerate(found):
        own = days.take(np.flatnonzero(days.behaviours == behaviour))
        counts = np.bincount(own.meters, minlength=n_meters)
        for number, each in enumerate(classes):
            accepted = each.accepts(own.values, behaviour, settings)
            shares[:, number] = ratio(np.bincount(own.meters, accepted, n_meters), counts)
    return found


def bayes(similarities: Floats) -> Floats:
    """The posterior: the routine's H is the prior, and each other behaviour's a likelihood.

    A behaviour that would rule out every class is passed over, which is Eq. 23's fallback.
    """
    posterior = np.ones(similarities.shape[1:])
    for likelihood in similarities:
        updated = posterior * likelihood
        posterior = np.where(updated.any(axis=1, keepdims=True), updated, posterior)
    return posterior / posterior.sum(axis=1, keepdims=True)


def count_scores(classes: Sequence[ClassModel], days: Days, settings: Settings) -> Floats:
    return np.log(bayes(similarities(classes, days, settings)) + LEAST_PROBABILITY)


class Densities:
    """Student-t log densities of days under each class's best detector, at every noise level.

    Without noise the squared distance is T2 + SPE. Along the principal axes of the whitener,
    noise just adds to each variance, so one projection serves all levels.
    """

    def __init__(self, by_class: Sequence[Sequence[Detector]]) -> None:
        self._each = max(map(len, by_class))
        detectors = [own[place % len(own)] for own in by_class for place in range(self._each)]
        axes, scales, _ = np.linalg.svd(np.stack([each.whitener for each in detectors]))
        variances = scales[:, None] ** -2.0 + NOISE_LEVELS[:, None] ** 2
        centres = axes.mT @ np.stack([each.mean for each in detectors])[..., None]
        # The last column meets a row of ones under the days, and subtracts the mean.
        project = np.concatenate([axes.mT, -centres], axis=2, dtype=np.float32)
        self._project = project.reshape(-1, project.shape[2])
        self._weights = (1 / (variances * DEGREES_OF_FREEDOM)).astype(np.float32)
        self._heights = (np.log(variances).sum(axis=2, keepdims=True) / -2).astype(np.float32)

    def totals(self, days: Floats, meters: Ints, n_meters: int) -> Floats:
        """Sums over each meter's days, but for a constant: shape (meters, classes, levels)."""
        n_detectors, n_levels, slots = self._weights.shape
        columns = np.ones((slots + 1, len(days)), dtype=np.float32)
        columns[:-1] = days.T
        sums = np.zeros((n_meters, n_detectors // self._each, n_levels))
        step = max(64, _VALUES_AT_ONCE // len(self._project))
        for first in range(0, len(days), step):
            along = self._project @ columns[:, first : first + step]
            np.square(along, out=along)
            distances = self._weights @ along.reshape(n_detectors, slots, -1)
            density = self._heights - (DEGREES_OF_FREEDOM + slots) / 2 * np.log(distances + 1)
            best = density.reshape(-1, self._each, *density.shape[1:]).max(axis=1)
            own = meters[first : first + step]
            starts = np.flatnonzero(np.r_[True, own[1:] != own[:-1]])
            sums[own[starts]] += np.add.reduceat(best, starts, axis=2).transpose(2, 0, 1)
        return sums


def shifted(days: Days, hours: int) -> Floats:
    """The days with their clock moved an hour on (1) or back (-1); at a gap the edge repeats."""
    if not hours:
        return days.values
    moved = np.roll(days.values, hours)
    after_gap = np.r_[True, (np.diff(days.dates) != 1) | (np.diff(days.meters) != 0)]
    rows, edge = (after_gap, 0) if hours > 0 else (np.roll(after_gap, -1), -1)
    moved[rows, edge] = days.values[rows, edge]
    return moved


def graded_scores(classes: Sequence[ClassModel], days: Days, settings: Settings) -> Floats:
    """Each meter's mean log density a day under each class, at its best noise level and clock."""
    n_meters = days.meters[-1] + 1
    shifts = np.array([0, -1, 1] if settings.shift else [0])
    clocks = [shifted(days, hours) for hours in shifts]
    totals = np.zeros((len(shifts), n_meters, len(classes), len(NOISE_LEVELS)))
    for behaviour in range(days.behaviours.max() + 1):
        rows = np.flatnonzero(days.behaviours == behaviour)
        densities = Densities([each.detectors_for(behaviour, settings) for each in classes])
        for total, values in zip(totals, clocks, strict=True):
            total += densities.totals(values[rows], days.meters[rows], n_meters)
    a_day = totals.max(axis=3) / np.bincount(days.meters)[:, None]
    return (a_day - SHIFT_COST * np.abs(shifts)[:, None, None]).max(axis=0)
