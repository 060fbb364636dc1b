"""What each part of `auto` adds, and what was tried and left out.

Every row is one change to a bare learner: ridge on the whole history's fingerprint, with class
weights and a scale for each class, and without size or altered views.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

import loadprint as lp
from benchmarks.common import dataset, publish
from benchmarks.held_out import answers, examples, figure, history, splits
from loadprint.arrays import softmax
from loadprint.methods.calibration import assumed_shares, fit_scaling
from loadprint.methods.fingerprint.auto import FREEDOM
from loadprint.methods.fingerprint.describe import fingerprint
from loadprint.methods.fingerprint.features import GROUPS, unit_range
from loadprint.methods.fingerprint.ridge import fit_ridge
from loadprint.methods.folds import dealt_folds
from loadprint.methods.patterns.shapes import day_shapes, fit_shapes, nearest
from loadprint.methods.selective.selection import select_as_published
from loadprint.models.hierarchical import fit_hierarchical

TESTS = (
    ("genome", "known", "macro_f1"),
    ("genome", "unseen", "macro_f1"),
    ("reopt", "unseen", "accuracy"),
)
GROUP_OF = np.repeat(list(GROUPS), list(GROUPS.values()))


class Fold(NamedTuple):
    name: str
    seed: int
    train: np.ndarray
    test: np.ndarray
    y: np.ndarray  # of the training meters

    @property
    def views(self) -> np.ndarray:
        return examples(self.name, self.seed).views[-1].features.astype(np.float32)


def _ridge(
    rows: np.ndarray,
    y: np.ndarray,
    weights: tuple[float, ...] = (1,),
    balanced: bool = True,
    freedom: float = FREEDOM,
) -> tuple[Callable[[np.ndarray], np.ndarray], np.ndarray]:
    """A function from fingerprints to probabilities, and the held-out probabilities."""
    shares = assumed_shares(np.bincount(y))
    ridge, held_out = fit_ridge(
        rows[:, : len(weights)], y, len(shares), np.array(weights), balanced=balanced
    )
    weight, extra, bias, _ = fit_scaling(held_out[:, :1, :, None], y, shares, freedom)

    def scaled(scores: np.ndarray) -> np.ndarray:
        return softmax(scores * (weight + extra) + bias + np.log(shares))

    return lambda features: scaled(ridge.scores(features)), scaled(held_out[:, 0])


def bare(fold: Fold, without: str = "", **options: object) -> np.ndarray:
    views = fold.views[..., without != GROUP_OF]
    return _ridge(views[fold.train], fold.y, **options)[0](views[fold.test, 0])


def added(extra: Callable[[Fold], np.ndarray], fold: Fold) -> np.ndarray:
    rows = np.hstack([fold.views[:, 0], extra(fold)], dtype=np.float32)
    return _ridge(rows[fold.train, None], fold.y)[0](rows[fold.test])


def tnpe_scores(fold: Fold) -> np.ndarray:
    """Each meter's scores come from libraries that have not seen it."""
    fleet, count = dataset(fold.name)[0], fold.y.max() + 1
    scores = np.zeros((len(fleet), count))
    parts = [(seen, fold.train[unseen]) for seen, unseen in dealt_folds(fold.y, 3)]
    for seen, scored in [*parts, (np.ones(len(fold.y), dtype=bool), fold.test)]:
        taught = fleet[fold.train[seen]]
        scorer, _ = fit_hierarchical(
            "h-tnpe-bayes", taught, fold.y[seen], count, seed=0, updatable=False
        )
        scores[scored] = scorer.scores(fleet[scored])
    return np.tile(scores - scores.mean(axis=1, keepdims=True), 4)  # or ridge would barely see them


def pattern_shares(fold: Fold) -> np.ndarray:
    fleet = dataset(fold.name)[0]
    centres = fit_shapes(day_shapes(fleet[fold.train].values[::10]), 24, fold.seed)
    kinds = nearest(day_shapes(fleet.values), centres) + 24 * fleet.is_weekend
    return np.sqrt(fleet.meter_means(np.eye(48, dtype=np.float32)[kinds]))


def convolutions(fold: Fold) -> np.ndarray:
    """300 of MiniRocket's kind of kernel, run round the mean week."""
    rng, kernels = np.random.default_rng(fold.seed), np.zeros((300, 168))
    for kernel in kernels:
        kernel[np.arange(9) * int(2 ** rng.uniform(0, 4.3))] = rng.permutation([2] * 3 + [-1] * 6)
    week = np.fft.rfft(unit_range(examples(fold.name, fold.seed).week))
    return (np.fft.irfft(week[:, None] * np.fft.rfft(kernels)) > rng.normal(0, 0.8, (300, 1))).mean(
        2
    )


def gsdc(fold: Fold) -> np.ndarray:
    rows = fold.views[:, 0]
    rows = (rows - rows[fold.train].mean(axis=0)) / (rows[fold.train].std(axis=0) + 1e-3)
    more, y = lp.GSDC(1.0, random_state=fold.seed).fit_resample(rows[fold.train], fold.y)
    return _ridge(more[:, None].astype(np.float32), y, balanced=False)[0](rows[fold.test])


def _trees(fold: Fold, columns: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    rows = fold.views[:, 0, columns]
    trees = ExtraTreesClassifier(
        count, class_weight="balanced", bootstrap=True, oob_score=True, random_state=fold.seed
    )
    trees.fit(rows[fold.train], fold.y)
    return trees.predict_proba(rows[fold.test]), trees.oob_decision_function_


def with_trees(fold: Fold) -> np.ndarray:
    return bare(fold) + _trees(fold, GROUP_OF != "", 200)[0]


def selected(fold: Fold) -> np.ndarray:
    """Ridge and trees on each group of features and on all but each; CPS and OSI choose."""
    members = []
    for columns in [(group == GROUP_OF) == only for group in GROUPS for only in (True, False)]:
        views = fold.views[..., columns]
        predict, held_out = _ridge(views[fold.train], fold.y)
        members += [(predict(views[fold.test, 0]), held_out), _trees(fold, columns, 80)]
    right = np.array([held_out.argmax(axis=1) == fold.y for _, held_out in members])
    kept = select_as_published(
        right, fold.y, penalty=1, n_folds=5, min_folds=3, seed=fold.seed
    ).kept
    return sum(members[member][0] for member in kept)


@cache
def _month(name: str, seed: int) -> np.ndarray:
    return fingerprint(history(28)(dataset(name)[0], np.random.default_rng(seed))).features


def year_model_on_a_month(fold: Fold) -> np.ndarray:
    return _ridge(fold.views[fold.train], fold.y)[0](_month(fold.name, fold.seed)[fold.test])


CHANGES = {
    "The bare learner": bare,
    **{f"without the features of `{group}`": partial(bare, without=group) for group in GROUPS},
    "without class weights": partial(bare, balanced=False),
    "without a scale for each class": partial(bare, freedom=0),
    "with views an hour off (kept)": partial(bare, weights=(1, 0.15, 0.15)),
    "with those and a solar view (kept)": partial(bare, weights=(1, 0.15, 0.15, 0.3)),
    "with GSDC in place of class weights": gsdc,
    "with H-TNPE-Bayes scores": partial(added, tnpe_scores),
    "with shares of 24 patterns": partial(added, pattern_shares),
    "with random convolutions of the mean week": partial(added, convolutions),
    "averaged with 200 extra trees": with_trees,
    "CPS and OSI over 20 unlike members": selected,
}


def _score(learner: Callable[[Fold], np.ndarray], name: str, sites: str, metric: str) -> float:
    y, scores = np.unique(dataset(name)[1], return_inverse=True)[1], []
    for seed, folds in splits(name, sites)[: None if sites == "known" else 1]:
        said = np.empty_like(y)
        for train, test in folds:
            said[test] = learner(Fold(name, seed, train, test, y[train])).argmax(axis=1)
        scores.append(lp.score_labels(y, said)[metric])
    return float(np.mean(scores))


def main() -> None:
    rows = [["`auto` as shipped", *(figure(answers(n, s), metric) for n, s, metric in TESTS)]]
    rows += [
        [change, *(_score(learner, *test) for test in TESTS)] for change, learner in CHANGES.items()
    ]
    header = ["Learner", "genome known, macro-F1", "genome unseen, macro-F1", "reopt, accuracy"]
    publish("ablation", header, rows)
    months = [
        [
            "Trained on windows, as shipped",
            figure(answers("genome", "known", history(28)), "accuracy"),
        ],
        [
            "The bare learner, trained on whole years",
            _score(year_model_on_a_month, "genome", "known", "accuracy"),
        ],
    ]
    publish("ablation-windows", ["genome, known sites, 28 days", "Accuracy"], months)
