"""Choose members with CPS and then OSI, from nothing but which held-out rows each got right."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats, Ints
from loadprint.methods.selective import cps, osi


@dataclass(frozen=True, eq=False)
class Selection:
    """What each stage kept, and the figures that it went by. Members are numbered from 0."""

    accuracy: Floats  # (members,), on the held-out rows
    pruning: cps.Pruning
    pruned: Ints  # the members that CPS passed on
    kept: Ints  # those of them that vote; forward selection lists them in its order
    weights: Floats | None = None  # (folds, pruned): OSI's weights, under the paper's rule
    losses: Floats | None = None  # (kept,): the mean loss as forward selection added each

    def table(self) -> pl.DataFrame:
        """One row for each member, with what became of it and why."""
        members = np.arange(len(self.accuracy))
        exemplar = self.pruning.exemplar
        delegate = dict(zip(exemplar[self.pruned], self.pruned, strict=True))
        reasons = {m: f"redundant: errs like member {delegate[exemplar[m]]}" for m in members}
        if self.weights is None:
            reasons |= dict.fromkeys(self.pruned, "others lowered the loss more")
            reasons |= {m: f"choice {n} of forward selection" for n, m in enumerate(self.kept, 1)}
        else:
            for member, folds in zip(self.pruned, (self.weights > 0).sum(axis=0), strict=True):
                reasons[member] = f"has weight in {folds} of {len(self.weights)} folds"
        return pl.DataFrame(
            {
                "member": members,
                "accuracy": self.accuracy,
                "exemplar": exemplar,
                "passed_cps": np.isin(members, self.pruned),
                "kept": np.isin(members, self.kept),
                "reason": list(reasons.values()),
            }
        )


def select_as_published(
    right: Bools, y: Ints, *, penalty: float, n_folds: int, min_folds: int, seed: int
) -> Selection:
    """Keep the exemplars at the knee that have a weight in ``min_folds`` folds or more.

    If none has, those that come closest are kept.
    """
    pruning = cps.prune(right, y)
    pruned = pruning.exemplars
    weights = osi.fold_weights(right[pruned], y, n_folds, penalty, seed)
    folds = (weights > 0).sum(axis=0)
    kept = pruned[folds >= min(min_folds, folds.max())]
    return Selection(right.mean(axis=1), pruning, pruned, kept, weights=weights)


def select_forward(right: Bools, y: Ints, most: int) -> Selection:
    """Pass on each cluster's most accurate member, then fill the vote by OSI's loss.

    OSI's weights suit a weighted vote, but members vote as equals; this scores the equal vote.
    """
    pruning = cps.prune(right, y, at_least=2 * most)
    accuracy = right.mean(axis=1)
    ranked = np.argsort(-accuracy, kind="stable")
    repeats = np.ones(len(ranked), dtype=bool)
    repeats[np.unique(pruning.exemplar[ranked], return_index=True)[1]] = False
    # On a few rows members look alike by chance, so the vote is filled even from one cluster.
    count = max(len(pruning.exemplars), most)
    pruned = np.sort(ranked[repeats.argsort(kind="stable")[:count]])
    order, losses = osi.forward_selection(right[pruned], most)
    return Selection(accuracy, pruning, pruned, pruned[order], losses=losses)
