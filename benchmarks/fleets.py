"""Large inputs for the timings: genome meters repeated with 5% noise, cached between runs."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.common import DATA, SCRATCH

STAMP = "%Y-%m-%d %H:%M:%S"
#: A meter keeps its weekdays when its year is moved by whole weeks to start near this Monday.
_COMMON_START = pl.datetime(2024, 1, 1)
_FILE_NAMES = {"daily-files": pl.col("timestamp").dt.date(), "meter-files": pl.col("meter_id")}


def _meters(n_meters: int, minutes: int, same_year: bool) -> Iterator[pl.DataFrame]:
    """Long tables of up to 379 meters each."""
    genome = pl.read_parquet(DATA / "genome" / "readings.parquet")
    stamp, number = pl.col("timestamp"), pl.col("meter_id").rle_id()
    if same_year:
        weeks = (_COMMON_START - stamp.min().over("meter_id")).dt.total_days() // 7
        genome = genome.with_columns(stamp + pl.duration(weeks=weeks))
        genome = genome.unique(["meter_id", "timestamp"], keep="first", maintain_order=True)
    if minutes < 60:
        within = pl.DataFrame({"minute": range(0, 60, minutes)})
        genome = genome.join(within, how="cross", maintain_order="left_right").select(
            "meter_id", stamp + pl.duration(minutes="minute"), pl.col("kwh") / within.height
        )
    random = np.random.default_rng(0)
    size = genome["meter_id"].n_unique()
    for first in range(0, n_meters, size):
        copy = genome.filter(number < n_meters - first)
        noise = 1 + 0.05 * random.standard_normal(copy.height, dtype=np.float32)
        yield copy.with_columns(pl.col("meter_id") + f"-{first // size:03d}", pl.col("kwh") * noise)


def _by_time(long: pl.LazyFrame, scratch: Path) -> pl.LazyFrame:
    """Sorted a month at a time, so that a fleet larger than memory can be."""
    month = pl.col("timestamp").dt.truncate("1mo")
    for first in long.select(month.unique()).collect().to_series():
        rows = long.filter(month == first).cast({"meter_id": pl.Categorical})
        rows = rows.sort("timestamp", maintain_order=True).cast({"meter_id": pl.String})
        rows.sink_parquet(scratch / f"{first:%Y-%m}.month", compression="lz4")
    return pl.scan_parquet(scratch / "*.month")


def _laid_out(long: pl.LazyFrame, layout: str) -> pl.LazyFrame:
    if layout == "wide":  # a pivot to thousands of columns takes minutes
        stamps = long.select(pl.col("timestamp").unique().sort()).collect()
        return stamps.with_columns(
            stamps.join(rows, "timestamp", "left", maintain_order="left")["kwh"].alias(meter)
            for (meter,), rows in long.collect().group_by("meter_id", maintain_order=True)
        ).lazy()
    if layout == "day-rows":
        stamp = pl.col("timestamp").dt
        slots = long.with_columns(date=stamp.date(), slot=stamp.to_string("%H:%M")).collect()
        days = slots.pivot("slot", index=["meter_id", "date"], values="kwh", sort_columns=True)
        return days.with_columns(unit=pl.lit("kWh")).lazy()
    return long


def _write(table: pl.LazyFrame, path: Path, kind: str) -> None:
    if kind == "csv":
        table.sink_csv(path, datetime_format=STAMP)
    else:
        table.sink_parquet(path)


def big_fleet(
    n_meters: int = 4000, kind: str = "parquet", layout: str = "long", minutes: int = 60
) -> Path:
    """A year of readings for each meter: 4,000 hourly meters are 35 million readings.

    ``kind`` is "parquet" or "csv". ``layout`` is "long" (a row per reading, meter after meter),
    "by-time" (the same rows in time order), "daily-files" (a folder with one file a day for all
    meters), "meter-files" (a folder with one file a meter), "day-rows" (a row per meter and day)
    or "wide" (a column per meter, with no unit). In all but "long", the meters share one year.
    """
    path = SCRATCH / f"{layout}-{n_meters}-{minutes}min.{kind}"
    if path.exists():
        return path
    SCRATCH.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=SCRATCH) as scratch:
        for number, part in enumerate(_meters(n_meters, minutes, layout != "long")):
            part.write_parquet(Path(scratch, f"{number:05d}.part"))
        long, whole = pl.scan_parquet(Path(scratch, "*.part")), Path(scratch, "whole")
        if layout in _FILE_NAMES:
            whole.mkdir()
            named = long.with_columns(name=_FILE_NAMES[layout]).collect()
            for (name,), rows in named.group_by("name"):
                _write(rows.drop("name").lazy(), whole / f"{name}.{kind}", kind)
        elif layout == "by-time":
            _write(_by_time(long, Path(scratch)), whole, kind)
        else:
            _write(_laid_out(long, layout), whole, kind)
        whole.rename(path)
    return path
