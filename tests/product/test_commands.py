"""Train, classify, update and evaluate as a user runs them."""

import io
import json
import subprocess
import sys

import fastexcel
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import loadprint as lp
from loadprint.models.methods import METHODS

COLUMNS = "meter_id label probability candidates status days_used first_day last_day"
HOSTILE = {"M000001": "=1+1", "M000002": "<script>", "M000003": "007", "M000004": "-x, y"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    made = lp.simulate_fleet(24, 14, shares={"home": 1, "office": 1, "bakery": 1})
    ids = pl.col("meter_id").replace(HOSTILE)
    lp.write_table(made.readings.with_columns(ids), folder / "readings.csv")
    lp.write_table(
        made.labels.with_columns(ids, pl.col("label").replace("bakery", "@bakery")),
        folder / "labels.csv",
    )
    lp.train(folder / "readings.csv", folder / "labels.csv").save(folder / "model")
    return folder


@pytest.fixture(autouse=True)
def _among_the_files(files, monkeypatch):
    monkeypatch.chdir(files)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_saves_and_classifies(cli, tmp_path, method):
    cli(
        "train",
        "readings.csv",
        "--labels",
        "labels.csv",
        "--model",
        tmp_path / "m",
        "--method",
        method,
    )
    printed = cli("classify", "readings.csv", "--model", tmp_path / "m").stdout
    assert printed.startswith(COLUMNS.replace(" ", ",") + ",p_@bakery,p_home,p_office")
    (tmp_path / "said.csv").write_text(printed)
    both = lp.read_labels(tmp_path / "said.csv").join(lp.read_labels("labels.csv"), on="meter_id")
    assert both.height == 24
    assert (both["label"] == both["label_right"]).mean() > 0.85


def test_all_three_formats_hold_what_python_returns_and_text_stays_text(cli, tmp_path):
    table = lp.classify("readings.csv", "model")
    assert set(HOSTILE.values()) < set(table["meter_id"])
    for ending in ("csv", "parquet", "XLSX"):
        assert not cli(
            "classify", "readings.csv", "--model", "model", "--out", tmp_path / f"c.{ending}"
        ).stdout
    assert_frame_equal(pl.read_parquet(tmp_path / "c.parquet"), table)
    sheet = fastexcel.read_excel(tmp_path / "c.XLSX").load_sheet(0).to_polars()
    assert_frame_equal(sheet, table, check_dtypes=False)
    cells = pl.read_csv(tmp_path / "c.csv", infer_schema=False)
    assert not cells.select(pl.any_horizontal(pl.all().str.contains("^[=@+]|^-x")).any()).item()
    assert lp.read_labels(tmp_path / "c.csv")["meter_id"].to_list() == table["meter_id"].to_list()


def test_a_period_limits_the_days_used(cli):
    printed = cli(
        "classify", "readings.csv", "--model", "model", "--from", "2025-01-03", "--to", "2025-01-11"
    )
    table = pl.read_csv(io.StringIO(printed.stdout))
    assert (table["first_day"].min(), table["last_day"].max()) == ("2025-01-03", "2025-01-11")


def test_evaluate_prints_json_or_tables_with_the_baseline(cli):
    command = (
        "evaluate",
        "readings.csv",
        "--labels",
        "labels.csv",
        "--group-by",
        "site",
        "--folds",
        3,
    )
    methods = json.loads(cli(*command, "--json", "--method", "auto", "--method", "elm").stdout)[
        "methods"
    ]
    assert [each["method"] for each in methods] == ["auto", "elm", "majority"]
    assert methods[0]["macro_f1"] > 0.9 > methods[2]["accuracy"]
    printed = cli(*command).stdout
    assert all(word in printed for word in ("majority", "calibration", "surest", "sb"))


def test_update_adds_a_class_and_a_failed_one_changes_nothing(cli, tmp_path):
    labels, model = lp.read_labels("labels.csv"), tmp_path / "m"
    for name, part in labels.group_by(pl.col("label") == "office"):
        lp.write_table(part, tmp_path / f"{name[0]}.csv")
    cli(
        "train",
        "readings.csv",
        "--labels",
        tmp_path / "False.csv",
        "--model",
        model,
        "--method",
        "h-tnpe-bayes",
        "--updatable",
    )
    before = model.read_bytes()
    (tmp_path / "other.csv").write_text("meter_id,label\nnobody,office\n")
    cli("update", "readings.csv", "--labels", tmp_path / "other.csv", "--model", model, status=2)
    assert model.read_bytes() == before
    update = ("update", "readings.csv", "--labels", tmp_path / "True.csv", "--model", model)
    assert ",office,true" in cli(*update).stdout
    assert lp.load_model(model).classes == ("@bakery", "home", "office")
    assert ",true" not in cli(*update).stdout
    assert "--updatable" in cli(*update[:-1], "model", status=2).stderr


@pytest.mark.parametrize(
    ("readings", "labels", "cause"),
    [
        (None, None, "bad.csv"),
        ("", None, "empty"),
        ("meter_id,timestamp,kwh\na,2025-01-01 00:00,1\na,2025-01-01 01:00,lots\n", None, "lots"),
        ("good", "meter_id,label\nx,home\ny,office\n", "no label matches"),
        ("good", "meter_id,label\nM000005,home\nM000006,home\n", "Two classes"),
        ("good", "meter_id,label\nM000005,home\nM000005,office\n", "M000005"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_old_model(cli, tmp_path, readings, labels, cause):
    for name, text in (("bad.csv", readings), ("labels.csv", labels), ("model", "old")):
        if text is not None:
            (tmp_path / name).write_text(text)
    before = sorted(tmp_path.iterdir())
    source = "readings.csv" if readings == "good" else tmp_path / "bad.csv"
    given = tmp_path / "labels.csv" if labels else "labels.csv"
    result = cli("train", source, "--labels", given, "--model", tmp_path / "model", status=2)
    assert cause in result.stderr
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "model").read_text() == "old"


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("c.txt", ".csv, .parquet or .xlsx"),
        ("no/c.csv", "does not exist"),
        ("readings.csv", "an input"),
    ],
)
def test_an_output_that_cannot_or_must_not_be_written_is_refused_first(cli, files, out, cause):
    before = (files / "readings.csv").read_bytes()
    assert (
        cause in cli("classify", "readings.csv", "--model", "model", "--out", out, status=2).stderr
    )
    assert (files / "readings.csv").read_bytes() == before


def test_a_model_is_never_written_over_the_labels(cli):
    result = cli(
        "train", "readings.csv", "--labels", "labels.csv", "--model", "./labels.csv", status=2
    )
    assert "an input" in result.stderr


def test_a_write_that_fails_leaves_the_old_file_and_no_scratch(tmp_path, monkeypatch):
    def fill_disk(_, path):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (tmp_path / "c.parquet").write_text("old")
    monkeypatch.setattr(pl.DataFrame, "write_parquet", fill_disk)
    with pytest.raises(lp.InputError, match="No space left"):
        lp.write_table(pl.DataFrame({"a": [1]}), tmp_path / "c.parquet")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["--help"], {"numpy", "polars"}),
        (
            ["classify", "readings.csv", "--model", "model"],
            {"sklearn", "scipy", "jax", "pandas", "matplotlib"},
        ),
    ],
)
def test_start_up_imports_nothing_heavy(arguments, absent):
    command = [sys.executable, "-X", "importtime", "-m", "loadprint", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & absent
