from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import loadprint as lp
from loadprint.fleet import fleet as fleets
from loadprint.methods.solar import with_solar
from loadprint.simulate import simulate_fleet
from loadprint.workflows.changes import changes, steps
from tests.helpers import simulated

KINDS = ("bakery", "office", "restaurant", "school")
DAYS = 3 * 365
FLEET, LABELS = simulated(24, DAYS, kinds=KINDS)
START = date(2025, 1, 1)
OFFICE, BAKERY = (int(np.flatnonzero(kind == LABELS)[0]) for kind in ("office", "bakery"))
CUBE = FLEET.values.reshape(24, DAYS, 24)


def altered(days, new, meters=OFFICE):
    cube = CUBE.copy()
    cube[meters, days] = new(cube[meters, days])
    return replace(FLEET, values=cube.reshape(-1, 24))


def assert_found(table, *expected, within=3):
    assert table["kind"].to_list() == [kind for kind, _ in expected]
    assert set(table["meter_id"]) == {FLEET.ids[OFFICE]}
    for found, (_, day) in zip(table["date"], expected, strict=True):
        assert abs((found - START).days - day) <= within


@pytest.fixture(scope="module")
def model():
    return lp.MeterClassifier().fit(*simulated(60, 240, seed=5, kinds=KINDS))


def test_seasons_and_school_holidays_are_not_changes(model):
    assert changes(FLEET, model).is_empty()


@pytest.mark.parametrize(("factor", "kind"), [(0.5, "drop"), (2, "rise")])
def test_a_step_has_its_date_and_energy(factor, kind):
    fleet = altered(np.s_[500:], lambda days: days * factor)
    found = changes(fleet)
    assert_found(found, (kind, 500), within=0)
    before, after = CUBE[OFFICE, 136:500].sum() / 364, factor * CUBE[OFFICE, 500:864].sum() / 364
    assert found["kwh_before", "kwh_after"].row(0) == pytest.approx((before, after), rel=1e-4)
    assert found["description"][0].startswith(f"uses {abs(after / before - 1):.0%}")


def test_a_month_away_is_no_change_but_half_a_year_is_two():
    assert changes(altered(np.s_[500:530], lambda days: days / 2)).is_empty()
    assert_found(
        changes(altered(np.s_[500:680], lambda days: days / 2)), ("drop", 500), ("rise", 680)
    )


def test_what_the_whole_fleet_does_is_no_change_not_even_for_the_meter_that_does_not():
    assert changes(altered(np.s_[500:], lambda days: days / 2, np.s_[1:])).is_empty()
    assert changes(altered(np.s_[500:640], lambda days: days * 0 + 0.01, np.s_[:])).is_empty()


def test_a_strong_season_of_one_meter_alone_is_no_change(caplog):
    summer = np.flatnonzero((np.arange(DAYS) % 365 - 120) % 365 < 150)
    for factor in 0.4, 0.01:
        assert changes(altered(summer, lambda days, by=factor: days * by)[OFFICE]).is_empty()
    assert "no_peers" in caplog.text


def test_in_a_single_year_a_step_must_still_hold_at_its_end():
    first_year = np.tile(np.arange(DAYS), 24) < 365
    summer, for_good = (
        altered(days, lambda old: old / 2) for days in (np.s_[120:280], np.s_[120:])
    )
    assert changes(summer.keep_days(first_year)).is_empty()
    assert_found(changes(for_good.keep_days(first_year)), ("drop", 120))


def test_vacancy_has_a_start_and_an_end():
    found = changes(altered(np.s_[400:600], lambda days: np.full_like(days, days.mean() / 5)))
    assert_found(found, ("vacancy", 400), ("reoccupied", 600))


@pytest.mark.parametrize(("value", "after"), [(0.0, 0.0), (0.7, None)])
def test_days_that_the_reader_sets_aside_still_show_a_vacancy(value, after):
    readings = simulate_fleet(1, 500, gaps=False, solar=0, shares={"office": 1}).readings
    late = pl.col("timestamp") >= START + timedelta(300)
    found = changes(readings.with_columns(kwh=pl.when(late).then(value).otherwise("kwh")))
    assert found["kind", "date", "kwh_after"].rows() == [("vacancy", START + timedelta(300), after)]


def test_a_change_during_a_gap_is_dated_to_the_first_day_after_it():
    fleet = altered(np.s_[500:], lambda days: days / 2)
    day = np.tile(np.arange(DAYS), 24)
    gapped = fleet.keep_days((fleet.owners != OFFICE) | (day < 470) | (day >= 520))
    assert_found(changes(gapped), ("drop", 520))


def test_new_solar_is_told_from_a_drop_and_old_solar_is_no_change():
    sunny = with_solar(FLEET, np.full(24, 0.35), np.full((24, 3), 0.9)).values.reshape(CUBE.shape)
    assert_found(changes(altered(np.s_[520:], lambda _: sunny[OFFICE, 520:])), ("new_solar", 520))
    assert changes(altered(np.s_[:], lambda _: sunny[OFFICE])).is_empty()


def test_export_shows_panels_too_small_to_change_the_shape():
    panels = (FLEET.owners == OFFICE) & (np.tile(np.arange(DAYS), 24) >= 520)
    noon = np.where(abs(np.arange(24) - 12) < 3, 0.93, 1)
    fleet = altered(np.s_[520:], lambda days: days * noon)
    exporting = fleet.days.with_columns(export=(panels & fleet.is_weekend).astype(np.float32))
    assert changes(fleet).is_empty()
    assert_found(changes(replace(fleet, days=exporting)), ("new_solar", 520), within=14)


def test_a_new_use_at_the_same_level_takes_a_model(model):
    other = CUBE[BAKERY, 450:] * CUBE[OFFICE].mean() / CUBE[BAKERY].mean()
    fleet = altered(np.s_[450:], lambda _: other)
    assert changes(fleet).is_empty()
    found = changes(fleet, model)
    assert_found(found, ("change_of_use", 450))
    assert found["class_before", "class_after"].row(0) == ("office", "bakery")


def test_batches_and_a_missing_unit_change_nothing_but_the_energy(monkeypatch):
    monkeypatch.setattr(steps, "SAMPLE", 10)
    fleet = altered(np.s_[500:], lambda days: days / 2, np.s_[::6])
    whole = changes(fleet)
    assert whole.height == 4
    monkeypatch.setattr(fleets, "BATCH_VALUES", 60_000)
    assert changes(fleet).equals(whole)
    bare = changes(replace(fleet, meters=fleet.meters.with_columns(unit=pl.lit(None, pl.String))))
    assert bare.equals(whole.with_columns(kwh_before=None, kwh_after=None).cast(whole.schema))


def test_short_histories_and_other_models_are_refused():
    with pytest.raises(lp.InputError, match="longer history"):
        changes(simulated(3, 30)[0])
    with pytest.raises(lp.InputError, match="model of meters"):
        changes(FLEET, object())


def test_the_command_writes_the_table_and_the_report(cli, tmp_path, model):
    readings = simulate_fleet(6, 400, solar=0, shares={"office": 1}).readings
    halved = (pl.col("meter_id") == "M000002") & (pl.col("timestamp") >= date(2025, 7, 1))
    readings.with_columns(pl.col("kwh") / (1 + halved)).write_parquet(tmp_path / "r.parquet")
    model.save(tmp_path / "m")
    report = tmp_path / "changes.html"
    result = cli("changes", tmp_path / "r.parquet", "--model", tmp_path / "m", "--report", report)
    assert result.stdout.splitlines()[1].startswith("M000002,2025-07-01,drop,")
    assert "M000002" in report.read_text("utf-8")
