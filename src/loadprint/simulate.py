"""Labelled fleets from a seed, for the demo, tests and scale runs.

Each meter draws its own hours, size and habits around its type's, so that classes overlap.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats
from loadprint.errors import InputError, some


class _Kind(NamedTuple):
    kw: float  # typical mean load
    base: float  # load when shut, as a share of load when open
    spells: tuple[tuple[float, float, float], ...]  # from hour, to hour, height
    saturday: float  # chance of opening
    sunday: float
    noise: float = 0.07
    cooling: float = 0.25
    terms: bool = False  # shut in school holidays
    lie_in: float = 0.0  # hours by which the first spell starts later on days off


KINDS = {
    "home": _Kind(0.45, 0.3, ((6.5, 8.5, 0.6), (17, 22.5, 1)), 1, 1, noise=0.4, lie_in=2),
    "office": _Kind(25, 0.35, ((8, 18, 1),), 0.15, 0.03),
    "school": _Kind(30, 0.25, ((7.5, 15.5, 1), (15.5, 18, 0.3)), 0.1, 0, terms=True),
    "shop": _Kind(8, 0.25, ((9, 18.5, 1),), 0.92, 0.4),
    "supermarket": _Kind(90, 0.55, ((7, 21.5, 1),), 1, 0.7, noise=0.04, cooling=0.35),
    "restaurant": _Kind(14, 0.28, ((10.5, 14.5, 0.8), (17, 23, 1)), 1, 0.7, noise=0.12),
    "hotel": _Kind(60, 0.55, ((6, 10, 0.8), (17, 23, 1)), 1, 1, lie_in=0.7),
    "factory": _Kind(150, 0.2, ((6, 14, 1), (14, 20, 0.7)), 0.35, 0.1, noise=0.1, cooling=0.05),
    "warehouse": _Kind(20, 0.3, ((6.5, 17, 1),), 0.4, 0.1, noise=0.1, cooling=0.08),
    "bakery": _Kind(12, 0.25, ((3, 9, 1), (9, 16, 0.4)), 1, 0.45, noise=0.12),
}
_SITES = 6


@dataclass(frozen=True)
class Simulation:
    """``readings`` (meter_id, timestamp, net kwh) and ``labels`` (meter_id, label, site)."""

    readings: pl.DataFrame
    labels: pl.DataFrame


class _Site(NamedTuple):
    hours: Floats  # the middle of each slot
    weekday: Floats
    holiday: Bools
    school_break: Bools
    celsius: Floats  # (days, slots)
    sun: Floats  # (days, slots), 1 at a clear noon


def _wander(rng: np.random.Generator, days: int, memory: int) -> Floats:
    """Smooth noise of unit variance."""
    kernel = np.exp(-np.arange(4 * memory) / memory)
    steps = rng.normal(size=days + len(kernel) - 1)
    return np.convolve(steps, kernel / np.linalg.norm(kernel), "valid")


def _site(rng: np.random.Generator, dates: np.ndarray, slots: int, southern: bool) -> _Site:
    hours = (np.arange(slots) + 0.5) * 24 / slots
    in_year = (dates - dates.astype("datetime64[Y]")).astype(int)
    season = (in_year + 182 * southern) % 365  # 0 in midwinter
    summer = -np.cos(2 * np.pi * (season - 10) / 365)
    daily = rng.uniform(8, 19) + rng.uniform(6, 12) * summer + 3 * _wander(rng, len(dates), 3)
    half_day = 6 + rng.uniform(1, 2.5) * summer[:, None]
    height = np.cos(np.pi / 2 * ((hours - rng.uniform(12, 13)) / half_day).clip(-1, 1))
    clear = (0.7 + 0.2 * summer) * rng.beta(2, 1, len(dates))
    breaks = np.array([[185, 230], [95, 107], [295, 302]]) + rng.integers(-12, 12)
    away = ((season[:, None] >= breaks[:, 0]) & (season[:, None] < breaks[:, 1])).any(axis=1)
    return _Site(
        hours,
        weekday=(dates.astype(int) + 3) % 7,
        holiday=np.isin(in_year, [0, 358, 359, *rng.integers(30, 340, 6)]),
        school_break=away | (in_year > 354) | (in_year < 3),
        celsius=daily[:, None] + 4 * np.cos(2 * np.pi * (hours - 15) / 24),
        sun=clear[:, None] * height**1.5,
    )


def _activity(rng: np.random.Generator, kind: _Kind, site: _Site) -> Floats:
    """How busy the premises are in each slot, from 0 to about 1."""
    days = len(site.weekday)
    saturday, sunday = rng.random(2) < (kind.saturday, kind.sunday)
    opens = np.array([1, 1, 1, 1, 1, saturday, sunday]) * rng.uniform(0.85, 1.05, 7)
    weekday = np.where(site.holiday, 6, site.weekday)
    level = opens[weekday] * rng.lognormal(0, kind.noise, days)
    if kind.terms:
        level = level * np.where(site.school_break, rng.uniform(0.05, 0.5), 1)
    shift, edge = rng.normal(0, 0.6), rng.uniform(0.15, 0.6)
    busy = np.zeros((days, len(site.hours)))
    for number, (start, end, height) in enumerate(kind.spells):
        late = kind.lie_in * (weekday >= 5) * (number == 0)
        moved = shift + late + rng.normal(0, 2 * kind.noise, days)
        since = site.hours - (moved[:, None] + start + rng.normal(0, 0.4))
        length = max(1.0, end - start + rng.normal(0, 0.9))
        window = np.tanh(since / edge) - np.tanh((since - length) / edge)
        busy += height * rng.uniform(0.75, 1.25) * window / 2
    return busy * level[:, None]


def _load(rng: np.random.Generator, kind: _Kind, site: _Site, solar: bool) -> Floats:
    """Net kW in each slot."""
    busy = _activity(rng, kind, site)
    base = min(0.85, kind.base * rng.lognormal(0, 0.3))
    weather = kind.cooling * rng.exponential() * (site.celsius - 20).clip(0) / 8
    weather += rng.exponential(0.12) * (12 - site.celsius).clip(0) / 10
    load = (base + (1 - base) * busy) * (1 + weather)
    load *= np.exp(0.04 * _wander(rng, len(load), 10))[:, None]
    load *= rng.lognormal(0, kind.noise * rng.uniform(0.5, 1.4), load.shape)
    load *= kind.kw * rng.lognormal(0, 0.7) / load.mean()
    if solar:
        load -= site.sun * rng.uniform(0.15, 0.6) * load.mean() / site.sun.mean()
    return load


def _received(rng: np.random.Generator, days: int, slots: int) -> Bools:
    """Which readings arrive: some meters lose single ones, some lose days."""
    kept = rng.random(days * slots) > rng.choice([0, 0.002], p=[0.7, 0.3])
    if rng.random() < 0.15:
        first = rng.integers(len(kept))
        kept[first : first + rng.integers(slots * days // 30 + 1)] = False
    return kept


def simulate_fleet(
    n_meters: int = 300,
    days: int = 365,
    minutes: int = 60,
    seed: int = 0,
    *,
    start: date = date(2025, 1, 1),
    shares: Mapping[str, float] | None = None,
    solar: float = 0.08,
    gaps: bool = True,
    southern: bool = False,
) -> Simulation:
    """Simulate meters at six sites, each site with its own weather and holidays.

    ``shares`` weighs the types in ``KINDS`` (equally by default). ``solar`` is the share of meters
    with panels, whose export shows as negative readings.
    """
    weights = shares or dict.fromkeys(KINDS, 1.0)
    if unknown := set(weights) - set(KINDS):
        raise InputError(f"cannot simulate {some(sorted(unknown))}; there are {some(KINDS, 20)}.")
    if min(n_meters, days, minutes) < 1 or 60 % minutes:
        raise InputError("simulate a meter and a day at least, at a step that divides an hour.")
    rng = np.random.default_rng(seed)
    slots = 1440 // minutes
    dates = np.datetime64(start) + np.arange(days)
    sites = [_site(rng, dates, slots, southern) for _ in range(_SITES)]
    edges = np.cumsum(list(weights.values())) / sum(weights.values())
    kinds = np.array(list(weights))[np.searchsorted(edges, (np.arange(n_meters) + 0.5) / n_meters)]
    order = rng.permutation(n_meters)
    kinds, homes = kinds[order], order % _SITES

    kwh = np.empty((n_meters, days * slots), dtype=np.float32)
    kept = np.ones(kwh.shape, dtype=bool)
    for meter, own in enumerate(rng.spawn(n_meters)):
        load = _load(own, KINDS[kinds[meter]], sites[homes[meter]], own.random() < solar)
        kwh[meter] = (load.ravel() * minutes / 60).round(4)
        if gaps:
            kept[meter] = _received(own, days, slots)

    ids = pl.Series("meter_id", [f"M{number:06d}" for number in range(1, n_meters + 1)])
    stamps = np.datetime64(start, "ms") + np.arange(days * slots) * np.timedelta64(minutes, "m")
    readings = pl.DataFrame(
        {
            "meter_id": ids.gather(np.repeat(np.arange(n_meters), kept.sum(axis=1))),
            "timestamp": np.broadcast_to(stamps, kept.shape)[kept],
            "kwh": kwh[kept],
        }
    )
    site_names = [f"site-{home + 1}" for home in homes]
    return Simulation(readings, pl.DataFrame({"meter_id": ids, "label": kinds, "site": site_names}))
