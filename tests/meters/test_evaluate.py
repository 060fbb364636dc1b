import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

import loadprint as lp
from loadprint.workflows.evaluate.folds import assign_folds
from loadprint.workflows.evaluate.result import calibration_bins
from tests.helpers import simulated


def labels_of(fleet, y, **more):
    return pl.DataFrame({"meter_id": fleet.ids, "label": list(y), **more})


def test_the_figures_are_scikit_learns_on_the_out_of_fold_answers():
    fleet, y = simulated(60, 14)
    evaluation = lp.evaluate(fleet, y, ["auto", "pca-bayes"], folds=3)
    assert [each.method for each in evaluation.methods] == ["auto", "pca-bayes", "majority"]
    for result in evaluation.methods:
        said = result.answers["label"].to_numpy()
        assert result.figures["accuracy"] == pytest.approx(accuracy_score(y, said))
        assert result.figures["macro_f1"] == pytest.approx(f1_score(y, said, average="macro"))
        np.testing.assert_array_equal(result.confusion, confusion_matrix(y, said))
        low, high = result.intervals["accuracy"]
        assert low < result.figures["accuracy"] < high
    assert json.loads(json.dumps(evaluation.to_dict(), allow_nan=False))["folds"] == 3


@pytest.mark.parametrize("method", ["auto", "h-tnpe-bayes", "elm"])
def test_random_labels_score_near_chance(method):
    fleet, _ = simulated(200, 21)
    y = np.where(np.random.default_rng(0).permutation(200) < 20, "rare", "common")
    figures = lp.evaluate(fleet, y, method, folds=3).methods[0].figures
    assert figures["balanced_accuracy"] == pytest.approx(0.5, abs=0.15)


def test_copies_across_a_split_are_named_and_grouping_ends_the_flattery():
    fleet, _ = simulated(30, 28)
    noise = np.random.default_rng(0).normal(1, 0.002, (4, *fleet.values.shape))
    ids = np.concatenate([(fleet.ids + f"-{n}").gather(fleet.owners) for n in range(4)])
    copies = lp.Fleet.from_days(
        (fleet.values * noise).reshape(-1, 24), ids, np.tile(fleet.day_numbers, 4)
    )
    y = np.repeat(np.random.default_rng(1).permutation(list("ab") * 15), 4)
    labels = labels_of(copies, y, site=np.repeat(np.arange(30), 4))
    mixed, apart = lp.evaluate(copies, labels), lp.evaluate(copies, labels, group_by="Site")
    assert (mixed.findings["code"] == "twins").sum() > 100
    assert mixed.methods[0].figures["accuracy"] > 0.9
    assert "twins" not in apart.findings["code"]
    assert apart.methods[0].figures["accuracy"] < 0.72


def test_figures_at_the_fleets_mix():
    fleet, y = simulated(40, 14, kinds=("home", "office"))
    auto, majority = lp.evaluate(fleet, y, shares={"office": 0.95}, folds=2).methods
    assert majority.figures["accuracy"] == pytest.approx(0.95)
    np.testing.assert_allclose(auto.confusion.sum(axis=1), [2, 38])


def test_a_class_of_one_trains_but_is_not_scored():
    fleet, y = simulated(20, 14, kinds=("home", "office"))
    evaluation = lp.evaluate(fleet, ["lone", *y[1:]], folds=2)
    assert evaluation.methods[0].per_class["label"].to_list() == ["home", "office"]
    assert "lone (1)" in evaluation.findings.filter(code="class_of_one")["message"][0]


def test_days_are_evaluated_a_row_for_each():
    fleet, _ = simulated(6, 28, kinds=("office",))
    kinds = np.where(fleet.is_weekend, "off", "work")
    labels = fleet.days.select("date", meter_id=fleet.ids.gather(fleet.owners), label=kinds)
    result, majority = lp.evaluate(fleet, labels, "elm", days=True, folds=3).methods
    assert result.answers["recorded"].to_list() == kinds.tolist()
    assert result.figures["accuracy"] > 0.9
    assert majority.figures["accuracy"] == pytest.approx(5 / 7)


@given(
    groups=st.lists(st.integers(0, 7), min_size=4, max_size=40).filter(lambda g: len(set(g)) > 1),
    folds=st.integers(2, 9),
)
def test_no_group_is_in_two_folds(groups, folds):
    groups = np.unique(groups, return_inverse=True)[1]
    fold = assign_folds(np.zeros(len(groups), int), groups, folds, 0)
    assert len(set(zip(groups, fold, strict=True))) == len(set(groups))
    assert len(set(fold)) == min(folds, len(set(groups)))


def test_calibration_error_by_hand():
    top, right = np.array([0.95, 0.95, 0.65, 0.65]), np.array([1.0, 1, 1, 0])
    assert calibration_bins(top, right, np.ones(4))[1] == pytest.approx((0.05 + 0.15) / 2)


@pytest.mark.parametrize(
    ("site", "column", "cause"),
    [
        ("a", "region", "no column 'region'"),
        ("a", "site", "one meter or group"),
        (None, "site", "have no site"),
        ("a", "label", "nothing to learn"),
    ],
)
def test_groups_that_cannot_serve_are_refused(site, column, cause):
    fleet, y = simulated(20, 14, kinds=("home", "office"))
    with pytest.raises(lp.InputError, match=cause):
        lp.evaluate(fleet, labels_of(fleet, y, site=["a"] * 19 + [site]), group_by=column)
