"""A trained model of meters: plain arrays that classify with NumPy alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Array, Bools, Floats, Ints
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.calibration import Calibration, with_shares
from loadprint.methods.clock import ClockCheck
from loadprint.methods.fingerprint.auto import Head
from loadprint.methods.fingerprint.describe import Fingerprints, describe
from loadprint.methods.fingerprint.features import VERSION
from loadprint.methods.fingerprint.views import window
from loadprint.methods.novelty import Familiarity
from loadprint.models import answers
from loadprint.models.file import save_model
from loadprint.models.levels import Levels
from loadprint.models.scorer import Scorer
from loadprint.models.shares import class_shares, mix_finding
from loadprint.output import PathLike
from loadprint.stored import require, require_floats


@dataclass(frozen=True, eq=False)
class Judge:
    """The part of a model that judges meters with at least ``min_days`` of history."""

    min_days: int
    head: Head | None  # only `auto` has one; other methods score every length alike
    calibration: Calibration
    shape_calibration: Calibration  # for meters whose size is unknown
    familiarity: Familiarity

    def __post_init__(self) -> None:
        parts = (self.min_days, self.calibration, self.shape_calibration, self.familiarity)
        kinds = (int, Calibration, Calibration, Familiarity)
        require(all(map(isinstance, parts, kinds)), "a judge's parts")

    def weigh(self, prints: Fingerprints, solar: Bools, scores: Floats | None) -> dict[str, Array]:
        """Even-mix probabilities and what qualifies them. Only `auto` brings no ``scores``."""
        if scores is None:
            assert self.head
            scores = self.head.scores(prints)
        by_shape, shape, both = (
            np.isnan(prints.levels[:, :1]),
            self.shape_calibration,
            self.calibration,
        )
        even = np.where(by_shape, shape.even(scores, prints.days), both.even(scores, prints.days))
        return {
            "even": even,
            "candidate": even >= np.where(by_shape, shape.floors, both.floors),
            "bars": np.where(by_shape, shape.bars, both.bars),
            "unfamiliar": self.familiarity.unfamiliar(prints, solar),
        }


@dataclass(frozen=True, eq=False)
class MeterModel:
    """Tells what kind of consumer is behind each meter. ``train`` and ``load_model`` give one."""

    method: str
    classes: tuple[Any, ...]
    shares: Floats  # the mix that is assumed unless another is given
    judges: tuple[Judge, ...]  # by rising length of history
    most_days: int | None  # a model trained on short histories judges only the latest days
    scorer: Scorer | None  # None for `auto`
    clock: ClockCheck
    levels: Levels | None = None
    fingerprint_version: int = VERSION

    def __post_init__(self) -> None:
        require(self.fingerprint_version == VERSION, f"fingerprints of version {VERSION}")
        count = len(set(self.classes))
        require(count == len(self.classes) == len(pl.Series(self.classes)) > 1, "named classes")
        require_floats(self.shares, count)
        require(
            (self.shares > 0).all() and isinstance(self.clock, ClockCheck), "shares and a clock"
        )
        starts = [judge.min_days for judge in self.judges]
        require(starts[0] == 0 and starts == sorted(starts), "judges in order")
        require(self.most_days is None or self.most_days >= MIN_DAYS, "a week to judge")
        require(self.levels is None or len(self.levels.paths) == count, "a path for each class")
        for judge in self.judges:
            scoring = judge.head or self.scorer
            floors = {len(judge.calibration.floors), len(judge.shape_calibration.floors)}
            require(scoring and floors == {scoring.n_classes} == {count}, "a score for each class")

    def __repr__(self) -> str:
        return f"MeterModel(method={self.method!r}, classes={self.classes!r})"

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        save_model(self, path)

    def classify(self, readings: Readings, shares: Any = None) -> pl.DataFrame:
        """One row for each meter, by id: its class, how sure that is, and why to doubt it.

        ``shares`` gives the classes' known shares of this fleet: a mapping, a table or its path.
        """
        mix = self.mix(shares)
        seen = pl.concat(as_batches(readings).map(self.examine, "Classifying")).sort("meter_id")
        judged = seen.filter((seen["days_used"] >= MIN_DAYS) & ~seen["unfamiliar"])
        notes = [
            answers.sign_findings(seen),
            mix_finding(judged["even"].to_numpy(), mix, self.classes),
        ]
        findings.announce(findings.combine(notes))
        return self.decide(seen, mix)

    def mix(self, shares: Any = None) -> Floats:
        """A share for each class: those given, or else those assumed from training."""
        if shares is None:
            return self.shares
        return class_shares(shares, self.classes, self.shares, self.levels)

    def examine(self, fleet: Fleet) -> pl.DataFrame:
        """All that is seen in a batch's meters, in its order, before any mix is assumed."""
        fleet = fleet.judged()
        if self.most_days:
            fleet = window(fleet, self.most_days, np.ones(len(fleet)))
        count, classes = len(fleet), len(self.classes)
        seen: dict[str, Any] = {
            "even": np.full((count, classes), 1 / classes),
            "candidate": np.ones((count, classes), dtype=bool),
            "bars": np.full((count, classes), np.inf),
            "shift_hours": np.zeros(count, dtype=np.int8),
        }
        for name in ("vacant", "unfamiliar", "solar", "standard_time", "unsized"):
            seen[name] = np.zeros(count, dtype=bool)
        enough = fleet.counts >= MIN_DAYS
        if enough.any():
            self._examine(fleet if enough.all() else fleet[enough], seen, np.flatnonzero(enough))
        return answers.histories(fleet).hstack(pl.DataFrame(seen))

    def _examine(self, fleet: Fleet, seen: dict[str, Any], rows: Ints) -> None:
        prints, signs = describe(fleet)
        idle, no_unit = answers.looks_empty(prints, signs), np.isnan(prints.levels[:, 0])
        prints.levels[signs.solar] = np.nan  # panels hide a meter's true size
        scores = self.scorer.scores(fleet) if self.scorer else None
        place = np.searchsorted([judge.min_days for judge in self.judges], prints.days, "right") - 1
        for number, judge in enumerate(self.judges):
            if (mine := place == number).any():
                given = None if scores is None else scores[mine]
                for name, column in judge.weigh(prints[mine], signs.solar[mine], given).items():
                    seen[name][rows[mine]] = column
                uses_size = (
                    judge.head.sizes if judge.head else self.scorer and self.scorer.uses_size
                )
                seen["unsized"][rows[mine]] = no_unit[mine] & bool(uses_size)
        empty = idle & seen["unfamiliar"][rows]
        # Panels move the apparent working day, which says nothing about the clock.
        shift = np.where(signs.solar | empty, 0, self.clock.corrections(signs.week))
        seen["vacant"][rows] = signs.vacant | empty
        seen["shift_hours"][rows] = shift
        seen["solar"][rows] = signs.solar
        seen["standard_time"][rows] = (signs.summer_lag != 0) & (shift == 0)

    def decide(self, seen: pl.DataFrame, mix: Floats) -> pl.DataFrame:
        """The table of answers for examined meters, under this mix."""
        probabilities = with_shares(seen["even"].to_numpy(), mix)
        best, top = probabilities.argmax(axis=1), probabilities.max(axis=1)
        members = seen["candidate"].to_numpy() | (np.arange(len(mix)) == best[:, None])
        names, bars = pl.Series(self.classes), seen["bars"].to_numpy()
        shown = probabilities.round(6)
        said = pl.DataFrame(
            {
                "label": names.gather(best),
                "probability": shown.max(axis=1),
                "candidates": answers.candidate_sets(members, probabilities, names),
                **{f"p_{name}": shown[:, number] for number, name in enumerate(self.classes)},
            }
        )
        unjudged = seen["days_used"] < MIN_DAYS
        if unjudged.any():
            said = said.select(pl.when(~unjudged).then(pl.all()).name.keep())
        columns = [
            seen["meter_id"],
            *said[:, :3],
            answers.statuses(seen, top >= bars[np.arange(len(best)), best]).alias("status"),
            *seen["days_used", "first_day", "last_day"],
            *said[:, 3:],
            *(self.levels.answers(probabilities, bars) if self.levels else ()),
            *seen["shift_hours", "standard_time", "solar"],
        ]
        return pl.DataFrame(columns)
