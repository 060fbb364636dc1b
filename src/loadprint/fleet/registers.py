"""Running registers: tell them from interval values, and turn them into interval values."""

from dataclasses import replace

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats, Ints, ranges
from loadprint.fleet.notes import Notes
from loadprint.reading.block import LAST, Block

_SPREAD_MINUTES = 120
_LEAP = 1000  # times the usual rate: another meter's count, not energy


def _rises(block: Block) -> Floats:
    """From each value to the next of its series; NaN after the last."""
    return np.where(block.gaps == LAST, np.nan, np.diff(block.values, append=0))


def _medians(block: Block, values: Floats, chosen: Bools) -> Floats:
    """The lower median of each series' chosen values; NaN if it has none."""
    table = pl.DataFrame({"series": block.owners(np.flatnonzero(chosen)), "value": values[chosen]})
    middle = table.group_by("series").agg(pl.col("value").quantile(0.5, "lower"))
    medians = np.full(len(block.counts), np.nan)
    medians[middle["series"].to_numpy()] = middle["value"].to_numpy()
    return medians


def _look_like_registers(block: Block) -> Bools:
    """Series that hardly ever fall, and stand far above what they rise by."""
    # A few pairs spread over each series rule out nearly every load curve at no cost.
    probes = block.offsets[:-1, None] + (block.counts[:, None] - 1) * np.arange(64) // 64
    fell = block.values[np.minimum(probes + 1, len(block) - 1)] < block.values[probes]
    maybe = (block.counts > 2) & ((block.counts < 64) | (fell.sum(axis=1) < 12))
    maybe &= ~block.column("power")
    if maybe.any():
        part = block.take(maybe)
        rises = _rises(part)
        ups, downs = (part.tally(np.flatnonzero(moved)) for moved in (rises > 0, rises < 0))
        level = _medians(part, part.values, np.ones(len(part), bool))
        level = np.maximum(level, part.values[part.offsets[:-1]] * (ups < 24))
        high = level >= _medians(part, rises, rises > 0) * np.where(ups < 24, 200, 50)
        few_falls = (downs <= ups // 20) | ((downs == 1) & (part.counts < 48))
        sure = high & few_falls & (ups >= 2) & (ups >= part.counts // 20)
        # A register that stood still, such as the other tariff's, is known by the meter's others.
        meters = part.column("meter")
        maybe[maybe] = few_falls & np.isin(
            meters, meters[sure | part.series["register"].fill_null(False).to_numpy()]
        )
    return maybe


def _dips(block: Block) -> Ints:
    """Values that fall below the count and later jump back to it."""
    fell = np.zeros(len(block), bool)
    fell[1:] = _rises(block)[:-1] < 0
    rows = np.arange(len(block))
    fall = np.maximum.accumulate(np.where(fell, rows, 0))
    before = block.values[fall - 1]
    low = (fall > block.each(block.offsets[:-1])) & (block.values < before)
    ends = np.flatnonzero(low[:-1] & ~low[1:] & (block.gaps[:-1] != LAST))
    # After a true reset the count climbs back slowly, if ever.
    ends = ends[2 * np.diff(block.values)[ends] >= before[ends] - block.values[fall[ends]]]
    return ranges(fall[ends], ends + 1 - fall[ends])


def _spikes(block: Block) -> Ints:
    rises = _rises(block)
    return np.flatnonzero((rises[1:] < 0) & (rises[:-1] + rises[1:] >= 0)) + 1


def difference_registers(block: Block, notes: Notes) -> Block:
    """Replace each register value by the energy up to the next, over ``span`` minutes."""
    told = block.series["register"]
    chosen = told.fill_null(False).to_numpy()
    if told.has_nulls():
        chosen = chosen | (told.is_null().to_numpy() & _look_like_registers(block))
    if not chosen.any():
        return block
    part = block.take(chosen)
    notes.meters("register", part.column("meter"))
    for glitches in (_dips, _dips, _spikes):  # a dip may lie inside another
        rows = glitches(part)
        notes.rows("register_glitch", part, rows)
        part = part.without(rows)
    rises = _rises(part)
    rate = rises / part.gaps
    leaps = (rate > _LEAP * part.each(_medians(part, rate, rate > 0))) & (rises > part.values)
    unknown = (rises < 0) | leaps
    notes.rows("register_reset", part, np.flatnonzero(unknown))
    extras = part.extras | {"span": part.gaps, "again": np.zeros(len(part), np.int32)}
    series = part.series.with_columns(ends=False, power=False)
    part = replace(part, series=series, values=rises, extras=extras)
    return Block.concat(
        [block.take(~chosen), part.without(np.flatnonzero(unknown | np.isnan(rises)))]
    )


def spread_spans(block: Block) -> Block:
    """Share a register's energy across a short gap evenly; across a long one it only counts."""
    if "span" not in block.extras:
        return block
    step = block.each(block.column("step"))
    shares = np.maximum(np.rint(block.extras["span"] / step), 1).astype(np.int32)
    copies = np.where(shares * step <= _SPREAD_MINUTES, shares, 1)
    extras = {
        "estimated": block.extra("estimated", bool) | (shares > 1),
        "again": block.extra("again", np.int32) + shares - copies,
    }
    block = replace(block, values=block.values / shares, extras=extras)
    rows = np.repeat(np.arange(len(block)), copies)
    spread = block.with_rows(rows, block.tally(rows))
    later = ranges(np.zeros_like(copies), copies) * step[rows]
    return replace(spread, stamps=spread.stamps + later.astype(np.int32))
