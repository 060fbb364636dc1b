"""The selective ensemble as a scikit-learn classifier (the paper's section 3.3)."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.validation import column_or_1d

from loadprint.arrays import Array, Floats, Ints
from loadprint.errors import InputError
from loadprint.methods.selective.base import VoteClassifier
from loadprint.methods.selective.gsdc import GSDC
from loadprint.methods.selective.members import Borrowed, member_kind
from loadprint.methods.selective.pool import Pool, train_pool
from loadprint.methods.selective.selection import Selection, select_as_published, select_forward
from loadprint.methods.selective.vote import Vote

_CHOICES = {"selection": ("forward", "paper", "all"), "voting": ("soft", "hard")}


class SelectiveEnsembleClassifier(VoteClassifier):
    """Train many members on balanced bootstrap samples, and let a few well-matched ones vote.

    Members are judged on held-out rows, which are never oversampled. With too few rows or groups
    to hold any out, the first ``max_members`` vote.

    Parameters
    ----------
    estimator : "cart", "bpnn", "lstm" or any scikit-learn classifier.
    n_estimators : how many members to train.
    member_options : settings of the members, such as ``{"hidden": 32}``. CART members read a
        row as a curve; pass ``{"ramps": False}`` for columns that have no order.
    sampler : "gsdc", another sampler such as ``GSDC(share=1)``, or None.
    selection : "forward" (ours), "paper" (CPS and OSI to the letter) or "all".
    max_members : the most members that forward selection keeps.
    penalty, n_folds, min_folds : under "paper", the lambda of OSI, its number of folds, and in how
        many of them a member needs a weight.
    voting : "soft" averages the members' probabilities; "hard" is the paper's majority vote.
    validation_fraction : the share of rows, or of groups, that is held out.
    n_jobs : threads, by default one for each core. Results do not depend on it.
    random_state : seed.

    Attributes
    ----------
    estimators_ : the members that vote. Each predicts positions in ``classes_``.
    selection_ : what each stage kept and why (see its ``table()``), or None without a selection.
    sampler_ : the fitted sampler, whose classes are positions in ``classes_``.
    held_out_ : the numbers of the rows that were held out.
    blind_vote_ : a vote of as many members, taken without regard to those rows. Calibrate on this
        one: the members that were chosen flatter the rows that they were chosen on.
    """

    def __init__(
        self,
        estimator: Any = "cart",
        n_estimators: int = 100,
        *,
        member_options: dict[str, Any] | None = None,
        sampler: Any = "gsdc",
        selection: str = "forward",
        max_members: int = 20,
        penalty: float = 1.0,
        n_folds: int = 5,
        min_folds: int = 4,
        voting: str = "soft",
        validation_fraction: float = 0.25,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.member_options = member_options
        self.sampler = sampler
        self.selection = selection
        self.max_members = max_members
        self.penalty = penalty
        self.n_folds = n_folds
        self.min_folds = min_folds
        self.voting = voting
        self.validation_fraction = validation_fraction
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit on rows of shape (samples, features).

        ``groups`` gives each row's meter, so that members are judged on meters they did not see.
        """
        rows, numbers = self._training_data(X, y)
        check_consistent_length(rows, groups)
        meters = None if groups is None else column_or_1d(groups)
        return self.fit_numbered(rows, numbers, len(self.classes_), meters)

    def fit_numbered(self, rows: Floats, y: Ints, n_classes: int, groups: Array | None) -> Self:
        """The core of ``fit``, for checked arrays whose class numbers may skip a class."""
        self._check_settings()
        kind = member_kind(self.estimator, self.member_options)
        random = check_random_state(self.random_state)
        pool = train_pool(
            kind,
            rows,
            y,
            groups,
            n_classes=n_classes,
            n_members=self.n_estimators,
            sampler=GSDC() if self.sampler == "gsdc" else self.sampler,
            held_share=self.validation_fraction,
            random=random,
            jobs=self.n_jobs,
        )
        self.selection_ = self._select(pool, random.randint(2**31 - 1))
        kept, hard = self._kept(), self.voting == "hard"
        self.vote_ = pool.vote(kept, hard)
        self.estimators_ = [
            member.classifier if isinstance(member, Borrowed) else Vote(pool.inputs, (member,))
            for member in self.vote_.members
        ]
        self.sampler_ = pool.sampler
        self.held_out_ = np.flatnonzero(pool.held_out)
        self.blind_vote_ = Vote(pool.inputs, tuple(pool.members[: len(kept)]), hard)
        return self

    def _check_settings(self) -> None:
        for name, allowed in _CHOICES.items():
            if getattr(self, name) not in allowed:
                raise InputError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        if self.sampler not in ("gsdc", None) and not hasattr(self.sampler, "fit_resample"):
            raise InputError(f"sampler must be 'gsdc', a sampler or None, not {self.sampler!r}.")
        for name in ("n_estimators", "max_members", "n_folds", "min_folds"):
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.penalty, "penalty", Real, min_val=0)
        check_scalar(self.validation_fraction, "validation_fraction", Real, min_val=0, max_val=0.7)

    def _select(self, pool: Pool, seed: int) -> Selection | None:
        y = pool.lesson.held_y
        if self.selection == "all" or not len(y):
            return None
        if self.selection == "forward":
            return select_forward(pool.right, y, self.max_members)
        return select_as_published(
            pool.right,
            y,
            penalty=self.penalty,
            n_folds=self.n_folds,
            min_folds=self.min_folds,
            seed=seed,
        )

    def _kept(self) -> Ints:
        if self.selection_ is not None:
            return self.selection_.kept
        return np.arange(self.n_estimators)[: None if self.selection == "all" else self.max_members]
