"""The one table of readings that every layout and format is turned into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from loadprint.arrays import Array, Bools, Floats, Ints, offsets_of, ranges

SERIES = pl.Schema(
    {
        "meter_id": pl.String,
        "flow": pl.String,  # "import", "export" or "other"
        "part": pl.String,  # parts of a flow add up; for "other", what it is
        "spare": pl.Boolean,  # a net or total, left out if its file has the meter's own flow
        "scale": pl.Float64,  # to kWh or kW; null if the unit is unknown
        "power": pl.Boolean,
        "register": pl.Boolean,  # null leaves it to the values
        "ends": pl.Boolean,  # whether a stamp is its interval's end
        "step": pl.Int32,  # minutes; unless declared, only what the file's sample suggests
        "declared": pl.Boolean,
        "file": pl.Int32,
    }
)


@dataclass(frozen=True)
class Block:
    """Readings stored series after series, where a series is a run of one meter's channel.

    What is the same for a whole series stands once, in ``series``, so a reading costs a stamp
    and a value. ``stamps`` are minutes since 1970 on the local clock. A blank value is NaN.
    ``extras`` holds further arrays by reading, such as ``estimated``; an absent one is all zero.
    """

    series: pl.DataFrame
    counts: Ints
    stamps: Ints
    values: Floats
    extras: dict[str, Array] = field(default_factory=dict)

    @classmethod
    def empty(cls) -> Block:
        return cls(SERIES.to_frame(), np.zeros(0, int), np.zeros(0, np.int32), np.zeros(0, "f4"))

    @classmethod
    def concat(cls, blocks: Sequence[Block]) -> Block:
        if len(blocks) < 2:
            return blocks[0] if blocks else cls.empty()
        kinds = {name: array.dtype for block in blocks for name, array in block.extras.items()}
        return cls(
            pl.concat([block.series for block in blocks], rechunk=True),
            np.concatenate([block.counts for block in blocks]),
            np.concatenate([block.stamps for block in blocks]),
            np.concatenate([block.values for block in blocks]),
            {n: np.concatenate([b.extra(n, kind) for b in blocks]) for n, kind in kinds.items()},
        )

    def __len__(self) -> int:
        return len(self.stamps)

    @cached_property
    def offsets(self) -> Ints:
        return offsets_of(self.counts)

    def column(self, name: str) -> Array:
        return self.series[name].to_numpy()

    def extra(self, name: str, kind: np.typing.DTypeLike) -> Array:
        return self.extras[name] if name in self.extras else np.zeros(len(self), kind)

    def each(self, per_series: Array) -> Array:
        """Repeat a figure of each series for its readings."""
        return np.repeat(per_series, self.counts)

    def owners(self, rows: Ints) -> Ints:
        """The series of each of these readings."""
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def tally(self, rows: Ints) -> Ints:
        """How many of these readings each series has."""
        return np.bincount(self.owners(rows), minlength=len(self.counts))

    @cached_property
    def gaps(self) -> Ints:
        """Minutes from each stamp to the next of its series, and ``LAST`` after the last."""
        gaps = np.empty_like(self.stamps)
        np.subtract(self.stamps[1:], self.stamps[:-1], out=gaps[:-1])
        gaps[self.offsets[1:][self.counts > 0] - 1] = LAST
        return gaps

    def with_rows(self, rows: Ints | Bools | slice, counts: Ints) -> Block:
        extras = {name: array[rows] for name, array in self.extras.items()}
        return Block(self.series, counts, self.stamps[rows], self.values[rows], extras)

    def without(self, rows: Ints) -> Block:
        """The same series, less these distinct readings."""
        if not len(rows):
            return self
        keep = np.ones(len(self), bool)
        keep[rows] = False
        return self.with_rows(keep, self.counts - self.tally(rows))

    def take(self, picked: Ints | Bools) -> Block:
        """These series, in this order."""
        picked = np.arange(len(self.counts))[picked]
        starts, counts = self.offsets[picked], self.counts[picked]
        if not len(picked) or (np.diff(picked) != 1).any():
            return replace(
                self.with_rows(ranges(starts, counts), counts), series=self.series[picked]
            )
        return self.between(int(picked[0]), int(picked[-1]) + 1)

    def between(self, first: int, stop: int) -> Block:
        """A run of series, without a copy."""
        if stop - first == len(self.counts):
            return self
        rows = slice(self.offsets[first], self.offsets[stop])
        series = self.series.slice(first, stop - first)
        return replace(self.with_rows(rows, self.counts[first:stop]), series=series)


LAST = np.iinfo(np.int32).max
