"""Ten times the fleet on one machine, and one Dask worker against two."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import Client

import loadprint as lp
from benchmarks.common import LOADPRINT, measure, publish
from benchmarks.fleets import big_fleet
from benchmarks.speed import GENOME

SMALL, LARGE = 4000, 40_000
ONE_THREAD = {"POLARS_MAX_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


@contextmanager
def cluster(workers: int, folder: Path) -> Iterator[str]:
    """A scheduler on loopback, and workers that are each held to a core of their own."""
    file = folder / f"scheduler-{workers}.json"
    dask = [sys.executable, "-m", "dask"]
    shared = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        file,
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    commands = [[*dask, "scheduler", "--port", "0"]] + [
        ["taskset", "-c", str(core), *dask, "worker", "--nthreads", "1", "--no-nanny"]
        for core in sorted(os.sched_getaffinity(0))[:workers]
    ]
    processes = [
        subprocess.Popen(
            [*command, *shared], cwd=folder, env=os.environ | ONE_THREAD, stderr=subprocess.DEVNULL
        )
        for command in commands
    ]
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=60)
            address = client.scheduler.address
        yield address
    finally:
        for process in processes:
            process.kill()


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        lp.train(*GENOME).save(folder / "model")

        def classify(meters: int, layout: str = "long", minutes: int = 60) -> list[object]:
            fleet = big_fleet(meters, "parquet", layout, minutes)
            return [
                *LOADPRINT,
                "classify",
                fleet,
                "--model",
                folder / "model",
                "--out",
                folder / "out.csv",
            ]

        rows = []
        base = measure(classify(SMALL), 5)
        for layout, order in (("long", "by meter"), ("by-time", "by time")):
            for meters in (SMALL, LARGE):
                cost = (
                    base
                    if (layout, meters) == ("long", SMALL)
                    else measure(classify(meters, layout), 2)
                )
                rows.append(
                    [
                        order,
                        f"{meters:,}",
                        f"{cost.seconds:.1f}",
                        f"{cost.gigabytes:.2f}",
                        f"{cost.seconds / base.seconds:.1f}x",
                    ]
                )
        publish("scale", ["Rows", "Meters", "Seconds", "Peak GB", "Against the first row"], rows)

        seconds = []
        for workers in (1, 2):
            with cluster(workers, folder) as address:
                measure(
                    [*classify(SMALL), "--scheduler", address], 1
                )  # the workers import loadprint
                seconds.append(measure([*classify(LARGE), "--scheduler", address], 2).seconds)
        rows = [
            [n, f"{each:.1f}", f"{seconds[0] / each:.2f}x"] for n, each in enumerate(seconds, 1)
        ]
        publish("cluster", ["One-core workers", "Seconds", "Against one"], rows)

        rows = []
        for layout, order in (("long", "by meter"), ("by-time", "by time")):
            measured = measure(classify(SMALL, layout, 30), 2).seconds
            core_minutes = measured * len(os.sched_getaffinity(0)) * 1_000_000 / SMALL / 60
            rows.append(
                [
                    order,
                    f"{measured:.1f}",
                    f"{core_minutes:.0f}",
                    f"{core_minutes / 32 / (seconds[0] / seconds[1] / 2):.1f}",
                ]
            )
        header = [
            "Rows",
            "Measured: 4,000 half-hourly meters, seconds",
            "Worked out: a million, core-minutes",
            "... minutes on 32 workers",
        ]
        publish("million", header, rows)
