"""The scikit-learn face of a :class:`Vote`."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from loadprint.arrays import Array, Floats, Ints
from loadprint.methods.selective.vote import Vote

FLOATS = [np.float64, np.float32]


class VoteClassifier(ClassifierMixin, BaseEstimator):
    """A classifier whose ``fit`` leaves a plain predictor over arrays in ``vote_``."""

    vote_: Vote

    def _training_data(self, X: Any, y: Any) -> tuple[Floats, Ints]:
        """Check the data, set ``classes_``, and return the rows and their class numbers."""
        rows, labels = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        return rows, numbers

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities of shape (samples, classes), in the order of ``classes_``."""
        check_is_fitted(self, "vote_")
        return self.vote_.probabilities(validate_data(self, X, reset=False, dtype=FLOATS))

    def predict(self, X: Any) -> Array:
        """The most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]
