"""Other ways in which a training meter might have arrived: shorter, an hour off, with solar."""

import zlib
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from loadprint.arrays import Bools, Floats
from loadprint.fleet.fleet import Fleet
from loadprint.methods.solar import with_solar


class View(NamedTuple):
    days: int | None  # a window of this many days, or all of them
    weight: float = 1.0
    shift: int = 0
    solar: bool = False


class Band(NamedTuple):
    """A range of history lengths, from ``min_days`` up, with a model of its own."""

    min_days: int
    views: tuple[View, ...]  # plain ones first

    @property
    def plain(self) -> Bools:
        return np.array([not (view.shift or view.solar) for view in self.views])

    @property
    def solar(self) -> Bools:
        return np.array([view.solar for view in self.views])

    def brief(self) -> "Band":
        """One plain view and the solar one."""
        return Band(self.min_days, (self.views[0], self.views[-1]))


def _altered(days: int | None) -> tuple[View, ...]:
    return View(days, 0.15, shift=1), View(days, 0.15, shift=-1), View(days, 0.3, solar=True)


BANDS = (
    Band(0, (*map(View, (14, 9, 14, 14, 18)), *_altered(14))),
    Band(21, (*map(View, (28, 22, 28, 28, 35, 49)), *_altered(28))),
    Band(63, (*map(View, (91, 70, 150)), *_altered(91))),
    Band(210, (View(None), *_altered(None))),
)


def meter_draws(fleet: Fleet, seed: int, *shape: int) -> Floats:
    """Uniform numbers for each meter that depend on its id, not on the batch that it came in."""
    keys = (zlib.crc32(meter_id.encode()) for meter_id in fleet.ids)
    draws = [np.random.default_rng([seed, key]).random(shape) for key in keys]
    return np.reshape(draws, (len(fleet), *shape))


def window(fleet: Fleet, days: int, draws: Floats) -> Fleet:
    """At most this many consecutive usable days of each meter: its first at 0, its last at 1."""
    spare = np.maximum(fleet.counts - days, 0)
    first = fleet.offsets[:-1] + np.minimum((draws * (spare + 1)).astype(int), spare)
    since = np.arange(len(fleet.values)) - np.repeat(first, fleet.counts)
    return fleet.keep_days((since >= 0) & (since < days))


def shifted(fleet: Fleet, hours: int) -> Fleet:
    """An hourly fleet with every reading stamped this much later. Each meter wraps around."""
    pieces = np.split(fleet.values, fleet.offsets[1:-1])
    return replace(fleet, values=np.concatenate([np.roll(days, hours) for days in pieces]))


def band_views(fleet: Fleet, band: Band, draws: Floats) -> list[Fleet]:
    """The fleet in each of a band's views. ``draws`` are uniform: (meters, views, 5)."""
    # Plain windows are spread over a meter's history, so that every season is seen.
    spread = draws.copy()
    count = band.plain.sum()
    spread[:, :count, 0] = (draws[:, :1, 0] + np.arange(count) / count) % 1
    return [_seen_as(fleet, view, spread[:, number]) for number, view in enumerate(band.views)]


def _seen_as(fleet: Fleet, view: View, draws: Floats) -> Fleet:
    if view.days:
        fleet = window(fleet, view.days, draws[:, 0])
    if view.shift:
        fleet = shifted(fleet, view.shift)
    if view.solar:
        fleet = with_solar(fleet, 0.1 + 0.45 * draws[:, 1], draws[:, 2:])
    return fleet
