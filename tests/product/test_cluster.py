"""A real scheduler and two worker processes on loopback give the local result."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import loadprint as lp
from loadprint.parallel import parallel_map

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    shared = [
        "--host",
        "127.0.0.1",
        "--scheduler-file",
        folder / "scheduler.json",
        "--no-dashboard",
    ]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *each, *shared],
            cwd=folder,
            env=environment,
            stderr=subprocess.DEVNULL,
        )
        for each in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        deadline = time.monotonic() + 120
        while not (folder / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        assert (folder / "scheduler.json").exists()
        with Client(scheduler_file=folder / "scheduler.json", set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads((folder / "scheduler.json").read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    made = lp.simulate_fleet(48, 70, shares={"home": 1, "office": 1, "shop": 1})
    for layout, key in (("by-meter", "meter_id"), ("by-time", "timestamp")):
        (folder / layout).mkdir()
        for number, part in enumerate(
            made.readings.sort(key, maintain_order=True).iter_slices(11_111)
        ):
            part.write_parquet(folder / layout / f"{number}.parquet")
    made.labels.write_csv(folder / "labels.csv")
    lp.train(folder / "by-meter", made.labels).save(folder / "model")
    return folder


def _worker_id(_):
    time.sleep(0.05)
    return os.getpid()


def test_tasks_run_in_both_workers(address):
    with lp.workers(address):
        ids = set(parallel_map(_worker_id, range(20), ""))
    assert len(ids - {os.getpid()}) == 2


@pytest.mark.parametrize(
    "command",
    [
        "classify by-meter --model model",
        "classify by-time --model model",
        "evaluate by-meter --labels labels.csv --json --folds 2 --method auto --method elm",
        "audit by-meter --labels labels.csv",
        "changes by-meter",
        "inspect by-time --json",
    ],
)
def test_a_command_prints_what_it_does_locally(cli, address, files, command, monkeypatch):
    monkeypatch.chdir(files)  # not the workers' folder, so relative paths must be resolved
    assert cli(*command.split(), "--scheduler", address).stdout == cli(*command.split()).stdout


def test_ensemble_members_train_on_a_client(address, files):
    train = partial(lp.train, files / "by-meter", files / "labels.csv", "selective-cart")
    with Client(address, set_as_default=False) as client, lp.workers(client):
        remote = train()
    assert_frame_equal(remote.classify(files / "by-meter"), train().classify(files / "by-meter"))


def test_a_refusal_on_a_worker_reaches_the_user(cli, address, tmp_path):
    rows = [f"a,2025-01-{1 + n // 24:02} {n % 24:02}:00,{n % 7}" for n in range(600)]
    (tmp_path / "bad.csv").write_text(
        "\n".join(["meter_id,timestamp,kwh", *rows, "a,2025-01-28 00:00,lots"])
    )
    assert "lots" in cli("inspect", tmp_path / "bad.csv", "--scheduler", address, status=2).stderr


def _examine_but_die_once(model, marker, fleet):
    with suppress(FileExistsError):
        marker.touch(exist_ok=False)
        os.kill(os.getpid(), signal.SIGKILL)
    return model.examine(fleet)


def test_a_worker_killed_mid_run_changes_nothing(address, files, tmp_path):
    """Last, since it leaves one worker."""
    model, readings = lp.load_model(files / "model"), lp.scan_fleet(files / "by-meter")
    with Client(address, set_as_default=False) as client, lp.workers(client):
        remote = readings.map(partial(_examine_but_die_once, model, tmp_path / "died"), "")
        assert len(client.nthreads()) == 1
    for theirs, ours in zip(remote, readings.map(model.examine, ""), strict=True):
        assert_frame_equal(theirs, ours)
