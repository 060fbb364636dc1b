"""Out-of-fold models and answers of `auto`, for the accuracy, trust and ablation benchmarks."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from benchmarks.common import dataset, known_sites, unseen_sites
from loadprint.methods.fingerprint.views import window
from loadprint.models.examples import gather
from loadprint.models.training import fit_model

SEEDS = (0, 1, 2)
logging.getLogger("loadprint").setLevel(logging.ERROR)


def splits(name: str, sites: str) -> list[tuple[int, list[tuple[np.ndarray, np.ndarray]]]]:
    """Each seed with its five folds. Unseen sites have the same folds under every seed."""
    _, y, site = dataset(name)
    return [
        (seed, list(known_sites(y, seed) if sites == "known" else unseen_sites(site)))
        for seed in SEEDS
    ]


@cache
def examples(name: str, seed: int) -> Any:
    fleet, y, _ = dataset(name)
    gathered = gather(fleet, y, ("auto",), seed=seed)[0]
    assert len(gathered) == len(fleet)
    return gathered


@cache
def fold_models(name: str, sites: str) -> list[list[tuple[Any, np.ndarray]]]:
    """For each seed, each fold's model and the meters that it has not seen."""
    return [
        [(fit_model(examples(name, seed)[train], "auto", seed), test) for train, test in folds]
        for seed, folds in splits(name, sites)
    ]


def answers(
    name: str, sites: str, alter: Callable[[Any, Any], Any] | None = None, shares: Any = None
) -> list[pl.DataFrame]:
    """For each seed, every meter's out-of-fold answer with its ``recorded`` class and ``site``.

    ``alter(fleet, rng)`` changes the test meters only.
    """
    fleet, y, site = dataset(name)
    tables = []
    for seed, models in zip(SEEDS, fold_models(name, sites), strict=True):
        tested = alter(fleet, np.random.default_rng(seed)) if alter else fleet
        parts = [model.classify(tested[test], shares) for model, test in models]
        table = pl.concat(parts, how="diagonal").sort("meter_id")
        tables.append(
            table.with_columns(recorded=pl.Series(y.tolist()), site=pl.Series(site.tolist()))
        )
    return tables


def history(days: int) -> Callable[[Any, Any], Any]:
    """One window of each meter, starting on a random day."""
    return lambda fleet, rng: window(fleet, days, rng.random(len(fleet)))


def figure(tables: list[pl.DataFrame], name: str) -> float:
    """The mean over seeds of one of ``score_labels``' figures."""
    from loadprint import score_labels

    return float(np.mean([score_labels(t["recorded"], t["label"])[name] for t in tables]))
