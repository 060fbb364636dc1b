from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import loadprint as lp
from loadprint.fleet import fleet as fleet_module
from loadprint.workflows.patterns import find, find_patterns, learn, result
from tests.helpers import simulated

OPEN = np.r_[np.ones(8), np.full(10, 3), 5, np.ones(5)]  # 48 kWh, peaking at 18:00
SHUT = np.ones(24)
NIGHT = np.r_[np.full(6, 4), np.zeros(18)]
DATES = np.datetime64("2024-02-19") + np.arange(14)  # from a Monday; the last three are in March


@pytest.fixture(scope="module")
def by_hand():
    shop = np.tile([OPEN] * 5 + [SHUT] * 2, (2, 1))
    shop[2] = SHUT  # a Wednesday off
    days = np.vstack([shop, 10 * shop, [NIGHT] * 13, [NIGHT] * 3])
    ids = np.repeat(["shop", "store", "lamp", "new"], [14, 14, 13, 3])
    return lp.Fleet.from_days(days, ids, np.r_[DATES, DATES, np.delete(DATES, 5), DATES[:3]])


def tables(found):
    return found.shapes, found.meters, found.segments, found.profiles, found.days()


def test_shapes_and_meter_figures_are_those_worked_out_by_hand(by_hand):
    found = find_patterns(by_hand)
    assert found.shapes.select("pattern", "days").rows() == [("P1", 18), ("P2", 16), ("P3", 10)]
    np.testing.assert_allclose(found.shapes[:, 4:], [OPEN / 2, NIGHT, SHUT], atol=1e-4)
    assert found.meters.row(by_predicate=pl.col("meter_id") == "shop", named=True) == {
        "meter_id": "shop",
        "segment": "S1",
        "main_pattern": "P1",
        "regularity": round(13 / 14, 4),
        "peak_hour": 18,
        "load_factor": round((9 * 48 + 5 * 24) / 14 / 24 / 5, 4),
        "daily_kwh": round((9 * 48 + 5 * 24) / 14, 4),
        "days_used": 14,
        "first_day": date(2024, 2, 19),
        "last_day": date(2024, 3, 3),
        "share_P1": round(9 / 14, 4),
        "share_P2": 0,
        "share_P3": round(5 / 14, 4),
    }
    assert found.meters["segment"].to_list() == ["S2", None, "S1", "S1"]
    assert found.segments["meters"].to_list() == [2, 1]


def test_days_keep_their_dates_across_a_gap(by_hand):
    found = find_patterns(by_hand)
    assert found.days("lamp")["date"].to_list() == np.delete(DATES, 5).tolist()
    assert found.days("shop")["label"].to_list()[:7] == ["P1", "P1", "P3", "P1", "P1", "P3", "P3"]
    assert found.days([]).columns == ["meter_id", "date", "label"]


def test_profiles_by_class_weigh_meters_alike_and_average_their_kw(by_hand):
    labels = pl.DataFrame({"meter_id": ["store", "shop", "lamp"], "label": ["b", "b", "a"]})
    found = find_patterns(by_hand, labels=labels)
    cell = found.profiles.filter(label="b", season="Dec-Feb", day_type="weekday", time="18:00")
    shop_kw, shop_level = (8 * 5 + 1) / 9, (9 * 48 + 5 * 24) / 14 / 24
    assert cell.row(0)[4:] == pytest.approx((shop_kw / shop_level, 5.5 * shop_kw, 2, 18), abs=1e-4)
    assert found.profiles.filter(label="a", day_type="Saturday")["season"][0] == "Mar-May"
    assert found.meters["label"].to_list() == ["a", None, "b", "b"]


def test_the_fleets_weekend_names_the_day_types(by_hand):
    profiles = find_patterns(replace(by_hand, weekend=(4, 5))).profiles
    fridays = profiles.filter(segment="S1", day_type="Friday", time="18:00")
    assert set(profiles["day_type"]) == {"weekday", "Friday", "Saturday"}
    assert fridays["kw"].to_list() == [27.5, 27.5]


def test_without_a_unit_there_are_shapes_but_no_kwh(by_hand):
    meters = by_hand.meters.with_columns(unit=pl.lit(None, pl.String))
    found = find_patterns(replace(by_hand, meters=meters))
    assert found.meters["daily_kwh"].is_null().all()
    assert found.profiles["kw"].is_null().all()
    assert_frame_equal(found.shapes, find_patterns(by_hand).shapes)


def test_batching_changes_nothing_even_when_only_a_sample_is_clustered(monkeypatch):
    fleet, _ = simulated(60, 56, 30)
    fleet = fleet.keep_days(fleet.owners >= 3)  # so that one batch has no day at all
    monkeypatch.setattr(learn, "SAMPLE_METERS", 40)
    monkeypatch.setattr(learn, "SAMPLE_DAYS", 900)
    whole = tables(find_patterns(fleet))
    monkeypatch.setattr(result, "CHUNK_DAYS", 300)
    parts = np.split(np.arange(60), [3, 4, 30])
    monkeypatch.setattr(
        fleet_module.Fleet, "map", lambda self, job, _: [job(self[part]) for part in parts[::-1]]
    )
    for one, other in zip(whole, tables(find_patterns(fleet)), strict=True):
        assert_frame_equal(one, other, check_exact=True)
    assert whole[1].height == 60
    assert whole[4].height == 57 * 56


def test_mixed_steps_read_in_passes_equal_those_held_in_memory(monkeypatch):
    def named(prefix, minutes):
        made = lp.simulate_fleet(6, 21, minutes).readings
        return made.with_columns(meter_id=prefix + pl.col("meter_id"))

    # An hourly meter with no usable day must not make the grid hourly.
    frames = [named("a", 15), named("b", 30), named("c", 60).head(5)]
    held = tables(find_patterns(frames))
    monkeypatch.setattr(find, "HELD_READINGS", 0)
    for one, other in zip(held, tables(find_patterns(frames)), strict=True):
        assert_frame_equal(one, other, check_exact=True)
    assert held[0].columns[-2:] == ["23:00", "23:30"]
    assert held[1]["days_used"][-1] == 0


def test_a_saved_model_gives_the_same_answers_for_some_of_the_meters(tmp_path):
    fleet, _ = simulated(60, 56, 30)
    found = find_patterns(fleet, 5, segments=3)
    found.model.save(tmp_path / "m")
    again = find_patterns(fleet[:4], model=tmp_path / "m")
    assert_frame_equal(again.meters, found.meters[:4])
    assert_frame_equal(again.days(), found.days(fleet.ids[:4]))
    assert again.shapes["description"].equals(found.shapes["description"])
    assert (again.shapes.height, again.segments.height) == (5, 3)


def test_a_model_sums_finer_readings_down_and_refuses_coarser():
    fine, _ = simulated(60, 56, 30)
    hourly = find_patterns(fine.regrid(24))
    assert_frame_equal(find_patterns(fine, model=hourly.model).days(), hourly.days())
    with pytest.raises(lp.InputError, match="finer readings"):
        find_patterns(fine.regrid(24), model=find_patterns(fine).model)


def test_a_single_day_has_a_pattern_and_no_segment(by_hand):
    found = find_patterns(by_hand.keep_days(np.arange(44) == 0))
    assert found.shapes["description"].to_list() == ["night peak 00:00-06:00, low base"]
    assert found.segments.is_empty()
    assert found.meters["days_used"].to_list() == [1, 0, 0, 0]


def test_bad_requests_are_refused_with_the_cause(by_hand):
    with pytest.raises(lp.InputError, match="only 3 that differ"):
        find_patterns(by_hand, 4)
    with pytest.raises(lp.InputError, match="from 1 to 100"):
        find_patterns(by_hand, 0)
    with pytest.raises(lp.InputError, match="--patterns or --model"):
        find_patterns(by_hand, 2, model="unopened")
    for model in (None, find_patterns(by_hand).model):
        with pytest.raises(lp.InputError, match="no meter has a usable day"):
            find_patterns(by_hand.keep_days(np.zeros(44, bool)), model=model)
