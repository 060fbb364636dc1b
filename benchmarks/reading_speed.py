"""Reading 35 million readings into days, in each layout, beside polars' bare read."""

import sys

from benchmarks.common import publish, side_by_side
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
    "day-rows": "A row per day",
    "wide": "A column per meter",
    "daily-files": "A file a day for all meters",
    "meter-files": "A file a meter",
}


def main() -> None:
    commands = {}
    for kind, name in (("csv", "CSV"), ("parquet", "Parquet")):
        for layout, text in _LAYOUTS.items():
            commands[name, text] = [_READ, big_fleet(kind=kind, layout=layout)]
        bare = "Bare polars read of the first, summed per meter"
        commands[name, bare] = [_BARE, big_fleet(kind=kind)]
    costs = side_by_side([[sys.executable, "-c", *each] for each in commands.values()], 3)
    rows = [
        [*names, f"{seconds:.2f}", f"{seconds / costs[0].seconds:.2f}", f"{gigabytes:.2f}"]
        for names, (seconds, gigabytes) in zip(commands, costs, strict=True)
    ]
    publish("reading-speed", ["Format", "Layout", "Seconds", "Against long CSV", "Peak GB"], rows)
