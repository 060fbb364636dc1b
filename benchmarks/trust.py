"""Whether `auto` knows when it is wrong, and how it stands up to real fleets' faults."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

import loadprint as lp
from benchmarks.common import dataset, publish
from benchmarks.held_out import SEEDS, answers, examples, figure, history, splits
from loadprint.models.training import fit_model
from loadprint.workflows.evaluate.result import calibration_bins

RIGHT = pl.col("label") == pl.col("recorded")
COVERED = pl.col("candidates").str.split("|").list.contains(pl.col("recorded"))
IN_UTC = pl.col("site").is_in(["B", "D"])
IN_STANDARD_TIME = pl.col("site").is_in(["G", "L", "S"])


def _mean(tables: list[pl.DataFrame], value: pl.Expr) -> float:
    return float(pl.concat(tables).select(value.mean()).item() or 0)


def _is(status: str) -> pl.Expr:
    return pl.col("status") == status


def _calibration_error(table: pl.DataFrame) -> float:
    right = table.select(RIGHT).to_series().to_numpy().astype(float)
    return calibration_bins(table["probability"].to_numpy(), right, np.ones(len(right)))[1]


def _honesty(title: str, tables: list[pl.DataFrame]) -> list[object]:
    by_class = pl.concat(tables).group_by("recorded").agg(covered=COVERED.mean())
    return [
        title,
        figure(tables, "accuracy"),
        float(np.mean([_calibration_error(table) for table in tables])),
        _mean(tables, COVERED),
        by_class["covered"].min(),
        f"{_mean(tables, pl.col('candidates').str.split('|').list.len()):.2f}",
        _mean(tables, _is("ok")),
        _mean(tables, RIGHT.filter(_is("ok"))),
    ]


def _wrong_hours(count: int, rng: np.random.Generator) -> np.ndarray:
    return rng.integers(4, 9, count) * rng.choice([-1, 1], count)


def _wrong_clocks(fleet: lp.Fleet, rng: np.random.Generator) -> lp.Fleet:
    meters = zip(
        np.split(fleet.values, fleet.offsets[1:-1]), _wrong_hours(len(fleet), rng), strict=True
    )
    return replace(fleet, values=np.concatenate([np.roll(days, hours) for days, hours in meters]))


def _solar(fleet: lp.Fleet, rng: np.random.Generator) -> lp.Fleet:
    """Panels that make 30% of the load, on another model of the sun than training uses."""
    season = 1 + 0.5 * np.sin(2 * np.pi * (fleet.day_numbers - 80) / 365.25)
    bell = np.sin(np.pi * (np.arange(24) - 5.5) / 13).clip(0) ** 2
    sun = np.outer(season * rng.uniform(0.2, 1, len(season)), bell)
    size = 0.3 * fleet.meter_means(fleet.values.sum(axis=1)) / fleet.meter_means(sun.sum(axis=1))
    return replace(
        fleet, values=(fleet.values - sun * size[fleet.owners, None]).clip(0).astype("f4")
    )


def _southern(fleet: lp.Fleet, _: Any) -> lp.Fleet:
    return replace(fleet, days=fleet.days.with_columns(pl.col("date") + timedelta(weeks=26)))


def _dormitories(tables: list[pl.DataFrame]) -> float:
    dorm = pl.col("recorded") == "UnivDorm"
    return 0.95 * _mean(tables, RIGHT.filter(dorm)) + 0.05 * _mean(tables, RIGHT.filter(~dorm))


def _unknown_classes() -> tuple[float, float]:
    """Leave each class out in turn: the shares of it, and of the rest, called unfamiliar."""
    (fleet, y, _), tables = dataset("reopt"), []
    for absent in np.unique(y):
        for train, test in splits("reopt", "unseen")[0][1]:
            model = fit_model(examples("reopt", 0)[train[y[train] != absent]], "auto", 0)
            tables.append(
                model.classify(fleet[test])[["status"]].with_columns(absent=y[test] == absent)
            )
    odd, absent = _is("unfamiliar"), pl.col("absent")
    return _mean(tables, odd.filter(absent)), _mean(tables, odd.filter(~absent))


def _three_a_class(name: str) -> float:
    (fleet, y, _), scores = dataset(name), []
    for draw in range(10):
        rng = np.random.default_rng(draw)
        taught = np.zeros(len(y), dtype=bool)
        for label in np.unique(y):
            taught[rng.choice(np.flatnonzero(y == label), 3, replace=False)] = True
        said = fit_model(examples(name, 0)[taught], "auto", 0).classify(fleet[~taught])["label"]
        scores.append(lp.score_labels(y[~taught], said)["macro_f1"])
    return float(np.mean(scores))


def main() -> None:
    clean = answers("genome", "known")
    header = [
        "genome",
        "Accuracy",
        "Calibration error",
        "Sets cover",
        "Worst class",
        "Set size",
        "Share ok",
        "Accuracy if ok",
    ]
    rows = [_honesty("known sites", clean), _honesty("unseen sites", answers("genome", "unseen"))]
    rows += [
        _honesty(f"known sites, {n} days", answers("genome", "known", history(n)))
        for n in (91, 28, 14)
    ]
    publish("trust", header, rows)

    moved, sunny = answers("genome", "known", _wrong_clocks), answers("genome", "known", _solar)
    wrong = [_wrong_hours(len(clean[0]), np.random.default_rng(seed)) for seed in SEEDS]
    moved = [table.with_columns(wrong=hours) for table, hours in zip(moved, wrong, strict=True)]
    caught, near = _is("suspect_clock"), (pl.col("shift_hours") + pl.col("wrong")).abs() <= 1
    given = answers("genome", "known", shares={"UnivDorm": 0.95})
    absent, others = _unknown_classes()
    faults = {
        "Clocks moved 4 to 8 hours: called `suspect_clock`": _mean(moved, caught.filter(~IN_UTC)),
        "... and of those, the correction is right within an hour": _mean(
            moved, near.filter(caught & ~IN_UTC)
        ),
        "Untouched meters called `suspect_clock`, sites B and D aside": _mean(
            clean, caught.filter(~IN_UTC)
        ),
        "Sites B and D, which seem to be in UTC: called `suspect_clock`": _mean(
            clean, caught.filter(IN_UTC)
        ),
        "Sites G, L and S, which seem to keep standard time: flagged": _mean(
            clean, pl.col("standard_time").filter(IN_STANDARD_TIME)
        ),
        "Other sites flagged as keeping standard time": _mean(
            clean, pl.col("standard_time").filter(~IN_STANDARD_TIME & ~IN_UTC)
        ),
        "Untouched meters, macro-F1": figure(clean, "macro_f1"),
        "Solar at 30% of load, import only: macro-F1": figure(sunny, "macro_f1"),
        "... flagged as solar": _mean(sunny, pl.col("solar")),
        "Untouched meters flagged as solar": _mean(clean, pl.col("solar")),
        "Seasons moved by half a year: macro-F1": figure(
            answers("genome", "known", _southern), "macro_f1"
        ),
        "95% dormitories, shares given: accuracy": _dormitories(given),
        "95% dormitories, shares not given: accuracy": _dormitories(clean),
        "3 labelled meters a class: macro-F1": _three_a_class("genome"),
        "reopt, 3 labelled meters a class: macro-F1": _three_a_class("reopt"),
        "reopt, a class never trained on: called `unfamiliar`": absent,
        "... and the other classes' meters": others,
    }
    publish(
        "faults",
        ["Test (genome, known sites, unless it says reopt)", "Result"],
        list(faults.items()),
    )
