"""Answers on meters that are not what the model was trained on."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

import loadprint as lp
from loadprint.methods.fingerprint.views import shifted, window
from loadprint.methods.solar import with_solar
from loadprint.methods.vacancy import vacant_days
from tests.helpers import simulated

KINDS = ("home", "office", "school", "restaurant")


@pytest.fixture(scope="module")
def model():
    return lp.train(*simulated(120, 365, kinds=KINDS))


@pytest.fixture(scope="module")
def new():
    return simulated(60, 365, seed=1, kinds=KINDS)


def share(table, status):
    return (table["status"] == status).mean()


def emptied(fleet, first_day):
    """From this day on, a small steady load."""
    standby = 0.1 * fleet.meter_means(fleet.values.mean(axis=1))[fleet.owners, None]
    standby = standby * np.random.default_rng(0).normal(1, 0.03, fleet.values.shape)
    late = np.arange(len(fleet.values)) % 365 >= first_day
    return replace(fleet, values=np.where(late[:, None], standby, fleet.values).astype("f4"))


def test_ordinary_meters_at_new_sites_are_right_and_ok(model, new):
    table = model.classify(new[0])
    assert (table["label"].to_numpy() == new[1]).mean() > 0.95
    assert share(table, "ok") > 0.85
    assert not table["solar"].any()
    assert not table["standard_time"].any()
    assert not vacant_days(new[0]).any()


@pytest.mark.parametrize("start", [0.0, 0.3, 0.8])
def test_two_weeks_of_any_season_are_enough(model, new, start):
    table = model.classify(window(new[0], 14, np.full(60, start)))
    assert (table["days_used"] == 14).all()
    assert (table["label"].to_numpy() == new[1]).mean() > 0.8


def test_the_southern_hemisphere_is_classified_as_well(model):
    fleet, y = simulated(60, 365, seed=1, kinds=KINDS, southern=True)
    assert (model.classify(fleet)["label"].to_numpy() == y).mean() > 0.93


def test_a_three_shift_factory_is_unfamiliar(model, new):
    fleet = new[0][:20]
    rng = np.random.default_rng(0)
    shifts = np.repeat(rng.uniform(300, 500, (len(fleet.values), 3)), 8, axis=1)
    values = 60 + np.roll(shifts, 6) * ~fleet.is_weekend[:, None] + rng.normal(0, 5, shifts.shape)
    assert share(model.classify(replace(fleet, values=values.astype("f4"))), "unfamiliar") == 1


def test_a_bakery_is_not_confidently_a_trained_type(model):
    assert share(model.classify(simulated(30, 365, seed=2, kinds=("bakery",))[0]), "ok") < 0.2


@pytest.mark.parametrize("hours", [-7, 5])
def test_a_wrong_clock_is_found_and_measured(model, new, hours):
    table = model.classify(shifted(new[0], hours))
    assert share(table, "suspect_clock") > 0.8
    assert table["shift_hours"].median() == -hours


def test_standard_time_all_year_is_flagged(model, new):
    fleet = new[0][new[1] == "office"]
    summer = fleet.days["date"].dt.month().is_between(4, 10).to_numpy()[:, None]
    values = np.where(summer, shifted(fleet, -1).values, fleet.values)
    assert model.classify(replace(fleet, values=values))["standard_time"].mean() > 0.9


def test_solar_seen_only_as_lower_import_is_flagged_and_seen_through(model, new):
    draws = np.random.default_rng(0).random((60, 3))
    table = model.classify(with_solar(new[0], np.full(60, 0.3), draws))
    assert table["solar"].mean() > 0.9
    assert (table["label"].to_numpy() == new[1]).mean() > 0.9


def test_a_building_that_emptied_is_vacant_and_judged_on_the_time_before(model, new):
    fleet = emptied(new[0], 240)
    table = model.classify(fleet)
    assert share(table, "vacant") == 1
    assert (table["label"].to_numpy() == new[1]).mean() > 0.9
    assert vacant_days(fleet).sum() / 60 == pytest.approx(125, abs=7)


def test_a_building_that_was_always_empty_is_vacant(model, new):
    assert share(model.classify(emptied(new[0], 0)), "vacant") > 0.9


def test_zero_flat_and_short_meters_keep_their_rows(model):
    readings = lp.simulate_fleet(1, 120, shares={"office": 1}, solar=0, gaps=False).readings
    late = pl.col("timestamp") >= readings["timestamp"].min() + timedelta(days=80)
    cases = {
        "flat": readings.with_columns(kwh=2.0),
        "short": readings.head(6 * 24),
        "silent": readings.with_columns(kwh=pl.when(late).then(0).otherwise("kwh")),
        "zero": readings.with_columns(kwh=0.0),
    }
    frame = pl.concat(
        [c.with_columns(meter_id=pl.lit(n)) for n, c in cases.items()], how="vertical_relaxed"
    )
    table = model.classify(frame)
    assert table["meter_id"].to_list() == list(cases)
    assert table["status"].to_list() == ["too_little_data"] * 2 + ["vacant", "too_little_data"]
    assert table["label"].to_list() == [None, None, "office", None]
    assert table["days_used"].to_list() == [0, 6, 80, 0]


def test_only_the_latest_year_counts_unless_a_period_is_chosen(model):
    before, after = (simulated(1, 730, kinds=(kind,))[0] for kind in ("restaurant", "office"))
    fleet = replace(after, values=np.vstack([before.values[:364], after.values[364:]]))
    assert model.classify(fleet).select("label", "days_used").row(0) == ("office", 366)
    assert model.classify(replace(fleet, period_chosen=True))["days_used"][0] == 730


def test_a_fleet_of_another_mix_is_noticed_and_shares_mend_it(model, caplog):
    fleet, _ = simulated(60, 365, seed=3, kinds=("office",))
    plain = model.classify(fleet)
    assert "mix_differs" in caplog.text
    caplog.clear()
    told = model.classify(fleet, {"office": 0.95})
    assert "mix_differs" not in caplog.text
    assert (told["p_office"] >= plain["p_office"]).all()
    assert told["p_office"].sum() > plain["p_office"].sum()


def test_a_meter_with_no_unit_is_classified_on_shape(model, new):
    fleet = replace(new[0], values=new[0].values * 1000)
    unknown = replace(fleet, meters=fleet.meters.with_columns(unit=pl.lit(None, pl.String)))
    table = model.classify(unknown)
    assert (table["label"].to_numpy() == new[1]).mean() > 0.95
    assert share(table, "ok") > 0.85
