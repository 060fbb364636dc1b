"""Time the selective ensemble and GSDC beside scikit-learn and imbalanced-learn."""

import sys
import warnings

import numpy as np
from imblearn.over_sampling import BorderlineSMOTE
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import loadprint as lp
from benchmarks.common import measure, publish, timed
from loadprint.simulate import simulate_fleet

HIDDEN, BATCH, EPOCHS = 64, 64, 20


def quarter_hour_days(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """7,500 simulated days of 96 slots, each over its peak, with their class and meter."""
    simulation = simulate_fleet(300, days=28, minutes=15, seed=seed)
    fleet, y = lp.read_fleet(simulation.readings).align(simulation.labels)
    picked = np.random.default_rng(seed).permutation(len(fleet.values))[:7500]
    days, meters = fleet.values[picked], fleet.owners[picked]
    return days / days.max(axis=1, keepdims=True), y[meters], meters


def ensembles() -> None:
    (X, y, meters), (new, new_y, _) = quarter_hour_days(0), quarter_hour_days(1)
    network = MLPClassifier(
        (HIDDEN,), batch_size=BATCH, max_iter=EPOCHS, n_iter_no_change=EPOCHS, alpha=0
    )
    same = {"hidden": HIDDEN, "batch_size": BATCH, "max_epochs": EPOCHS, "patience": EPOCHS}
    trees = BaggingClassifier(n_estimators=100, n_jobs=2, random_state=0)
    networks = BaggingClassifier(network, n_estimators=100, n_jobs=2, random_state=0)
    contests = {
        "CART": (lp.SelectiveEnsembleClassifier("cart"), trees, trees),
        "BPNN": (
            lp.SelectiveEnsembleClassifier("bpnn", member_options=same),
            make_pipeline(StandardScaler(), networks),
            networks,
        ),
    }
    rows = []
    for name, (ours, peer, bagging) in contests.items():
        ours.set_params(n_jobs=2, random_state=0)
        fit, _ = timed(lambda: ours.fit(X, y, meters))  # noqa: B023
        peer_fit, _ = timed(lambda: peer.fit(X, y))  # noqa: B023
        predict, answers = timed(lambda: ours.predict(new), 9)  # noqa: B023
        peer_predict = np.inf
        for jobs in (2, 1):
            bagging.set_params(n_jobs=jobs)
            seconds, peer_answers = timed(lambda: peer.predict(new), 9)  # noqa: B023
            peer_predict = min(peer_predict, seconds)
        scores = [float(np.mean(each == new_y)) for each in (answers, peer_answers)]
        rows.append([f"Train 100 {name} members", *_side_by_side(fit, peer_fit), *scores])
        rows.append([f"Predict, {name}", *_side_by_side(predict, peer_predict), "", ""])
    header = ["Job", "Ours, s", "Bagging, s", "Ratio", "Our accuracy", "Bagging's"]
    publish("selective-speed", header, rows)


def _side_by_side(ours: float, peer: float) -> list[object]:
    return [ours, peer, f"{peer / ours:.1f}x"]


def skewed(minority: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Two overlapping classes, one twice the size of the other."""
    return make_classification(
        3 * minority,
        columns,
        n_informative=columns,
        n_redundant=0,
        weights=[2 / 3],
        flip_y=0,
        class_sep=0.5,
        random_state=0,
    )


def samplers() -> None:
    rows = []
    for minority, columns in [(400, 12), (2500, 96), (25_000, 4), (50_000, 4), (100_000, 4)]:
        X, y = skewed(minority, columns)
        ours, peer = (
            timed(lambda: sampler.fit_resample(X, y), 3)[0]  # noqa: B023
            for sampler in (lp.GSDC(1, random_state=0), BorderlineSMOTE(random_state=0))
        )
        setup = f"from {__name__} import *; s = lp.GSDC(1); d = skewed({minority}, {columns})"
        idle, busy = (
            measure([sys.executable, "-c", code], 1).gigabytes
            for code in (setup, f"{setup}; s.fit_resample(*d)")
        )
        megabytes = round(1000 * max(busy - idle, 0))
        rows.append([f"{minority:,} x {columns}", *_side_by_side(ours, peer), megabytes])
    header = ["Minority rows x columns", "GSDC, s", "Borderline-SMOTE, s", "Ratio", "GSDC adds, MB"]
    publish("gsdc-speed", header, rows)


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    ensembles()
    samplers()
