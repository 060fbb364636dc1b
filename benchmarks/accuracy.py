"""`auto` beside both peer routes, on the same folds."""

import numpy as np

import loadprint as lp
from benchmarks import peers
from benchmarks.common import DATA, dataset, publish
from benchmarks.held_out import answers, figure, history, splits

TESTS = (
    ("genome", "known", "macro_f1"),
    ("genome", "unseen", "macro_f1"),
    ("reopt", "unseen", "accuracy"),
    ("openei", "unseen", "accuracy"),
)
NAMES = {"macro_f1": "macro-F1", "accuracy": "accuracy"}


def _peer(name: str, sites: str, metric: str, rows: np.ndarray, tested: np.ndarray) -> float:
    y, scores = dataset(name)[1], []
    for _, folds in splits(name, sites)[: None if sites == "known" else 1]:
        said = np.empty_like(y)
        for train, test in folds:
            said[test] = peers.minirocket().fit(rows[train], y[train]).predict(tested[test])
        scores.append(lp.score_labels(y, said)[metric])
    return float(np.mean(scores))


def _mean_weeks(fleet: lp.Fleet) -> np.ndarray:
    """What the fast route would make of these meters."""
    sums = np.zeros((len(fleet), 7, 24))
    np.add.at(sums, (fleet.owners, fleet.week_positions), fleet.values)
    days = np.bincount(fleet.owners * 7 + fleet.week_positions, minlength=len(fleet) * 7)
    weeks = (sums / np.maximum(days, 1).reshape(-1, 7, 1)).reshape(-1, 168)
    return weeks / weeks.mean(axis=1, keepdims=True)


def main() -> None:
    rows: list[list[object]] = []
    for name, sites, metric in TESTS:
        inputs = [read(DATA / name / "readings.parquet")[1] for read in peers.ROUTES.values()]
        theirs = [_peer(name, sites, metric, each, each) for each in inputs]
        rows.append(
            [
                f"{name}, {sites} sites, {NAMES[metric]}",
                figure(answers(name, sites), metric),
                *theirs,
            ]
        )
    for name, sites, days in (
        ("genome", "known", 28),
        ("genome", "known", 14),
        ("reopt", "unseen", 14),
    ):
        # The peer trains on windows too, which serves it better than whole years.
        taught, tested = (
            _mean_weeks(history(days)(dataset(name)[0], np.random.default_rng(s))) for s in (9, 0)
        )
        ours = figure(answers(name, sites, history(days)), "accuracy")
        theirs = [_peer(name, sites, "accuracy", taught, tested), "needs 50 weeks"]
        rows.append([f"{name}, {sites} sites, {days} days, accuracy", ours, *theirs])
    publish("accuracy", ["Test", "loadprint", "Fast route", "Usual route"], rows)
