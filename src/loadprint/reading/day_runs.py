"""Runs of stamps that differ only in their hour and minute, so that one of each need be parsed."""

import re
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Array, Ints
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
    width, hour = len(example), plain.end(1)
    # A cell of another width becomes null, and then stands alone.
    cells = text.cast(pl.Binary).bin.reinterpret(dtype=pl.Array(pl.UInt8, width))
    if cells.has_nulls():
        cells = cells.fill_null(pl.lit([0] * width, cells.dtype))
    rows = cells.to_numpy()

    def eight_bytes(place: int) -> Array:
        return rows[:, place : place + 8].view("<i8")[:, 0].copy()

    time = eight_bytes(hour - 3)  # the last five are HH:MM
    clock = _HOURS.take(time >> 24 & 0xFFFF) + _MINUTES.take(time >> 48 & 0xFFFF)
    alone = clock >= DAY
    fresh = alone.copy()
    fresh[0] = True
    fresh[1:] |= alone[:-1]
    for place in {0, hour - 3, *range(width - 8, hour - 3, -8)}:
        word = time if place == hour - 3 else eight_bytes(place)
        kept = bytes(0 if place + n - hour in (0, 1, 3, 4) else 255 for n in range(8))
        word &= int.from_bytes(kept, "little", signed=True)
        fresh[1:] |= word[1:] != word[:-1]
    starts = np.flatnonzero(fresh)
    if 2 * len(starts) > len(text):
        return None
    # Colons and letters must stand where the example has them, or 12:00 AM could pass for noon.
    marks = np.maximum(rows.take(starts[~alone[starts]], axis=0), ord("9"))
    if (marks != np.maximum(np.frombuffer(example.encode(), np.uint8), ord("9"))).any():
        return None
    return DayRuns(starts, np.diff(starts, append=len(text)), clock)
