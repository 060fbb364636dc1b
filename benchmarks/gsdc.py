"""GSDC beside SMOTE and Borderline-SMOTE: the second paper's Tables 3 and 4 and Figures 2 to 4."""

from functools import cache
from typing import Any

import numpy as np
import polars as pl
from imblearn.over_sampling import SMOTE, BorderlineSMOTE
from sklearn.datasets import make_moons
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

import loadprint as lp
from benchmarks.common import DATA, publish
from benchmarks.selective_data import eld_days, save, spread
from loadprint.report.canvas import BLUE, ORANGE, RULE, add_legend, new_figure, set_title

SEEDS = range(10)
#: Chosen on rows outside the test set, and the same for every sampler.
GRID_NETWORK = {"max_epochs": 80, "batch_size": 128, "learning_rate": 0.02}
GRID_NETWORK |= {"weight_decay": 0, "sparsity": 0.004}
SAMPLERS = {
    "None": lambda seed: None,
    "SMOTE": lambda seed: SMOTE(random_state=seed),
    "Borderline-SMOTE": lambda seed: BorderlineSMOTE(random_state=seed),
    "GSDC, paper's placement": lambda seed: lp.GSDC(1, placement="paper", random_state=seed),
    "GSDC": lambda seed: lp.GSDC(1, random_state=seed),
}
AT_A_FIFTH = {
    "SMOTE": lambda seed: SMOTE(sampling_strategy=0.2, random_state=seed),
    "Borderline-SMOTE": lambda seed: BorderlineSMOTE(sampling_strategy=0.2, random_state=seed),
    "GSDC": lambda seed: lp.GSDC(random_state=seed),
}
TABLE_3 = {"None": 0.8020, "SMOTE": 0.9084, "Borderline-SMOTE": 0.9197, "GSDC": 0.9425}
TABLE_4 = {20: 0.9038, 40: 0.8297, 80: 0.7633, 160: 0.6604}


def networks(count: int, options: dict[str, Any], sampler: Any, seed: int) -> Any:
    return lp.SelectiveEnsembleClassifier(
        "bpnn",
        count,
        member_options=options,
        sampler=sampler,
        validation_fraction=0,
        random_state=seed,
    )


@cache
def grid_data() -> tuple[np.ndarray, np.ndarray]:
    table = pl.read_csv(DATA / "grid_stability" / "Data_for_UCI_named.csv")
    return table.drop("stab", "stabf").to_numpy(), table["stabf"].to_numpy()


@cache
def grid_scores(sampler: Any, ratio: int, **changes: float) -> pl.DataFrame:
    """A row of figures for each seed, which draws the training rows. The test rows are fixed."""
    X, y = grid_data()
    fixed = np.random.default_rng(0)
    stable, unstable = (fixed.permutation(np.flatnonzero(y == c)) for c in ("stable", "unstable"))
    test = np.r_[stable[:1000], unstable[:1000]]
    scores = []
    for seed in SEEDS:
        draw = np.random.default_rng(seed).permutation
        train = np.r_[draw(stable[1000:])[: 4000 // ratio], draw(unstable[1000:])[:4000]]
        model = networks(3, GRID_NETWORK | changes, sampler(seed), seed).fit(X[train], y[train])
        scores.append(lp.score_labels(y[test], model.predict(X[test]), minority="stable"))
    return pl.DataFrame(scores)


def grid() -> None:
    figures = ["minority_recall", "minority_precision", "f_value", "g_mean"]
    rows = []
    for name, sampler in SAMPLERS.items():
        scores = grid_scores(sampler, 10)
        paper = f"{TABLE_3[name]:.4f}" if name in TABLE_3 else ""
        rows.append(
            [name, *scores[figures].mean().row(0), spread(scores["accuracy"].to_list()), paper]
        )
    header = ["Sampler", "Recall", "Precision", "F-value", "G-mean", "Accuracy", "Paper"]
    publish("gsdc-grid", header, rows)

    def accuracies(samplers: Any, ratio: int, **changes: float) -> list[str]:
        return [spread(grid_scores(s, ratio, **changes)["accuracy"].to_list()) for s in samplers]

    rows = [[f"{r}:1", *accuracies(SAMPLERS.values(), r), f"{p:.4f}"] for r, p in TABLE_4.items()]
    publish("gsdc-ratios", ["Ratio", *SAMPLERS, "Paper's GSDC"], rows)
    at_parity = [SAMPLERS[name] for name in AT_A_FIFTH]
    rows = [[f"{r}:1, filled to 20%", *accuracies(AT_A_FIFTH.values(), r)] for r in (10, 80)]
    rows += [[f"{r}:1, no lasso", *accuracies(at_parity, r, sparsity=0)] for r in (10, 80)]
    publish("gsdc-variants", ["Setting", *AT_A_FIFTH], rows)


def plane() -> None:
    test, truth = make_moons(4000, noise=0.3, random_state=100)
    figure, panels = new_figure(9, 3, columns=3, sharex=True, sharey=True)
    drawn = dict(zip(["None", "GSDC, paper's placement", "GSDC"], panels, strict=True))
    mesh = np.mgrid[-2:3:150j, -1.5:2:150j]
    rows = []
    for name, sampler in SAMPLERS.items():
        scores = []
        for seed in SEEDS:
            X, y = make_moons((455, 45), noise=0.3, random_state=seed)
            filled, filled_y = (X, y) if name == "None" else sampler(seed).fit_resample(X, y)
            svm = SVC().fit(filled, filled_y)
            scores.append(lp.score_labels(truth, svm.predict(test), minority=1))
            if seed == 0 and name in drawn:
                axes = drawn[name]
                for points, shade in [(X[y == 0], RULE), (filled[500:], ORANGE), (X[y == 1], BLUE)]:
                    axes.scatter(*points.T, 7, shade, linewidths=0)
                boundary = svm.decision_function(mesh.reshape(2, -1).T).reshape(150, 150)
                axes.contour(*mesh, boundary, [0], colors="black", linewidths=0.8)
                set_title(axes, name)
        rows.append(
            [name, *(spread([s[f] for s in scores]) for f in ("minority_recall", "accuracy"))]
        )
    save(figure, "gsdc-plane")
    publish("gsdc-plane", ["Sampler", "Minority recall", "Accuracy"], rows)


def noise() -> None:
    X, y = eld_days()
    levels = [0.0, 0.3, 0.6, 0.9]
    figure, panels = new_figure(9, 2.8, columns=2)
    rows = []
    for name, sampler in SAMPLERS.items():
        scores = np.zeros((2, len(levels), len(SEEDS)))
        for seed in SEEDS:
            train, test, y_train, y_test = train_test_split(
                X, y, train_size=0.4, stratify=y, random_state=seed
            )
            white = np.random.default_rng(seed).uniform(-1, 1, train.shape)
            for place, level in enumerate(levels):
                model = networks(1, {}, sampler(seed), seed)
                answers = model.fit(train + level * white, y_train).predict(test)
                figures = lp.score_labels(y_test, answers)
                scores[:, place, seed] = figures["accuracy"], figures["sb"]
        for axes, each in zip(panels, scores, strict=True):
            axes.errorbar(levels, each.mean(axis=1), each.std(axis=1, ddof=1), label=name, lw=1)
        rows.append([name, *(spread(scores[f, place]) for place in (0, -1) for f in (0, 1))])
    for axes, title in zip(panels, ["Accuracy", "Sb"], strict=True):
        axes.set_xlabel("amplitude of the noise on training days")
        set_title(axes, title)
    add_legend(panels[0])
    save(figure, "gsdc-noise")
    header = ["Sampler", "Accuracy, no noise", "Sb", "Accuracy, noise 0.9", "Sb"]
    publish("gsdc-noise", header, rows)
    sizes = ", ".join(f"{size:,}" for size in sorted(np.bincount(y), reverse=True))
    publish("eld-classes", ["ELD days", "Sizes of the classes"], [[f"{len(y):,}", sizes]])


def main() -> None:
    plane()
    noise()
    grid()
