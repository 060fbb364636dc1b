"""Readings that share a time: an autumn clock change, a duplicate, or overlapping downloads."""

from dataclasses import replace

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.errors import InputError
from loadprint.fleet.notes import Notes
from loadprint.reading.block import Block
from loadprint.reading.zones import DAY, clocks_change

_NIGHT_FROM, _NIGHT_MINUTES = -60, 300  # clocks change between 23:00 and 04:00
_MANY_CONFLICTS = 12


def _differ(block: Block, rows: Ints, others: Ints) -> Bools:
    # Two downloads may round differently.
    return ~np.isclose(block.values[rows], block.values[others], rtol=1e-4, atol=0)


def _second_passes(block: Block, repeats: Ints, files: Ints) -> Bools:
    """Which repeats are an hour that the clock ran twice, and not copies.

    It is one night hour of one file, on a date when clocks went back, that comes more often than
    the rest of that night: two downloads pasted together hold the night twice and it four times.
    """
    night, minute = np.divmod(block.stamps[repeats] - _NIGHT_FROM, DAY)
    maybe = (minute <= _NIGHT_MINUTES) & (files[repeats] == files[repeats + 1])
    maybe[maybe] = clocks_change(night[maybe], forward=False)
    found = np.zeros(len(repeats), bool)
    if not len(at := np.flatnonzero(maybe)):
        return found
    key = (block.owners(repeats[at]) << 20 | files[repeats[at]] % (1 << 20)) << 17 | night[at] % (
        1 << 17
    )
    nights = np.unique(key, return_inverse=True)[1]
    times, last, copies = np.unique(
        (nights * DAY + minute[at])[::-1], return_index=True, return_counts=True
    )
    nights, minute = np.divmod(times, DAY)
    starts = np.flatnonzero(np.diff(nights, prepend=-1))
    most = copies == np.maximum.reduceat(copies, starts)[nights]
    first = np.minimum.reduceat(np.where(most, minute, DAY), starts)
    within_hour = np.maximum.reduceat(np.where(most, minute, 0), starts) - first < 60
    found[at[::-1][last[most & within_hour[nights]]]] = True
    return found


def settle_repeats(block: Block, notes: Notes) -> Block:
    """Leave one reading for each stamp of a series that is in time order.

    The two passes of a repeated hour become their mean, marked to count twice in totals.
    """
    if not len(repeats := np.flatnonzero(block.gaps == 0)):
        return block
    files = block.extra("file", np.int32)
    passes = _second_passes(block, repeats, files)
    copies = repeats[~passes]
    conflicts = copies[_differ(block, copies, copies + 1)]
    _refuse_mixed_series(block, conflicts[files[conflicts] == files[conflicts + 1]], repeats)
    notes.rows("duplicate", block, copies)
    notes.rows("conflict", block, conflicts)
    if len(twice := repeats[passes]):
        _, once = np.unique(
            block.owners(twice) << 20 | (block.stamps[twice] - _NIGHT_FROM) // DAY % (1 << 20),
            return_index=True,
        )
        notes.rows("clock_change", block, twice[once])
        # The reading that stays is the last with its stamp, perhaps a later file's.
        lasts = repeats[np.diff(repeats, append=-1) != 1] + 1
        kept = lasts[np.searchsorted(lasts, twice)]
        means = (block.values[twice] + block.values[twice + 1]) / 2
        block = block.without(repeats)
        kept -= np.searchsorted(repeats, kept)
        block.values[kept] = means
        again = np.zeros(len(block), np.int32)
        again[kept] = 1
        return replace(block, extras=block.extras | {"again": again})
    return block.without(repeats)


def _refuse_mixed_series(block: Block, conflicts: Ints, repeats: Ints) -> None:
    """Where most times have several values, two meters or channels were taken for one."""
    count, distinct = block.tally(conflicts), block.counts - block.tally(repeats)
    if len(mixed := np.flatnonzero((count >= _MANY_CONFLICTS) & (2 * count > distinct))):
        raise InputError(
            f"meter {block.series['meter_id'][int(mixed[0])]} has several different readings for "
            "most of its times in one file. Name the column that tells them apart with "
            "--meter-column, --time-column, or --channel-column and --import-channel."
        )


def settle_overlaps(block: Block, notes: Notes) -> Block:
    """Where series of one channel cover the same time, keep the finer, or else the later file's."""
    channels = block.series.select(pl.struct("meter", "flow", "part").rank("dense")).to_series()
    if not len(shared := np.flatnonzero(channels.is_duplicated().to_numpy())):
        return block
    rows = np.flatnonzero(block.each(np.isin(np.arange(len(block.counts)), shared)))
    owners = block.owners(rows)
    starts = (channels.to_numpy().astype(np.int64)[owners] << 32) + block.stamps[rows]
    steps = block.column("step")[owners]
    order = np.lexsort((block.column("file")[owners], -steps, starts))
    rows, owners, starts, steps = rows[order], owners[order], starts[order], steps[order]
    loses = (starts[1:] < starts[:-1] + steps[:-1]) & (owners[1:] != owners[:-1])
    alike = loses & (steps[1:] == steps[:-1])
    lost, winners = rows[:-1][alike], rows[1:][alike]
    notes.rows("duplicate", block, rows[:-1][loses])
    notes.rows("conflict", block, lost[_differ(block, lost, winners)])
    return block.without(rows[:-1][loses])
