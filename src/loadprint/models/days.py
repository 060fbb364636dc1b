"""Trained models that work on days: one labels each day, one lets a meter's days vote."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from loadprint.arrays import Floats, offsets_of, ratio
from loadprint.errors import InputError, some
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.selective.vote import Vote
from loadprint.models.file import save_model
from loadprint.output import PathLike
from loadprint.stored import require

ROWS_VERSION = 1  # of day_rows: a model is only right for the rows that it was trained on
CONTEXT = 6  # columns of a row that follow the day's shape
_NEARBY_DAYS = 14
_FLOOR = 0.01  # added to each share of a meter's vote, so that its log is finite


def day_levels(fleet: Fleet) -> Floats:
    """Each day's energy over its meter's mean, and over that of the days within two weeks."""
    energy = fleet.values.sum(axis=1, dtype=np.float64)
    overall = ratio(energy, fleet.meter_means(energy)[fleet.owners])
    when = (fleet.owners.astype(np.int64) << 32) + fleet.day_numbers
    first = np.searchsorted(when, when - _NEARBY_DAYS)
    last = np.searchsorted(when, when + _NEARBY_DAYS, side="right")
    # Whole numbers sum exactly, so a meter's figures do not depend on the meters before it.
    units = np.round(overall * 2**24).astype(np.int64)
    running = offsets_of(units)
    nearby = ratio(units * (last - first), running[last] - running[first])
    return np.stack([overall, nearby], axis=1)


def day_rows(fleet: Fleet, levels: Floats | None = None) -> Floats:
    """What a model sees of each day: shape (days, slots + 6), whatever the meter's size or unit.

    The day scaled to mean 1; its base, peak and mean against the meter's norm; its mean against
    the weeks around it; its place in the week, and whether that is the weekend. ``levels`` are
    needed only if they come from a longer history than this fleet holds.
    """
    overall, nearby = (day_levels(fleet) if levels is None else levels).T
    shape = ratio(fleet.values, fleet.values.mean(axis=1, keepdims=True))
    heights = np.log1p([shape.min(axis=1) * overall, shape.max(axis=1) * overall, overall, nearby])
    week = [fleet.week_positions / 6, fleet.is_weekend]
    return np.concatenate([shape, np.stack([*heights, *week], axis=1)], axis=1, dtype=np.float32)


@dataclass(frozen=True, eq=False)
class DayVote:
    """Scores a meter by the vote of its days."""

    vote: Vote
    rows_version: int = ROWS_VERSION

    def __post_init__(self) -> None:
        require(self.rows_version == ROWS_VERSION, f"day rows of version {ROWS_VERSION}")
        require(self.vote.inputs.n_columns == 24 + CONTEXT, "a vote on hourly days")

    @property
    def n_classes(self) -> int:
        return self.vote.n_classes

    @property
    def uses_size(self) -> bool:
        return False

    def scores(self, fleet: Fleet) -> Floats:
        """The log of each class's share of each meter's vote."""
        return np.log(fleet.meter_means(self.vote.probabilities(day_rows(fleet))) + _FLOOR)


@dataclass(frozen=True, eq=False)
class DayModel:
    """Tells what kind of day each day was."""

    classes: tuple[str, ...]
    method: str
    vote: Vote
    rows_version: int = ROWS_VERSION

    def __post_init__(self) -> None:
        require(self.rows_version == ROWS_VERSION, f"day rows of version {ROWS_VERSION}")
        require(all(isinstance(name, str) for name in self.classes), "classes named by text")
        named = len(set(self.classes)) == len(self.classes) == self.vote.n_classes
        require(named, "one name for each class")
        require(self.slots > 0, "a slot in a day")

    @property
    def slots(self) -> int:
        """The number of slots in the days that it was trained on."""
        return self.vote.inputs.n_columns - CONTEXT

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        save_model(self, path)

    def classify(self, readings: Readings) -> pl.DataFrame:
        """One row for each usable day: meter_id, date, label, probability and p_<class>."""
        parts = as_batches(readings).map(self._classify_batch, "Classifying days")
        # Batches hold whole meters in date order, so a stable sort by meter is enough.
        table = pl.concat(parts).sort("meter_id", maintain_order=True)
        if table.is_empty():
            raise InputError("the readings hold no usable day. Run loadprint inspect to see why.")
        return table

    def _classify_batch(self, fleet: Fleet) -> pl.DataFrame:
        shares = np.empty((0, len(self.classes)), dtype=np.float32)
        if len(fleet.values):
            self._refuse_coarser(fleet)
            shares = self.vote.probabilities(day_rows(fleet.regrid(self.slots))).astype(np.float32)
        return pl.DataFrame(
            {
                "meter_id": fleet.ids.gather(fleet.owners),
                "date": fleet.days["date"],
                "label": pl.Series(self.classes).gather(shares.argmax(axis=1)),
                "probability": shares.max(axis=1),
                **{f"p_{name}": shares[:, number] for number, name in enumerate(self.classes)},
            }
        )

    def _refuse_coarser(self, fleet: Fleet) -> None:
        if fleet.slots % self.slots:
            step = 1440 // self.slots
            unfit = fleet.meters.filter(step % pl.col("minutes") != 0)
            raise InputError(
                f"this day model was trained on readings every {step} minutes, and those of "
                f"{some(unfit['meter_id'])} (every {some(unfit['minutes'].unique().sort())} "
                "minutes) cannot be summed to that. Bring finer readings, or train on these."
            )
