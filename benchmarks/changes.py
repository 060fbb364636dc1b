"""Plant changes in meters, and count those that `changes` finds and the false alarms."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

import loadprint as lp
from benchmarks.common import dataset, publish
from loadprint.arrays import Array
from loadprint.fleet.fleet import Fleet
from loadprint.methods.solar import with_solar
from loadprint.simulate import simulate_fleet

WITHIN_DAYS = 14
METERS, DAYS, SEED = 1000, 3 * 365, 11
KINDS = {
    "halving": "drop",
    "doubling": "rise",
    "vacancy": "vacancy",
    "new use": "change_of_use",
    "new solar": "new_solar",
}


def altered(fleet: Fleet, y: Array, plant: str, rng: np.random.Generator) -> Array:
    """Every day of every meter, as it would be after this change."""
    values = fleet.values
    if plant in ("halving", "doubling"):
        return values * (0.5 if plant == "halving" else 2)
    means = fleet.meter_means(values.mean(axis=1))
    if plant == "vacancy":  # a flat standby load of 5 to 30% of the old mean
        standby = (means * rng.uniform(0.05, 0.3, len(fleet)))[fleet.owners, None]
        return standby * rng.lognormal(0, 0.05, values.shape)
    if plant == "new solar":
        return with_solar(fleet, np.full(len(fleet), 0.3), rng.random((len(fleet), 3))).values
    # The days of a meter of another class, scaled so that the level gives nothing away.
    others = np.array([rng.choice(np.flatnonzero(y != label)) for label in y])
    keys = fleet.owners * 10**6 + fleet.day_numbers
    rows = np.searchsorted(keys, others[fleet.owners] * 10**6 + fleet.day_numbers)
    return values[rows.clip(max=len(keys) - 1)] * (means / means[others])[fleet.owners, None]


def planted(fleet: Fleet, y: Array, plants: Array, days: Array, rng: np.random.Generator) -> Fleet:
    """The fleet with each meter's change ("" for none) from its day number on."""
    values = fleet.values.copy()
    for plant in sorted(set(plants) - {""}):
        rows = (plants == plant)[fleet.owners] & (fleet.day_numbers >= days[fleet.owners])
        values[rows] = altered(fleet, y, plant, rng)[rows]
    return replace(fleet, values=values)


def hits(found: pl.DataFrame, fleet: Fleet, days: Array, kind: str | None = None) -> Array:
    """Which meters have a change near their day, and of this kind if one is given."""
    truth = pl.DataFrame({"meter_id": fleet.ids, "day": days})
    near = found.join(truth, on="meter_id").filter(
        (pl.col("date").to_physical() - pl.col("day")).abs() <= WITHIN_DAYS,
        kind is None or pl.col("kind") == kind,
    )
    return np.isin(fleet.ids, near["meter_id"])


def simulated_rows() -> Iterator[list[object]]:
    rng = np.random.default_rng(SEED)
    known, made = simulate_fleet(600, seed=SEED + 1), simulate_fleet(METERS, DAYS, seed=SEED)
    model = lp.MeterClassifier().fit(lp.read_fleet(known.readings), known.labels)
    fleet, y = lp.read_fleet(made.readings).align(made.labels)
    plants = rng.permutation(np.resize([*KINDS, *[""] * len(KINDS)], METERS))
    has_panels = fleet.meter_means(fleet.days["export"].to_numpy()) > 0
    plants[(plants == "new solar") & has_panels] = ""
    days = fleet.day_numbers.min() + rng.integers(120, DAYS - 120, METERS)
    found = lp.changes(planted(fleet, y, plants, days, rng), model)
    for plant, kind in KINDS.items():
        own = plants == plant
        dated, named = (hits(found, fleet, days, each)[own].mean() for each in (None, kind))
        yield [f"simulated, {plant}", own.sum(), dated, named, ""]
    marked = np.isin(fleet.ids, found["meter_id"])[plants == ""]
    yield ["simulated, unchanged", len(marked), "", "", marked.mean()]


def genome_rows() -> Iterator[list[object]]:
    fleet, y, _ = dataset("genome")
    rng = np.random.default_rng(SEED)
    days, turns = fleet.day_numbers[fleet.offsets[:-1]] + 182, rng.permutation(len(fleet)) % 5
    dated, named = [], []
    for turn in range(5):
        own = turns == turn
        found = lp.changes(planted(fleet, y, np.where(own, "halving", ""), days, rng))
        dated += list(hits(found, fleet, days)[own])
        named += list(hits(found, fleet, days, "drop")[own])
    yield ["genome, halving at mid-year", len(fleet), np.mean(dated), np.mean(named), ""]
    marked = lp.changes(fleet)["meter_id"].n_unique() / len(fleet)
    yield ["genome, untouched", len(fleet), "", "", marked]


def main() -> None:
    header = ["Case", "Meters", "Found within 14 days", "And of the right kind", "Marked"]
    publish("changes", header, [*simulated_rows(), *genome_rows()])
