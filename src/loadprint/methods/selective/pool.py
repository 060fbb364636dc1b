"""Hold rows out, balance the rest, train a pool of members on them and judge it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from loadprint.arrays import Array, Bools, Floats, Ints, offsets_of
from loadprint.methods.forest import Forest
from loadprint.methods.selective.members import Kind, Lesson, train_members
from loadprint.methods.selective.vote import Inputs, Member, Vote, spreads


def hold_out(y: Ints, groups: Array | None, share: float, random: np.random.RandomState) -> Bools:
    """Pick about this share of each class's groups, whole, and leave every class in training."""
    group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    # A group of mixed rows is dealt out under its rarest class.
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    stratum = np.full(group.max() + 1, len(rarity))
    np.minimum.at(stratum, group, rarity[y])
    sizes = np.bincount(stratum)
    order = np.lexsort((random.random_sample(len(stratum)), stratum))
    place = order.argsort() - offsets_of(sizes)[stratum]
    held = place < np.floor(share * sizes + 0.25)[stratum]  # at a quarter: 0 of 2, 1 of 3
    held[group[~np.isin(y, y[~held[group]])]] = False
    return held[group]


@dataclass(frozen=True, eq=False)
class Pool:
    """Trained members, before any is chosen."""

    inputs: Inputs
    members: list[Member]
    lesson: Lesson
    held_out: Bools  # (rows,)
    right: Bools  # (members, held-out rows)
    sampler: Any

    def vote(self, chosen: Ints, hard: bool = False) -> Vote:
        """The vote of these members, once each tree has counted all rows into its leaves.

        That wins back most of what holding rows out and bootstrapping cost, and keeps the splits.
        """
        rows = np.concatenate([self.lesson.rows, self.lesson.held_rows])
        y = np.concatenate([self.lesson.y, self.lesson.held_y])
        members = [self.members[each] for each in chosen]
        final = [m.recounted(rows, y) if isinstance(m, Forest) else m for m in members]
        return Vote(self.inputs, tuple(final), hard)


def train_pool(
    kind: Kind,
    rows: Floats,
    y: Ints,
    groups: Array | None,
    *,
    n_classes: int,
    n_members: int,
    sampler: Any,
    held_share: float,
    random: np.random.RandomState,
    jobs: int | None = None,
) -> Pool:
    """Train members on rows that ``sampler``, if any, has balanced. It sees no held-out row."""
    held = hold_out(y, groups, held_share, random)
    sampler_seed, *seeds = random.randint(2**31 - 1, size=n_members + 1).tolist()
    taught, taught_y = rows[~held], y[~held]
    inputs = kind.inputs(taught)
    if sampler is not None:
        sampler = clone(sampler)
        if sampler.get_params().get("random_state", 0) is None:
            sampler.set_params(random_state=sampler_seed)
        # On one scale, so that no column rules the distances by its unit alone.
        spread = spreads(taught)
        balanced, taught_y = sampler.fit_resample(taught / spread, taught_y)
        taught = (balanced * spread).astype(rows.dtype)
    lesson = Lesson(inputs(taught), taught_y, inputs(rows[held]), y[held], n_classes)
    members = train_members(kind, lesson, seeds, jobs)
    right = np.zeros((n_members, held.sum()), dtype=bool)
    if held.any():
        right[:] = [m.probabilities(lesson.held_rows).argmax(axis=1) == y[held] for m in members]
    return Pool(inputs, members, lesson, held, right, sampler)
