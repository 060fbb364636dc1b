"""Models of meters as a scikit-learn estimator."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from loadprint.arrays import Array, Floats
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings
from loadprint.methods.calibration import with_shares
from loadprint.models.meters import MeterModel
from loadprint.models.training import train_meter_model, update
from loadprint.output import PathLike


class MeterClassifier(ClassifierMixin, BaseEstimator):
    """Tell what kind of consumer is behind each meter of a fleet.

    Parameters
    ----------
    method : "auto" or any other name that ``--method`` takes.
    classes : table or path, optional
        Maps each label to broader levels, into which rare labels are pooled.
    updatable : bool
        Keep the days that ``partial_fit`` needs. For the H-TNPE-Bayes family only.
    random_state : int

    Attributes
    ----------
    model_ : MeterModel
    classes_ : array of shape (classes,)
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        classes: Any = None,
        updatable: bool = False,
        random_state: int = 0,
    ) -> None:
        self.method = method
        self.classes = classes
        self.updatable = updatable
        self.random_state = random_state

    def fit(self, X: Readings, y: Any) -> MeterClassifier:
        """``y`` is a table or its path, matched by id, or an array in the fleet's order."""
        options: dict[str, Any] = {"classes": self.classes, "updatable": self.updatable}
        return self._hold(train_meter_model(X, y, self.method, seed=self.random_state, **options))

    def partial_fit(self, X: Readings, y: Any) -> MeterClassifier:
        """Learn more meters or classes. The first call is ``fit``."""
        if not hasattr(self, "model_"):
            return self.fit(X, y)
        return self._hold(update(self.model_, X, y, seed=self.random_state)[0])

    def _hold(self, model: MeterModel) -> MeterClassifier:
        self.model_, self.classes_ = model, np.array(model.classes)
        return self

    def predict_proba(self, X: Fleet) -> Floats:
        """Shape (meters, classes), in the fleet's order. Too little data gives the assumed mix."""
        check_is_fitted(self)
        seen = pl.concat(X.map(self.model_.examine, "Classifying"))
        return with_shares(seen["even"].to_numpy(), self.model_.shares)

    def predict(self, X: Fleet) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def classify(self, readings: Readings, shares: Any = None) -> pl.DataFrame:
        """The table that ``loadprint classify`` writes."""
        check_is_fitted(self)
        return self.model_.classify(readings, shares)

    def save(self, path: PathLike) -> None:
        """Write the model file, which ``load_model`` opens."""
        check_is_fitted(self)
        self.model_.save(path)
