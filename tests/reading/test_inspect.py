import json
from dataclasses import fields

import polars as pl
from pytest import approx

import loadprint as lp
from loadprint.cli.inspect import command
from loadprint.reading.options import ReadingOptions
from loadprint.workflows.inspect import inspect
from tests.reading.files import day_of, plain, table, total


def test_json_of_one_hour(cli, write):
    path = write(table("time;Leistung", "{e};{v}", day_of(15)[:4]))
    document = json.loads(cli("inspect", path, "--json", "--unit", "kW").stdout)
    (meter,) = document["meters"]
    assert [finding["code"] for finding in meter.pop("findings")] == ["days_incomplete"]
    assert meter == {
        "meter_id": "readings",
        "interval_minutes": 15,
        "first_start": "2024-01-15T00:00:00",
        "last_start": "2024-01-15T00:45:00",
        "import_kwh": approx((0.01 + 0.38 + 0.75 + 0.11) / 4),
        "export_kwh": 0,
        "usable_days": 0,
    }
    (file,) = document["files"]
    assert (file["layout"], file["stamp"], file["separator"]) == ("long", "end", ";")
    assert file["columns"] == {"time": ["time"], "import": ["Leistung"]}


def test_for_a_person(cli, write, tmp_path):
    path = write(plain(day_of(days=3), "=1+1"))
    result = cli("inspect", path, "--from", "2024-01-16", "--out", tmp_path / "meters.csv")
    assert "2024-01-16 00:00" in result.stdout
    assert pl.read_csv(tmp_path / "meters.csv").select("meter_id", "usable_days").rows() == [
        ("'=1+1", 2)
    ]


def test_bad_input_exits_with_2(cli, write):
    assert "readings.csv: the file is empty" in cli("inspect", write(""), status=2).stderr


def test_every_option_is_on_the_command_line():
    names = {parameter.name for parameter in command.params}
    assert {f"reading_{option.name}" for option in fields(ReadingOptions)} <= names


def test_a_fleet_in_memory_tells_what_it_still_knows(write):
    path = write(plain(day_of(days=2)))
    meters = inspect(lp.read_fleet(path)).meters
    assert meters.drop("import_kwh").equals(inspect(path).meters.drop("import_kwh"))
    assert meters["import_kwh"][0] == approx(total(day_of(days=2)))
