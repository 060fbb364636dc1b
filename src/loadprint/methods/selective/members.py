"""The kinds of member, and how a pool of them is trained on bootstrap samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.tree import DecisionTreeClassifier

from loadprint.arrays import Floats, Ints
from loadprint.errors import InputError
from loadprint.methods.forest import Forest
from loadprint.methods.networks import Perceptron, Recurrent, dense_shapes, lstm_shapes
from loadprint.methods.selective.vote import VIEWS, Inputs, Member
from loadprint.parallel import parallel_map

_MEMBERS_A_TASK = 10  # fixed, so that no result can depend on the number of workers
_LEAF_SHARES = 750_000  # leaves x classes in a tree: holds a pool of 100 to under a gigabyte
_STOPPING_ROWS = 2000
_MIN_BATCHES = 16  # an epoch of a small set repeats its rows, or too few steps would be taken


class Lesson(NamedTuple):
    """What a pool is trained on, and the held-out rows by which networks stop."""

    rows: Floats
    y: Ints
    held_rows: Floats
    held_y: Ints
    n_classes: int


class Kind(Protocol):
    def inputs(self, rows: Floats) -> Inputs:
        """What members of this kind are shown of rows like these."""

    def train(self, lesson: Lesson, seeds: Sequence[int]) -> list[Member]:
        """One member for each seed."""


def bootstrap(seed: int, n_rows: int) -> Ints:
    """As many rows as there are, drawn with replacement."""
    return np.random.default_rng(seed).integers(n_rows, size=n_rows, dtype=np.int32)


@dataclass(frozen=True)
class Cart:
    """Grown trees. Random thresholds and features make them differ enough to choose among."""

    ramps: bool = True
    splitter: str = "random"
    max_features: float | str | None = "auto"
    criterion: str = "entropy"

    def inputs(self, rows: Floats) -> Inputs:
        return Inputs(rows.shape[1], self.ramps)

    def train(self, lesson: Lesson, seeds: Sequence[int]) -> list[Member]:
        rows = np.asfortranarray(lesson.rows, dtype=np.float32)  # a split reads down a column
        tried = self.max_features
        if tried == "auto":
            tried = min(-(-rows.shape[1] // 4), 32)
        leaves = max(_LEAF_SHARES // lesson.n_classes, 2)
        members: list[Member] = []
        for seed in seeds:
            tree = DecisionTreeClassifier(
                criterion=self.criterion,
                splitter=self.splitter,
                max_features=tried,
                max_leaf_nodes=leaves if leaves < len(rows) else None,
                random_state=seed,
            )
            times = np.bincount(bootstrap(seed, len(rows)), minlength=len(rows))
            members.append(Forest.from_trees([tree.fit(rows, lesson.y, times)], lesson.n_classes))
        return members


@dataclass(frozen=True)
class Bpnn:
    """Networks with one hidden layer."""

    network: ClassVar[type[Perceptron | Recurrent]] = Perceptron
    ramps: bool = False  # on real days a network overfits their noise
    hidden: int = 64
    max_epochs: int = 40
    patience: int = 6
    batch_size: int = 64
    learning_rate: float = 0.005
    weight_decay: float = 0.1
    sparsity: float = 0.0

    def __post_init__(self) -> None:
        if not (find_spec("jax") and find_spec("optax")):
            raise InputError(
                "BPNN and LSTM members are trained with JAX. Install loadprint with its extra, "
                "pip install '.[neural]', or choose CART members (selective-cart)."
            )
        for name, value in vars(self).items():
            if name not in ("ramps", "weight_decay", "sparsity") and not value > 0:
                raise InputError(f"member_options: {name} must be above 0, not {value!r}.")

    def inputs(self, rows: Floats) -> Inputs:
        return Inputs.standardising(rows, self.ramps)

    def shapes(self, n_features: int, n_classes: int) -> list[tuple[int, ...]]:
        return dense_shapes(n_features, self.hidden, n_classes)

    def train(self, lesson: Lesson, seeds: Sequence[int]) -> list[Member]:
        from loadprint.methods.selective import neural

        n_rows, n_features = lesson.rows.shape
        shapes = self.shapes(n_features, lesson.n_classes)
        random = np.random.default_rng(seeds)
        batches = max(-(-n_rows // self.batch_size), _MIN_BATCHES)
        schedule = [
            np.resize(random.permutation(n_rows).astype(np.int32), (batches, self.batch_size))
            for _ in range(self.max_epochs)
        ]
        watched = random.permutation(len(lesson.held_y))[:_STOPPING_ROWS]
        trained = neural.train_networks(
            self.network.logits,
            [neural.initial_weights(shapes, random) for _ in seeds],
            np.array([bootstrap(seed, n_rows) for seed in seeds]),
            np.array(schedule),
            (lesson.rows, lesson.y),
            (lesson.held_rows[watched], lesson.held_y[watched]),
            rate=self.learning_rate,
            decay=self.weight_decay,
            sparsity=self.sparsity,
            patience=self.patience,
        )
        return [self.network(n_features, weights) for weights in trained]


@dataclass(frozen=True)
class Lstm(Bpnn):
    """LSTMs that read a row in ``steps`` stretches: three hours at a time, for a day."""

    network: ClassVar[type[Perceptron | Recurrent]] = Recurrent
    hidden: int = 16
    max_epochs: int = 20
    patience: int = 4
    learning_rate: float = 0.03
    steps: int = 8

    def shapes(self, n_features: int, n_classes: int) -> list[tuple[int, ...]]:
        columns = n_features // VIEWS if self.ramps else n_features
        return lstm_shapes(n_features, self.hidden, n_classes, min(self.steps, columns))


@dataclass(frozen=True, eq=False)
class Borrowed:
    """A fitted scikit-learn classifier as a member. It cannot go into a model file."""

    classifier: Any
    n_features: int
    n_classes: int

    def probabilities(self, rows: Floats) -> Floats:
        if not hasattr(self.classifier, "predict_proba"):
            return np.eye(self.n_classes)[self.classifier.predict(rows)]
        shares = np.zeros((len(rows), self.n_classes))
        shares[:, self.classifier.classes_] = self.classifier.predict_proba(rows)
        return shares


@dataclass(frozen=True)
class Clones:
    """Copies of any scikit-learn classifier, which see the columns as they are."""

    classifier: Any

    def inputs(self, rows: Floats) -> Inputs:
        return Inputs(rows.shape[1])

    def train(self, lesson: Lesson, seeds: Sequence[int]) -> list[Member]:
        seeded = [name for name in self.classifier.get_params() if name.endswith("random_state")]
        classes, first = np.unique(lesson.y, return_index=True)
        members: list[Member] = []
        for seed in seeds:
            sample = bootstrap(seed, len(lesson.y))
            # Many classifiers refuse a sample that has missed all classes but one.
            sample = np.concatenate([sample, first[~np.isin(classes, lesson.y[sample])]])
            copy = clone(self.classifier).set_params(**dict.fromkeys(seeded, seed))
            copy.fit(lesson.rows[sample], lesson.y[sample])
            members.append(Borrowed(copy, lesson.rows.shape[1], lesson.n_classes))
        return members


_KINDS: dict[str, Any] = {"cart": Cart, "bpnn": Bpnn, "lstm": Lstm}


def member_kind(estimator: Any, options: dict[str, Any] | None = None) -> Kind:
    """The kind that a name or a classifier stands for."""
    if isinstance(estimator, str) and estimator in _KINDS:
        known = [each.name for each in fields(_KINDS[estimator])]
        if unknown := sorted(set(options or {}) - set(known)):
            raise InputError(f"member_options: {estimator} takes {known}, not {unknown}.")
        return _KINDS[estimator](**(options or {}))
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(
            f"estimator must be 'cart', 'bpnn', 'lstm' or a classifier, not {estimator!r}."
        )
    return Clones(clone(estimator).set_params(**(options or {})))


def train_members(
    kind: Kind, lesson: Lesson, seeds: Sequence[int], jobs: int | None = None
) -> list[Member]:
    """One member for each seed, trained in parallel."""
    tasks = [seeds[at : at + _MEMBERS_A_TASK] for at in range(0, len(seeds), _MEMBERS_A_TASK)]
    trained = parallel_map(partial(kind.train, lesson), tasks, "Training members", jobs)
    return [member for task in trained for member in task]
