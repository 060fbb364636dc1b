from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeClassifier

from loadprint.methods.elm import ELMClassifier
from loadprint.methods.forest import Forest
from loadprint.methods.networks import Recurrent, lstm_shapes
from loadprint.methods.selective.members import Bpnn, Cart, Lesson
from loadprint.methods.selective.vote import with_ramps


def test_ramps_by_hand():
    expected = [[1, 0, 0, 0], [3, 2, 0.5, 0], [0, -3, -1, -5], [0, 0, 0, 3]]
    assert with_ramps(np.array([[1, 3, 0, 0]])).reshape(4, 4).tolist() == expected


@given(st.integers(0, 1000), st.sampled_from("CF"), st.sampled_from([0, 1, 30_000]))
def test_a_forest_answers_as_scikit_learns(seed, order, n_new):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(60, 4)), np.arange(60) % 3
    peer = ExtraTreesClassifier(3, min_samples_leaf=2, random_state=seed).fit(X, y)
    new = np.asarray(random.normal(size=(n_new, 4)), order=order)
    expected = peer.predict_proba(new) if n_new else np.empty((0, 3))
    found = Forest.from_trees(peer.estimators_, 3).probabilities(new)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_recounting_changes_only_the_leaves_that_rows_reach():
    stump = Forest.from_trees([DecisionTreeClassifier().fit([[0], [1]], [0, 2])], 3)
    recounted = stump.recounted(np.zeros((4, 1)), np.array([0, 1, 1, 1]))
    assert recounted.probabilities(np.array([[0], [1]])).tolist() == [[0.25, 0.75, 0], [0, 0, 1]]
    with pytest.raises(ValueError, match="without loops"):
        replace(stump, children=np.array([[1, 2], [0, 0], [2, 2]]))


def test_trees_stay_small_with_very_many_classes():
    X, y = np.random.default_rng(0).random((3000, 1)), np.arange(3000) % 1000
    (tree,) = Cart().train(Lesson(X, y, X[:0], y[:0], 1000), [0])
    assert len(tree.shares) == 2 * 750 - 1


def test_the_lstm_follows_the_textbook_recurrence():
    random = np.random.default_rng(0)
    into, bias, out, offset = (random.normal(size=shape) for shape in lstm_shapes(5, 2, 3, steps=3))
    row = random.normal(size=5)
    state, cell, states = np.zeros(2), np.zeros(2), []
    for x in np.r_[row, 0].reshape(3, 2):
        i, f, g, o = (x @ into[:2] + state @ into[2:] + bias).reshape(4, 2)
        cell = expit(f + 1) * cell + expit(i) * np.tanh(g)
        state = expit(o) * np.tanh(cell)
        states += list(state)
    found = Recurrent(5, (into, bias, out, offset)).probabilities(row[None])
    np.testing.assert_allclose(found[0], softmax(states @ out + offset), rtol=1e-5)


def test_a_network_keeps_its_best_epoch():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = (X[:, 0] > 0).astype(int)

    def confidence(held_y):
        (network,) = Bpnn().train(Lesson(X, y, X, held_y, 2), [0])
        return network.probabilities(X)[np.arange(300), y].mean()

    # Where the held-out labels are the opposite, every epoch after the first is worse.
    assert confidence(1 - y) < 0.8 < 0.93 < confidence(y)


def test_the_lasso_silences_idle_inputs():
    X = np.random.default_rng(0).normal(size=(300, 2))
    lesson = Lesson(X, (X[:, 0] > 0).astype(int), X[:0], np.zeros(0, int), 2)
    (network,) = Bpnn(sparsity=0.02, learning_rate=0.02).train(lesson, [0])
    used, idle = np.linalg.norm(network.weights[0], axis=1)
    assert idle < 0.02 * used


def test_the_elm_is_least_squares_on_sixty_sigmoid_nodes():
    X = np.random.default_rng(0).normal(5, 3, size=(500, 20))
    y = (X[:, 0] * X[:, 1] > 25).astype(int)
    model = ELMClassifier(random_state=0).fit(X, y)
    into, bias, _, _ = model.vote_.members[0].weights
    nodes = expit((X - X.mean(axis=0)) / X.std(axis=0) @ into + bias)
    assert nodes.shape[1] == 60
    expected = LinearRegression().fit(nodes, y).predict(nodes).clip(0, 1)
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected, atol=0.01)
