"""Time `train` and `classify` with h-tnpe-bayes up to the paper's size, beside the usual route."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks import peers
from benchmarks.common import LOADPRINT, measure, publish
from loadprint.simulate import simulate_fleet

PAPER_METERS = 1600


def write_fleet(folder: Path, n_meters: int, seed: int) -> tuple[Path, Path, pl.DataFrame]:
    made = simulate_fleet(n_meters, seed=seed)
    readings, labels = folder / f"{seed}.parquet", folder / f"{seed}.csv"
    made.readings.write_parquet(readings)
    made.labels.write_csv(labels)
    return readings, labels, made.labels


def main() -> None:
    rows = []
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, out = folder / "model", folder / "classes.csv"

        def add_row(route: str, train: list[object], classify: list[object], runs: int) -> None:
            costs = measure(train, runs), measure(classify, runs)
            both = pl.read_csv(out).join(truth, on="meter_id")
            seconds = [cost.seconds for cost in costs]
            peak = max(cost.gigabytes for cost in costs)
            right = (both["label"] == both["label_right"]).mean()
            rows.append([route, f"{truth.height:,}", *seconds, sum(seconds), peak, right])

        for n_meters in PAPER_METERS // 4, PAPER_METERS * 2, PAPER_METERS:
            known, labels, _ = write_fleet(folder, n_meters, seed=0)
            new, _, truth = write_fleet(folder, n_meters, seed=1)
            train = [
                "train",
                known,
                "--labels",
                labels,
                "--method",
                "h-tnpe-bayes",
                "--model",
                model,
            ]
            classify = ["classify", new, "--model", model, "--out", out]
            add_row("`h-tnpe-bayes`", [*LOADPRINT, *train], [*LOADPRINT, *classify], runs=3)
        train = peers.command("usual", "train", known, labels, model)
        add_row("usual route", train, peers.command("usual", "classify", new, model, out), runs=2)
    small, large, paper, usual = rows
    rows = [[*small, ""], [*paper, f"{usual[4] / paper[4]:.1f}x"], [*large, ""], [*usual, ""]]
    header = ["Route", "Meters", "Train, s", "Classify, s", "Both, s", "Peak GB", "Accuracy"]
    publish("tnpe-speed", [*header, "Faster by"], rows)
