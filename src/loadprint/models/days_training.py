"""Train the models of :mod:`loadprint.models.days`."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from loadprint.arrays import Array, Floats, Ints
from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings
from loadprint.methods.elm import fit_elm
from loadprint.methods.folds import turns
from loadprint.methods.metrics import MINORITY_SHARE
from loadprint.methods.selective.ensemble import SelectiveEnsembleClassifier
from loadprint.methods.selective.gsdc import GSDC
from loadprint.methods.selective.members import member_kind
from loadprint.methods.selective.osi import stratified_folds
from loadprint.methods.selective.vote import Vote
from loadprint.models.day_labels import day_label_table, match_days
from loadprint.models.days import DayModel, DayVote, day_rows

#: The most days that each method trains on. Past that, more days cost time and add little.
MOST_DAYS = {
    "auto": 30_000,
    "elm": 200_000,
    "selective-cart": 30_000,
    "selective-bpnn": 20_000,
    "selective-lstm": 10_000,
}
_MOST_VALUES = 10_000_000  # bounds memory on grids much finer than a quarter of an hour
_MOST_LABELS = 1_000_000  # days read for training, before the method's own limit
_MIN_GROUPS = 4  # with fewer meters, days are held out in their place
_FOLDS = 5


def check_day_method(method: str) -> None:
    """Refuse a method that cannot label days, or whose extra is not installed."""
    if method not in MOST_DAYS:
        raise InputError(
            f"the method {method} does not label single days. With --days, choose from: "
            f"{', '.join(MOST_DAYS)}."
        )
    if method != "elm":
        member_kind(_member_name(method))


def _member_name(method: str) -> str:
    return "cart" if method == "auto" else method.removeprefix("selective-")


def thin(strata: Ints, most: int, seed: int) -> Ints:
    """About ``most`` positions drawn evenly, where no stratum falls under half a fair share."""
    sizes = np.bincount(strata)
    quota = np.maximum(sizes * most // len(strata), most // (2 * len(sizes)) + 1)
    lots = np.random.default_rng(seed).random(len(strata))
    return np.flatnonzero(turns(strata, lots) < quota[strata])


def _sample(method: str, rows: Floats, strata: Ints, seed: int) -> Ints:
    return thin(strata, min(MOST_DAYS[method], _MOST_VALUES // rows.shape[1]), seed)


def _fit_selective(
    method: str, rows: Floats, y: Ints, n_classes: int, groups: Array | None, seed: int
) -> SelectiveEnsembleClassifier:
    # With hundreds of small classes, the usual fill would multiply the rows many times over.
    share = min(MINORITY_SHARE, MOST_DAYS[method] / (n_classes * np.bincount(y).max()))
    ensemble = SelectiveEnsembleClassifier(
        _member_name(method), sampler=GSDC(share), random_state=seed
    )
    return ensemble.fit_numbered(rows, y, n_classes, groups)


def fit_rows(method: str, rows: Floats, y: Ints, n_classes: int, groups: Array, seed: int) -> Vote:
    """Train on rows of days, given each one's class number and meter. A class may be absent."""
    check_day_method(method)
    used = _sample(method, rows, y, seed)
    if method == "elm":
        return fit_elm(rows[used], y[used], n_classes, seed)
    meters = groups[used] if len(np.unique(groups)) >= _MIN_GROUPS else None
    return _fit_selective(method, rows[used], y[used], n_classes, meters, seed).vote_


def sample_day_labels(labels: Any, seed: int) -> pl.DataFrame:
    """The table of day labels, thinned to a million or so, which bounds the days to be read."""
    table = day_label_table(labels)
    return table[thin(table["label"].rank("dense").to_numpy() - 1, _MOST_LABELS, seed)]


def train_day_model(
    readings: Readings, labels: Any, method: str = "auto", seed: int = 0
) -> DayModel:
    """Learn kinds of day from a file or frame with a meter id, a date and a label.

    ``method`` is "auto" (the selective ensemble of trees), "elm", "selective-cart",
    "selective-bpnn" or "selective-lstm". The model works on the step that the meters share.
    """
    check_day_method(method)
    rows, classes, y, days = match_days(readings, sample_day_labels(labels, seed))
    meters = days["meter_id"].rle_id().to_numpy()
    return DayModel(classes, method, fit_rows(method, rows, y, len(classes), meters, seed))


def fit_day_vote(
    method: str, fleet: Fleet, y: Ints, n_classes: int, *, seed: int
) -> tuple[DayVote, Floats]:
    """Train on days that carry their meter's class.

    Also returns log scores of shape (meters, classes) from members that were not trained on
    that meter, and NaN for the meters that all were trained on.
    """
    rows = day_rows(fleet)
    used = _sample(method, rows, fleet.owners, seed)
    rows, owners = rows[used], fleet.owners[used]
    held_scores = np.full((len(fleet), n_classes), np.nan)
    if method != "elm":
        ensemble = _fit_selective(method, rows, y[owners], n_classes, owners, seed)
        held = np.unique(owners[ensemble.held_out_])
        held_scores[held] = DayVote(ensemble.blind_vote_).scores(fleet[held])
        return DayVote(ensemble.vote_), held_scores

    def fit(taught: Any) -> DayVote:
        # Eq. 27 of the first paper counts days, so each day casts one whole vote.
        vote = fit_elm(rows[taught], y[owners[taught]], n_classes, seed)
        return DayVote(replace(vote, hard=True))

    # A class's only meter is in no fold: without it, nothing could give its class.
    fold = np.where(np.bincount(y)[y] > 1, stratified_folds(y, _FOLDS, seed), -1)
    for each in np.unique(fold[fold >= 0]):
        held_scores[fold == each] = fit(fold[owners] != each).scores(fleet[fold == each])
    return fit(slice(None)), held_scores
