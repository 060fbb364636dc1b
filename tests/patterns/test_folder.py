import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import loadprint as lp
from loadprint.simulate import simulate_fleet
from loadprint.workflows.patterns import Patterns, find_patterns, result
from loadprint.workflows.patterns.folder import CHECKSUMS, FILES
from tests.helpers import simulated


@pytest.fixture(scope="module")
def found():
    return [find_patterns(simulated(20, 28)[0], count, segments=count) for count in (3, 4)]


@pytest.fixture
def readings(tmp_path):
    table = simulate_fleet(8, 21).readings
    table.with_columns(meter_id="=" + pl.col("meter_id")).write_parquet(
        tmp_path / "readings.parquet"
    )
    return tmp_path / "readings.parquet"


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def test_days_are_written_in_pieces_under_one_header(found, tmp_path, monkeypatch):
    monkeypatch.setattr(result, "CHUNK_DAYS", 100)
    found[0].write(tmp_path / "out")
    assert set(contents(tmp_path)) == {"out"}
    assert pl.read_csv(tmp_path / "out/days.csv", try_parse_dates=True).equals(found[0].days())


def test_a_second_result_replaces_the_first_and_leaves_other_files(found, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for each in found:
        each.write(tmp_path)
    assert set(contents(tmp_path)) == {*FILES, CHECKSUMS, "notes.txt"}
    assert pl.read_csv(tmp_path / "shapes.csv").height == 4


@pytest.mark.parametrize(("earlier", "name"), [(0, "meters.csv"), (0, CHECKSUMS), (1, "days.csv")])
def test_the_users_own_or_corrected_file_is_never_replaced(found, tmp_path, earlier, name):
    if earlier:
        found[0].write(tmp_path)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(lp.InputError, match=f"would replace {name},"):
        found[1].write(tmp_path)
    assert contents(tmp_path) == before


def test_a_full_disk_leaves_no_folder(found, tmp_path, monkeypatch):
    def full(self, path):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Patterns, "_write_days", full)
    with pytest.raises(lp.InputError, match="No space left"):
        found[0].write(tmp_path / "out")
    assert contents(tmp_path) == {}


@pytest.mark.parametrize("move", [0, 3, 7, 10, 13])
def test_no_moment_shows_a_mix_and_an_interruption_is_undone(found, tmp_path, monkeypatch, move):
    found[0].write(tmp_path)
    before, moments, replace = contents(tmp_path), [], Path.replace

    def interrupted(start, end):
        if tmp_path in (start.parent, end.parent):
            moments.append(contents(tmp_path))
            if len(moments) == move + 1:
                raise KeyboardInterrupt
        return replace(start, end)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        found[1].write(tmp_path)
    assert contents(tmp_path) == before
    # What a kill at that moment would have left.
    old = [moments[move][name] == before[name] for name in FILES if name in moments[move]]
    assert len(set(old)) <= 1
    assert (len(old) == len(FILES)) == (move == 0)


def test_the_command_writes_day_labels_and_applies_its_own_model(cli, readings, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    assert "P3" in cli("patterns", readings, "--out", first, "--patterns", 3).stdout
    assert "\n'=" in (first / "days.csv").read_text()
    labels, fleet = lp.read_labels(first / "days.csv"), lp.read_fleet(readings)
    assert labels["meter_id"].unique().sort().equals(fleet.ids)
    assert labels.height == len(fleet.values)
    cli("patterns", readings, "--out", second, "--model", first / "patterns.loadprint")
    assert contents(second) == contents(first)


def test_the_command_refuses_a_bad_target_before_reading(cli, readings, tmp_path):
    assert "is a file" in cli("patterns", readings, "--out", readings, status=2).stderr
    assert "does not exist" in cli("patterns", readings, "--out", tmp_path / "a/b", status=2).stderr
    cli("patterns", readings, "--out", tmp_path / "a", "--report", tmp_path / "b/r.html", status=2)
    assert set(contents(tmp_path)) == {"readings.parquet"}


def test_the_report_may_go_into_the_new_folder_but_not_over_a_result(cli, readings, tmp_path):
    out = tmp_path / "out"
    cli("patterns", readings, "--out", out, "--report", out / "days.csv", status=2)
    cli("patterns", readings, "--out", out, "--report", out / "report.html")
    assert set(contents(out)) == {*FILES, CHECKSUMS, "report.html"}


def test_patterns_need_neither_scikit_learn_nor_matplotlib(readings):
    script = (
        f"import sys, loadprint; loadprint.find_patterns({str(readings)!r}); "
        "print({'sklearn', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
