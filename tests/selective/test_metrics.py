import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.metrics import geometric_mean_score
from sklearn import metrics as reference

from loadprint.errors import InputError
from loadprint.methods import metrics


@given(st.integers(0, 1000), st.integers(2, 6))
def test_weighted_figures_match_scikit_learn(seed, n_classes):
    random = np.random.default_rng(seed)
    true = np.r_[np.arange(n_classes), random.integers(n_classes, size=30)]
    predicted, weights = random.integers(n_classes, size=len(true)), random.random(len(true))
    matrix = metrics.confusion(true, predicted, n_classes, weights)
    options = {"sample_weight": weights, "zero_division": 0}
    expected = reference.precision_recall_fscore_support(true, predicted, **options)
    found = [figure(matrix) for figure in (metrics.precision, metrics.recall, metrics.f1)]
    np.testing.assert_allclose(found, expected[:3])
    assert metrics.macro_f1(matrix) == pytest.approx(expected[2].mean())
    assert metrics.balanced_accuracy(matrix) == pytest.approx(expected[1].mean())
    assert metrics.accuracy(matrix) == pytest.approx(np.average(true == predicted, weights=weights))


def test_two_classes_by_hand():
    true = ["rare"] * 10 + ["usual"] * 90
    predicted = ["rare"] * 6 + ["usual"] * 4 + ["rare"] * 2 + ["usual"] * 88
    scores = metrics.score_labels(true, predicted)
    shares = np.array([12 / 18, 176 / 182]) / (12 / 18 + 176 / 182)
    assert scores["minority_recall"] == 0.6
    assert scores["minority_precision"] == 0.75
    assert scores["f_value"] == pytest.approx(2 / 3)
    assert scores["g_mean"] == pytest.approx(geometric_mean_score(true, predicted))
    assert scores["sb"] == pytest.approx(-(shares * np.log(shares)).sum())
    assert metrics.score_labels(true, predicted, minority="usual")["minority_recall"] == 88 / 90


def test_minority_classes_are_pooled():
    matrix = np.array([[90, 5, 5], [2, 6, 2], [0, 1, 4]])
    assert metrics.minority_recall(matrix) == 10 / 15
    assert metrics.minority_precision(matrix) == 10 / 23
    assert metrics.g_mean(matrix) == pytest.approx(np.sqrt(10 / 15 * 0.9))


def test_a_class_without_members_is_left_out():
    matrix = np.diag([5.0, 0, 4])
    assert metrics.macro_f1(matrix) == metrics.balanced_accuracy(matrix) == 1
    assert metrics.minority_classes(matrix).tolist() == [False, False, True]
    assert metrics.sb(matrix) == pytest.approx(np.log(2))


def test_all_wrong_scores_zero():
    assert set(metrics.score_labels([0, 1], [1, 0]).values()) == {0}


@pytest.mark.parametrize("arguments", [([], []), ([1, 2], [1]), ([1, 2], [1, 2], 3)])
def test_bad_labels_are_refused(arguments):
    with pytest.raises(InputError, match="y_true"):
        metrics.score_labels(*arguments)
