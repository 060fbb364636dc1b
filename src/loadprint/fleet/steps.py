"""Find the step of each series from all of its stamps, and cut it where the step changes."""

from dataclasses import replace

import numpy as np
import polars as pl

from loadprint.arrays import Ints
from loadprint.reading.block import LAST, Block
from loadprint.reading.zones import DAY

_LASTING_MINUTES = 720


def _usual_gaps(block: Block, owners: Ints, gaps: Ints, lengths: Ints) -> Ints:
    """Each series' commonest gap, preferring those up to an hour and then the shortest."""
    inner = gaps != LAST
    keys, kinds = np.unique(owners[inner] << 32 | gaps[inner], return_inverse=True)
    series, gap, count = keys >> 32, keys & 0xFFFFFFFF, np.bincount(kinds, lengths[inner])
    order = np.lexsort((-gap, count, gap <= 60, series))
    best = order[np.diff(series[order], append=-1) != 0]
    hint = block.column("step")
    usual = np.where(hint > 0, hint, 60)
    usual[series[best]] = gap[best]
    # Two or three scattered readings say less than their file does.
    trusted = block.column("declared") | ((block.counts < 4) & (usual > hint) & (hint > 0))
    return np.where(trusted, hint, usual)


def cut_by_step(block: Block) -> Block:
    """The same readings in series that each have one ``step``. No series may be empty."""
    changes = np.ones(len(block), bool)
    np.not_equal(block.gaps[1:], block.gaps[:-1], out=changes[1:])
    changes[block.offsets[:-1]] = True
    starts = np.flatnonzero(changes)
    lengths = np.diff(starts, append=len(block))
    owners, gaps = block.owners(starts), block.gaps[starts].astype(np.int64)
    usual = _usual_gaps(block, owners, gaps, lengths)

    # A run of longer gaps may be absent readings, so it must last to count as another step.
    lasts = (gaps * lengths >= _LASTING_MINUTES) | (5 * lengths >= block.counts[owners])
    longer = lasts & ((gaps <= 60) | (gaps >= DAY))
    other = (lengths >= 3) & ((gaps < usual[owners] - 1) | longer)
    other &= ~block.column("declared")[owners] & (gaps != usual[owners])
    if not other.any():
        return replace(block, series=block.series.with_columns(step=usual.astype(np.int32)))

    sure = other | (gaps == usual[owners])
    runs = pl.DataFrame({"owner": owners, "start": starts, "gap": gaps, "sure": sure})
    step = pl.when("sure").then("gap").forward_fill().backward_fill().over("owner")
    runs = runs.with_columns(step=step.fill_null(pl.Series(usual[owners])).cast(pl.Int32))
    stretches = runs.filter(pl.struct("owner", "step").rle_id().is_first_distinct())
    owners, starts = stretches["owner"].to_numpy(), stretches["start"].to_numpy()
    # The gap before an end stamp is its interval; for a start stamp it is the gap after.
    starts = starts + (block.column("ends")[owners] & (starts != block.offsets[owners]))
    series = block.series[owners].with_columns(stretches["step"])
    return replace(block, series=series, counts=np.diff(starts, append=len(block)))
