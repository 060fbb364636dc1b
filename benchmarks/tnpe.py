"""Rerun the H-TNPE-Bayes paper's Tables 2 and 5 and Figure 8, and measure robustness.

Set LOADPRINT_OPENEI to a folder of the full OpenEI download to print the same tables for it.
"""

import logging
import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.metrics import f1_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import loadprint as lp
from benchmarks.common import DATA, dataset, known_sites, publish, unseen_sites
from loadprint.arrays import Array
from loadprint.fleet.fleet import Fleet
from loadprint.models.hierarchical import METHODS

BAYES = ["pca-bayes", "tnpe-bayes", "h-pca-bayes", "h-tnpe-bayes"]
#: Table 2 of the paper, in per cent: ELM, then the methods above. Other types score 100 in all.
PAPER = {
    "FullServiceRestaurant": (95, 100, 100, 100, 100),
    "Hospital": (98, 99, 99, 98, 99),
    "LargeHotel": (79, 100, 99, 100, 100),
    "LargeOffice": (96, 97, 99, 96, 100),
    "MediumOffice": (81, 100, 100, 98, 99),
    "OutPatient": (100, 100, 97, 100, 100),
    "PrimarySchool": (100, 100, 100, 99, 100),
    "QuickServiceRestaurant": (94, 100, 100, 100, 100),
    "SecondarySchool": (45, 32, 89, 71, 99),
    "SmallHotel": (93, 100, 100, 100, 100),
    "Stand-aloneRetail": (83, 95, 98, 95, 99),
    "StripMall": (88, 95, 97, 99, 99),
    "SuperMarket": (100, 93, 98, 100, 100),
    "Accuracy": (90.75, 94.44, 98.5, 97.25, 99.81),
    "Macro-F1": (91.69, 95.18, 98.06, 97.47, 98.06),
}
PAPER_SIMILARITY = (47.03, 69.45, 86.74, 95.63)  # Table 5
DRAWS = 5


def classifier(method: str) -> Any:
    return lp.HierarchicalBayesClassifier(**asdict(METHODS[method]))


def run_folds(fleet: Fleet, y: Array, folds: Any) -> tuple[dict[Any, Array], list[str]]:
    """Out-of-fold answers by method and scoring, and the share of days in each method's library."""
    folds = list(folds)
    answers, kept = defaultdict(lambda: np.empty_like(y)), defaultdict(list)
    answers["elm", "vote"] = cross_val_predict(lp.MeterClassifier(method="elm"), fleet, y, cv=folds)
    for method in BAYES:
        for train, test in folds:
            model = classifier(method).fit(fleet[train], y[train])
            kept[method].append(model.library_days_.sum() / fleet[train].judged().counts.sum())
            answers[method, "graded"][test] = model.predict(fleet[test])
            # Both scorings share their libraries, so one fit serves.
            counting = replace(model.scorer_, settings=replace(METHODS[method], scoring="count"))
            best = counting.scores(fleet[test].judged()).argmax(axis=1)
            answers[method, "count"][test] = model.classes_[best]
    return answers, [f"{np.mean(kept[method]):.0%}" for method in BAYES]


def table_2(name: str, y: Array, answers: dict[Any, Array], beside_paper: bool) -> None:
    def row(title: str, figure: Callable[[Array], float], digits: int) -> list[str]:
        ours = {key: f"{100 * figure(found):.{digits}f}" for key, found in answers.items()}
        cells = [ours["elm", "vote"], *(f"{ours[m, 'graded']} / {ours[m, 'count']}" for m in BAYES)]
        paper = PAPER.get(title, (100,) * 5)
        shown = [f"{cell} ({theirs})" for cell, theirs in zip(cells, paper, strict=True)]
        return [title, *(shown if beside_paper else cells)]

    rows = [row(c, lambda found, c=c: np.mean(found[y == c] == c), 0) for c in np.unique(y)]
    rows.append(row("Accuracy", lambda found: np.mean(found == y), 1))
    rows.append(row("Macro-F1", lambda found: f1_score(y, found, average="macro"), 1))
    publish(f"tnpe-{name}", ["Class", "elm", *BAYES], rows)


def table_5(name: str, fleet: Fleet, y: Array) -> list[list[str]]:
    """H under a detector that has seen one secondary school, over every choice of that school."""
    schools = np.flatnonzero(y == "SecondarySchool")[:20]
    others = fleet[np.flatnonzero(y == "PrimarySchool")[:20]]
    rows = [[f"{name}, other secondary schools"], [f"{name}, primary schools"]]
    for method in BAYES:
        like, unlike = [], []
        for one in schools:
            model = classifier(method).fit(fleet[[one]], y[[one]])
            like.append(model.similarity(fleet[schools[schools != one]]))
            unlike.append(model.similarity(others))
        for row, shares in zip(rows, (like, unlike), strict=True):
            row.append(f"{100 * np.mean(shares):.1f}")
    return rows


def spoiled(
    name: str, seed: int, missing: float = 0, noise: float = 0, scale: float = 1, shift: int = 0
) -> Fleet:
    """The data set with faults put into its readings, before they are read."""
    readings, rng = pl.read_parquet(DATA / name / "readings.parquet"), np.random.default_rng(seed)
    meter = readings["meter_id"].rank("dense").to_numpy() - 1
    factor = scale ** rng.uniform(-1, 1, meter.max() + 1)[meter]
    hours = shift * rng.choice([-1, 1], meter.max() + 1)[meter]
    changed = readings.with_columns(
        pl.col("timestamp") + pl.duration(hours=pl.lit(hours)),
        pl.col("kwh") * factor * rng.normal(1, noise, len(meter)),
    )
    return lp.read_fleet(changed.filter(rng.random(len(meter)) >= missing), stamp="start")


def robustness() -> None:
    faults = {
        "none": {},
        "10% of readings missing": {"missing": 0.1},
        "5% noise": {"noise": 0.05},
        "rescaled by 0.5 to 2": {"scale": 2},
        "those three together": {"missing": 0.1, "noise": 0.05, "scale": 2},
        "clock an hour early or late": {"shift": 1},
    }
    variants = {
        "defaults": {},
        'behaviours="auto"': {"behaviours": "auto"},
        "size=False": {"size": False},
        "shift=False": {"shift": False},
        'scoring="count"': {"scoring": "count"},
    }
    fleet, y, sites = dataset("reopt")
    folds = list(unseen_sites(sites))

    @cache
    def trained(variant: str, fold: int) -> Any:
        train = folds[fold][0]
        return lp.HierarchicalBayesClassifier(**variants[variant]).fit(fleet[train], y[train])

    def accuracy(variant: str, tested: Fleet) -> float:
        right = [trained(variant, n).predict(tested[t]) == y[t] for n, (_, t) in enumerate(folds)]
        return np.concatenate(right).mean()

    rows = []
    for fault, amounts in faults.items():
        draws = (spoiled("reopt", seed, **amounts) for seed in range(DRAWS if amounts else 1))
        scores = np.array([[accuracy(variant, each) for variant in variants] for each in draws])
        rows.append([fault, scores[:, 0].mean(), scores[:, 0].min(), *scores[:, 1:].mean(axis=0)])
    others = [f"`{variant}`" for variant in variants][1:]
    publish("tnpe-robustness", ["Fault", "Defaults", "Their worst draw", *others], rows)


def full_openei(folder: Path) -> tuple[Fleet, Array, list[str]]:
    """A file's name gives its building type, and its folder the weather station."""
    files = sorted(folder.rglob("RefBldg*New2004*.csv"))
    fleet = lp.read_fleet(files)
    y = fleet.ids.str.extract(r"RefBldg([A-Za-z-]+?)New2004").to_numpy()
    # An id starts with the folder only where files in several folders share a name.
    folders = {file.stem: file.parent.name for file in files}
    return fleet, y, [Path(each).parent.name or folders[each] for each in fleet.ids]


def main() -> None:
    logging.getLogger("loadprint").setLevel(logging.ERROR)
    similarity, kept = [["the paper's one pair", *map(str, PAPER_SIMILARITY)]], []
    for name in "openei", "reopt":
        fleet, y, sites = dataset(name)
        answers, shares = run_folds(fleet, y, unseen_sites(sites))
        table_2(name, y, answers, beside_paper=True)
        similarity += table_5(name, fleet, y)
        kept.append([name, *shares])
    fleet, y, _ = dataset("genome")
    answers, shares = run_folds(fleet, y, known_sites(y, seed=0))
    table_2("genome", y, answers, beside_paper=False)
    publish("tnpe-similarity", ["H in per cent", *BAYES], similarity)
    publish("tnpe-library", ["Days kept", *BAYES], [*kept, ["genome", *shares]])
    robustness()
    if folder := os.environ.get("LOADPRINT_OPENEI"):
        fleet, y, sites = full_openei(Path(folder))
        answers, shares = run_folds(fleet, y, GroupKFold(2).split(y, groups=sites))
        table_2("full-openei", y, answers, beside_paper=True)
        publish("tnpe-full-similarity", ["H in per cent", *BAYES], table_5("full", fleet, y))
        publish("tnpe-full-library", ["Days kept", *BAYES], [["full", *shares]])
