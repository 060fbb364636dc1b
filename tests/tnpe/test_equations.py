"""Each equation against its definition, written naively with dense matrices."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats
from sklearn.decomposition import PCA

from loadprint.methods.tnpe import decision, embedding, library
from loadprint.methods.tnpe.days import Days, prepare, scaled
from loadprint.methods.tnpe.estimators import TNPE
from loadprint.methods.tnpe.library import ClassModel, Library
from loadprint.methods.tnpe.settings import Settings
from tests.helpers import simulated


def wandering(n, slots=8, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=(n, slots)).cumsum(axis=0) + rng.normal(size=(n, slots))) / 10


def one_meter(values):
    zeros = np.zeros(len(values), dtype=int)
    return Days(values.astype(np.float32), zeros, np.arange(len(values)), zeros)


def dense_m(x, distance, k):
    """(I - W)'(I - W) of Eqs. 1, 6 and 7."""
    w = np.zeros((len(x), len(x)))
    for i in range(len(x)):
        others = [j for j in range(len(x)) if j != i and np.isfinite(distance(i, j))]
        near = sorted(others, key=lambda j: distance(i, j))[:k]
        if not near:
            w[i, i] = 1
            continue
        gram = (x[i] - x[near]) @ (x[i] - x[near]).T
        weights = np.linalg.inv(gram + 1e-3 * np.trace(gram) * np.eye(len(near))).sum(axis=1)
        w[i, near] = weights / weights.sum()
    return (np.eye(len(x)) - w).T @ (np.eye(len(x)) - w)


def dense_misfit(x, dates, meters, k, mu):
    space = dense_m(x, lambda i, j: np.linalg.norm(x[i] - x[j]), k)
    time = dense_m(
        x, lambda i, j: abs(dates[i] - dates[j]) if meters[i] == meters[j] else np.inf, k
    )
    return x.T @ (mu * space + (1 - mu) * time) @ x


@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 6), st.floats(0, 1))
def test_misfit_is_the_dense_product_even_for_meters_with_fewer_days_than_k(sizes, k, mu):
    x, meters = wandering(sum(sizes)), np.repeat(np.arange(len(sizes)), sizes)
    dates = np.random.default_rng(k).integers(1, 5, len(x)).cumsum()
    expected = dense_misfit(x, dates, meters, k, mu)
    np.testing.assert_allclose(embedding.misfit(x, dates, meters, k, mu), expected, atol=1e-9)


def test_neighbours_are_the_same_when_found_in_pieces(monkeypatch):
    x, dates, meters = wandering(40), np.arange(40), np.zeros(40, dtype=int)
    monkeypatch.setattr(embedding, "_PAIRS_AT_ONCE", 300)
    monkeypatch.setattr(embedding, "_DAYS_AT_ONCE", 7)
    expected = dense_misfit(x, dates, meters, 5, 0.4)
    np.testing.assert_allclose(embedding.misfit(x, dates, meters, 5, 0.4), expected, atol=1e-9)


def test_mapping_solves_the_generalised_eigenproblem_for_days_in_any_order():
    x, meters, dates = wandering(60), np.repeat(["a", "b"], 30), np.tile(np.arange(30), 2)
    centred = x - x.mean(axis=0)
    vectors = linalg.eigh(dense_misfit(centred, dates, meters, 5, 0.4), centred.T @ centred)[1]
    mixed = np.random.default_rng(0).permutation(60)
    tnpe = TNPE().fit(x[mixed], meters=meters[mixed], dates=dates[mixed])
    np.testing.assert_allclose(abs(tnpe.components_.T), abs(vectors[:, :4]) * 59**0.5, atol=1e-6)


def test_days_of_low_rank_give_only_the_components_that_they_span():
    x = wandering(50, 3) @ np.random.default_rng(1).normal(size=(3, 24))
    np.testing.assert_allclose(np.cov(TNPE().fit_transform(x).T), np.eye(3), atol=1e-8)


def test_pca_mapping_is_whitened_pca():
    x = wandering(80)
    scores = (x - x.mean(axis=0)) @ embedding.pca_mapping(np.cov(x.T), 4)
    np.testing.assert_allclose(abs(scores), abs(PCA(4, whiten=True).fit_transform(x)), atol=1e-8)


@pytest.fixture(scope="module")
def trained():
    days = one_meter(wandering(300))
    detector = Library.empty(8).joined_by(days, Settings()).detector(Settings())
    return days.values.astype(float), detector


def test_t2_spe_limits_and_acceptance_follow_their_definitions(trained):
    x, detector = trained
    mapping, mean = TNPE().fit(x).components_.T, x.mean(axis=0)
    y = (x - mean) @ mapping
    rebuild = np.linalg.lstsq(y, x - mean)[0]
    plane = linalg.null_space(mapping.T)
    spread = np.cov(((x - mean - y @ rebuild) @ plane).T)
    spread += 1e-3 * np.diag(spread).mean() * np.eye(4)

    def naive(day):
        score = (day - mean) @ mapping
        left = (day - mean - score @ rebuild) @ plane
        return score @ np.linalg.inv(np.cov(y.T)) @ score, left @ np.linalg.inv(spread) @ left

    limits = np.quantile([naive(day) for day in x], 0.99, axis=0)
    new = x[::3] + np.random.default_rng(2).normal(0, 0.16, (100, 8))
    expected = np.array([naive(day) for day in new])
    np.testing.assert_allclose(detector.statistics(new), expected, rtol=1e-5)
    np.testing.assert_allclose(detector.limits, limits, rtol=1e-4)
    inside = (expected <= limits).all(axis=1)
    assert 0.1 < inside.mean() < 0.9
    assert detector.accepts(new).tolist() == inside.tolist()


def test_graded_scores_are_student_t_log_densities(trained, monkeypatch):
    x, detector = trained
    monkeypatch.setattr(decision, "_VALUES_AT_ONCE", 1)
    meters = np.repeat([0, 2], 150)
    totals = decision.Densities([[detector]]).totals(x, meters, 3)[:, 0]
    shape = np.linalg.inv(detector.whitener @ detector.whitener.T)
    constant = stats.multivariate_t(np.zeros(8), df=5).logpdf(np.zeros(8))
    for level, noise in enumerate(decision.NOISE_LEVELS):
        each = stats.multivariate_t(detector.mean, shape + noise**2 * np.eye(8), df=5).logpdf(x)
        np.testing.assert_allclose(totals[:, level], np.bincount(meters, each - constant), 1e-4)


def test_bayes_multiplies_and_falls_back_only_when_every_class_is_ruled_out():
    routine = [[0.6, 0.2, 0.2], [0.6, 0.2, 0.2], [0, 0, 0], [0, 0, 0]]
    other = [[0, 0.1, 0.3], [0, 0, 0], [0.1, 0.3, 0], [0, 0, 0]]
    expected = [[0, 0.25, 0.75], [0.6, 0.2, 0.2], [0.25, 0.75, 0], [1 / 3] * 3]
    np.testing.assert_allclose(decision.bayes(np.array([routine, other])), expected)


def test_a_shift_takes_its_edge_from_the_next_day_but_never_across_a_gap_or_meter():
    values = np.arange(8.0).reshape(4, 2)
    days = Days(values, np.zeros(4), np.array([1, 2, 4, 5]), np.array([0, 0, 0, 1]))
    assert decision.shifted(days, 1).tolist() == [[0, 0], [1, 2], [4, 4], [6, 6]]
    assert decision.shifted(days, -1).tolist() == [[1, 2], [3, 3], [5, 5], [7, 7]]


@given(st.lists(st.integers(1, 70), min_size=1, max_size=6))
def test_a_library_grown_in_steps_has_the_sums_and_an_even_sample_of_all_its_days(sizes):
    x, grown = wandering(sum(sizes)).astype(np.float32), Library.empty(8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "SAMPLE_DAYS", 16)
        for part in np.split(x, np.cumsum(sizes)[:-1]):
            grown = grown.joined_by(one_meter(part), Settings())
    centred = x - x.mean(axis=0, dtype=float)
    stride = next(2**power for power in range(9) if len(x) <= 16 * 2**power)
    np.testing.assert_allclose(grown.scatter, centred.T @ centred, atol=1e-9)
    np.testing.assert_array_equal(grown.sample, x[::stride])


def test_days_join_a_library_only_below_the_similarity_threshold():
    x = wandering(300)
    odd = [np.vstack([x[100:200][n:], x[:n] + 5]) for n in (5, 20)]  # H near 0.95 and 0.8
    model, joined = ClassModel().offered([one_meter(each) for each in (x, *odd)], Settings())
    assert joined.tolist() == [True, False, True]
    assert model.libraries[0].n_days == 400


def test_scaling_passes_over_a_spike_and_each_meter_is_prepared_alone():
    fleet = simulated(6, 60)[0][:]
    clean = scaled(fleet)
    fleet.values[fleet.values[:60].max(axis=1).argmax(), 3] = 1e6
    assert (scaled(fleet) != clean).sum() == 1
    assert scaled(fleet).max() == 2
    uneven = fleet.keep_days(np.arange(360) % 60 < 10 * (fleet.owners + 1))
    alone = [prepare(uneven[meter], 2).behaviours for meter in range(6)]
    assert prepare(uneven, 2).behaviours.tolist() == np.concatenate(alone).tolist()
