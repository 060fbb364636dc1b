"""How far each meter steps at the start of each week, net of its seasons and of its peers."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from loadprint.arrays import Floats, Ints, ratio
from loadprint.methods.fingerprint.weeks import quantiles
from loadprint.workflows.changes.history import History

LONG_WEEKS, LEAST_WEEKS = 26, 10  # on each side of a lasting step
SHORT_WEEKS = 4
YEAR_WEEKS = 52
SAMPLE = 1000  # meters among which peers are sought
PEERS, LEAST_PEERS = 15, 4
AGREEING = 0.7  # the share of peers that must take a step for it to be discounted


class Steps(NamedTuple):
    """Log ratios of after to before, each of shape (meters, weeks) and NaN where unknown."""

    lasting: Floats  # of the half-years' medians
    sudden: Floats  # of the months' medians
    shape: Floats  # the mean size of the step in each block of hours, apart from the level
    vacant: Floats  # not a step: 1 in a vacant week


def _quantiles(values: Floats, levels: tuple[float, ...], least: int) -> Floats:
    """Over the last axis, which the levels replace; NaN with fewer than ``least`` figures."""
    held = ~np.isnan(values).reshape(-1, values.shape[-1])
    found = quantiles(np.where(held, values.reshape(held.shape), 0)[:, None], held, levels)[:, 0]
    found[held.sum(axis=1) < least] = np.nan
    return found.reshape(*values.shape[:-1], len(levels))


def _median_step(level: Floats, width: int, least: int) -> Floats:
    padded = np.pad(level.astype(np.float32), ((0, 0), (width, width - 1)), constant_values=np.nan)
    # The mean of the two middle values, so that rises and drops are treated alike.
    windows = sliding_window_view(padded, width, axis=1)
    medians = _quantiles(windows, (0.499, 0.501), least).mean(axis=2)
    return medians[:, width:] - medians[:, :-width]


def _mean_step(series: Floats) -> Floats:
    """Of half-years, for series of shape (meters, weeks, figures)."""
    held = ~np.isnan(series[..., :1])
    parts = np.concatenate([held, np.where(held, series, 0)], axis=2)
    sums = np.pad(parts, ((0, 0), (LONG_WEEKS + 1, LONG_WEEKS - 1), (0, 0))).cumsum(axis=1)
    sums = sums[:, LONG_WEEKS:] - sums[:, :-LONG_WEEKS]
    means = ratio(sums[..., 1:], sums[..., :1] * (sums[..., :1] >= LEAST_WEEKS), np.nan)
    return means[:, LONG_WEEKS:] - means[:, :-LONG_WEEKS]


def _net_of_seasons(step: Floats) -> Floats:
    """The middle one of the step, and the step less that of the year before or the year after.

    A change in another year shows in one difference only. A missing year counts as agreeing with
    zero, unless both are missing.
    """
    before, after = np.full((2, *step.shape), np.nan, step.dtype)
    before[:, YEAR_WEEKS:] = step[:, YEAR_WEEKS:] - step[:, :-YEAR_WEEKS]
    after[:, :-YEAR_WEEKS] = -before[:, YEAR_WEEKS:]
    low, high = np.fmin(before, after), np.fmax(before, after)
    one_year = np.isnan(before) != np.isnan(after)
    low = np.where(one_year, np.minimum(low, 0), low)
    high = np.where(one_year, np.maximum(high, 0), high)
    return np.where(np.isnan(low), step, step.clip(low, high))


class Sample(NamedTuple):
    """Meters' steps, and whether they went up or down in each week, by which peers are matched."""

    keys: Ints  # a hash of each id, which picks the same sample however meters are batched
    weeks: Ints
    figures: Floats  # (5, meters, weeks): the moves, and then the Steps

    @classmethod
    def of(cls, history: History) -> Sample:
        level, shape = history.series()
        steps = Steps(
            _net_of_seasons(_median_step(level, LONG_WEEKS, LEAST_WEEKS)),
            _net_of_seasons(_median_step(level, SHORT_WEEKS, 2)),
            np.abs(_net_of_seasons(_mean_step(shape))).mean(axis=2),
            history.vacant_weeks(),
        )
        # Only the direction counts, so sharing one large step does not make two meters peers.
        moves = np.nan_to_num(np.sign(np.diff(level, axis=1, prepend=np.nan)))
        keys = np.array([zlib.crc32(each.encode()) for each in history.fleet.ids])
        return cls(keys, history.weeks, np.array([moves, *steps], dtype=np.float16))

    @classmethod
    def drawn_from(cls, parts: Sequence[Sample]) -> Sample:
        """The meters with the lowest keys."""
        highest = np.sort(np.concatenate([part.keys for part in parts]))[:SAMPLE][-1]
        weeks = np.unique(np.concatenate([part.weeks for part in parts]))
        picks = [(part, part.keys <= highest) for part in parts]
        kept = [cls(part.keys[own], part.weeks, part.figures[:, own]) for part, own in picks]
        keys = np.concatenate([part.keys for part in kept])
        figures = np.concatenate([part.on(weeks) for part in kept], axis=1)
        order = np.argsort(keys)
        return cls(keys[order], weeks, figures[:, order])

    @property
    def steps(self) -> Steps:
        return Steps(*self.figures[1:].astype(np.float32))

    def on(self, weeks: Ints) -> Floats:
        """The figures in these weeks."""
        found = np.full((*self.figures.shape[:2], len(weeks)), np.nan, self.figures.dtype)
        _, here, there = np.intersect1d(self.weeks, weeks, return_indices=True)
        found[..., there] = self.figures[..., here]
        return found

    def peers_steps(self, meters: Sample) -> Steps:
        """The step that most peers share: the sampled meters that move most like each of these."""
        figures = self.on(meters.weeks).astype(np.float32)
        likeness = meters.figures[0].astype(np.float32) @ np.nan_to_num(figures[0]).T
        likeness[meters.keys[:, None] == self.keys] = 0
        ranked = likeness.astype(np.float64) - np.arange(len(self.keys)) / (len(self.keys) + 1)
        peers = np.argpartition(-ranked, min(PEERS, len(self.keys)) - 1, axis=1)[:, :PEERS]
        theirs = figures[1:, peers]
        theirs[:, meters.keys[:, None] == self.keys[peers]] = np.nan
        bounds = _quantiles(theirs.transpose(0, 1, 3, 2), (1 - AGREEING, AGREEING), LEAST_PEERS)
        return Steps(*np.nan_to_num(np.clip(0, bounds[..., 0], bounds[..., 1])))
