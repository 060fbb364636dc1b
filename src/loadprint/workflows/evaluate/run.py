"""Train on all folds but one, and answer for that one just as ``classify`` would."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats, Ints
from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.twins import has_twin_across
from loadprint.models.day_labels import match_days
from loadprint.models.days_training import check_day_method, fit_rows, sample_day_labels
from loadprint.models.examples import Examples, gather
from loadprint.models.levels import Levels
from loadprint.models.meters import MeterModel
from loadprint.models.shares import class_shares
from loadprint.models.training import check_method, class_numbers, fit_model, small_classes
from loadprint.parallel import parallel_map
from loadprint.reading.labels import read_labels
from loadprint.workflows.evaluate.folds import assign_folds, check_training_sides, groups_of
from loadprint.workflows.evaluate.result import Evaluation, score_answers

BASELINE = "majority"


def evaluate(
    readings: Readings,
    labels: Any,
    methods: str | Sequence[str] = "auto",
    *,
    days: bool = False,
    folds: int = 5,
    group_by: str | None = None,
    classes: Any = None,
    shares: Any = None,
    seed: int = 0,
) -> Evaluation:
    """Cross-validate methods on the same folds, beside always answering the commonest class.

    Folds are by meter, or by the labels' column ``group_by``. With ``days``, the labels are of
    days. With ``shares``, answers and figures are those for a fleet of that mix.
    """
    names = tuple(dict.fromkeys([methods] if isinstance(methods, str) else methods))
    for name in names:
        (check_day_method if days else check_method)(name)
    if days and (classes is not None or shares is not None):
        raise InputError("--classes and --shares are about meters, and do not go with --days.")
    batches = as_batches(readings)
    run: _Run = (
        _DayRun(batches, labels, seed) if days else _MeterRun(batches, labels, names, classes, seed)
    )

    units = groups_of(run.table, group_by).rank("dense").to_numpy().astype(np.int64) - 1
    fold = assign_folds(run.y, units if days or group_by else None, folds, seed)
    count = int(fold.max()) + 1
    counts = np.bincount(run.y)
    fold[(counts[run.y] == 1) & (not days)] = -1  # a class's only meter always trains
    check_training_sides(run.y, fold)
    mix = (
        None
        if shares is None
        else class_shares(shares, run.classes, counts / counts.sum(), run.levels)
    )
    notes = run.findings(fold)
    findings.announce(notes)

    scored = fold >= 0
    weights = np.ones(len(fold)) if mix is None else (mix * counts.sum() / counts)[run.y]
    keys = run.table.select("meter_id", *["date"] * days, recorded=pl.col("label").cast(pl.String))
    answers = {**run.answers(names, fold, mix), BASELINE: _majority(run, fold, mix)}
    units = np.unique(units[scored], return_inverse=True)[1]
    results = tuple(
        score_answers(
            name, keys.filter(scored).hstack(said), run.classes, weights[scored], units, seed
        )
        for name, said in answers.items()
    )
    return Evaluation(results, run.classes, count, group_by, days, notes)


def _majority(run: _Run, fold: Ints, mix: Floats | None) -> pl.DataFrame:
    seen = np.array(
        [np.bincount(run.y[fold != n], minlength=len(run.classes)) for n in range(fold.max() + 1)]
    )
    shares = seen / seen.sum(axis=1, keepdims=True) if mix is None else np.tile(mix, (len(seen), 1))
    return _best(run.classes, shares[fold[fold >= 0]])


def _best(classes: tuple[str, ...], probabilities: Floats) -> pl.DataFrame:
    label = pl.Series(classes).gather(probabilities.argmax(axis=1))
    return pl.DataFrame({"label": label, "probability": probabilities.max(axis=1)})


def _fit_fold(examples: Examples, fold: Ints, seed: int, task: tuple[str, int]) -> MeterModel:
    return fit_model(examples[fold != task[1]], task[0], seed)


def _examine_held_out(
    tests: list[tuple[MeterModel, pl.Series]], fleet: Fleet
) -> list[pl.DataFrame]:
    return [model.examine(fleet[fleet.ids.is_in(ids.implode()).to_numpy()]) for model, ids in tests]


class _MeterRun:
    def __init__(
        self, batches: Any, labels: Any, methods: tuple[str, ...], classes: Any, seed: int
    ) -> None:
        self.batches, self.seed = batches, seed
        self.examples, self.table = gather(batches, labels, methods, classes=classes, seed=seed)
        self.own_classes, self.y = class_numbers(self.table["label"])
        self.classes = tuple(map(str, self.own_classes))
        self.levels: Levels | None = self.examples.levels(self.own_classes)
        self.sampled = (
            self.table["meter_id"].search_sorted(self.examples.table["meter_id"]).to_numpy()
        )

    def findings(self, fold: Ints) -> pl.DataFrame:
        twins = has_twin_across(self.examples.twin_keys, fold[self.sampled])
        message = "near-identical meters on both sides of a split flatter the figures"
        ids = self.examples.table["meter_id"]
        return findings.combine(
            [small_classes(self.table["label"]), findings.per_meter("twins", message, ids, twins)]
        )

    def answers(
        self, methods: tuple[str, ...], fold: Ints, mix: Floats | None
    ) -> dict[str, pl.DataFrame]:
        tasks = [(method, number) for method in methods for number in np.unique(fold[fold >= 0])]
        fit = partial(_fit_fold, self.examples, fold[self.sampled], self.seed)
        models = parallel_map(fit, tasks, "Training on folds")
        held_out = [self.table.filter(fold == number) for _, number in tasks]
        tests = [(model, own["meter_id"]) for model, own in zip(models, held_out, strict=True)]
        seen = zip(*self.batches.map(partial(_examine_held_out, tests), "Testing"), strict=True)
        said: dict[str, list[pl.DataFrame]] = {method: [] for method in methods}
        for model, own, parts in zip(models, held_out, seen, strict=True):
            said[model.method].append(
                self._decide(model, pl.concat(parts).sort("meter_id"), own["label"], mix)
            )
        return {
            method: pl.concat(parts).sort("meter_id").drop("meter_id")
            for method, parts in said.items()
        }

    def _decide(
        self, model: MeterModel, seen: pl.DataFrame, recorded: pl.Series, mix: Floats | None
    ) -> pl.DataFrame:
        shares = (
            model.shares if mix is None else mix[[self.own_classes.index(c) for c in model.classes]]
        )
        table = model.decide(seen, shares / shares.sum())
        names = np.array(model.classes)
        members = seen["candidate"].to_numpy() | (table["label"].to_numpy()[:, None] == names)
        # Only a meter outside the training sample can turn out here to have too little data.
        likeliest = str(model.classes[shares.argmax()])
        return table.select(
            "meter_id",
            pl.col("label").cast(pl.String).fill_null(likeliest),
            pl.col("probability").fill_null(shares.max()),
            "candidates",
            "status",
            covered=(members & (recorded.to_numpy()[:, None] == names)).any(axis=1),
            set_size=members.sum(axis=1),
        )


def _answer_days(
    rows: Floats, y: Ints, meters: Ints, fold: Ints, seed: int, task: tuple[str, int]
) -> Floats:
    seen = fold != task[1]
    vote = fit_rows(task[0], rows[seen], y[seen], int(y.max()) + 1, meters[seen], seed)
    return vote.probabilities(rows[~seen])


class _DayRun:
    levels = None

    def __init__(self, batches: Any, labels: Any, seed: int) -> None:
        self.seed, given = seed, read_labels(labels)
        self.rows, self.classes, self.y, keys = match_days(batches, sample_day_labels(given, seed))
        self.table = keys.join(
            given.unique(["meter_id", "date"]), on=["meter_id", "date"], maintain_order="left"
        )

    def findings(self, fold: Ints) -> pl.DataFrame:
        return findings.combine()

    def answers(
        self, methods: tuple[str, ...], fold: Ints, mix: Floats | None
    ) -> dict[str, pl.DataFrame]:
        meters = self.table["meter_id"].rle_id().to_numpy()
        job = partial(_answer_days, self.rows, self.y, meters, fold, self.seed)
        back = np.argsort(np.argsort(fold, kind="stable"))
        said = {}
        for method in methods:
            parts = parallel_map(
                job, [(method, n) for n in range(fold.max() + 1)], "Training on folds"
            )
            said[method] = _best(self.classes, np.concatenate(parts)[back])
        return said


_Run = _MeterRun | _DayRun
