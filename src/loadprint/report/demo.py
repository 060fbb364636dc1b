"""The whole job on a simulated fleet, with its inputs written out as examples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from loadprint.errors import InputError, some
from loadprint.fleet.lazy import read_fleet
from loadprint.output import PathLike, atomic, write_table
from loadprint.report.pages import demo_report
from loadprint.simulate import KINDS, simulate_fleet
from loadprint.workflows.audit import audit
from loadprint.workflows.evaluate.result import Evaluation
from loadprint.workflows.evaluate.run import evaluate
from loadprint.workflows.train import train

METERS = 300
UNLABELLED = 60
MISLABELLED = 6
NOTICE = "SIMULATED.txt"
FILES = {
    "readings.parquet": "what to bring: a meter id, a local time and kWh in each row",
    "readings-sample.csv": "the first meter's readings, to open in a spreadsheet",
    "labels.csv": "what to bring: the known types, a few of them wrong on purpose",
    "tariffs.csv": "optional: each type's sector, tariff and price, for --classes",
    "model.loadprint": "the trained model",
    "classes.csv": "every meter's type, from classify",
    "leads.csv": "the labels that look wrong, from audit",
    "report.html": "all of it as a report",
}
_SECTORS = {
    "homes": (("home",), "domestic", 0.24),
    "services": (("office", "school", "hotel"), "commercial", 0.29),
    "trade": (("shop", "supermarket", "restaurant", "bakery"), "commercial", 0.29),
    "industry": (("factory", "warehouse"), "industrial", 0.21),
}


@dataclass(frozen=True)
class Demo:
    evaluation: Evaluation
    classes: pl.DataFrame
    leads: pl.DataFrame


def _register(truth: pl.DataFrame, seed: int) -> pl.DataFrame:
    """The labels as a utility would hold them: some missing, some businesses down as homes."""
    known = truth.head(METERS - UNLABELLED)
    small = np.flatnonzero(known["label"].is_in(["shop", "bakery", "restaurant"]).to_numpy())
    wrong = np.random.default_rng(seed).choice(small, MISLABELLED, replace=False)
    return known.with_columns(known["label"].scatter(np.sort(wrong), "home"))


def _prepare(folder: Path) -> None:
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not (folder / NOTICE).exists():
        raise InputError(f"{folder} already holds {some(taken)}. Choose another folder with --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be made ({error.strerror}).") from None
    listing = "".join(f"{name}: {what}\n" for name, what in FILES.items())
    with atomic(folder / NOTICE) as notice:
        notice.write_text(
            f"Every meter here is simulated; the demo overwrites these files.\n\n{listing}"
        )


def demo(out: PathLike = "loadprint-demo", seed: int = 0) -> Demo:
    """Simulate a fleet, then evaluate, train, classify and audit. Writes ``FILES`` into ``out``."""
    folder = Path(out)
    _prepare(folder)
    made = simulate_fleet(METERS, seed=seed, shares=dict.fromkeys(KINDS, 1.0) | {"home": 3.0})
    tariffs = pl.DataFrame(
        [(kind, sector, *rest) for sector, (kinds, *rest) in _SECTORS.items() for kind in kinds],
        schema=["label", "sector", "tariff", "price"],
        orient="row",
    )
    first = made.readings.filter(pl.col("meter_id") == made.labels["meter_id"][0])
    labels = _register(made.labels, seed)
    write_table(made.readings, folder / "readings.parquet")
    write_table(
        first.with_columns(pl.col("timestamp").dt.strftime("%Y-%m-%d %H:%M")),
        folder / "readings-sample.csv",
    )
    write_table(labels, folder / "labels.csv")
    write_table(tariffs, folder / "tariffs.csv")

    fleet = read_fleet(folder / "readings.parquet")
    model = train(fleet, labels, seed=seed)
    model.save(folder / "model.loadprint")
    result = Demo(
        evaluate(fleet, labels, seed=seed),
        model.classify(fleet),
        audit(fleet, labels, classes=tariffs, seed=seed),
    )
    write_table(result.classes, folder / "classes.csv")
    write_table(result.leads, folder / "leads.csv")
    demo_report(folder / "report.html", result.evaluation, result.classes, result.leads, fleet)
    return result
