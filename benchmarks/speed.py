"""`classify`, `train` and start-up beside the peer routes, as whole processes."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import loadprint as lp
from benchmarks import peers
from benchmarks.common import DATA, LOADPRINT, Cost, measure, publish, side_by_side
from benchmarks.fleets import big_fleet

GENOME = DATA / "genome" / "readings.parquet", DATA / "genome" / "labels.csv"


def _shown(cost: Cost) -> str:
    return f"{cost.seconds:.2f} s, {cost.gigabytes:.2f} GB"


def _row(job: str, ours: list[object], theirs: list[list[object]], slow_runs: int) -> list[str]:
    side_by_side([ours, theirs[0]], 1)  # warms the caches
    own, fast = side_by_side([ours, theirs[0]], 7)
    usual = measure(theirs[1], slow_runs)
    compared = [f"{_shown(peer)} ({peer.seconds / own.seconds:.1f}x)" for peer in (fast, usual)]
    return [job, _shown(own), *compared]


def _first_run(folder: Path, arguments: list[object]) -> float:
    """From a copy of the package with no cached file beside it, as after an install."""
    shutil.copytree(
        Path(lp.__file__).parent,
        folder / "fresh" / "loadprint",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    return measure(["env", f"PYTHONPATH={folder / 'fresh'}", *LOADPRINT, *arguments], 1).seconds


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, out = folder / "model", folder / "classes.csv"
        train = [*LOADPRINT, "train", GENOME[0], "--labels", GENOME[1], "--model", model]
        trains = [peers.command(route, "train", *GENOME, folder / route) for route in peers.ROUTES]
        rows = [_row("`train`, genome", train, trains, 5)]
        for kind, name in (("parquet", "Parquet"), ("csv", "CSV")):
            fleet = big_fleet(4000, kind)
            ours = [*LOADPRINT, "classify", fleet, "--model", model, "--out", out]
            theirs = [peers.command(r, "classify", fleet, folder / r, out) for r in peers.ROUTES]
            rows.append(_row(f"`classify`, 35 M readings, {name}", ours, theirs, 1))
        publish("speed", ["Job", "loadprint", "Fast route", "Usual route"], rows)

        polars = measure([sys.executable, "-c", "import polars"], 11).seconds
        one = {
            kind: ["classify", big_fleet(1, kind), "--model", model] for kind in ("parquet", "csv")
        }
        starts = {
            "`import polars`": polars,
            "`loadprint --help`": measure([*LOADPRINT, "--help"], 11).seconds,
            "`classify`, one meter, Parquet": measure([*LOADPRINT, *one["parquet"]], 11).seconds,
            "`classify`, one meter, CSV": measure([*LOADPRINT, *one["csv"]], 11).seconds,
            "the same, first run after an install": _first_run(folder, one["csv"]),
        }
        rows = [[job, seconds, f"{seconds / polars:.1f}x"] for job, seconds in starts.items()]
        publish("start-up", ["Process", "Seconds", "Against `import polars`"], rows)
