"""Bring stamps onto each meter's local wall clock, which is what behaviour follows."""

from dataclasses import replace

import numpy as np
import polars as pl

from loadprint.arrays import Ints
from loadprint.errors import InputError
from loadprint.reading.block import Block
from loadprint.reading.options import ReadingOptions
from loadprint.reading.stamps import NONE
from loadprint.reading.zones import check_zone, to_local, to_utc


def on_local_clock(
    block: Block,
    offsets: Ints | int | None,
    zones: pl.Series | None,
    options: ReadingOptions,
    needs_zone: bool = False,
) -> Block:
    """Convert stamps whose ``offsets`` from UTC are known, for meters whose zone is known.

    The meters table outranks ``zones``, which has one for each series, and that the option.
    Other stamps are local already, unless ``needs_zone`` says that they are in UTC.
    """
    if options.meters is None and (
        offsets is None or not (needs_zone or options.timezone or zones is not None)
    ):
        return block
    ids = block.series["meter_id"]
    clocks = ids.to_frame().with_columns(timezone=None, stamped_in=None, shift=0)
    if options.meters is not None:
        clocks = options.meters.clocks_of(ids)
    zone = pl.coalesce(
        pl.col("timezone").cast(pl.String), zones, pl.lit(options.timezone, pl.String)
    )
    clocks = clocks.with_columns(timezone=zone, place=pl.int_range(pl.len()))
    stamps = block.stamps.copy()
    for (local, stamped_in), series in clocks.group_by(
        "timezone", "stamped_in", maintain_order=True
    ):
        if local is None and (needs_zone or stamped_in):
            raise InputError(
                f"the stamps of meter {series['meter_id'][0]} are in {stamped_in or 'UTC'}, and "
                "behaviour follows the local clock. Pass --timezone, such as --timezone "
                "Europe/Paris, or --timezone UTC to take them as they are."
            )
        if local is None or (offsets is None and not stamped_in):
            continue
        check_zone(local)
        rows = block.each(np.isin(np.arange(len(ids)), series["place"]))
        if stamped_in:
            utc = to_utc(stamps[rows], stamped_in)
        else:
            written = np.broadcast_to(np.asarray(offsets), rows.shape)
            rows &= written != NONE
            utc = stamps[rows] - written[rows]
        if len(utc):
            stamps[rows] = to_local(utc, local)
    if (shifts := clocks["shift"].to_numpy()).any():
        stamps += block.each(shifts.astype(np.int32))
    return replace(block, stamps=stamps)
