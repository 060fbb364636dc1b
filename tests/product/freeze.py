"""Save a small model of each kind with its answers: python -m tests.product.freeze

Run it once for a new format. The folders of released formats never change.
"""

from pathlib import Path

import numpy as np
import polars as pl

import loadprint as lp
from loadprint.models.file import FORMAT
from loadprint.models.methods import METHODS

KINDS = (*METHODS, "updatable", "levels", "days", "patterns")
SHARES = {"home": 1, "office": 1, "shop": 1}


def answers(model, fleet):
    if isinstance(model, lp.PatternModel):
        return lp.find_patterns(fleet, model=model).meters
    return model.classify(fleet)


def _train(kind):
    made = lp.simulate_fleet(30, 230 if kind == "auto" else 14, shares=SHARES)
    fleet, labels = lp.read_fleet(made.readings), made.labels
    if kind == "patterns":
        return lp.find_patterns(fleet).model
    if kind == "days":
        names = np.where(fleet.is_weekend, "day off", "working day")
        labels = fleet.days.select("date", meter_id=fleet.ids.gather(fleet.owners), label=names)
        return lp.train(fleet, labels, days=True)
    if kind == "levels":
        tariffs = pl.DataFrame({"label": list(SHARES), "tariff": ["domestic", "trade", "trade"]})
        return lp.train(fleet, labels, classes=tariffs)
    if kind == "updatable":
        return lp.train(fleet, labels, "h-tnpe-bayes", updatable=True)
    return lp.train(fleet, labels, kind)


if __name__ == "__main__":
    saved = Path(__file__).parent / "saved"
    folder = saved / f"format-{FORMAT}"
    folder.mkdir(parents=True)
    if not (saved / "readings.parquet").exists():
        lengths = [
            lp.simulate_fleet(3, n, seed=n, shares=SHARES).readings for n in (15, 30, 70, 220)
        ]
        named = [each.with_columns(pl.col("meter_id") + f"-{n}") for n, each in enumerate(lengths)]
        pl.concat(named).write_parquet(saved / "readings.parquet")
    for kind in KINDS:
        model = _train(kind)
        model.save(folder / f"{kind}.loadprint")
        answers(model, lp.read_fleet(saved / "readings.parquet")).write_parquet(
            folder / f"{kind}.parquet"
        )
