import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline
from scipy.sparse.csgraph import floyd_warshall
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from loadprint.methods.selective.gsdc import GSDC, density_graph, random_edges, shortest_paths


def filled(minority, total=1000, **settings):
    """The rows that GSDC adds to bring ``minority`` up to ``total``."""
    X = np.vstack([np.zeros((total, minority.shape[1])), minority])
    y = np.r_[np.zeros(total, int), np.ones(len(minority), int)]
    return GSDC(1, random_state=0, **settings).fit_resample(X, y)[0][len(X) :]


@given(st.integers(0, 1000))
def test_clusters_match_scikit_learns_dbscan(seed):
    random = np.random.default_rng(seed)
    points, copies = random.random((60, 2)), random.choice([1, 1, 1, 3], 60)
    _, cluster = density_graph(points, copies, 0.11, 4, 60)
    expected = DBSCAN(0.11, min_samples=4).fit(points, sample_weight=copies)
    cores = expected.core_sample_indices_
    assert adjusted_rand_score(cluster[cores], expected.labels_[cores]) == 1
    np.testing.assert_array_equal(cluster < 0, expected.labels_ < 0)


@given(st.integers(0, 1000))
def test_paths_are_the_shortest_to_the_sample_nearest_the_mean(seed):
    points, copies = np.random.default_rng(seed).random((40, 2)), np.ones(40, int)
    graph, cluster = density_graph(points, copies, None, 3, 5)
    towards = shortest_paths(points, copies, graph, cluster).towards
    shortest = floyd_warshall(graph, directed=False)
    for start in np.flatnonzero(cluster >= 0):
        mates = np.flatnonzero(cluster == cluster[start])
        centre = mates[np.linalg.norm(points[mates] - points[mates].mean(0), axis=1).argmin()]
        at, walked = start, 0
        while towards[at] != at:
            at, walked = towards[at], walked + np.linalg.norm(points[at] - points[towards[at]])
        assert at == centre
        assert walked == pytest.approx(shortest[start, centre])


def test_each_edge_of_a_path_is_as_likely():
    chain = np.maximum(np.arange(12) - 1, 0)
    edges = random_edges(chain, np.full(22_000, 11), np.random.RandomState(0))
    np.testing.assert_allclose(np.bincount(edges), [0] + [2000] * 11, atol=150)


@pytest.mark.parametrize("placement", ["centred", "paper"])
def test_new_samples_follow_a_ring_and_shun_an_outlier(placement):
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    ring = np.c_[np.cos(angles), np.sin(angles)]
    new = filled(np.vstack([ring, [[9, 9]]]), placement=placement, noise=0)
    np.testing.assert_allclose(np.linalg.norm(new, axis=1), 1, atol=0.03)


def test_clusters_share_new_samples_by_size():
    line = np.r_[np.arange(30), 1000 + np.arange(10)][:, None] * 1.0
    new = filled(line, total=440, radius=2.5)
    assert ((new < 40).sum(), (new > 990).sum()) == (300, 100)


def test_only_the_papers_placement_shrinks_a_class():
    cloud = np.random.default_rng(0).normal(size=(100, 6))
    assert filled(cloud, placement="paper").std() < 0.8
    assert 0.95 < filled(cloud).std() < 1.15


def test_noise_scales_with_the_edge_and_keeps_ties_between_columns():
    new = filled(np.array([[0.0, 0], [6, 8]]), 20_000, placement="paper", noise=0.5)
    np.testing.assert_allclose(new[:, 1], new[:, 0] * 8 / 6, atol=1e-9)
    # Along an edge of length 10: a uniform point's variance, plus that of the noise.
    assert new.var(axis=0).sum() == pytest.approx(100 / 12 + 25, rel=0.05)


@given(st.lists(st.integers(1, 40), min_size=1, max_size=5), st.sampled_from([0.2, 0.5, 1]))
def test_any_classes_are_filled_and_counted(sizes, share):
    y = np.repeat([f"class {n}" for n in range(len(sizes))], sizes)
    X = np.random.default_rng(sum(sizes)).integers(3, size=(len(y), 2))  # many duplicates
    sampler = GSDC(share, random_state=0)
    rows, labels = sampler.fit_resample(X, y)
    floor = -(-round(share * 10) * max(sizes) // 10)
    assert sampler.counts_before_ == Counter(y)
    assert (
        sampler.counts_after_
        == Counter(labels)
        == {c: max(n, floor) for c, n in Counter(y).items()}
    )
    np.testing.assert_array_equal(rows[: len(X)], X)
    assert np.isfinite(rows).all()


def test_one_distinct_sample_is_copied():
    assert (filled(np.full((3, 2), 7.0)) == 7).all()


def test_a_radius_that_gives_no_cluster_is_widened():
    cloud = np.random.default_rng(0).normal(size=(20, 2))
    np.testing.assert_array_equal(filled(cloud, radius=1e-9), filled(cloud))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_it_works_in_imbalanced_learns_pipeline(frame):
    random = np.random.default_rng(0)
    y = np.repeat(["usual", "rare"], [300, 12])
    X = frame({"a": random.normal(1.5 * (y == "rare")), "b": random.normal(size=len(y))})
    pipeline = make_pipeline(GSDC(1, random_state=0), SVC()).fit(X, y)
    assert pipeline[-1].shape_fit_ == (600, 2)
    assert list(pipeline[-1].feature_names_in_) == ["a", "b"]
    assert len(pipeline.predict(X)) == len(y)


def test_memory_is_linear_even_when_the_radius_spans_the_class():
    def peak(count):
        cloud = np.random.default_rng(0).normal(size=(count, 2))
        tracemalloc.start()
        filled(cloud, 2 * count, radius=10, placement="paper")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(20_000) < 5 * peak(5000)


@pytest.mark.parametrize("bad", [{"share": 2}, {"noise": -1}, {"radius": 0}, {"placement": "x"}])
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        GSDC(**bad).fit_resample([[0], [1]], [0, 1])


@parametrize_with_checks([GSDC()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
