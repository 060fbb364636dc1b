"""Fill short gaps, and set aside the days that do not pass as behaviour."""

import numpy as np

from loadprint.arrays import Bools, Floats, Ints
from loadprint.fleet.grid import Grid
from loadprint.fleet.notes import Notes
from loadprint.reading.zones import clocks_change

REASONS = ("", "incomplete", "estimated", "zero", "stuck", "exporting")
USABLE, INCOMPLETE, ESTIMATED, ZERO, STUCK, EXPORTING = range(len(REASONS))
LONGEST_GAP_HOURS = 2
MOST_MADE_UP = 0.25  # of a day's slots, whether filled here or estimated at the source
_LONG_RUN_DAYS = 7


def _interpolated(days: Floats) -> tuple[Floats, Ints]:
    """Days with straight lines across their gaps, and the slots in each one's longest gap."""
    slots = days.shape[1]
    known, slot = ~np.isnan(days), np.arange(slots)
    before = np.maximum.accumulate(np.where(known, slot, -1), axis=1)
    after = np.minimum.accumulate(np.where(known, slot, slots)[:, ::-1], axis=1)[:, ::-1]
    longest = (after - before - 1).max(axis=1)
    before, after = np.where(before < 0, after, before), np.where(after == slots, before, after)
    low, high = (np.take_along_axis(days, at.clip(0, slots - 1), 1) for at in (before, after))
    return low + (high - low) * (slot - before) / np.maximum(after - before, 1), longest


def _fill_gaps(grid: Grid, rows: Ints, notes: Notes) -> tuple[Ints, Bools]:
    """Fill these days in place where the gaps are short; give the slots filled, and where."""
    hour = grid.values.shape[1] // 24
    absent = np.isnan(grid.values[rows])
    count = absent.sum(axis=1)
    short = count <= MOST_MADE_UP * 24 * hour
    filled, longest = _interpolated(grid.values[rows[short]])
    grid.values[rows[short]] = filled
    short[short] = longest <= LONGEST_GAP_HOURS * hour
    spring = (count == hour) & (absent[:, : 4 * hour].sum(axis=1) == hour)
    spring[spring] = clocks_change(grid.dates[rows[spring]], forward=True)
    meters = grid.meters[rows]
    notes.meters("clock_change", meters[spring])
    notes.meters("gap_filled", meters[short & ~spring], count[short & ~spring])
    return count * short, short


def _flat(values: Floats) -> Bools:
    middle = values.shape[1] // 2
    flat = values[:, 0] == values[:, middle]
    rows = np.flatnonzero(flat)
    flat[rows] = (values[rows] == values[rows, :1]).all(axis=1)
    return flat


def _edges_of_long_runs(grid: Grid, dead: Bools) -> Ints:
    """Days in which a week or more of one value begins or ends, as when a meter is connected."""
    quarter = grid.values.shape[1] // 4
    edges = np.flatnonzero(np.diff(dead, prepend=False, append=False))
    first, stop = edges[::2], edges[1::2]
    first, stop = first[stop - first >= _LONG_RUN_DAYS], stop[stop - first >= _LONG_RUN_DAYS]
    found = []
    for inner, outer, side in (
        (first, first - 1, slice(-quarter, None)),
        (stop - 1, stop, slice(quarter)),
    ):
        # The whole week must be this meter's, and next to the day.
        far = inner + (inner - outer) * (_LONG_RUN_DAYS - 1)
        outer = outer.clip(0, len(dead) - 1)
        same = (grid.values[outer, side] == grid.values[inner, :1]).all(axis=1)
        found.append(outer[same & (np.abs(grid.keys[far] - grid.keys[outer]) == _LONG_RUN_DAYS)])
    return np.concatenate(found)


def judge_days(grid: Grid, export: Floats, notes: Notes) -> tuple[Ints, Ints]:
    """Each day's place in ``REASONS``, and how many of its slots were filled."""
    sums = grid.values @ np.ones(grid.values.shape[1], np.float32)
    gappy = np.flatnonzero(np.isnan(sums))
    filled = np.zeros(len(sums), np.uint16)
    filled[gappy], short = _fill_gaps(grid, gappy, notes)

    flat = _flat(grid.values)
    reasons = np.where(flat, STUCK, USABLE).astype(np.int8)
    if flat.any():
        zero = np.flatnonzero(flat & (grid.values[:, 0] == 0))
        reasons[zero] = np.where(export[zero] > 0, EXPORTING, ZERO)
        reasons[_edges_of_long_runs(grid, flat & (reasons != EXPORTING))] = INCOMPLETE
    reasons[grid.estimated > MOST_MADE_UP] = ESTIMATED
    reasons[gappy[~short]] = INCOMPLETE

    meters, aside = grid.meters, np.flatnonzero(reasons)
    for reason in np.unique(reasons[aside]):
        notes.meters(f"days_{REASONS[reason]}", meters[aside[reasons[aside] == reason]])
    jumps = np.flatnonzero(np.diff(grid.keys) > 1)
    jumps = jumps[meters[jumps] == meters[jumps + 1]]
    notes.meters("days_absent", meters[jumps], grid.keys[jumps + 1] - grid.keys[jumps] - 1)
    return reasons, filled
