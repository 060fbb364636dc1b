import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

import loadprint as lp
from benchmarks.common import dataset, unseen_sites
from loadprint.models.hierarchical import METHODS, fit_hierarchical, train_online
from loadprint.models.hierarchical_classifier import HierarchicalBayesClassifier
from loadprint.report.tnpe_plots import plot_behaviours, plot_statistics
from tests.helpers import simulated

KINDS = ("bakery", "office", "restaurant")
TRAIN, LABELS = simulated(36, 56, kinds=KINDS)
TEST, TRUTH = simulated(30, 56, seed=1, kinds=KINDS)
NUMBERS = np.searchsorted(KINDS, LABELS)


@pytest.fixture(scope="module")
def fitted():
    return HierarchicalBayesClassifier().fit(TRAIN, LABELS)


@pytest.mark.parametrize("embedding", ["tnpe", "pca"])
@pytest.mark.parametrize("behaviours", [1, 2, "auto"])
@pytest.mark.parametrize("scoring", ["graded", "count"])
def test_every_variant_learns_distinct_classes(embedding, behaviours, scoring):
    model = HierarchicalBayesClassifier(embedding=embedding, behaviours=behaviours, scoring=scoring)
    assert model.fit(TRAIN, LABELS).score(TEST, TRUTH) >= 0.9


def test_shape_scores_depend_on_neither_size_nor_step_nor_other_meters():
    fitted = HierarchicalBayesClassifier(size=False).fit(TRAIN, LABELS)
    expected = fitted.scorer_.scores(TEST)
    larger = replace(TEST, values=TEST.values * 1000)
    np.testing.assert_allclose(fitted.scorer_.scores(larger), expected, atol=1e-3)
    np.testing.assert_allclose(fitted.scorer_.scores(TEST[[7]]), expected[[7]], atol=1e-3)
    finer = replace(TEST, values=np.repeat(TEST.values / 2, 2, axis=1))
    np.testing.assert_allclose(fitted.predict_proba(finer), fitted.predict_proba(TEST), atol=1e-4)


def test_size_tells_like_shapes_apart_but_only_where_the_unit_is_known():
    twins = lp.Fleet.from_days(
        np.vstack([TEST.values[:56], TEST.values[:56] * 10]),
        ["a"] * 56 + ["b"] * 56,
        [*range(56)] * 2,
    )
    unitless = replace(twins, meters=twins.meters.with_columns(unit=pl.lit(None, pl.String)))
    model = HierarchicalBayesClassifier().fit(twins, ["small", "large"])
    large, small = model.scorer_.scores(twins)[0]
    density = stats.t(5, scale=0.2).logpdf
    assert small - large == pytest.approx(4 * (density(0) - density(np.log(10) - 0.5)), abs=0.01)
    np.testing.assert_allclose(model.predict_proba(unitless), 0.5, atol=0.01)
    assert model.scorer_.uses_size
    assert not model.fit(unitless, ["small", "large"]).scorer_.uses_size


def test_a_shift_of_an_hour_costs_no_more_than_its_price():
    day = 1 + (abs(np.arange(24) - 12) < 4) * np.random.default_rng(0).uniform(2, 3, (28, 1))
    fleet = lp.Fleet.from_days(day, ["a"] * 28, np.arange(28))
    late = replace(fleet, values=np.roll(fleet.values, 1))
    for shift, least, most in (True, 1.99, 2.01), (False, 20, np.inf):
        scorer = HierarchicalBayesClassifier(shift=shift).fit(fleet, ["shop"]).scorer_
        assert least < (scorer.scores(fleet) - scorer.scores(late)).item() < most


@pytest.mark.parametrize("scoring", ["graded", "count"])
def test_meters_with_one_behaviour_flat_days_few_days_or_none(scoring):
    rising, dates = np.tile(np.arange(24.0), (8, 1)), np.tile(np.arange(8), 2)
    fleet = lp.Fleet.from_days(np.vstack([rising, np.ones((8, 24))]), ["a"] * 8 + ["b"] * 8, dates)
    model = HierarchicalBayesClassifier(scoring=scoring).fit(fleet, ["rising", "flat"])
    assert model.predict(fleet.keep_days(dates < 2)).tolist() == ["rising", "flat"]
    assert model.predict_proba(fleet.keep_days(dates < 0)).tolist() == [[0.5, 0.5]] * 2


def test_it_works_in_cross_validation_and_grid_search_and_takes_a_table(fitted):
    assert cross_val_score(HierarchicalBayesClassifier(), TRAIN, LABELS, cv=3).min() > 0.9
    search = GridSearchCV(HierarchicalBayesClassifier(), {"quantile": [0.01, 0.99]}, cv=2)
    search.set_params(estimator__scoring="count")
    assert search.fit(TRAIN, LABELS).best_params_ == {"quantile": 0.99}
    table = pl.DataFrame({"meter_id": TRAIN.ids, "label": LABELS}).reverse()
    from_table = HierarchicalBayesClassifier().fit(TRAIN, table)
    np.testing.assert_array_equal(from_table.predict_proba(TEST), fitted.predict_proba(TEST))


def test_partial_fit_equals_one_fit_and_adds_classes_at_the_end(fitted):
    first = (np.arange(36) < 18) & (LABELS != "bakery")
    model = HierarchicalBayesClassifier().partial_fit(TRAIN[first], LABELS[first])
    earlier = model.joined_
    model.partial_fit(TRAIN[~first], LABELS[~first])
    assert model.classes_.tolist() == ["office", "restaurant", "bakery"]
    assert sorted(earlier + model.joined_) == fitted.joined_
    expected = fitted.predict_proba(TEST)[:, [1, 2, 0]]
    np.testing.assert_allclose(model.predict_proba(TEST), expected, atol=1e-5)


def test_an_update_refits_only_what_changed_and_passes_over_meters_that_come_again():
    scorer, _ = fit_hierarchical("h-tnpe-bayes", TRAIN, NUMBERS, 3, seed=0, updatable=True)
    _, joined, held_out = train_online(scorer, TRAIN, NUMBERS, 3, seed=0)
    assert not joined.any()
    assert np.isnan(held_out).all()
    home = simulated(1, 56, kinds=("home",))[0]
    after, joined, _ = train_online(scorer, home, np.array([1]), 3, seed=0)
    assert joined.tolist() == [True]
    same = [new is old for new, old in zip(after.classes, scorer.classes, strict=True)]
    assert same == [True, False, True]


@pytest.mark.parametrize("method", METHODS)
def test_held_out_scores_have_not_seen_their_meters(method):
    fleet, _ = simulated(80, 14, kinds=("office",))
    y = np.arange(80) % 4
    _, held_out = fit_hierarchical(method, fleet, y, 4, seed=0, updatable=False)
    assert np.isnan(held_out[:40]).all()
    for seen in 40, 60:
        earlier, _ = fit_hierarchical(method, fleet[:seen], y[:seen], 4, seed=1, updatable=False)
        unseen = slice(seen, seen + 20)
        np.testing.assert_allclose(held_out[unseen], earlier.scores(fleet[unseen]), atol=1e-3)


def test_only_an_updatable_scorer_holds_days():
    scorer, _ = fit_hierarchical("h-tnpe-bayes", TRAIN, NUMBERS, 3, seed=0, updatable=False)
    assert [each.libraries for each in scorer.classes] == [()] * 3
    assert scorer.offered.size == 0
    assert not scorer.updatable


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_gives_the_same_answers_and_updates_the_same_way(method, tmp_path):
    trained = lp.MeterClassifier(method, updatable=True).fit(TRAIN, LABELS)
    trained.save(tmp_path / "m")
    loaded = lp.load_model(tmp_path / "m")
    assert loaded.classify(TEST).equals(trained.classify(TEST))
    numbers = np.searchsorted(KINDS, TRUTH)
    first, second = (
        train_online(m.scorer, TEST, numbers, 3, None)[0] for m in (loaded, trained.model_)
    )
    np.testing.assert_array_equal(first.scores(TRAIN), second.scores(TRAIN))
    for model in loaded, trained:
        assert plot_statistics(model, "office", TEST[0]).axes[0].get_title(loc="left")[:3] == "H ="


def test_plots_show_every_day_and_the_similarity(fitted):
    name = TEST.ids[0]
    marked = plot_behaviours(TEST, name)
    assert len(marked.axes[0].patches) == 56
    figure = plot_statistics(fitted, TRUTH[0], TEST, name)
    similarity = fitted.similarity(TEST[[0]])[0, KINDS.index(TRUTH[0])]
    assert figure.axes[0].get_title(loc="left").startswith(f"H = {similarity:.0%}")
    for each in marked, figure:
        each.savefig(io.BytesIO())
    with pytest.raises(lp.InputError, match="no class 'mine'"):
        plot_statistics(fitted, "mine", TEST, name)


@pytest.mark.parametrize(("name", "least"), [("openei", 0.996), ("reopt", 0.97)])
def test_accuracy_on_unseen_sites(public_data, name, least):
    fleet, y, sites = dataset(name)
    found = cross_val_predict(HierarchicalBayesClassifier(), fleet, y, cv=unseen_sites(sites))
    assert (found == y).mean() >= least
