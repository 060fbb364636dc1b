from functools import cache

import numpy as np

from loadprint.fleet.fleet import Fleet
from loadprint.simulate import simulate_fleet


@cache
def simulated(n_meters=60, days=56, minutes=60, seed=0, kinds=None, solar=0.0, **options):
    """A simulated fleet without gaps, and its labels. ``kinds`` is a tuple of type names."""
    shares = kinds and dict.fromkeys(kinds, 1)
    made = simulate_fleet(
        n_meters, days, minutes, seed, shares=shares, solar=solar, gaps=False, **options
    )
    slots = 1440 // minutes
    firsts = made.readings[::slots]
    values = np.maximum(made.readings["kwh"].to_numpy(), 0).reshape(-1, slots)
    fleet = Fleet.from_days(values, firsts["meter_id"], firsts["timestamp"].to_numpy())
    return fleet, made.labels["label"].to_numpy()
