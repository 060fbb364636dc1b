import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import loadprint as lp
from tests.helpers import simulated


def test_a_seed_fixes_the_fleet():
    first, again, other = (lp.simulate_fleet(5, 7, seed=seed).readings for seed in (1, 1, 2))
    assert_frame_equal(first, again)
    assert first["kwh"].sum() != other["kwh"].sum()


def test_shares_solar_and_gaps():
    made = lp.simulate_fleet(200, 60, 30, shares={"home": 19, "shop": 1}, solar=0.5)
    assert made.labels["label"].value_counts(sort=True).rows() == [("home", 190), ("shop", 10)]
    meters = made.readings.group_by("meter_id").agg(
        exports=(pl.col("kwh") < 0).any(), gappy=pl.len() < 60 * 48
    )
    assert meters["exports"].mean() == pytest.approx(0.5, abs=0.12)
    assert 0.2 < meters["gappy"].mean() < 0.6


def test_types_keep_their_hours():
    fleet, y = simulated(100, 28)
    peaks = fleet.meter_means(fleet.values).argmax(axis=1)
    for kind, (first, last) in {"bakery": (3, 9), "office": (9, 17), "home": (17, 22)}.items():
        assert first <= np.median(peaks[y == kind]) <= last


@pytest.mark.parametrize("options", [{"minutes": 7}, {"days": 0}, {"shares": {"castle": 1}}])
def test_what_cannot_be_simulated_is_refused(options):
    with pytest.raises(lp.InputError, match="simulate"):
        lp.simulate_fleet(**options)
