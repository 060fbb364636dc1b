"""The method's parameters, as a model file holds them."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from loadprint.errors import InputError
from loadprint.methods.tnpe.behaviours import Count


def check_count(name: str, value: Any, *, or_auto: bool = False) -> None:
    if not ((isinstance(value, Integral) and int(value) >= 1) or (or_auto and value == "auto")):
        allowed = 'a whole number from 1 up, or "auto"' if or_auto else "a whole number from 1 up"
        raise InputError(f"{name} must be {allowed}, not {value!r}.")


def check_share(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}.")


def _check_choice(name: str, value: Any, *choices: object) -> None:
    if value not in choices:
        raise InputError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")


@dataclass(frozen=True)
class Settings:
    """See :class:`loadprint.HierarchicalBayesClassifier` for what each means."""

    embedding: str = "tnpe"
    behaviours: Count = 2
    scoring: str = "graded"
    n_components: int = 4
    n_neighbors: int = 5
    mu: float = 0.4
    quantile: float = 0.99
    threshold: float = 0.9
    shift: bool = True
    size: bool = True

    def __post_init__(self) -> None:
        _check_choice("embedding", self.embedding, "tnpe", "pca")
        _check_choice("scoring", self.scoring, "graded", "count")
        _check_choice("shift", self.shift, True, False)
        _check_choice("size", self.size, True, False)
        check_count("behaviours", self.behaviours, or_auto=True)
        for name in ("n_components", "n_neighbors"):
            check_count(name, getattr(self, name))
        for name in ("mu", "quantile", "threshold"):
            check_share(name, getattr(self, name))
