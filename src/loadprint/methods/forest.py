"""Decision trees as flat arrays, which predict without scikit-learn."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from loadprint.arrays import Floats, Ints, offsets_of
from loadprint.stored import require, require_floats, require_indices

_WALKS_AT_ONCE = 65_536  # (row, tree) pairs: keeps the working arrays in cache


@dataclass(frozen=True, eq=False)
class Forest:
    """Trees whose nodes share one numbering. A leaf's children are the leaf itself."""

    n_features: int
    roots: Ints  # (trees,)
    feature: Ints  # (nodes,)
    threshold: Floats  # (nodes,): a row above it goes to the second child
    children: Ints  # (nodes, 2)
    shares: Floats  # (nodes, classes), zero except in leaves

    def __post_init__(self) -> None:
        nodes = len(self.feature)
        require_indices(self.roots, nodes, None)
        require_indices(self.feature, self.n_features, nodes)
        require_floats(self.threshold, nodes)
        require_indices(self.children, nodes, nodes, 2)
        require_floats(self.shares, nodes, None)
        ahead = self.children - np.arange(nodes)[:, None]
        require(((ahead > 0).all(axis=1) | (ahead == 0).all(axis=1)).all(), "trees without loops")
        require(len(self.roots), "a tree")
        whole = np.allclose(self.shares.sum(axis=1), ahead[:, 0] == 0, atol=1e-3)
        require(whole and self.shares.min() >= 0, "shares that sum to 1 in each leaf")

    @classmethod
    def from_trees(cls, trees: Sequence[Any], n_classes: int) -> Forest:
        """Flatten scikit-learn trees that were fitted on class numbers below ``n_classes``."""
        starts = offsets_of(np.array([each.tree_.node_count for each in trees]))
        children = np.empty((starts[-1], 2), dtype=np.int32)
        shares = np.zeros((starts[-1], n_classes), dtype=np.float32)
        for start, each in zip(starts, trees, strict=False):
            tree = each.tree_
            own = np.arange(tree.node_count)[:, None]
            pairs = np.stack([tree.children_left, tree.children_right], axis=1)
            leaf = pairs[:, :1] < 0
            children[start + own[:, 0]] = start + np.where(leaf, own, pairs)
            shares[start + own, each.classes_.astype(int)] = tree.value[:, 0] * leaf
        feature = np.concatenate([each.tree_.feature for each in trees]).clip(0).astype(np.int32)
        exact = np.concatenate([each.tree_.threshold for each in trees])
        # Rounding down keeps every comparison with a float32 row as it was.
        near = exact.astype(np.float32)
        threshold = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
        return cls(trees[0].n_features_in_, starts[:-1], feature, threshold, children, shares)

    @property
    def n_classes(self) -> int:
        return self.shares.shape[1]

    def leaves(self, rows: Floats) -> Ints:
        """The leaf that each row reaches in each tree: shape (rows, trees)."""
        # Rows are read in the order in which they lie, since a copy costs as much as a tree.
        by_column = rows.flags.f_contiguous
        flat = rows.astype(np.float32, copy=False).ravel("F" if by_column else "C")
        row_step, column_step = (1, len(rows)) if by_column else (self.n_features, 1)
        # A walk's place is twice its node's number, so adding the test's outcome finds the child.
        column = np.repeat(self.feature.astype(np.intp) * column_step, 2)
        threshold = np.repeat(self.threshold, 2)
        onward = 2 * self.children.ravel().astype(np.intp)
        trees = len(self.roots)
        reached = np.empty(len(rows) * trees, dtype=np.intp)
        at_once = -(-_WALKS_AT_ONCE // trees)
        for first in range(0, len(rows), at_once):
            some = np.arange(first, min(first + at_once, len(rows)))
            walks = np.arange(first * trees, (first + len(some)) * trees)
            row_start = np.repeat(some * row_step, trees)
            place = np.tile(2 * self.roots.astype(np.intp), len(some))
            while len(walks):
                for _ in range(4):  # dropping finished walks costs more than a step
                    value = flat.take(row_start + column.take(place))
                    place = onward.take(place + (value > threshold.take(place)))
                reached[walks] = place
                going = np.flatnonzero(onward.take(place) != place)
                walks, row_start, place = (
                    walks.take(going),
                    row_start.take(going),
                    place.take(going),
                )
        return (reached >> 1).reshape(len(rows), trees)

    def probabilities(self, rows: Floats) -> Floats:
        """The trees' mean class shares: shape (rows, classes)."""
        return self.shares.take(self.leaves(rows).T, axis=0).mean(axis=0)

    def recounted(self, rows: Floats, y: Ints) -> Forest:
        """The same splits, with each leaf's shares counted over these rows if any reach it."""
        cells = self.leaves(rows) * self.n_classes + y[:, None]
        counts = np.bincount(cells.ravel(), minlength=self.shares.size).reshape(self.shares.shape)
        totals = counts.sum(axis=1, keepdims=True)
        shares = np.where(totals > 0, counts / np.maximum(totals, 1), self.shares)
        return replace(self, shares=shares.astype(np.float32))
