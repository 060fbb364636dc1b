from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loadprint.methods.selective import cps, osi
from loadprint.methods.selective.selection import select_as_published, select_forward


def naive_q(u, v):
    a, b, c, d = (np.mean((u == i) & (v == j)) for i, j in product([True, False], repeat=2))
    return (a * d - b * c) / (a * d + b * c)


def naive_loss(right, weights):
    shortfalls = [
        1 - sum(w if hit else -w for w, hit in zip(weights, row, strict=True)) for row in right.T
    ]
    return sum(s * s / 2 if s <= 0.6 else 0.6 * (s - 0.3) for s in shortfalls)


def test_fid_is_the_total_of_q_with_a_member_less_that_without():
    random = np.random.default_rng(0)
    right, y = random.random((5, 200)) < 0.7, random.choice([0, 3], 200)

    def total(members, rows):
        return sum(naive_q(right[u, rows], right[v, rows]) for u, v in combinations(members, 2))

    expected = [
        [total(range(5), y == c) - total(set(range(5)) - {u}, y == c) for c in (0, 3)]
        for u in range(5)
    ]
    np.testing.assert_allclose(cps.fid_matrix(right, y), expected)


def test_q_of_members_without_an_error():
    right = np.array([[1, 1, 1], [1, 1, 1], [1, 0, 1]], bool)
    assert cps.q_statistics(right).tolist() == [[1, 1, 0], [1, 1, 0], [0, 0, 1]]


def test_redundancy_indices_by_hand():
    fid = np.array([[3.0, 0], [0, 4], [1, 1]])
    assert cps.redundancy(fid, np.array([0, 0, 2])) == pytest.approx((5 / 3, 2 / 3))


def test_the_knee_is_where_the_indices_level_off():
    distance = np.array([9, 5, 1, 0.8, 0.4, 0])
    assert cps.knee(np.array([1, 2, 3, 10, 20, 30]), distance, 1 - distance / 10) == 2


def test_cps_finds_families_of_near_copies():
    random = np.random.default_rng(0)
    family = np.repeat(range(3), [4, 10, 22])
    right = (random.random((3, 4000)) < 0.7)[family] ^ (random.random((36, 4000)) < 0.01)
    pruning = cps.prune(right, np.arange(4000) % 2)
    assert family[pruning.exemplars].tolist() == [0, 1, 2]
    np.testing.assert_array_equal(family[pruning.exemplar], family)


@pytest.mark.parametrize("penalty", [0.01, 1, 100])
def test_osi_weights_beat_every_point_of_a_grid(penalty):
    right = np.random.default_rng(1).random((3, 40)) < [[0.8], [0.7], [0.4]]
    weights = osi.optimal_weights(right, penalty)
    grid = [np.array([i, j, 30 - i - j]) / 30 for i in range(31) for j in range(31 - i)]
    costs = [naive_loss(right, w) + penalty * w @ w for w in [weights, *grid]]
    assert weights.sum() == pytest.approx(1, abs=1e-3)
    assert costs[0] <= min(costs[1:]) + 1e-6


def test_forward_selection_matches_a_naive_search():
    right = np.random.default_rng(2).random((8, 60)) < 0.7
    order, losses = osi.forward_selection(right, 4)
    for size in range(1, 5):
        chosen = list(order[: size - 1])
        rivals = [[*chosen, m] for m in range(8) if m not in chosen]
        best = min(naive_loss(right[each], [1 / size] * size) for each in rivals)
        assert naive_loss(right[order[:size]], [1 / size] * size) == pytest.approx(best)
        assert losses[size - 1] == pytest.approx(best / 60)


def test_folds_are_stratified():
    y = np.repeat([0, 1], [40, 10])
    fold = osi.stratified_folds(y, 5, 0)
    assert np.bincount(fold[y == 0]).tolist() == [8] * 5
    assert np.bincount(fold[y == 1]).tolist() == [2] * 5


def test_both_rules_drop_poor_members():
    random = np.random.default_rng(3)
    right, y = random.random((40, 2000)) < np.tile([0.85, 0.3], 20)[:, None], np.arange(2000) % 4
    published = select_as_published(right, y, penalty=1, n_folds=5, min_folds=4, seed=0)
    assert not (published.kept % 2).any()
    assert set(published.kept) == set(published.pruned[(published.weights > 0).sum(axis=0) >= 4])
    assert (select_forward(right, y, 8).kept % 2).tolist() == [0] * 8


@given(st.integers(1, 9), st.integers(1, 12), st.sampled_from([0, 0.5, 0.95, 1]), st.booleans())
def test_some_member_is_always_kept_and_each_has_a_reason(members, rows, skill, forward):
    right = np.random.default_rng(rows).random((members, rows)) < skill
    y = np.arange(rows) % 3
    selection = (
        select_forward(right, y, 4)
        if forward
        else select_as_published(right, y, penalty=1, n_folds=5, min_folds=4, seed=0)
    )
    table = selection.table()
    assert len(selection.kept) == table["kept"].sum() >= 1
    assert not forward or len(selection.kept) == min(members, 4)
    assert set(selection.kept) <= set(selection.pruned)
    assert (table["reason"].str.starts_with("redundant") != table["passed_cps"]).all()
