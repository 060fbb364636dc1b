"""Reading 35 million readings into days, in each layout, beside polars' bare read."""

import sys
from pathlib import Path

from benchmarks.common import Cost, measure, publish
from benchmarks.fleets import STAMP, big_fleet

_READ = """
import logging, sys, loadprint as lp
logging.disable()
lp.scan_fleet(sys.argv[1]).map(len, "Reading")
"""
_BARE = f"""
import sys, polars as pl
if sys.argv[1].endswith(".csv"):
    rows = pl.scan_csv(sys.argv[1]).with_columns(pl.col("timestamp").str.to_datetime({STAMP!r}))
else:
    rows = pl.scan_parquet(sys.argv[1])
rows.group_by("meter_id").agg(pl.col("kwh").sum(), pl.col("timestamp").max()).collect()
"""
_LAYOUTS = {
    "long": "A row per reading, meter after meter",
    "by-time": "A row per reading, in time order",
    "daily-files": "A file a day for all meters",
    "day-rows": "A row per day",
    "wide": "A column per meter",
}


def _time(program: str, path: Path) -> Cost:
    return measure([sys.executable, "-c", program, path])


def main() -> None:
    rows = []
    long_csv = 0.0
    for kind, name in (("csv", "CSV"), ("parquet", "Parquet")):
        costs = {
            text: _time(_READ, big_fleet(kind=kind, layout=layout))
            for layout, text in _LAYOUTS.items()
        }
        long_csv = long_csv or costs[_LAYOUTS["long"]].seconds
        costs["Bare polars read of the first, summed per meter"] = _time(
            _BARE, big_fleet(kind=kind)
        )
        rows += [
            [name, text, f"{seconds:.2f}", f"{seconds / long_csv:.2f}", f"{gigabytes:.2f}"]
            for text, (seconds, gigabytes) in costs.items()
        ]
    publish("reading-speed", ["Format", "Layout", "Seconds", "Against long CSV", "Peak GB"], rows)
