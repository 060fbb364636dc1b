"""Figures of merit, each a function of a confusion matrix with true classes as rows.

The matrix may hold weights as well as counts. Means over classes leave out a class that has no
true member, since nothing can be said of its recall.
"""

from typing import Any

import numpy as np

from loadprint.arrays import Bools, Floats, Ints, ratio
from loadprint.errors import InputError

#: A class under this share of the largest one is a minority (Wang et al. 2022, section 2).
MINORITY_SHARE = 0.2


def confusion(y_true: Ints, y_pred: Ints, n_classes: int, weights: Floats | None = None) -> Floats:
    """Count each pair of true and predicted class numbers: shape (classes, classes)."""
    cells = np.asarray(y_true, dtype=np.int64) * n_classes + np.asarray(y_pred, dtype=np.int64)
    counts = np.bincount(cells, weights, minlength=n_classes**2)
    return counts.reshape(n_classes, n_classes).astype(np.float64)


def accuracy(matrix: Floats) -> float:
    """The share of answers that are right."""
    return float(ratio(np.trace(matrix), matrix.sum()))


def precision(matrix: Floats) -> Floats:
    """For each class, the share of its predictions that are right; 0 if it has none."""
    return ratio(np.diag(matrix), matrix.sum(axis=0))


def recall(matrix: Floats) -> Floats:
    """For each class, the share of its members that are found; 0 if it has none."""
    return ratio(np.diag(matrix), matrix.sum(axis=1))


def f1(matrix: Floats) -> Floats:
    """For each class, the harmonic mean of precision and recall."""
    return ratio(2 * np.diag(matrix), matrix.sum(axis=0) + matrix.sum(axis=1))


def _present(matrix: Floats) -> Bools:
    return matrix.sum(axis=1) > 0


def macro_f1(matrix: Floats) -> float:
    """The mean F1 of the classes."""
    return float(f1(matrix)[_present(matrix)].mean())


def balanced_accuracy(matrix: Floats) -> float:
    """The mean recall of the classes."""
    return float(recall(matrix)[_present(matrix)].mean())


def minority_classes(matrix: Floats) -> Bools:
    """The classes under a fifth of the largest or, if there are none, the first smallest."""
    sizes = np.where(_present(matrix), matrix.sum(axis=1), np.inf)
    small = sizes < MINORITY_SHARE * matrix.sum(axis=1).max()
    return small if small.any() else np.arange(len(sizes)) == sizes.argmin()


def _pooled(matrix: Floats, classes: Bools | None) -> tuple[float, float, float]:
    """Right answers, true members and predictions, summed over these classes."""
    chosen = minority_classes(matrix) if classes is None else classes
    return np.diag(matrix)[chosen].sum(), matrix[chosen].sum(), matrix[:, chosen].sum()


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def minority_recall(matrix: Floats, minority: Bools | None = None) -> float:
    """The share of minority samples that get their own class (the paper's Pre)."""
    right, members, _ = _pooled(matrix, minority)
    return _share(right, members)


def minority_precision(matrix: Floats, minority: Bools | None = None) -> float:
    """The share of minority predictions that are right (the paper's Ppr)."""
    right, _, predicted = _pooled(matrix, minority)
    return _share(right, predicted)


def f_value(matrix: Floats, minority: Bools | None = None) -> float:
    """The harmonic mean of minority recall and minority precision."""
    right, members, predicted = _pooled(matrix, minority)
    return _share(2 * right, members + predicted)


def g_mean(matrix: Floats, minority: Bools | None = None) -> float:
    """The geometric mean of the recall of the minority classes and that of all the others."""
    chosen = minority_classes(matrix) if minority is None else minority
    return float(np.sqrt(minority_recall(matrix, chosen) * minority_recall(matrix, ~chosen)))


def sb(matrix: Floats) -> float:
    """Class confusion equilibrium entropy: that of the F1 scores, scaled to sum to 1, in nats.

    It is ln(classes) when all classes are served equally well, or equally badly.
    """
    scores = f1(matrix)
    shares = scores[scores > 0] / scores.sum()
    return float((shares * np.log(1 / shares)).sum())


def headline(matrix: Floats, minority: Bools | None = None) -> dict[str, float]:
    """Every single-number figure, by name."""
    return {
        "accuracy": accuracy(matrix),
        "macro_f1": macro_f1(matrix),
        "balanced_accuracy": balanced_accuracy(matrix),
        "minority_recall": minority_recall(matrix, minority),
        "minority_precision": minority_precision(matrix, minority),
        "f_value": f_value(matrix, minority),
        "g_mean": g_mean(matrix, minority),
        "sb": sb(matrix),
    }


def score_labels(y_true: Any, y_pred: Any, minority: Any = None) -> dict[str, float]:
    """Score predicted labels of any type against the true ones.

    Returns ``accuracy``, ``macro_f1``, ``balanced_accuracy``, ``minority_recall``,
    ``minority_precision``, ``f_value``, ``g_mean`` and ``sb``. ``minority`` names the class or
    classes that were scarce in training; by default they are those scarce in ``y_true``.
    """
    true, predicted = np.asarray(y_true), np.asarray(y_pred)
    if true.ndim != 1 or true.shape != predicted.shape or not len(true):
        raise InputError(
            "y_true and y_pred must be lists of labels of one length, not of shapes "
            f"{true.shape} and {predicted.shape}."
        )
    classes, numbers = np.unique(np.concatenate([true, predicted]), return_inverse=True)
    matrix = confusion(numbers[: len(true)], numbers[len(true) :], len(classes))
    if minority is not None and not np.isin(minority, true).all():
        raise InputError(f"minority={minority!r} names a class that is not in y_true.")
    return headline(matrix, None if minority is None else np.isin(classes, minority))
