import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from loadprint.errors import InputError
from loadprint.methods.tnpe.estimators import TNPE, PearsonKMeans

HOURS = np.arange(24)


def cannot_apply(estimator):
    if isinstance(estimator, PearsonKMeans):
        return {"check_clustering": "its blobs have two features, so |r| is 1 for every pair"}
    return {}


@parametrize_with_checks([TNPE(), PearsonKMeans()], expected_failed_checks=cannot_apply)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def peaked(peaks, counts, noise=0.03):
    shapes = np.exp(-((HOURS - np.repeat(peaks, counts)[:, None]) ** 2) / 8)
    rng = np.random.default_rng(0)
    return (shapes + rng.normal(0, noise, shapes.shape) + 1) * rng.uniform(1, 9, (len(shapes), 1))


def test_the_largest_cluster_is_routine_whatever_the_scale_of_each_day():
    found = PearsonKMeans().fit(peaked([19, 10], [10, 30]))
    assert found.routine_.tolist() == [False] * 10 + [True] * 30


def test_mirrored_days_share_a_cluster_and_flat_days_are_routine():
    days = peaked([10, 19], [20, 12])
    days[:8] = 50 - days[:8]
    found = PearsonKMeans().fit(np.vstack([days, np.full((2, 24), 0.1)]))
    assert found.labels_.tolist() == [0] * 20 + [1] * 12 + [0, 0]
    assert found.cluster_centers_.argmax(axis=1).tolist() == [10, 19]


@pytest.mark.parametrize("counts", [[60], [40, 20], [40, 25, 15], [40, 25, 15, 10]])
def test_the_number_of_behaviours_comes_from_the_data(counts):
    found = PearsonKMeans("auto").fit(peaked([4, 10, 15, 21][: len(counts)], counts))
    assert np.bincount(found.labels_).tolist() == counts


@given(st.integers(1, 40), st.integers(1, 5))
def test_labels_and_error_follow_pearson_distance(n_days, k):
    days = np.random.default_rng(n_days).random((n_days, 24))
    found = PearsonKMeans(k).fit(days)
    distances = 1 - abs(np.corrcoef(days, found.cluster_centers_)[:n_days, n_days:])
    assert found.labels_.tolist() == distances.argmin(axis=1).tolist()
    assert found.inertia_ == pytest.approx(distances.min(axis=1).sum(), abs=1e-9)
    assert (np.diff(np.bincount(found.labels_)) <= 0).all()


@pytest.mark.parametrize("estimator", [PearsonKMeans(0), TNPE(mu=2), TNPE(n_neighbors=1.5)])
def test_bad_parameters_are_named(estimator):
    with pytest.raises(InputError, match=r"(n_clusters|mu|n_neighbors) must be"):
        estimator.fit(peaked([9], [9]))
