import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from loadprint import InputError
from loadprint.arrays import softmax
from loadprint.methods.calibration import (
    Calibration,
    assumed_shares,
    estimate_shares,
    fit_scaling,
    with_shares,
)
from loadprint.methods.fingerprint.discriminant import with_discriminant
from loadprint.methods.fingerprint.ridge import fit_ridge
from loadprint.models.levels import Levels
from loadprint.models.shares import class_shares

EVEN = np.full(3, 1 / 3)


def overlapping(count, seed, shares=EVEN):
    """Classes at unit Gaussians 1.5 along their own axes: the true log likelihood is 1.5 x."""
    rng = np.random.default_rng(seed)
    y = rng.choice(3, count, p=shares)
    return rng.normal(size=(count, 3)) + 1.5 * np.eye(3)[y], y


def test_the_scaling_of_two_classes_is_logistic_regression():
    x, y = overlapping(3000, 0, [0.5, 0.5, 0])
    shares = np.bincount(y) / len(y)
    weights, extra, bias, _ = fit_scaling(x[:, None, :2, None], y, shares, freedom=1e4)
    peer = LogisticRegression(C=1e6).fit(x[:, :2], y)
    np.testing.assert_allclose(weights + extra, peer.coef_[0] * [-1, 1], atol=0.02)
    assert np.diff(bias + np.log(shares)) == pytest.approx(peer.intercept_, abs=0.02)


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_calibration_finds_the_true_likelihood_and_covers_each_class(scale):
    x, y = overlapping(4000, 1, [0.7, 0.2, 0.1])
    fitted = Calibration.fit(scale * x[:, None], y, EVEN, 365)
    assert fitted.temperature * scale == pytest.approx(1.5, abs=0.1)
    x, y = overlapping(9000, 2)
    even = fitted.even(scale * x, np.full(len(y), 365))
    covered = (even >= fitted.floors)[np.arange(len(y)), y]
    np.testing.assert_allclose(np.bincount(y, covered) / np.bincount(y), 0.9, atol=0.03)
    assert (even.argmax(axis=1) == y)[
        even.max(axis=1) >= fitted.bars[even.argmax(axis=1)]
    ].mean() == pytest.approx(0.9, abs=0.02)


def test_less_history_than_was_calibrated_on_softens_the_answer():
    x, y = overlapping(300, 3)
    fitted = Calibration.fit(x[:, None], y, EVEN, 365)
    long, short = fitted.even(np.tile([2.0, 0, 0], (2, 1)), np.array([365, 14]))[:, 0]
    assert 1 / 3 < short < long


def test_a_few_lucky_meters_prove_nothing():
    y = np.repeat([0, 1, 2], 2)
    fitted = Calibration.fit(np.eye(3)[y][:, None], y, EVEN, 365)
    assert (fitted.bars > 1).all()
    assert not fitted.floors.any()


def test_easy_classes_do_not_carry_a_coin_flip_over_the_bar():
    rng = np.random.default_rng(5)
    y = np.repeat([0, 1, 2], [30, 30, 900])
    scores = np.where((y == 2)[:, None], [0, 0, 8], [8, 8, 0]) + rng.normal(0, 3, (len(y), 3))
    bars = Calibration.fit(scores[:, None], y, np.bincount(y) / len(y), 365).bars
    assert bars[2] < 0.9 < bars[:2].min()


def test_the_mix_of_a_fleet_is_recovered():
    x, _ = overlapping(20_000, 4, [0.9, 0.07, 0.03])
    np.testing.assert_allclose(
        estimate_shares(softmax(1.5 * x), EVEN), [0.9, 0.07, 0.03], atol=0.015
    )


def test_shares_move_probabilities_by_bayes_rule():
    np.testing.assert_allclose(with_shares(np.array([0.2, 0.8]), np.array([0.8, 0.2])), 0.5)


@given(counts=st.lists(st.integers(1, 10**6), min_size=2, max_size=6))
def test_the_assumed_mix_lies_between_even_and_the_labels(counts):
    shares = assumed_shares(np.array(counts))
    assert shares.sum() == pytest.approx(1)
    assert 1 / len(counts) - 1e-9 <= shares.max() <= max(counts) / sum(counts) + 1e-9


LEVELS = Levels(("label", "sector"), (("home", "homes"), ("shop", "trade"), ("cafe", "trade")))


@pytest.mark.parametrize(
    "given_shares",
    [
        {"home": 0.8, "shop": 0.15, "cafe": 0.05},
        {"HOME ": 80},
        {"home": 1600, "trade": 400},
        {"trade": 0.2},
    ],
)
def test_shares_may_be_fractions_percentages_counts_or_groups(given_shares):
    found = class_shares(given_shares, ("home", "shop", "cafe"), np.array([0.6, 0.3, 0.1]), LEVELS)
    np.testing.assert_allclose(found, [0.8, 0.15, 0.05])


@pytest.mark.parametrize(
    ("given_shares", "cause"),
    [({"farm": 1}, "farm"), ({"home": 5000}, "counts"), ({"shop": 0.1, "trade": 0.2}, "twice")],
)
def test_unclear_shares_are_refused(given_shares, cause):
    with pytest.raises(InputError, match=cause):
        class_shares(given_shares, ("home", "shop", "cafe"), EVEN, LEVELS)


def test_the_discriminant_evens_out_twin_classes_and_folds_into_the_weights():
    random = np.random.default_rng(0)
    y = np.arange(300) % 3
    rows = random.normal(size=(600, 1, 30)) + 2 * (np.tile(y, 2) == 2)[:, None, None]
    ridge, held_out = fit_ridge(rows[:300], y, 3, np.ones(1))
    blended, _ = with_discriminant(ridge, held_out, y)
    before, after = (each.scores(rows[300:, 0]) for each in (ridge, blended))
    assert np.std(after[:, 0] - after[:, 1]) < 0.7 * np.std(before[:, 0] - before[:, 1])
    assert ((after.argmax(axis=1) == 2) == (y == 2)).all()
