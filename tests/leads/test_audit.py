import importlib
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.optimize import check_grad
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

import loadprint as lp
from loadprint.fleet import fleet as fleets
from loadprint.methods.fingerprint.ridge import Scaler
from loadprint.simulate import simulate_fleet
from loadprint.workflows.audit import audit, likeness, register
from loadprint.workflows.audit.habits import habits
from loadprint.workflows.audit.reasons import reasons
from tests.helpers import simulated

FLEET, TRUTH = simulated(160, 42, kinds=("bakery", "home", "office", "restaurant"))
TARIFFS = pl.DataFrame(
    {
        "label": ["Home", "bakery", "office", "restaurant"],
        "tariff": ["domestic", "business", "business", "business"],
        "price": [0.2, 0.3, 0.3, 0.3],
    }
)


def misrecorded(*errors):
    """Labels with (true class, record, how many) errors, and the ids of those meters."""
    labels = TRUTH.astype(object)
    for true, record, count in errors:
        labels[np.flatnonzero((true == TRUTH) & (labels == true))[:count]] = record
    return labels, set(FLEET.ids.filter(labels != TRUTH))


def flagged(leads):
    return set(leads.filter("flagged")["meter_id"])


def test_a_right_register_gives_no_lead():
    leads = audit(FLEET, TRUTH)
    assert leads.columns[:7] == [
        "meter_id",
        "recorded",
        "likely",
        "probability",
        "flagged",
        "annual_kwh",
        "reason",
    ]
    assert sorted(leads["meter_id"]) == FLEET.ids.to_list()
    assert not flagged(leads)


def test_scattered_errors_come_first_with_their_true_class():
    labels, wrong = misrecorded(
        ("home", "office", 2), ("bakery", "home", 2), ("office", "bakery", 2)
    )
    leads = audit(FLEET, labels)
    assert set(leads["meter_id"][:6]) == wrong >= flagged(leads)
    assert leads["flagged"][:5].all()
    truth = dict(zip(FLEET.ids, TRUTH, strict=True))
    assert all(truth[meter] == likely for meter, likely in leads[:5]["meter_id", "likely"].rows())


def test_errors_that_run_one_way_are_found_even_when_they_outnumber_the_right_records():
    labels, wrong = misrecorded(
        *((kind, "home", 16) for kind in ("bakery", "office", "restaurant"))
    )
    assert len(flagged(audit(FLEET, labels)) ^ wrong) <= 2
    one_class = audit(FLEET, labels, recorded=" HOME")
    assert one_class["recorded"].to_list() == ["home"] * 88
    assert len(flagged(one_class) ^ wrong) <= 2


def test_a_default_code_is_emptied_into_the_real_classes():
    labels, wrong = misrecorded(*((kind, "0000", 12) for kind in np.unique(TRUTH)))
    leads = audit(FLEET, labels).filter("flagged").sort("meter_id")
    assert set(leads["meter_id"]) == wrong
    assert (leads["likely"].to_numpy() == TRUTH[labels == "0000"]).mean() > 0.95


def test_many_codes_that_behave_alike_are_not_taken_for_errors():
    codes = [f"{kind}{number % 10}" for number, kind in enumerate(TRUTH)]
    assert len(flagged(audit(FLEET, codes))) <= 1


def test_one_tariff_is_no_lead_and_leads_rank_by_money():
    labels, _ = misrecorded(("office", "home", 3), ("home", "bakery", 1), ("bakery", "office", 2))
    leads = audit(FLEET, labels, classes=TARIFFS)
    found = leads.filter("flagged")
    assert found["likely"].to_list() == ["office"] * 3 + ["home"]
    assert found["expected_money"].abs().is_sorted(descending=True)
    meter = FLEET[FLEET.ids.index_of(found["meter_id"][0])]
    assert found["annual_difference"][0] == pytest.approx(meter.values.sum() / 42 * 36.5, rel=1e-4)
    expected = found["annual_difference"] * found["suspicion"]
    np.testing.assert_allclose(found["expected_money"], expected, atol=0.02)
    assert found["expected_money"][3] < 0
    assert leads["reason"].str.starts_with("same tariff").sum() == 2


def test_meters_that_cannot_be_judged_come_last_and_say_why():
    short, moved, rare = np.flatnonzero(TRUTH == "office")[:3]
    values, labels = FLEET.values.copy(), TRUTH.astype(object)
    values[FLEET.owners == moved] = np.roll(FLEET.values[FLEET.owners == moved], -9)
    labels[[short, moved, rare]] = "home", "home", "mine"
    days = (FLEET.owners != short) | (np.arange(len(values)) % 42 < 5)
    last = audit(replace(FLEET, values=values).keep_days(days), labels).tail(3)
    assert last["meter_id"].to_list() == FLEET.ids[[short, moved, rare]].to_list()
    assert last["flagged", "likely"].rows() == [(False, None)] * 3
    assert last["reason"].str.slice(0, 7).to_list() == ["too lit", "suspect", "too few"]


def test_batches_change_nothing_and_a_sample_still_scores_every_meter(monkeypatch):
    labels, wrong = misrecorded(("office", "home", 4))
    whole = audit(FLEET, labels)
    monkeypatch.setattr(fleets, "BATCH_VALUES", 20_000)
    assert audit(FLEET, labels).equals(whole)
    monkeypatch.setattr(importlib.import_module("loadprint.workflows.audit"), "MOST_TAUGHT", 80)
    assert set(audit(FLEET, labels)["meter_id"][:4]) == wrong


def test_scores_equal_kernel_ridge_refitted_without_each_meter():
    rng = np.random.default_rng(0)
    rows, y = rng.normal(size=(31, 6)).astype(np.float32), np.arange(31) % 3
    taught = np.arange(31) < 30
    scaled = Scaler.fit(rows[taught])(rows)
    kernel = rbf_kernel(scaled, gamma=likeness.REACH / 12) + 0.1
    scores = likeness.held_out_scores(rows, y, taught, rng)
    for meter in 0, 7, 30:
        others = np.flatnonzero(taught & (np.arange(31) != meter))
        ridge = KernelRidge(likeness.PENALTY, kernel="precomputed")
        ridge.fit(kernel[np.ix_(others, others)], np.eye(3)[y[others]] - 1 / 3)
        np.testing.assert_allclose(
            scores[[meter]], ridge.predict(kernel[[meter]][:, others]), atol=1e-4
        )


def test_the_gradient_of_the_register_model_matches_its_loss():
    rng = np.random.default_rng(0)
    inputs, own = rng.normal(size=(20, 5)), np.diag([1, 2.5, 1])[np.arange(20) % 3]
    parts = (lambda v, n=n: register.record_loss(v, inputs, own)[n] for n in (0, 1))
    assert check_grad(*parts, rng.normal(size=2 + 6 + 15)) < 1e-4


def test_a_reason_gives_true_hours_days_and_shares():
    weeks = np.ones((9, 7, 24), dtype=np.float32)
    weeks[:5, :6, 9:18] = 4  # shops, of which the fifth is recorded as a home
    weeks[5:8, :, 18:23] = weeks[8, :, 9:18] = 4  # homes, of which one is in by day
    weeks[7, 6] = 1
    fleet = lp.Fleet.from_days(weeks.reshape(-1, 24), np.repeat(range(9), 7), [*range(4, 11)] * 9)
    table = habits(fleet, weeks.reshape(9, -1), np.full(9, np.nan))
    recorded, likely = np.repeat([0, 1], [4, 5]), np.repeat([0, 1], [5, 4])
    assert reasons(table, recorded, likely, ["shop", "home"], recorded != likely) == [
        "runs daytime hours (09:00 to 18:00) and is shut on Sundays; "
        "0% of unflagged home meters do, against 100% of shop"
    ]


def test_bad_input_is_refused_with_the_cause():
    with pytest.raises(lp.InputError, match=r"no meter is recorded as 'hom'.*home"):
        audit(FLEET, TRUTH, recorded="hom")
    with pytest.raises(lp.InputError, match="needs two"):
        audit(FLEET, ["home"] * 160)


def test_the_command_writes_leads_and_says_that_they_are_no_proof(cli, tmp_path):
    made = simulate_fleet(40, 28, solar=0, shares={"home": 1, "office": 1})
    office = made.labels.filter(label="office")["meter_id"][0]
    wrong = pl.when(meter_id=office).then(pl.lit("home")).otherwise("label")
    made.readings.write_parquet(tmp_path / "r.parquet")
    made.labels.with_columns(label=wrong).write_csv(tmp_path / "l.csv")
    TARIFFS.write_csv(tmp_path / "c.csv")
    files = {"labels": "l.csv", "classes": "c.csv", "out": "o.csv", "report": "o.html"}
    result = cli(
        "audit", tmp_path / "r.parquet", *(f"--{k}={tmp_path / v}" for k, v in files.items())
    )
    assert "not proof" in result.stderr
    assert flagged(pl.read_csv(tmp_path / "o.csv")) == {office}
    assert office in (tmp_path / "o.html").read_text("utf-8")
