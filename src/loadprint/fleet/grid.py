"""Lay intervals out as days by slots. Only days that have readings get a row."""

from dataclasses import dataclass

import numpy as np

from loadprint.arrays import Floats, Ints, ratio
from loadprint.reading.block import Block
from loadprint.reading.zones import DAY

_DAY_BITS = 17  # a day's key is its meter, then its number counted from _FIRST_DAY
_FIRST_DAY = -30_000


@dataclass(frozen=True)
class Grid:
    """Days ordered by meter and date. ``values`` is NaN where a slot has no reading."""

    keys: Ints
    values: Floats
    estimated: Floats  # the share of each day's readings

    @property
    def meters(self) -> Ints:
        return self.keys >> _DAY_BITS

    @property
    def dates(self) -> Ints:
        return (self.keys & (1 << _DAY_BITS) - 1) + _FIRST_DAY

    def day_sums(self, block: Block) -> Floats:
        """Another flow's energy on each of these days."""
        if not len(block) or not len(self.keys):
            return np.zeros(len(self.keys))
        starts, keys = _day_runs(block, block.stamps // DAY)
        rows = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        sums = np.add.reduceat(block.values, starts, dtype=np.float64) * (self.keys[rows] == keys)
        return np.bincount(rows, sums, len(self.keys)).astype(np.float64)


def _day_runs(block: Block, days: Ints) -> tuple[Ints, Ints]:
    """Where each run of readings of one series and day starts, and its day's key."""
    changes = np.ones(len(days), bool)
    np.not_equal(days[1:], days[:-1], out=changes[1:])
    changes[block.offsets[:-1]] = True
    starts = np.flatnonzero(changes)
    per_series = np.diff(np.searchsorted(starts, block.offsets))
    meters = np.repeat(block.column("meter").astype(np.int64), per_series)
    return starts, meters << _DAY_BITS | days[starts] - _FIRST_DAY


def _distinct(keys: Ints) -> tuple[Ints, Ints]:
    if (keys[1:] > keys[:-1]).all():
        return keys, np.arange(len(keys))
    return np.unique(keys, return_inverse=True)


def _cut_at_slots(block: Block, minutes: int) -> tuple[Block, Ints]:
    """Cut each interval that runs over a slot's edge in two; also give every piece's length."""
    step = block.each(block.column("step"))
    # A logger that stamps a minute early or late means the round time.
    late = (block.stamps + step // 2) % step - step // 2
    stamps = block.stamps - late * (np.abs(late) <= step // 7)
    over = np.maximum(stamps % minutes + step - minutes, 0)
    rows = np.repeat(np.arange(len(block)), 1 + (over > 0))
    second = np.diff(rows, prepend=-1) == 0
    step, over = step[rows], over[rows]
    lengths = np.where(second, over, step - over)
    cut = block.with_rows(rows, block.tally(rows))
    stamps = stamps[rows] + second * (step - over)
    return Block(cut.series, cut.counts, stamps, cut.values * (lengths / step), cut.extras), lengths


def lay_out(block: Block, minutes: int) -> Grid:
    """Put imports on slots of ``minutes``, which no step is longer than."""
    slots = DAY // minutes
    cells = block.stamps // minutes
    step = block.column("step")
    alone = block.series["meter"].n_unique() == len(step) and (step == minutes).all()
    exact = alone and np.array_equal(cells * minutes, block.stamps)
    if not exact:
        block, lengths = _cut_at_slots(block, minutes)
        cells = block.stamps // minutes
    days = cells // slots
    starts, run_keys = _day_runs(block, days)
    keys, rows = _distinct(run_keys)
    sizes = np.diff(starts, append=len(block))
    places = np.repeat((rows - days[starts]) * slots, sizes)
    places += cells
    if exact:
        values = np.full(len(keys) * slots, np.nan, np.float32)
        values[places] = block.values
    else:
        energy = np.bincount(places, block.values, len(keys) * slots)
        covered = np.minimum(np.bincount(places, lengths, len(keys) * slots) / minutes, 1)
        values = ratio(energy, covered * (covered >= 0.5), np.nan).astype(np.float32)
    estimated = np.zeros(len(keys))
    if "estimated" in block.extras and len(block):
        flagged = np.add.reduceat(block.extras["estimated"], starts, dtype=np.int64)
        estimated = np.bincount(rows, flagged) / np.bincount(rows, sizes)
    return Grid(keys, values.reshape(-1, slots), estimated)
