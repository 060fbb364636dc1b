"""Labels as users have them, and the estimator as scikit-learn drives it."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score

import loadprint as lp
from loadprint.models import examples
from tests.helpers import simulated

KINDS = ("home", "office", "restaurant")


@pytest.fixture(scope="module")
def data():
    return simulated(36, 28, kinds=KINDS)


def table_of(fleet, y):
    return pl.DataFrame({"meter_id": fleet.ids, "label": list(y)})


def test_the_label_is_the_most_probable_class_and_a_candidate(data):
    table = lp.train(*data).classify(simulated(40, 20, seed=5)[0])
    probabilities = table.select(f"p_{kind}" for kind in KINDS).to_numpy()
    assert table["label"].to_list() == [KINDS[best] for best in probabilities.argmax(axis=1)]
    assert (table["probability"].to_numpy() == probabilities.max(axis=1)).all()
    assert (table["candidates"].str.split("|").list.first() == table["label"]).all()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-5)


def test_a_table_in_any_order_trains_as_an_array_does(data):
    fleet, y = data
    shuffled = table_of(fleet, y).sample(fraction=1, shuffle=True, seed=0).to_pandas()
    assert_frame_equal(
        lp.train(fleet, shuffled).classify(fleet), lp.train(fleet, y).classify(fleet)
    )


def test_neither_threads_nor_batches_change_the_model(data, tmp_path, monkeypatch):
    with lp.workers(jobs=1):
        lp.train(*data).save(tmp_path / "one")
    monkeypatch.setattr("loadprint.fleet.fleet.BATCH_VALUES", 5000)
    with lp.workers(jobs=3):
        lp.train(*data).save(tmp_path / "many")
    assert (tmp_path / "one").read_bytes() == (tmp_path / "many").read_bytes()


def test_numbers_as_labels_come_back_as_numbers_in_the_fleets_order(data):
    fleet, y = data
    codes = np.array([10, 5, 9])[np.unique(y, return_inverse=True)[1]]
    fitted = lp.MeterClassifier().fit(fleet[::-1], codes[::-1])
    assert fitted.classes_.tolist() == [5, 9, 10]
    np.testing.assert_array_equal(fitted.predict(fleet[::-1]), codes[::-1])


def test_spellings_of_a_label_are_one_class(data, caplog):
    fleet, y = data
    typed = [label.upper() + " " if n % 5 == 0 else label for n, label in enumerate(y)]
    assert lp.train(fleet, table_of(fleet, typed)).classes == KINDS
    assert "labels_merged" in caplog.text


def test_ids_that_lost_their_zeros_still_train():
    made = lp.simulate_fleet(8, 14, shares={"home": 1, "office": 1})
    number = pl.col("meter_id").str.slice(1)
    model = lp.train(made.readings.with_columns(number), made.labels.with_columns(number.cast(int)))
    assert model.classes == ("home", "office")


def test_scikit_learn_can_search_and_cross_validate(data):
    assert cross_val_score(lp.MeterClassifier(), *data, cv=3).mean() > 0.9
    search = GridSearchCV(lp.MeterClassifier(), {"method": ["auto", "elm"]}, cv=2).fit(*data)
    assert search.best_score_ > 0.9
    assert clone(search.best_estimator_).get_params() == search.best_estimator_.get_params()


def test_classes_of_100_3_and_1(caplog):
    fleet, y = simulated(300, 21, kinds=KINDS)
    picked = np.sort(
        np.r_[
            [n for k, c in zip(KINDS, (100, 3, 1), strict=True) for n in np.flatnonzero(y == k)[:c]]
        ]
    )
    table = lp.train(fleet[picked], y[picked]).classify(fleet)
    assert "cannot be scored: restaurant (1)" in caplog.text
    assert "office (3)" in caplog.text
    assert (table["candidates"].str.split("|").list.len() == 3).all()
    assert (table["label"].to_numpy() == y)[y != "restaurant"].mean() > 0.95


@pytest.mark.parametrize("each", [1, 2, 3])
def test_very_few_meters_train(data, each):
    fleet, y = data
    picked = np.sort(np.concatenate([np.flatnonzero(y == kind)[:each] for kind in KINDS]))
    assert lp.MeterClassifier().fit(fleet[picked], y[picked]).score(fleet, y) > (
        0.8 if each > 1 else 0.6
    )


def test_a_model_of_short_histories_judges_the_latest_days_of_long_ones(data):
    fleet, y = simulated(30, 365, seed=1, kinds=KINDS)
    table = lp.train(*data).classify(fleet)
    assert table["days_used"].unique().to_list() == [62]
    assert (table["label"].to_numpy() == y).mean() > 0.9


def test_a_large_register_is_sampled_without_losing_its_mix_or_rare_classes(data, monkeypatch):
    monkeypatch.setattr(examples, "MOST_METERS", 16)
    fleet, y = data
    y = np.where(np.isin(np.arange(36), np.flatnonzero(y == "office")[:4]), "rare", "common")
    taken, matched = examples.gather(fleet, y, ("auto",))
    totals = taken.table.group_by("label").agg(pl.len(), pl.col("stands_for").sum().round())
    assert totals.sort("label").rows() == [("common", 12, 32), ("rare", 4, 4)]
    assert matched.height == 36


def test_rare_codes_pool_and_answers_stop_at_the_level_that_is_reliable():
    fleet, y = simulated(240, 28, kinds=KINDS)
    turn = np.arange(240)
    # Two codes of home that nothing tells apart, one of office, and a code for each restaurant.
    codes = np.where(y == "home", np.char.add("H", (turn % 2).astype(str)), "O1")
    codes = np.where(y == "restaurant", np.char.add("R", turn.astype(str)), codes)
    tariffs = np.where(y == "home", "domestic", "business")
    classes = pl.DataFrame({"code": codes, "sector": y, "tariff": tariffs})
    model = lp.train(fleet, codes, classes=classes)
    assert model.classes == ("H0", "H1", "O1", "restaurant")

    fleet, y = simulated(30, 28, seed=1, kinds=KINDS)
    answers = (
        model.classify(fleet)
        .with_columns(kind=y)
        .group_by("kind")
        .agg(pl.col("answer", "level").mode().first())
    )
    assert answers.sort("kind").rows() == [
        ("home", "home", "sector"),
        ("office", "O1", "label"),
        ("restaurant", "restaurant", "sector"),
    ]


def test_partial_fit_learns_a_new_class(data):
    fleet, y = data
    first = y != "restaurant"
    fitted = lp.MeterClassifier("h-tnpe-bayes", updatable=True).partial_fit(fleet[first], y[first])
    fitted.partial_fit(fleet[~first], y[~first])
    fleet, y = simulated(30, 28, seed=1, kinds=KINDS)
    assert fitted.score(fleet, y) > 0.9
    assert (fitted.classify(fleet[y == "restaurant"])["status"] != "unfamiliar").mean() > 0.7


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "forest"}, "no method 'forest'"),
        ({"updatable": True}, "auto cannot be updated"),
        ({"days": True, "updatable": True}, "do not go with --days"),
    ],
)
def test_impossible_requests_are_refused(data, options, cause):
    with pytest.raises(lp.InputError, match=cause):
        lp.train(*data, **options)
