"""H-TNPE-Bayes as a scikit-learn estimator of meters."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from loadprint.arrays import Array, Floats, Ints, softmax
from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet
from loadprint.methods.tnpe.behaviours import Count
from loadprint.methods.tnpe.days import prepare
from loadprint.methods.tnpe.decision import similarities
from loadprint.methods.tnpe.settings import Settings
from loadprint.models.hierarchical import HierarchicalScorer, train_online
from loadprint.models.labelled import labelled_meters


class HierarchicalBayesClassifier(ClassifierMixin, BaseEstimator):
    """Classify meters by how well their days fit each class's library of days.

    ``X`` is a Fleet. ``y`` is a table of labels, or an array in the fleet's order. Probabilities
    are the method's own; ``MeterClassifier(method="h-tnpe-bayes")`` calibrates them.

    Parameters
    ----------
    embedding : "tnpe", or "pca" for the paper's baselines
    behaviours : int or "auto"
        Kinds of day to each meter: 2 is routine and non-routine, and 1 separates nothing.
    scoring : "graded" sums log densities of days; "count" is the paper's share inside the limits
    n_components, n_neighbors, mu : as in :class:`loadprint.TNPE`
    quantile : the share of a library's days that lies under each limit
    threshold : days join a library when their similarity H to it is below this
    shift : whether graded scoring also tries each meter an hour earlier and later
    size : whether graded scoring also weighs kWh a day, where the unit is known

    Attributes
    ----------
    classes_ : array of shape (classes,)
        Sorted, except that ``partial_fit`` adds new ones at the end.
    joined_ : ids of the meters that brought something new in the latest fit
    library_days_ : array of shape (classes,), the days that have joined each class
    scorer_ : the detectors and libraries
    """

    def __init__(
        self,
        *,
        embedding: str = "tnpe",
        behaviours: Count = 2,
        scoring: str = "graded",
        n_components: int = 4,
        n_neighbors: int = 5,
        mu: float = 0.4,
        quantile: float = 0.99,
        threshold: float = 0.9,
        shift: bool = True,
        size: bool = True,
    ) -> None:
        self.embedding = embedding
        self.behaviours = behaviours
        self.scoring = scoring
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.mu = mu
        self.quantile = quantile
        self.threshold = threshold
        self.shift = shift
        self.size = size

    def fit(self, X: Fleet, y: Any) -> Self:
        """Offer each meter in turn to its class's libraries, which start empty."""
        settings = Settings(**self.get_params())
        return self._train(settings, *labelled_meters(X, y))

    def partial_fit(self, X: Fleet, y: Any, classes: Any = None) -> Self:
        """Offer more meters, of known classes or new ones, so ``classes`` is not needed."""
        if not hasattr(self, "scorer_"):
            return self.fit(X, y)
        settings, before = Settings(**self.get_params()), self.scorer_.settings
        if (settings.embedding, settings.behaviours) != (before.embedding, before.behaviours):
            raise InputError("embedding and behaviours cannot change between fits. Call fit.")
        fleet, given, numbers = labelled_meters(X, y)
        if isinstance(given[0], str) != isinstance(self.classes_[0], str):
            raise InputError("the labels must be all text or all numbers, as in the earlier fit.")
        known = np.concatenate([self.classes_, given[~np.isin(given, self.classes_)]])
        places = (given[:, None] == known).argmax(axis=1)
        return self._train(replace(self.scorer_, settings=settings), fleet, known, places[numbers])

    def _train(
        self, start: Settings | HierarchicalScorer, fleet: Fleet, classes: Array, y: Ints
    ) -> Self:
        scorer, joined, _ = train_online(start, fleet, y, len(classes), seed=None)
        self.scorer_: HierarchicalScorer = scorer
        self.classes_: Array = classes
        self.joined_ = fleet.ids.filter(joined).to_list()
        self.library_days_ = np.array(
            [sum(library.n_days for library in each.libraries) for each in scorer.classes]
        )
        return self

    def _judged(self, X: Fleet) -> Fleet:
        check_is_fitted(self)
        if not isinstance(X, Fleet):
            raise InputError(f"expected a Fleet from read_fleet, not {type(X).__name__}.")
        return X.judged()

    def predict_proba(self, X: Fleet) -> Floats:
        """Shape (meters, classes). For a meter with no usable day, all classes are as likely."""
        fleet = self._judged(X)
        held = fleet.counts > 0
        scores = np.zeros((len(fleet), len(self.classes_)))
        scores[held] = np.concatenate(fleet[held].map(self.scorer_.scores, "Classifying"))
        return softmax(scores)

    def predict(self, X: Fleet) -> Array:
        """The most probable class of each meter."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def similarity(self, X: Fleet) -> Floats:
        """H (Eq. 12): the share of each meter's days that each class accepts."""
        fleet = self._judged(X)
        held = fleet.counts > 0
        shares = np.zeros((len(fleet), len(self.classes_)))
        if held.any():
            settings = self.scorer_.settings
            days = prepare(fleet[held], settings.behaviours)
            by_behaviour = similarities(self.scorer_.classes, days, settings)
            for behaviour, share in enumerate(by_behaviour):
                weights = fleet[held].meter_means(days.behaviours == behaviour)
                shares[held] += share * weights[:, None]
        return shares
