"""What every benchmark shares: the data, the folds, the stopwatch and the tables in the docs."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import loadprint as lp

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("LOADPRINT_DATA", ROOT.parent / "shared" / "data"))
#: Large generated inputs are kept here between runs.
SCRATCH = Path(tempfile.gettempdir()) / "loadprint-benchmarks"
LOADPRINT = [sys.executable, "-m", "loadprint"]


@cache
def dataset(name: str) -> tuple[Any, np.ndarray, np.ndarray]:
    """The fleet of genome, openei or reopt, with each meter's label and site."""
    labels = lp.read_labels(DATA / name / "labels.csv").sort("meter_id")
    fleet, y = lp.read_fleet(DATA / name / "readings.parquet").align(labels)
    return fleet, y, labels["site"].to_numpy()


def known_sites(y: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import StratifiedKFold

    return StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y)


def unseen_sites(sites: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import GroupKFold

    return GroupKFold(5).split(sites, groups=sites)


class Cost(NamedTuple):
    seconds: float
    gigabytes: float


# A child inherits its parent's peak memory, so a small launcher starts it and reports.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


# Without cached bytecode every import is compiled anew, which slows the peers most.
_WITH_BYTECODE = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}


def measure(command: Sequence[object], runs: int = 3) -> Cost:
    """Median wall time and highest peak memory of a whole process."""
    costs = []
    for _ in range(runs):
        launch = [sys.executable, "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, capture_output=True, text=True, cwd=ROOT, env=_WITH_BYTECODE)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        costs.append([float(figure) for figure in done.stdout.split()])
    seconds, kilobytes = zip(*costs, strict=True)
    return Cost(statistics.median(seconds), max(kilobytes) * 1024 / 1e9)


def side_by_side(commands: Sequence[Sequence[object]], runs: int) -> list[Cost]:
    """``measure`` for commands that take turns, so that a slow spell of the machine hits all."""
    rounds = [[measure(command, 1) for command in commands] for _ in range(runs)]
    return [
        Cost(statistics.median(c.seconds for c in costs), max(c.gigabytes for c in costs))
        for costs in zip(*rounds, strict=True)
    ]


def timed(call: Any, runs: int = 1) -> tuple[float, Any]:
    """Median seconds of a call in this process, and its last result."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


def publish(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a table, and write it between ``<!-- name -->`` and ``<!-- /name -->`` in the docs."""
    cells = [[f"{c:.3f}" if isinstance(c, float) else str(c) for c in row] for row in rows]
    lines = [header, ["---"] * len(header), *cells]
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    print(f"\n{name}\n{table}", flush=True)
    marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)", re.DOTALL)
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        text, places = marked.subn(lambda m: m[1] + table + m[2], page.read_text("utf-8"))
        if places:
            page.write_text(text, "utf-8")
