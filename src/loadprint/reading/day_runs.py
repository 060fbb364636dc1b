"""Runs of stamps that differ only in their hour and minute, so that one of each need be parsed."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Array, Bools, Ints
from loadprint.reading.zones import DAY

_PLAIN = re.compile(r"([-/.0-9]{8,10}[ T])\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?", re.ASCII)
_FEWEST_ROWS = 2000


def _two_digit_table(count: int, worth: int) -> Ints:
    """What each pair of bytes is worth in minutes: a whole day unless it spells a lower number."""
    table = np.full(1 << 16, DAY, np.int16)
    spelled = "".join(f"{number:02d}" for number in range(count)).encode()
    table[np.frombuffer(spelled, "<u2")] = np.arange(count) * worth
    return table


_HOURS, _MINUTES = _two_digit_table(24, 60), _two_digit_table(60, 1)


class DayRuns(NamedTuple):
    starts: Ints
    sizes: Ints
    clock: Ints  # each row's minutes of the day

    def minutes(self, of_starts: Ints) -> Ints:
        """Every row's minutes, given those of each run's first."""
        minutes = np.repeat(of_starts - self.clock[self.starts], self.sizes)
        minutes += self.clock
        return minutes


def day_runs(text: pl.Series, example: str) -> DayRuns | None:
    """None unless stamps are many, on a 24-hour clock, and nearly all as wide as the example."""
    if len(text) < _FEWEST_ROWS or not (plain := _PLAIN.fullmatch(example)):
        return None
    model = np.frombuffer(example.encode(), np.uint8)
    # A cell of another width becomes null, and then stands alone.
    cells = text.cast(pl.Binary).bin.reinterpret(dtype=pl.Array(pl.UInt8, len(model)))
    if cells.has_nulls():
        cells = cells.fill_null(pl.lit([0] * len(model), cells.dtype))
    clocks, firsts = [], []
    for chunk in cells.get_chunks():  # each lies in the cache, and needs no copy
        rows = chunk.to_numpy()
        clock, fresh = _compare_neighbours(rows, plain.end(1))
        # Colons and letters must stand where the example has them, or 12:00 AM could pass for noon.
        marks = np.maximum(rows.take(np.flatnonzero(fresh & (clock < DAY)), axis=0), ord("9"))
        if 2 * len(marks) > len(rows) + 100 or (marks != np.maximum(model, ord("9"))).any():
            return None
        clocks.append(clock)
        firsts.append(fresh)
    starts = np.flatnonzero(np.concatenate(firsts))
    return DayRuns(starts, np.diff(starts, append=len(text)), np.concatenate(clocks))


def _compare_neighbours(rows: Array, hour: int) -> tuple[Ints, Bools]:
    """Each row's minutes of the day, from HH:MM at byte ``hour``, and whether it begins a run."""

    def eight_bytes(place: int) -> Array:
        return rows[:, place : place + 8].view("<i8")[:, 0].copy()

    time = eight_bytes(hour - 3)
    clock = _HOURS.take(time >> 24 & 0xFFFF) + _MINUTES.take(time >> 48 & 0xFFFF)
    alone = clock >= DAY
    fresh = alone.copy()
    fresh[:1] = True
    fresh[1:] |= alone[:-1]
    for place in {0, hour - 3, *range(rows.shape[1] - 8, hour - 3, -8)}:
        word = time if place == hour - 3 else eight_bytes(place)
        kept = bytes(0 if place + n - hour in (0, 1, 3, 4) else 255 for n in range(8))
        word &= int.from_bytes(kept, "little", signed=True)
        fresh[1:] |= word[1:] != word[:-1]
    return clock, fresh
