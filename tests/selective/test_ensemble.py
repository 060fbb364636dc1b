import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from loadprint.errors import InputError
from loadprint.methods.elm import ELMClassifier
from loadprint.methods.selective import members
from loadprint.methods.selective.ensemble import SelectiveEnsembleClassifier as Ensemble
from loadprint.methods.selective.gsdc import GSDC
from loadprint.methods.selective.pool import hold_out
from loadprint.report import selective_plots

ROWS, NUMBERS = make_classification(
    900, 8, n_informative=5, n_classes=3, weights=[0.6, 0.32], class_sep=2, random_state=0
)
LABELS = np.array(["shop", "$home$", "mill"])[NUMBERS]
X, Y, NEW, NEW_Y = ROWS[:600], LABELS[:600], ROWS[600:], LABELS[600:]


@parametrize_with_checks([Ensemble(n_estimators=5), ELMClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "kind",
    ["cart", "bpnn", "lstm", LinearSVC(), make_pipeline(StandardScaler(), KNeighborsClassifier())],
    ids=["cart", "bpnn", "lstm", "no probabilities", "pipeline"],
)
def test_every_kind_learns_alike_on_any_number_of_jobs(kind):
    brief = {"max_epochs": 6} if kind in ("bpnn", "lstm") else None
    one, three = (
        Ensemble(kind, 20, member_options=brief, max_members=5, n_jobs=jobs, random_state=0).fit(
            X, Y
        )
        for jobs in (1, 3)
    )
    assert one.score(NEW, NEW_Y) > 0.8  # the largest class has 0.6
    assert len(one.estimators_) == 5
    np.testing.assert_array_equal(one.predict_proba(NEW), three.predict_proba(NEW))


def test_the_hard_vote_is_the_majority_of_the_kept_members():
    model = Ensemble(LogisticRegression(), 30, selection="paper", voting="hard", random_state=0)
    votes = np.array([each.predict(NEW) for each in model.fit(X, Y).estimators_])
    expected = np.stack([(votes == number).mean(axis=0) for number in range(3)], axis=1)
    np.testing.assert_allclose(model.predict_proba(NEW), expected)
    assert len(votes) == model.selection_.table()["kept"].sum() < 30


def test_held_out_meters_reach_neither_the_sampler_nor_a_member():
    class Spy(GSDC):
        def fit_resample(self, X, y):
            self.seen_ = len(X)
            return super().fit_resample(X, y)

    # Each meter's days are near copies and its label is random: only a leak can beat chance.
    random = np.random.default_rng(0)
    meters = np.repeat(np.arange(200), 10)
    days = random.normal(size=(200, 6))[meters] + random.normal(0, 0.01, (2000, 6))
    y = (np.arange(200) < 20)[meters]
    model = Ensemble(n_estimators=10, sampler=Spy(1), random_state=0).fit(days, y, meters)
    held = model.held_out_
    assert set(np.bincount(meters[held])) == {0, 10}
    assert model.sampler_.seen_ == 2000 - len(held) == 1500
    assert model.sampler_.counts_after_ == {0: 1350, 1: 1350}
    assert model.blind_vote_.predict(days[held][y[held]]).mean() < 0.5
    by_day = clone(model).fit(days, y)
    assert by_day.selection_.accuracy.mean() > 0.98 > model.selection_.accuracy.mean()


@given(st.integers(0, 1000), st.integers(1, 12), st.sampled_from([0.25, 0.7]))
def test_groups_are_held_out_whole_and_no_class_is_lost(seed, n_groups, share):
    random = np.random.RandomState(seed)
    y, groups = (
        random.choice([0, 1, 2, 5], 30, p=[0.8, 0.1, 0.05, 0.05]),
        random.randint(n_groups, size=30),
    )
    held = hold_out(y, groups, share, random)
    assert not set(groups[held]) & set(groups[~held])
    assert set(y[~held]) == set(y)


def test_too_few_rows_to_hold_out_still_train():
    model = Ensemble(random_state=0).fit([[0.0], [1.0]], ["a", "b"])
    assert model.selection_ is None
    assert model.predict([[0.0], [1.0]]).tolist() == ["a", "b"]
    with pytest.raises(InputError, match="no members were selected"):
        selective_plots.plot_pruning(model)


def test_networks_without_jax_say_what_to_install(monkeypatch):
    monkeypatch.setattr(members, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\[neural\]"):
        Ensemble("lstm").fit(X, Y)


@pytest.mark.parametrize(
    "bad",
    [
        {"estimator": "svm"},
        {"estimator": StandardScaler()},
        {"selection": "best"},
        {"sampler": "smote"},
        {"n_estimators": 0},
        {"member_options": {"depth": 3}},
        {"member_options": {"hidden": 0}, "estimator": "bpnn"},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Ensemble(**bad).fit(X, Y)


@pytest.mark.parametrize("selection", ["forward", "paper"])
def test_plots_show_what_was_kept(selection):
    model = Ensemble(n_estimators=30, max_members=5, selection=selection, random_state=0).fit(X, Y)
    diversity = selective_plots.plot_diversity(model)
    numbered = {int(tick.get_text()) for tick in diversity.axes[0].get_xticklabels()}
    assert numbered == set(model.selection_.kept)
    pruning = selective_plots.plot_pruning(model)
    np.testing.assert_array_equal(
        pruning.axes[1].lines[0].get_ydata(), model.selection_.pruning.cosine
    )
    fates = selective_plots.plot_members(model)
    assert sum(len(dots.get_offsets()) for dots in fates.axes[0].collections) == 30
    for figure in (diversity, pruning, fates):
        figure.savefig(io.BytesIO(), dpi=20)
