"""The selective ensemble beside its rivals: the second paper's Tables 5 and 6, Figures 5 to 7."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split

import loadprint as lp
from benchmarks.common import DATA, dataset, publish, unseen_sites
from benchmarks.selective_data import by_peak, eld_days, save, spread
from loadprint.methods.selective.base import VoteClassifier
from loadprint.methods.selective.members import Bpnn, Kind, Lesson, member_kind
from loadprint.methods.selective.pool import train_pool
from loadprint.methods.selective.selection import select_as_published, select_forward
from loadprint.methods.selective.vote import Vote, with_ramps
from loadprint.report import selective_plots
from loadprint.report.canvas import add_legend, new_figure, set_title

KINDS = ["cart", "bpnn", "lstm"]
PENALTIES = [0.001, 0.01, 0.1, 1, 10, 100]
OURS, PAPER, ALL = "Selective (default)", "Selective (paper's rule)", "All 100 (bagging)"
ONE, BOOSTED = "One member", "AdaBoost, 20 rounds"
RANDOM = {OURS: "Random subset, as many", PAPER: "Random subset, as few"}
ROWS = [ONE, ALL, BOOSTED, OURS, RANDOM[OURS], PAPER, RANDOM[PAPER]]


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    test: np.ndarray
    truth: np.ndarray


Splits = Callable[[int], Iterator[Split]]


def eld(seed: int) -> Iterator[Split]:
    X, y = eld_days()
    train, test, y, truth = train_test_split(X, y, train_size=0.4, stratify=y, random_state=seed)
    yield Split(train, y, None, test, truth)


def reopt(seed: int) -> Iterator[Split]:
    fleet, labels, sites = dataset("reopt")
    fifth = fleet.day_numbers % 5 == seed % 5
    X, meters = by_peak(fleet.values[fifth]), fleet.owners[fifth]
    y = np.unique(labels, return_inverse=True)[1][meters]
    for known, _ in unseen_sites(sites):
        train = np.isin(meters, known)
        yield Split(X[train], y[train], meters[train], X[~train], y[~train])


def ucr(name: str, seed: int) -> Iterator[Split]:
    table = pl.read_parquet(DATA / "ucr" / f"{name}.parquet")
    X, y = np.array(table["values"].to_list()), table["label"].to_numpy() - 1
    train = (table["split"] == "train").to_numpy()
    yield Split(X[train], y[train], None, X[~train], y[~train])


class Boostable(VoteClassifier):
    """One member, trained on rows drawn by AdaBoost's weights."""

    def __init__(self, kind: Kind, random_state: int = 0) -> None:
        self.kind = kind
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any) -> "Boostable":
        rows, y = self._training_data(X, y)
        odds = sample_weight / sample_weight.sum()
        drawn = np.random.default_rng(self.random_state).choice(len(y), len(y), p=odds)
        inputs = self.kind.inputs(rows)
        lesson = Lesson(inputs(rows[drawn]), y[drawn], inputs(rows[:0]), y[:0], len(self.classes_))
        self.vote_ = Vote(inputs, tuple(self.kind.train(lesson, [self.random_state])))
        return self


def contest(kind: Kind, split: Split, seed: int) -> Iterator[tuple[Any, int, np.ndarray]]:
    """Each way of using one pool: its name, its number of members and its answers."""
    random = np.random.RandomState(seed)
    pool = train_pool(
        kind,
        *split[:3],
        n_classes=split.y.max() + 1,
        n_members=100,
        sampler=lp.GSDC(),
        held_share=0.25,
        random=random,
    )
    shown = pool.inputs(split.test)
    shares = np.array([each.probabilities(shown) for each in pool.vote(range(100)).members])
    judged = pool.right, pool.lesson.held_y
    published = partial(select_as_published, *judged, n_folds=5, min_folds=4, seed=seed)
    chosen = {OURS: select_forward(*judged, 20).kept, PAPER: published(penalty=1).kept}
    subsets = [(ALL, range(100)), *chosen.items(), *((ONE, [each]) for each in range(20))]
    for name, kept in chosen.items():
        subsets += [(RANDOM[name], random.permutation(100)[: len(kept)]) for _ in range(20)]
    if type(kind) is Bpnn:
        subsets += [(penalty, published(penalty=penalty).kept) for penalty in PENALTIES]
    for name, kept in subsets:
        yield name, len(kept), shares[kept].sum(axis=0).argmax(axis=1)
    boosted = AdaBoostClassifier(Boostable(kind), n_estimators=20, random_state=seed)
    yield BOOSTED, 20, boosted.fit(split.X, split.y).predict(split.test)


def run(
    splits: Splits, seeds: dict[str, int], **options: Any
) -> dict[tuple[str, Any], pl.DataFrame]:
    """For each kind and way, a row of figures for each seed, over its pooled folds."""
    results = defaultdict(list)
    for kind in KINDS:
        for seed in range(seeds[kind]):
            answers = defaultdict(list)
            for split in splits(seed):
                for name, size, predicted in contest(member_kind(kind, options), split, seed):
                    answers[name].append((size, split.truth, predicted))
            for name, parts in answers.items():
                sizes, truth, predicted = zip(*parts, strict=True)
                figures = lp.score_labels(np.concatenate(truth), np.concatenate(predicted))
                results[kind, name].append(figures | {"members": np.mean(sizes)})
    return {key: pl.DataFrame(rows) for key, rows in results.items()}


def table(name: str, results: dict[Any, pl.DataFrame], figure: str = "accuracy") -> None:
    def cell(kind: str, way: str) -> str:
        scores = results[kind, way]
        kept = f" ({scores['members'].mean():.1f})" if way in RANDOM else ""
        return spread(scores[figure].to_list()) + kept

    rows = [[way, *(cell(kind, way) for kind in KINDS)] for way in ROWS]
    publish(name, ["Vote (members kept)", *map(str.upper, KINDS)], rows)


def peers(name: str, splits: Splits, seeds: int) -> None:
    makers = {
        "`BaggingClassifier`, 100 trees": partial(BaggingClassifier, n_estimators=100, n_jobs=-1),
        "`HistGradientBoostingClassifier`": HistGradientBoostingClassifier,
    }

    def accuracy(make: Any, view: Any, seed: int) -> float:
        right = [
            make(random_state=seed).fit(view(each.X), each.y).predict(view(each.test)) == each.truth
            for each in splits(seed)
        ]
        return np.concatenate(right).mean()

    def row(make: Any) -> list[str]:
        plain = spread([accuracy(make, np.asarray, seed) for seed in range(seeds)])
        return [plain, f"{accuracy(make, with_ramps, 0):.4f}"]

    rows = [[peer, *row(make)] for peer, make in makers.items()]
    publish(name, ["scikit-learn", "Accuracy", "Given our ramps (one seed)"], rows)


def eld_figures(results: dict[Any, pl.DataFrame]) -> None:
    sweep = [results["bpnn", penalty] for penalty in PENALTIES]
    rows = [
        [f"{penalty:g}", f"{each['members'].mean():.1f}", spread(each["accuracy"].to_list())]
        for penalty, each in zip(PENALTIES, sweep, strict=True)
    ]
    publish("selective-lambda", ["Lambda", "Members kept", "Accuracy"], rows)
    figure, (axes,) = new_figure(9, 2.6)
    for way in (ALL, OURS, PAPER):
        axes.plot(results["bpnn", way]["accuracy"], marker=".", label=way)
    axes.set_xlabel("seed")
    set_title(axes, "Accuracy of BPNN ensembles on ELD days")
    add_legend(axes, ncols=3)
    save(figure, "selective-stability")
    split = next(eld(0))
    model = lp.SelectiveEnsembleClassifier("bpnn", selection="paper", random_state=0)
    model.fit(split.X, split.y)
    save(selective_plots.plot_diversity(model), "selective-diversity")
    save(selective_plots.plot_pruning(model), "selective-pruning")


def on_reopt() -> None:
    table("selective-reopt", run(reopt, {"cart": 5, "bpnn": 2, "lstm": 2}, ramps=True))
    peers("selective-reopt-peers", reopt, 2)


def on_eld() -> None:
    results = run(eld, {"cart": 10, "bpnn": 10, "lstm": 3})
    table("selective-eld", results)
    table("selective-eld-sb", results, "sb")
    peers("selective-eld-peers", eld, 3)
    eld_figures(results)


def on_ucr() -> None:
    for name in ("ItalyPowerDemand", "PowerCons"):
        table(f"selective-{name}", run(partial(ucr, name), dict.fromkeys(KINDS, 3)))
        peers(f"selective-{name}-peers", partial(ucr, name), 3)


def main() -> None:
    on_reopt()
    on_eld()
    on_ucr()
