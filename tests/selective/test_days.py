import subprocess
import sys
from dataclasses import replace
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import loadprint as lp
from loadprint.errors import InputError
from loadprint.fleet import fleet as fleet_module
from loadprint.fleet.fleet import Fleet
from loadprint.models import days_training
from loadprint.models.day_labels import day_label_table, match_days
from loadprint.models.days import day_levels, day_rows
from loadprint.models.days_training import fit_day_vote, fit_rows, thin, train_day_model
from tests.helpers import simulated


def offices(n_meters, seed, slots=48):
    """Six weeks in which a short day has a working day's shape, and a holiday a weekend's."""
    random = np.random.default_rng(seed)
    dates = np.tile(np.datetime64("2024-01-01") + np.arange(42), n_meters)
    weekday = random.choice(["working", "short", "holiday"], len(dates), p=[0.8, 0.1, 0.1])
    kind = np.where(np.is_busday(dates), weekday, "weekend")
    hours = np.arange(slots) * 24 / slots
    shape = 1 + 3 * np.outer(np.isin(kind, ["working", "short"]), (hours >= 8) & (hours < 18))
    size = np.repeat(10 ** random.uniform(-1, 3, n_meters), 42) * np.where(kind == "short", 0.5, 1)
    ids = np.repeat([f"m{seed}-{n:02}" for n in range(n_meters)], 42)
    values = shape * size[:, None] * random.uniform(0.9, 1.1, shape.shape)
    labels = pl.DataFrame({"meter_id": ids, "date": dates, "label": kind})
    return Fleet.from_days(values, ids, dates), labels


@pytest.fixture(scope="module")
def model():
    return train_day_model(*offices(12, 0))


def test_days_of_new_meters_are_told_by_shape_level_and_weekday(model):
    fleet, labels = offices(8, 1)
    table = model.classify(fleet)
    shares = table.select(f"p_{name}" for name in model.classes).to_numpy()
    assert table.columns[:4] == ["meter_id", "date", "label", "probability"]
    assert_frame_equal(table["meter_id", "date"], labels["meter_id", "date"])
    assert lp.score_labels(labels["label"], table["label"])["balanced_accuracy"] > 0.95
    assert table["label"].to_list() == [model.classes[n] for n in shares.argmax(axis=1)]
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-6)


def test_batches_do_not_change_the_result(model, monkeypatch):
    fleet, labels = offices(12, 0)
    whole = model.classify(fleet)
    monkeypatch.setattr(fleet_module, "BATCH_VALUES", 5000)
    again = train_day_model(fleet, labels.sample(fraction=1, shuffle=True, seed=0))
    assert_frame_equal(again.classify(fleet), whole, check_exact=True)


def test_finer_readings_are_summed_and_coarser_refused(model):
    fine, _ = offices(2, 1, slots=96)
    assert_frame_equal(model.classify(fine), model.classify(fine.regrid(48)))
    with pytest.raises(InputError, match=r"every 30 minutes.*m1-00.*every 60"):
        model.classify(offices(2, 1, slots=24)[0])


def test_a_saved_model_answers_alike_without_scikit_learn(model, tmp_path):
    model.save(tmp_path / "days.loadprint")
    fleet, _ = offices(2, 1)
    loaded = lp.load_model(tmp_path / "days.loadprint")
    assert_frame_equal(loaded.classify(fleet), model.classify(fleet), check_exact=True)
    script = (
        "import sys, numpy as np, loadprint as lp;"
        "lp.load_model(sys.argv[1]).classify(lp.Fleet.from_days(np.ones((1, 48)), ['a'], [0]));"
        "print({'sklearn', 'scipy', 'jax'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "days.loadprint"])
    assert printed.strip() == b"set()"


@pytest.mark.parametrize("damage", [{"classes": ("a", "b")}, {"rows_version": 0}])
def test_a_model_whose_parts_disagree_is_refused(model, damage):
    with pytest.raises(ValueError, match="expected"):
        replace(model, **damage)


def test_levels_by_hand():
    dates = np.datetime64("2024-01-01") + np.array([0, 14, 40, 41])
    fleet = Fleet.from_days(np.outer([1, 3, 8, 0], np.ones(24)), ["a", "a", "a", "b"], dates)
    np.testing.assert_allclose(day_levels(fleet), [[1 / 4, 1 / 2], [3 / 4, 3 / 2], [2, 1], [0, 0]])
    assert np.isfinite(day_rows(fleet)).all()


def test_a_labelled_day_is_set_against_unlabelled_ones_too(caplog):
    fleet, labels = offices(3, 0)
    picked = [45, 47, 90]
    stray = pl.DataFrame({"meter_id": "gone", "date": date(2024, 1, 1), "label": "working"})
    rows, classes, y, days = match_days(fleet, day_label_table(pl.concat([labels[picked], stray])))
    np.testing.assert_array_equal(rows, day_rows(fleet)[picked])
    assert [classes[n] for n in y] == labels["label"][picked].to_list()
    assert_frame_equal(days, labels[picked].drop("label"))
    assert "label_without_day" in caplog.text
    assert "gone" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.drop("date").unique("meter_id"), "no date column"),
        (lambda t: t.with_columns(pl.col("date").dt.offset_by("1y")), "no label matches"),
        (lambda t: t.with_columns(label=pl.lit("working")), "two classes"),
        (lambda t: pl.concat([t, t[:1].with_columns(label=pl.lit("other"))]), "m0-00"),
    ],
)
def test_bad_labels_are_refused_with_the_cause(spoil, cause):
    fleet, labels = offices(2, 0)
    with pytest.raises(InputError, match=cause):
        train_day_model(fleet, spoil(labels))


def test_ids_whose_zeros_a_spreadsheet_dropped_still_match():
    fleet = Fleet.from_days(np.ones((3, 24)), ["007", "08", "8"], [0, 0, 0])
    labels = pl.DataFrame({"meter_id": ["7", "8"], "date": date(1970, 1, 1), "label": ["a", "b"]})
    assert match_days(fleet, labels)[3]["meter_id"].to_list() == ["007", "8"]


def test_a_method_for_meters_is_refused():
    with pytest.raises(InputError, match="does not label single days"):
        train_day_model(*offices(2, 0), method="h-tnpe-bayes")


@pytest.mark.parametrize("method", ["auto", "elm"])
def test_one_meter_trains_and_a_class_may_be_absent(method):
    rows, _, y, _ = match_days(*offices(1, 0))
    meters = np.zeros(len(y))
    shares = fit_rows(method, rows, y + 1, 6, meters, 0).probabilities(rows)
    assert shares.shape == (42, 6)
    assert (shares.argmax(axis=1) == y + 1).all()


def test_thinning_spares_rare_classes():
    y = np.repeat([0, 1, 2], [9000, 900, 20])
    assert np.bincount(y[thin(y, 1000, 0)]).tolist() == [9000 * 1000 // 9920, 167, 20]
    assert len(thin(y, 9920, 0)) == 9920


@pytest.mark.parametrize("method", ["elm", "selective-cart", "selective-bpnn", "selective-lstm"])
def test_days_vote_for_their_meter(method, monkeypatch, tmp_path):
    monkeypatch.setitem(days_training.MOST_DAYS, method, 400)
    few = partial(lp.SelectiveEnsembleClassifier, n_estimators=10)
    monkeypatch.setattr(days_training, "SelectiveEnsembleClassifier", few)
    (fleet, labels), (new, new_labels) = (
        simulated(32, 21, seed=s, kinds=("home", "office")) for s in (0, 1)
    )
    y = (labels == labels[0]).astype(int)
    scorer, held = fit_day_vote(method, fleet, y, 2, seed=0)
    scores = scorer.scores(new)
    assert np.mean(scores.argmax(axis=1) == (new_labels == labels[0])) > 0.85
    np.testing.assert_allclose(scorer.scores(new[3]), scores[3:4], atol=1e-5)
    assert np.isfinite(held).all(axis=1).sum() == (32 if method == "elm" else 8)
    lp.DayModel(("a", "b"), method, scorer.vote).save(tmp_path / "model")
    loaded = replace(scorer, vote=lp.load_model(tmp_path / "model").vote)
    np.testing.assert_array_equal(loaded.scores(new), scores)


@pytest.mark.parametrize("method", ["elm", "selective-cart"])
def test_held_out_scores_do_not_know_random_labels(method):
    random = np.random.default_rng(0)
    values = np.repeat(random.uniform(1, 2, (120, 24)), 7, axis=0)
    fleet = Fleet.from_days(values, np.repeat(1000 + np.arange(120), 7), np.tile(np.arange(7), 120))
    y = np.arange(120) % 4
    scorer, held = fit_day_vote(method, fleet, y, 4, seed=0)
    scored = ~np.isnan(held[:, 0])
    assert np.mean(held[scored].argmax(axis=1) == y[scored]) < 0.5
    assert np.mean(scorer.scores(fleet).argmax(axis=1) == y) > 0.7
