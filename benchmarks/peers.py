"""The two routes that an analyst would take without loadprint. Nothing here imports it.

python -m benchmarks.peers fast|usual train READINGS LABELS MODEL
python -m benchmarks.peers fast|usual classify READINGS MODEL OUT
"""

import csv
import os
import pickle
import sys
from pathlib import Path
from typing import Any

import numpy as np

WEEKS = 50


def mean_weeks(path: Path | str) -> tuple[np.ndarray, np.ndarray]:
    """The fast route's input: DuckDB averages each meter's week. Meters come sorted by id."""
    import duckdb

    query = """
        select meter_id, (isodow(timestamp) - 1) * 24 + hour(timestamp) as slot, avg(kwh) as kwh
        from readings group by all
    """
    read = duckdb.read_parquet if str(path).endswith(".parquet") else duckdb.read_csv
    means = read(str(path)).query("readings", query).fetchnumpy()
    ids = sorted(set(means["meter_id"]))
    rows = {meter: row for row, meter in enumerate(ids)}
    weeks = np.zeros((len(ids), 168), dtype=np.float32)
    weeks[[rows[meter] for meter in means["meter_id"]], means["slot"]] = means["kwh"]
    return np.array(ids), weeks / weeks.mean(axis=1, keepdims=True)


def whole_weeks(path: Path | str) -> tuple[np.ndarray, np.ndarray]:
    """The usual route's input: pandas regrids each meter to 50 weeks from its first Monday."""
    import pandas as pd

    if str(path).endswith(".parquet"):
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, parse_dates=["timestamp"])
    ids, rows = [], []
    for meter, own in table.groupby("meter_id"):
        hourly = own.set_index("timestamp")["kwh"].resample("h").mean()
        monday = pd.offsets.Week(weekday=0).rollforward(hourly.index[0].ceil("D"))
        hours = pd.date_range(monday, periods=WEEKS * 168, freq="h")
        series = hourly.reindex(hours).interpolate(limit_direction="both").to_numpy(np.float32)
        ids.append(meter)
        rows.append(series / series.mean())
    return np.array(ids), np.stack(rows)


ROUTES = {"fast": mean_weeks, "usual": whole_weeks}


def minirocket() -> Any:
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(n_jobs=os.cpu_count(), random_state=0)


def command(route: str, *arguments: object) -> list[object]:
    """For ``common.measure``."""
    return [sys.executable, "-m", "benchmarks.peers", route, *arguments]


def _train(route: str, readings: str, labels: str, model: str) -> None:
    ids, rows = ROUTES[route](readings)
    with Path(labels).open() as file:
        known = {row["meter_id"]: row["label"] for row in csv.DictReader(file)}
    fitted = minirocket().fit(rows, np.array([known[meter] for meter in ids]))
    Path(model).write_bytes(pickle.dumps(fitted))


def _classify(route: str, readings: str, model: str, out: str) -> None:
    ids, rows = ROUTES[route](readings)
    labels = pickle.loads(Path(model).read_bytes()).predict(rows)
    with Path(out).open("w", newline="") as file:
        csv.writer(file).writerows([("meter_id", "label"), *zip(ids, labels, strict=True)])


if __name__ == "__main__":
    route, job, *paths = sys.argv[1:]
    {"train": _train, "classify": _classify}[job](route, *paths)
