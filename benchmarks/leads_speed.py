"""Time `audit` and `changes` on a small fleet and a large one."""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.common import DATA, LOADPRINT, measure, publish
from benchmarks.fleets import big_fleet


def main() -> None:
    rows = []
    known = pl.read_csv(DATA / "genome" / "labels.csv").rename({"meter_id": "source"})
    with TemporaryDirectory() as scratch:
        labels = Path(scratch, "labels.csv")
        for n_meters in 400, 4000:
            readings = big_fleet(n_meters)
            ids = pl.scan_parquet(readings).select("meter_id").unique().collect()
            copies = ids.with_columns(source=pl.col("meter_id").str.replace(r"-\d+$", ""))
            copies.join(known, on="source").select("meter_id", "label").write_csv(labels)
            for name, *options in ["audit", "--labels", labels], ["changes"]:
                cost = measure([*LOADPRINT, name, readings, *options])
                rows.append([f"`{name}`", f"{n_meters:,}", *cost])
    publish("leads-speed", ["Command", "Meters, a year of hours each", "Seconds", "Peak GB"], rows)
