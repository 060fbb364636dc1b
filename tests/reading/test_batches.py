"""Any fleet, in any layout and order, however it is cut, reads back the same."""

import gzip
import tempfile
from datetime import date, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import loadprint as lp
from loadprint.fleet import regroup
from loadprint.reading import tables
from loadprint.simulate import simulate_fleet

STAMP = pl.col("timestamp")


def _day_rows(long):
    slots = long.with_columns(date=STAMP.dt.date(), slot=STAMP.dt.to_string("%H:%M"))
    return [slots.pivot("slot", index=["meter_id", "date"], values="kwh", sort_columns=True)]


LAYOUTS = {
    "by meter": lambda long: [long],
    "by time": lambda long: [long.sort("timestamp")],
    "shuffled": lambda long: [long.sample(fraction=1, shuffle=True, seed=0)],
    "day after day": lambda long: [long.sort(STAMP.dt.date(), maintain_order=True)],
    "a file a day": lambda long: [rows for _, rows in long.group_by(STAMP.dt.date())],
    "a file a meter": lambda long: long.partition_by("meter_id"),
    "day rows": _day_rows,
    "wide": lambda long: [long.pivot("meter_id", index="timestamp", values="kwh")],
}


def save(parts, folder, kind):
    for number, part in enumerate(parts):
        path = Path(folder, f"{number}.{kind}")
        if kind == "parquet":
            part.write_parquet(path)
        else:
            text = part.write_csv().encode()
            path.write_bytes(gzip.compress(text, 1) if kind == "csv.gz" else text)


def small_pieces(readings):
    return patch.multiple(regroup, GROUP_READINGS=readings, MEMORY_BYTES=20_000), patch.object(
        tables, "PART_READINGS", readings
    )


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=8)
@given(
    seed=st.integers(0, 1000),
    meters=st.integers(2, 9),
    days=st.integers(1, 4),
    minutes=st.sampled_from([5, 15, 30, 60]),
    first=st.dates(date(2010, 1, 1), date(2030, 1, 1)),
    kind=st.sampled_from(["csv", "csv.gz", "parquet"]),
    pieces=st.integers(1, 7),
)
def test_any_days_read_back(layout, seed, meters, days, minutes, first, kind, pieces):
    random = np.random.default_rng(seed)
    values = random.integers(1, 5000, (meters, days, 1440 // minutes)) / 1000
    ids = [f"m{number}" for number in random.permutation(meters)]
    stamps = pl.datetime_range(
        first, first + timedelta(days), f"{minutes}m", closed="left", eager=True
    )
    long = pl.DataFrame({"meter_id": ids}).join(
        stamps.to_frame("timestamp"), how="cross", maintain_order="left_right"
    )
    long = long.with_columns(kwh=values.ravel())
    groups, parts = small_pieces(long.height // pieces)
    with tempfile.TemporaryDirectory() as folder, groups, parts:
        save(LAYOUTS[layout](long), folder, kind)
        fleet = lp.read_fleet(folder, unit="kWh")
    assert fleet.ids.to_list() == sorted(ids)
    assert fleet.days["date"].to_list() == [first + timedelta(n) for n in range(days)] * meters
    assert np.array_equal(
        fleet.values, values[np.argsort(ids)].reshape(meters * days, -1).astype("f4")
    )
    assert fleet.findings.is_empty()


@pytest.mark.parametrize("layout", [name for name in LAYOUTS if name != "a file a day"])
def test_a_simulated_fleet_with_its_gaps_and_solar_reads_the_same_in_pieces(layout, tmp_path):
    long = simulate_fleet(30, days=40).readings.unique(
        ["meter_id", "timestamp"], maintain_order=True
    )
    whole = lp.read_fleet(long)
    save(LAYOUTS[layout](long), tmp_path, "parquet")
    groups, parts = small_pieces(5000)
    with groups, parts:
        cut = lp.read_fleet(tmp_path, unit="kWh")
    assert np.array_equal(cut.values, whole.values)
    for name in ("days", "meters"):
        assert getattr(cut, name).equals(getattr(whole, name))
    assert cut.findings.filter(pl.col("code") != "blank").equals(whole.findings)


@pytest.fixture
def scattered(tmp_path):
    """A fleet in time order that must go through scratch files, and the folder for them."""
    long = simulate_fleet(20, days=20).readings.sort("timestamp")
    groups, parts = small_pieces(1000)
    with groups, parts:
        yield lp.scan_fleet(long, scratch=tmp_path), tmp_path


@pytest.mark.parametrize("error", [None, KeyboardInterrupt, lp.InputError])
def test_batches_are_small_and_scratch_files_are_removed(scattered, error):
    readings, scratch = scattered

    def job(fleet):
        assert any(scratch.glob("*/*"))
        if error:
            raise error
        return fleet.ids.to_list()

    if error:
        with pytest.raises(error):
            readings.map(job, "Testing")
    else:
        batches = readings.map(job, "Testing")
        assert sum(map(len, batches)) == len(set().union(*batches)) == 20
        assert max(map(len, batches)) < 10
    assert not any(scratch.iterdir())


def test_a_full_disk_is_a_refusal(scattered):
    readings, scratch = scattered
    full = patch.object(Path, "open", side_effect=OSError(28, "No space left on device"))
    with full, pytest.raises(lp.InputError, match=r"No space left.*--scratch"):
        readings.map(len, "Testing")
    assert not any(scratch.iterdir())


def test_findings_are_announced_once(caplog):
    readings = lp.scan_fleet(simulate_fleet(3, days=9).readings.rename({"kwh": "value"}))
    for _ in range(2):
        readings.map(len, "Testing")
    assert caplog.text.count("no_unit") == 1
