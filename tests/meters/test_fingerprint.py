from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from loadprint import Fleet
from loadprint.methods.fingerprint import ridge
from loadprint.methods.fingerprint.describe import describe, fingerprint
from loadprint.methods.fingerprint.features import BASE_LOADS
from loadprint.methods.fingerprint.views import window
from loadprint.methods.fingerprint.weeks import by_weeks, quantiles
from tests.helpers import simulated


def moved(fleet, **by):
    return replace(fleet, days=fleet.days.with_columns(pl.col("date") + timedelta(**by)))


@given(seed=st.integers(0, 999), share=st.floats(0.02, 1))
def test_the_mean_week_is_the_plain_average_of_the_days_held(seed, share):
    fleet = simulated(4, 200)[0]
    keep = np.random.default_rng(seed).random(len(fleet.values)) < share
    keep[fleet.offsets[:-1]] = True
    fleet = fleet.keep_days(keep)
    for meters, weeks, _ in by_weeks(fleet):
        for meter, week in zip(meters, weeks.mean_week, strict=True):
            own = fleet[meter]
            for day in np.unique(own.week_positions):
                expected = own.values[own.week_positions == day].mean(axis=0) / own.values.mean()
                np.testing.assert_allclose(week[day], expected, rtol=1e-4)


@given(seed=st.integers(0, 999))
def test_quantiles_are_numpys_nearest_rank(seed):
    rng = np.random.default_rng(seed)
    values, held = rng.normal(size=(1, 2, 30)), rng.permutation(np.arange(30) < 22)[None]
    expected = np.quantile(values[0][:, held[0]], [0.1, 0.9], axis=1, method="nearest").T
    np.testing.assert_allclose(quantiles(values, held * 1.0, (0.1, 0.9))[0], expected)


@given(
    seed=st.integers(0, 999),
    days=st.integers(1, 40),
    gap=st.sampled_from([1, 7, 30]),
    size=st.sampled_from([1e-6, 1.0, 1e9]),
    zeros=st.sampled_from([0, 0.5, 0.99, 1]),
)
def test_any_days_give_a_finite_fingerprint_that_half_precision_holds(seed, days, gap, size, zeros):
    rng = np.random.default_rng(seed)
    values = size * rng.lognormal(0, 2, (days, 24)) * (rng.random((days, 24)) >= zeros)
    prints, _ = describe(Fleet.from_days(values, ["m"] * days, np.arange(days) * gap))
    assert np.abs(prints.features).max() < 60_000
    assert np.isfinite(prints.levels).all()


def test_size_moves_the_levels_and_not_the_features():
    fleet = simulated(6, 56)[0]
    small, large = fingerprint(fleet), fingerprint(replace(fleet, values=fleet.values * 64))
    np.testing.assert_array_equal(small.features, large.features)
    np.testing.assert_allclose(large.levels - small.levels, np.log(64), atol=1e-5)


def test_the_base_load_features_are_the_base_load():
    day = np.where(np.arange(24) < 12, 0.5, 1.5)
    prints = fingerprint(Fleet.from_days(np.tile(day, (14, 1)), ["m"] * 14, np.arange(14)))
    np.testing.assert_allclose(prints.features[0, BASE_LOADS], np.log(0.52), rtol=1e-5)


def test_a_meters_fingerprint_does_not_depend_on_its_company():
    fleet = simulated(8, 365)[0]
    fleet = fleet.keep_days(np.arange(len(fleet.values)) % 365 < 20 + 45 * fleet.owners)
    alone = [fingerprint(fleet[meter]).features[0] for meter in range(len(fleet))]
    np.testing.assert_array_equal(fingerprint(fleet).features, alone)


@pytest.mark.parametrize("weeks", [26, 313])
def test_neither_the_hemisphere_nor_the_year_shows(weeks):
    fleet = simulated(6, 365)[0]
    difference = fingerprint(moved(fleet, weeks=weeks)).features - fingerprint(fleet).features
    assert np.abs(difference).max() < 0.2  # the calendar's waves slip by half a day


def test_another_weekend_gives_the_same_fingerprint():
    fleet = simulated(6, 56)[0]
    earlier = replace(moved(fleet, days=-1), weekend=(4, 5))
    np.testing.assert_array_equal(fingerprint(earlier).features, fingerprint(fleet).features)


def test_a_window_runs_from_the_first_days_to_the_last():
    fleet = simulated(2, 56)[0]
    picked = window(fleet, 10, np.array([0.0, 1.0]))
    np.testing.assert_array_equal(picked.values, fleet.values[np.r_[0:10, 102:112]])


@pytest.mark.parametrize("width", [5, 60])
def test_held_out_scores_are_those_of_a_refit_without_the_meter(monkeypatch, width):
    monkeypatch.setattr(ridge, "PENALTIES", (0.5,))
    monkeypatch.setattr(ridge, "_class_scales", lambda *_: (np.zeros(3), np.ones(3)))
    y = np.array([0] * 6 + [1] * 4 + [2] * 2)
    views = np.random.default_rng(0).normal(size=(12, 2, width)).astype("f4") + y[:, None, None]
    fitted, held_out = ridge.fit_ridge(views, y, 3, np.array([3.0, 1.0]))

    rows = fitted.scaler(views.reshape(24, -1)) / width**0.5
    rows, meter = np.c_[rows, np.ones(24)], np.repeat(np.arange(12), 2)
    weights = np.outer(4 / np.bincount(y)[y], [0.75, 0.25]).ravel()
    targets = np.eye(3)[y[meter]] - 1 / 3
    for out in (0, 7, 11, -1):
        seen = meter != out
        naive = Ridge(0.5, fit_intercept=False).fit(rows[seen], targets[seen], weights[seen])
        ours = held_out[out] if out >= 0 else fitted.scores(views[out])
        np.testing.assert_allclose(ours, naive.predict(rows.reshape(12, 2, -1)[out]), atol=2e-3)
