"""The first two steps of H-TNPE-Bayes as scikit-learn estimators on plain arrays."""

from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from loadprint.arrays import Floats, Ints
from loadprint.methods.tnpe.behaviours import Count, cluster, unit_shapes
from loadprint.methods.tnpe.embedding import misfit, tnpe_mapping
from loadprint.methods.tnpe.settings import Settings, check_count


class PearsonKMeans(ClusterMixin, BaseEstimator):
    """k-means of days under the distance 1 - |Pearson r|, with no random start.

    Cluster 0 is the largest, the routine. It also takes flat days, which have no r.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto", clusters are added, up to 6, while each removes a fifth of the error left.

    Attributes
    ----------
    labels_ : array of shape (days,)
    routine_ : boolean array of shape (days,)
    cluster_centers_ : array of shape (clusters, slots)
        With mean 0 and length 1. There are fewer than asked for if fewer fit every day exactly.
    inertia_ : the days' total distance from their centres (Eq. 13)
    """

    def __init__(self, n_clusters: Count = 2) -> None:
        self.n_clusters = n_clusters

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster days of shape (days, slots)."""
        check_count("n_clusters", self.n_clusters, or_auto=True)
        days = validate_data(self, X, dtype=np.float64)
        labels, centres = cluster(unit_shapes(days)[None], self.n_clusters)
        self.labels_ = labels[0]
        self.routine_ = self.labels_ == 0
        self.cluster_centers_ = centres[0, : self.labels_.max() + 1]
        self.inertia_ = float(self._distances(days).min(axis=1).sum())
        return self

    def _distances(self, days: Floats) -> Floats:
        return 1 - np.abs(unit_shapes(days) @ self.cluster_centers_.T)

    def predict(self, X: Any) -> Ints:
        """The nearest cluster of each day."""
        check_is_fitted(self)
        return self._distances(validate_data(self, X, dtype=np.float64, reset=False)).argmin(axis=1)


class TNPE(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The linear embedding that best keeps each day's neighbours in space and in time.

    Neighbours in space are exact, so fitting takes time in the square of the number of days,
    though memory stays linear.

    Parameters
    ----------
    n_components : the paper's d
    n_neighbors : the paper's k, the size of both neighbourhoods
    mu : the weight of space, against ``1 - mu`` for time

    Attributes
    ----------
    mean_ : array of shape (slots,)
    components_ : array of shape (components, slots)
        The paper's A, transposed and scaled so that training scores have variance 1. There are
        fewer than asked for if the days span fewer dimensions.
    """

    def __init__(self, n_components: int = 4, *, n_neighbors: int = 5, mu: float = 0.4) -> None:
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.mu = mu

    def fit(self, X: Any, y: Any = None, *, meters: Any = None, dates: Any = None) -> Self:
        """Learn from days of shape (days, slots).

        ``meters`` gives each day's meter; neighbours in time never cross from one to another.
        Without ``dates``, each meter's days are taken to follow one another in the order given.
        """
        settings = Settings(**self.get_params())
        days = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        check_consistent_length(days, meters, dates)
        owners = np.zeros(len(days), dtype=np.int64)
        if meters is not None:
            owners = np.unique(np.asarray(meters), return_inverse=True)[1]
        if dates is None:
            order, numbers = np.argsort(owners, kind="stable"), np.arange(len(days))
        else:
            numbers = np.asarray(dates, dtype="datetime64[D]").astype(np.int64)
            order = np.lexsort((numbers, owners))
            numbers = numbers[order]
        total = misfit(days[order], numbers, owners[order], settings.n_neighbors, settings.mu)
        covariance = np.atleast_2d(np.cov(days, rowvar=False))
        self.mean_ = days.mean(axis=0)
        self.components_ = tnpe_mapping(covariance, total, settings.n_components).T
        self._n_features_out = len(self.components_)
        return self

    def transform(self, X: Any) -> Floats:
        """Each day's scores: shape (days, components)."""
        check_is_fitted(self)
        days = validate_data(self, X, dtype=np.float64, reset=False)
        return (days - self.mean_) @ self.components_.T
