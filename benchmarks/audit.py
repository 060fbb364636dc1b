"""Spoil labels, and see how many of the top leads are the spoiled ones, beside cleanlab."""

import logging
from collections.abc import Iterator

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import loadprint as lp
from benchmarks.common import dataset, known_sites, publish
from loadprint.arrays import Array
from loadprint.methods.fingerprint.describe import fingerprint

DRAWS = 20
#: Data set, the class into which errors run (None for random swaps), and whether that is said.
CASES = {
    "genome, random swaps": ("genome", None, False),
    "reopt, random swaps": ("reopt", None, False),
    "genome, others recorded as dormitories": ("genome", "UnivDorm", False),
    "genome, others recorded as offices": ("genome", "Office", False),
    "genome, others recorded as dormitories, `--recorded`": ("genome", "UnivDorm", True),
}


def spoiled(y: Array, into: str | None, rng: np.random.Generator) -> Array:
    """The labels with a tenth of them made wrong."""
    wrong = y.copy()
    for meter in rng.choice(np.flatnonzero(y != into), round(len(y) / 10), replace=False):
        wrong[meter] = into or rng.choice(np.setdiff1d(y, y[meter]))
    return wrong


def cleanlab_orders(features: Array, labels: Array, seed: int) -> Iterator[Array]:
    """Meters from most to least suspect, by two of cleanlab's scores, on our fingerprints."""
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))
    folds = known_sites(labels, seed)
    chances = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
    numbers = np.unique(labels, return_inverse=True)[1]
    for method in "self_confidence", "normalized_margin":
        yield np.argsort(get_label_quality_scores(numbers, chances, method=method))


def case_row(name: str, into: str | None, said: bool) -> list[float]:
    fleet, y, _ = dataset(name)
    features, top = fingerprint(fleet.judged()).features, round(len(y) / 20)
    shares, flagged, caught = [], 0, 0
    for seed in range(DRAWS):
        labels = spoiled(y, into, np.random.default_rng(seed))
        leads = lp.audit(fleet, labels, recorded=into if said else None, seed=seed)
        ours, wrong = fleet.ids.search_sorted(leads["meter_id"]).to_numpy(), labels != y
        theirs = [
            o[labels[o] == into] if said else o for o in cleanlab_orders(features, labels, seed)
        ]
        shares.append([wrong[order[:top]].mean() for order in (ours, *theirs)])
        flagged += leads["flagged"].sum()
        caught += wrong[ours[leads["flagged"].to_numpy()]].sum()
    return [*np.mean(shares, axis=0), caught / flagged, caught / DRAWS / wrong.sum()]


def main() -> None:
    logging.getLogger("loadprint").setLevel(logging.ERROR)
    header = [
        "Errors",
        "`audit`",
        "cleanlab, self-confidence",
        "cleanlab, margin",
        "Flags that are errors",
        "Errors that are flagged",
    ]
    publish("audit", header, [[title, *case_row(*case)] for title, case in CASES.items()])
