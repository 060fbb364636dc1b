"""Every command, method and layout, from one meter to 4,000, at 15 and 60 minutes."""

import logging
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import loadprint as lp
from benchmarks.common import LOADPRINT, SCRATCH, measure, publish, timed
from benchmarks.fleets import big_fleet
from loadprint.models.methods import METHODS

SIZES = [(meters, minutes) for minutes in (60, 15) for meters in (1, 400, 4000)]
HEADER = [f"{meters:,} at {minutes} min" for meters, minutes in SIZES]
LAYOUTS = {
    "Parquet, a row per reading": ("parquet", "long"),
    "CSV, a row per reading": ("csv", "long"),
    "Parquet, in time order": ("parquet", "by-time"),
    "Parquet, a file a day": ("parquet", "daily-files"),
    "CSV, a row per day": ("csv", "day-rows"),
    "CSV, a column per meter": ("csv", "wide"),
}


def simulated(meters: int, minutes: int) -> tuple[Path, Path]:
    """A year of simulated meters, and their labels."""
    readings = SCRATCH / f"simulated-{meters}-{minutes}min.parquet"
    labels = readings.with_suffix(".csv")
    if not labels.exists():
        SCRATCH.mkdir(exist_ok=True)
        made = lp.simulate_fleet(meters, minutes=minutes, seed=7)
        made.readings.write_parquet(readings)
        made.labels.write_csv(labels)
    return readings, labels


def _both(arguments: list[object], call: partial) -> str:
    seconds, peak = measure([*LOADPRINT, *arguments], 1)
    return f"{seconds:.1f} / {timed(call)[0]:.1f} ({peak:.1f})"


def _commands(folder: Path, meters: int, minutes: int) -> dict[str, str]:
    readings, labels = simulated(meters, minutes)
    model, labelled = folder / "auto", [readings, "--labels", labels]
    updatable = lp.load_model(folder / "updatable")
    updatable.save(folder / "updated")
    jobs = {
        "inspect": ([readings, "--json"], partial(lp.inspect, readings)),
        "classify": ([readings, "--model", model], partial(lp.classify, readings, model)),
        "changes": ([readings], partial(lp.changes, readings)),
        "patterns": ([readings, "--out", folder / "patterns"], partial(lp.find_patterns, readings)),
        "update": (
            [*labelled, "--model", folder / "updated"],
            partial(lp.update, updatable, readings, labels),
        ),
    }
    if meters > 1:
        jobs["train"] = (
            [*labelled, "--model", folder / "new"],
            partial(lp.train, readings, labels),
        )
        jobs["evaluate"] = ([*labelled, "--json"], partial(lp.evaluate, readings, labels))
        jobs["audit"] = (labelled, partial(lp.audit, readings, labels))
    return {name: _both([name, *arguments], call) for name, (arguments, call) in jobs.items()}


def _method(folder: Path, method: str) -> list[str]:
    cells = []
    for meters in (4000, 400):
        readings, labels = simulated(meters, 60)
        train = [
            "train",
            readings,
            "--labels",
            labels,
            "--method",
            method,
            "--model",
            folder / "new",
        ]
        cells.insert(0, f"{measure([*LOADPRINT, *train], 1).seconds:.1f}")
    for size in SIZES:
        classify = ["classify", simulated(*size)[0], "--model", folder / "new"]
        cells.append(f"{measure([*LOADPRINT, *classify], 1).seconds:.1f}")
    return [f"`{method}`", *cells]


def _layout(folder: Path, kind: str, layout: str, meters: int, minutes: int) -> str:
    fleet = big_fleet(meters, kind, layout, minutes)
    return f"{measure([*LOADPRINT, 'classify', fleet, '--model', folder / 'auto'], 1).seconds:.1f}"


def main() -> None:
    logging.getLogger("loadprint").setLevel(logging.ERROR)
    with TemporaryDirectory() as scratch:
        folder, made = Path(scratch), lp.simulate_fleet(200)
        lp.train(made.readings, made.labels).save(folder / "auto")
        lp.train(made.readings, made.labels, "h-tnpe-bayes", updatable=True).save(
            folder / "updatable"
        )
        lp.evaluate(made.readings, made.labels)  # so that no timed call pays for imports

        columns = [_commands(folder, *size) for size in SIZES]
        rows = [[f"`{name}`", *(each.get(name, "") for each in columns)] for name in columns[-1]]
        demo = _both(["demo", "--out", folder / "demo"], partial(lp.demo, folder / "demo"))
        publish(
            "commands-speed",
            ["Command", *HEADER],
            [*rows, ["`demo`, 300 meters", "", demo, *[""] * 4]],
        )
        trains = ["Train 400", "Train 4,000"]
        publish(
            "methods-speed", ["Method", *trains, *HEADER], [_method(folder, m) for m in METHODS]
        )
        rows = [
            [name, *(_layout(folder, *each, *size) for size in SIZES)]
            for name, each in LAYOUTS.items()
        ]
        publish("layouts-speed", ["Layout", *HEADER], rows)
