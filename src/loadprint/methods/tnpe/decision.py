"""From detectors to a class: the paper's counting rule (Eqs. 21-24) and the graded one."""

from collections.abc import Sequence

import numpy as np

from loadprint.arrays import Floats, Ints, offsets_of, ratio
from loadprint.methods.tnpe.days import Days
from loadprint.methods.tnpe.detector import Detector
from loadprint.methods.tnpe.library import ClassModel

DEGREES_OF_FREEDOM = 5
#: Standard deviations of noise on a scaled reading. Each class explains a meter by the best one.
NOISE_LEVELS = np.array([0.003, 0.01, 0.03, 0.1])
#: How much better, in log density a day, a meter must fit once its clock is moved by an hour.
SHIFT_COST = 2.0
LEAST_PROBABILITY = 1e-4
_VALUES_AT_ONCE = 200_000  # keeps the working array in cache


def similarities(classes: Sequence[ClassModel], days: Days, n_meters: int) -> Floats:
    """H for each behaviour, meter and class. It is 0 for a behaviour that a meter lacks."""
    found = np.zeros((days.behaviours.max() + 1, n_meters, len(classes)))
    for behaviour, shares in enumerate(found):
        own = days.take(np.flatnonzero(days.behaviours == behaviour))
        counts = np.bincount(own.meters, minlength=n_meters)
        for number, each in enumerate(classes):
            for detector in each.detectors_for(behaviour):
                accepted = np.bincount(own.meters, detector.accepts(own.values), n_meters)
                shares[:, number] = np.maximum(shares[:, number], ratio(accepted, counts))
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


def count_scores(classes: Sequence[ClassModel], days: Days, n_meters: int) -> Floats:
    return np.log(bayes(similarities(classes, days, n_meters)) + LEAST_PROBABILITY)


class Densities:
    """Student-t log densities of days under several detectors, at every noise level.

    Without noise the squared distance is T2 + SPE. Along the principal axes of the whitener,
    noise just adds to each variance, so one projection serves all levels.
    """

    def __init__(self, detectors: Sequence[Detector]) -> None:
        axes, scales, _ = np.linalg.svd(np.stack([each.whitener for each in detectors]))
        variances = scales[:, None] ** -2.0 + NOISE_LEVELS[:, None] ** 2
        centres = axes.mT @ np.stack([each.mean for each in detectors])[..., None]
        # The last column meets a row of ones under the days, and subtracts the mean.
        self._project = np.vstack(np.concatenate([axes.mT, -centres], axis=2), dtype=np.float32)
        self._weights = (1 / (variances * DEGREES_OF_FREEDOM)).astype(np.float32)
        self._half_log_determinant = np.log(variances).sum(axis=2) / 2

    def totals(self, days: Floats, meters: Ints, n_meters: int) -> Floats:
        """Sums over each meter's days, but for a constant: shape (meters, detectors, levels)."""
        n_detectors, n_levels, slots = self._weights.shape
        columns = np.ones((slots + 1, len(days)), dtype=np.float32)
        columns[:-1] = days.T
        sums = np.zeros((n_meters, n_detectors, n_levels))
        step = max(64, _VALUES_AT_ONCE // len(self._project))
        for first in range(0, len(days), step):
            along = self._project @ columns[:, first : first + step]
            np.square(along, out=along)
            tails = self._weights @ along.reshape(n_detectors, slots, -1)
            tails += 1
            np.log(tails, out=tails)
            own = meters[first : first + step]
            starts = np.flatnonzero(np.r_[True, own[1:] != own[:-1]])
            sums[own[starts]] += np.add.reduceat(tails, starts, axis=2).transpose(2, 0, 1)
        counts = np.bincount(meters, minlength=n_meters)[:, None, None]
        return -(DEGREES_OF_FREEDOM + slots) / 2 * sums - counts * self._half_log_determinant


def shifted(days: Days, hours: int) -> Floats:
    """The days with their clock moved an hour on (1) or back (-1); at a gap the edge repeats."""
    if not hours:
        return days.values
    moved = np.roll(days.values, hours)
    after_gap = np.r_[True, (np.diff(days.dates) != 1) | (np.diff(days.meters) != 0)]
    rows, edge = (after_gap, 0) if hours > 0 else (np.roll(after_gap, -1), -1)
    moved[rows, edge] = days.values[rows, edge]
    return moved


def graded_scores(classes: Sequence[ClassModel], days: Days, n_meters: int, shift: bool) -> Floats:
    """Each meter's mean log density a day under each class, at its best noise level and clock."""
    shifts = np.array([0, -1, 1] if shift else [0])
    clocks = [shifted(days, hours) for hours in shifts]
    totals = np.zeros((len(shifts), n_meters, len(classes), len(NOISE_LEVELS)))
    for behaviour in range(days.behaviours.max() + 1):
        rows = np.flatnonzero(days.behaviours == behaviour)
        choices = [each.detectors_for(behaviour) for each in classes]
        densities = Densities([detector for own in choices for detector in own])
        starts = offsets_of(np.array([len(own) for own in choices]))[:-1]
        for total, values in zip(totals, clocks, strict=True):
            sums = densities.totals(values[rows], days.meters[rows], n_meters)
            total += np.maximum.reduceat(sums, starts, axis=1)
    a_day = totals.max(axis=3) / np.bincount(days.meters)[:, None]
    return (a_day - SHIFT_COST * np.abs(shifts)[:, None, None]).max(axis=0)
