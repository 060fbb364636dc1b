"""From readings as they were stamped to one energy for each interval, in kWh if that is known."""

from dataclasses import replace

import numpy as np
import polars as pl

from loadprint.arrays import run_sums
from loadprint.fleet.notes import Notes
from loadprint.fleet.registers import difference_registers, spread_spans
from loadprint.fleet.repeats import settle_overlaps, settle_repeats
from loadprint.fleet.steps import cut_by_step
from loadprint.reading.block import Block
from loadprint.reading.options import ReadingOptions
from loadprint.reading.zones import DAY, EPOCH

_PLACEHOLDERS = (-999, -9999, -99999, -999999)  # what loggers write for no value


def _filled(block: Block) -> Block:
    return block if block.counts.all() else block.take(block.counts > 0)


def _wanted(block: Block, notes: Notes) -> Block:
    """Leave out what is not energy, and a net or total that stands beside the flow itself."""
    if not (block.series["spare"].any() or (block.series["flow"] == "other").any()):
        return block
    has_better = (~pl.col("spare")).any().over("meter", "file", "flow")
    unwanted = block.series.select((pl.col("flow") == "other") | (pl.col("spare") & has_better))
    left = block.series.with_columns(count=block.counts).filter(unwanted.to_series())
    for (flow, part), rows in left.group_by("flow", "part", maintain_order=True):
        what = part if flow == "other" else "a net, total or generation channel"
        say = f"readings of {what}, left out"
        notes.meters("left_out", rows["meter"].to_numpy(), rows["count"].to_numpy(), say)
    return block.take(~unwanted.to_series().to_numpy())


def _present(block: Block, notes: Notes) -> Block:
    if not len(block) or block.values.min() > _PLACEHOLDERS[0]:  # never true with a NaN
        return _filled(block)
    odd = np.flatnonzero(~(block.values > _PLACEHOLDERS[0]))
    blank = odd[np.isnan(block.values[odd]) | np.isin(block.values[odd], _PLACEHOLDERS)]
    notes.rows("blank", block, blank)
    return _filled(block.without(blank))


def _joined(block: Block) -> Block:
    """Join the runs of each series, from all files, and put them in time order."""
    if block.series["meter"].n_unique() < len(block.counts):
        key = block.series.select(pl.struct(pl.exclude("file", "meter_id")).rank("dense"))
        number = key.to_series().to_numpy()
        order = np.lexsort((block.column("file"), number))
        block, starts = block.take(order), np.flatnonzero(np.diff(number[order], prepend=0))
        extras = block.extras
        if block.series["file"].n_unique() > 1:
            extras = extras | {"file": block.each(block.column("file"))}
        counts = np.add.reduceat(block.counts, starts)
        block = replace(block, series=block.series[starts], counts=counts, extras=extras)
    if block.gaps.min() >= 0:
        return block
    keys = block.each(np.arange(len(block.counts)) << 32) + block.stamps
    return block.with_rows(np.argsort(keys, kind="stable"), block.counts)


def _as_energy(block: Block) -> Block:
    step, ends = block.column("step"), block.column("ends")
    factor = block.series["scale"].fill_null(1).to_numpy()
    factor = factor * np.where(block.column("power"), step / 60, 1)
    if (factor != 1).any():
        block = replace(block, values=block.values * block.each(factor))
    return replace(block, stamps=block.stamps - block.each(step * ends)) if ends.any() else block


def _in_period(block: Block, options: ReadingOptions, notes: Notes) -> Block:
    if options.start is not None:
        block = block.without(np.flatnonzero(block.stamps < (options.start - EPOCH).days * DAY))
    if options.end is not None:
        block = block.without(np.flatnonzero(block.stamps // DAY > (options.end - EPOCH).days))
    if options.meters is not None:
        excluded = options.meters.excluded(block)
        notes.rows("excluded", block, excluded)
        block = block.without(excluded)
    return _filled(block)


def to_intervals(block: Block, options: ReadingOptions, notes: Notes) -> Block:
    """Series of one step each, stamped at the start, in which no time of a channel comes twice."""
    block = _wanted(_present(block, notes), notes)
    if len(block):
        block = _filled(difference_registers(settle_repeats(_joined(block), notes), notes))
    if not len(block):
        return block
    block = cut_by_step(block)
    if (coarse := block.column("step") > 60).any():
        notes.meters("coarse", block.column("meter")[coarse], block.counts[coarse])
        block = block.take(~coarse)
    block = _as_energy(spread_spans(block))
    if block.series["meter"].n_unique() < len(block.counts):
        block = settle_overlaps(block, notes)
        steps = block.series.filter(flow="import").unique(["meter", "step"])["meter"]
        notes.meters("step_change", steps.filter(~steps.is_first_distinct()).to_numpy())
    block = _in_period(block, options, notes)
    if "estimated" in block.extras:
        notes.rows("estimated", block, np.flatnonzero(block.extras["estimated"]))
    return block


def split_flows(block: Block) -> tuple[Block, Block]:
    """Import and export, neither negative. Import below zero is export, unless that is metered."""
    outward = (block.series["flow"] == "export").to_numpy()
    if not outward.any():
        imports, exports = block, block.take(outward)
    else:
        imports, exports = block.take(~outward), block.take(outward)
        exports = replace(exports, values=np.abs(exports.values))
    if len(imports) and imports.values.min() < 0:
        net = imports.take(~np.isin(imports.column("meter"), exports.column("meter")))
        below = np.flatnonzero(net.values < 0)
        net = _filled(net.with_rows(below, net.tally(below)))
        exports = Block.concat([exports, replace(net, values=-net.values)])
        imports = replace(imports, values=np.maximum(imports.values, 0))
    return imports, exports


def totals(block: Block, n_meters: int) -> np.typing.NDArray[np.float64]:
    """Each meter's energy as it was read, before any gap is filled."""
    energy = block.values * (1 + block.extra("again", np.int32))
    return np.bincount(block.column("meter"), run_sums(energy, block.offsets), n_meters).astype(
        float
    )
