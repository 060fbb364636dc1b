"""H-TNPE-Bayes and its baselines as models of meters."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from itertools import pairwise

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.fleet.fleet import Fleet
from loadprint.methods.tnpe.days import prepare
from loadprint.methods.tnpe.decision import count_scores, graded_scores
from loadprint.methods.tnpe.library import ClassModel
from loadprint.methods.tnpe.settings import Settings
from loadprint.methods.tnpe.size import log_sizes, size_scores, size_sums
from loadprint.models.scorer import Scorer
from loadprint.parallel import parallel_map
from loadprint.stored import require, require_floats, require_indices

METHODS = {
    "h-tnpe-bayes": Settings(),
    "tnpe-bayes": Settings(behaviours=1),
    "h-pca-bayes": Settings(embedding="pca"),
    "pca-bayes": Settings(embedding="pca", behaviours=1),
}
#: Training pauses after these shares of each class, to score meters that it has not yet seen.
PAUSES = (0.5, 0.75)
MOST_HELD_OUT = 500  # at each pause
_DIGEST_BYTES = 7


@dataclass(frozen=True, eq=False)
class HierarchicalScorer:
    """The detectors of every class. If updatable, also their libraries and what was offered."""

    settings: Settings
    classes: tuple[ClassModel, ...]
    sizes: Floats  # (classes, 3), as size_sums gives them
    offered: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int64))  # digests

    def __post_init__(self) -> None:
        require(isinstance(self.settings, Settings), "settings")
        require(self.classes and all(each.detectors for each in self.classes), "trained classes")
        slots = {len(part.mean) for each in self.classes for part in each.detectors}
        slots |= {len(part.mean) for each in self.classes for part in each.libraries}
        require(slots == {24}, "hourly days")
        require_floats(self.sizes, len(self.classes), 3)
        require_indices(self.offered, 256**_DIGEST_BYTES, None)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def uses_size(self) -> bool:
        wanted = self.settings.size and self.settings.scoring == "graded"
        return bool(wanted and (self.sizes[:, 0] > 0).all())

    @property
    def updatable(self) -> bool:
        return all(each.libraries for each in self.classes)

    def scores(self, fleet: Fleet) -> Floats:
        if not len(fleet):
            return np.zeros((0, self.n_classes))
        decide = count_scores if self.settings.scoring == "count" else graded_scores
        shape = decide(self.classes, prepare(fleet, self.settings.behaviours), self.settings)
        return shape + size_scores(log_sizes(fleet), self.sizes) if self.uses_size else shape


def _digests(fleet: Fleet, y: Ints) -> Ints:
    """Tell a meter that comes again with the same days and class, without keeping its id."""
    hashed = (
        sha256(fleet.values[first:last].tobytes() + b"%d" % number).digest()[:_DIGEST_BYTES]
        for (first, last), number in zip(pairwise(fleet.offsets), y, strict=True)
    )
    return np.array([int.from_bytes(each) for each in hashed], dtype=np.int64)


def _offer_to_class(settings: Settings, task: tuple[ClassModel, Fleet]) -> tuple[ClassModel, Bools]:
    model, fleet = task
    days = prepare(fleet, settings.behaviours)
    return model.offered([days.take(slice(*span)) for span in pairwise(fleet.offsets)], settings)


def _stages(y: Ints) -> Ints:
    """How many pauses come before each meter's turn."""
    order, counts = np.argsort(y, kind="stable"), np.bincount(y)
    turn = np.empty(len(y))
    turn[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return np.searchsorted(PAUSES, turn / counts[y], side="right")


def train_online(
    start: Settings | HierarchicalScorer, fleet: Fleet, y: Ints, n_classes: int, seed: int | None
) -> tuple[HierarchicalScorer, Bools, Floats]:
    """Offer meters to their classes in the fleet's order.

    Returns the scorer, which meters joined a library, and log scores of meters from before their
    turn (NaN for the rest). ``seed`` picks those meters, or none if it is None; the scorer does
    not depend on it. New classes take the next numbers, and a scorer to start from is updatable.
    """
    classes, sizes = [ClassModel()] * n_classes, np.zeros((n_classes, 3))
    offered: Ints = np.zeros(0, dtype=np.int64)
    if isinstance(start, Settings):
        settings = start
    else:
        settings, offered = start.settings, start.offered
        classes[: start.n_classes], sizes[: start.n_classes] = start.classes, start.sizes
    own_sizes = log_sizes(fleet)
    digests = _digests(fleet, y)
    fresh = np.flatnonzero(~np.isin(digests, offered))
    stages = _stages(y[fresh])
    joined = np.zeros(len(fleet), dtype=bool)
    held_out = np.full((len(fleet), n_classes), np.nan)
    for stage in np.unique(stages):
        meters = fresh[stages == stage]
        if seed is not None and all(each.detectors for each in classes):
            picked = np.sort(np.random.default_rng(seed).permutation(meters)[:MOST_HELD_OUT])
            so_far = HierarchicalScorer(settings, tuple(classes), sizes)
            held_out[picked] = np.concatenate(fleet[picked].map(so_far.scores, "Checking"))
        members = {number: meters[y[meters] == number] for number in np.unique(y[meters])}
        tasks = [(classes[number], fleet[own]) for number, own in members.items()]
        results = parallel_map(partial(_offer_to_class, settings), tasks, "Training")
        for (number, own), result in zip(members.items(), results, strict=True):
            classes[number], joined[own] = result
        sizes = sizes + size_sums(own_sizes[meters], y[meters], n_classes)
    scorer = HierarchicalScorer(settings, tuple(classes), sizes, np.union1d(offered, digests))
    return scorer, joined, held_out


def fit_hierarchical(
    method: str, fleet: Fleet, y: Ints, n_classes: int, *, seed: int, updatable: bool
) -> tuple[Scorer, Floats]:
    """Train one of ``METHODS``. Returns the scorer and held-out scores to calibrate it on."""
    scorer, _, held_out = train_online(METHODS[method], fleet, y, n_classes, seed)
    if not updatable:
        bare = tuple(replace(each, libraries=()) for each in scorer.classes)
        scorer = HierarchicalScorer(scorer.settings, bare, scorer.sizes)
    return scorer, held_out
