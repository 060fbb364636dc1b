from datetime import date

import pandas as pd
import polars as pl
import pytest

import loadprint as lp
from loadprint.reading.classes import read_classes, read_shares
from loadprint.reading.labels import match_labels, read_labels

CLEAN = "meter_id,label,site\n007,Café,A\nm2,Büro,B\nm3,Büro,B\n"
PAIRS = [("007", "Café"), ("m2", "Büro"), ("m3", "Büro")]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-16"),
        CLEAN.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Customer register\nPrinted,today\n\n" + CLEAN.replace("\n", "\n,,\n"),
        CLEAN.replace(",", " , ").replace("007", '="007"'),
        CLEAN.split("\n", 1)[1],
        CLEAN + "m4,,C\nm5,N/A,C\nm3,Büro,B\n",
        "Site,Building Type,MPAN\nA,Café,'007\nB,Büro,m2\nB,Büro,m3\n",
    ],
    ids=range(10),
)
def test_spellings_of_a_labels_file(write, content):
    assert read_labels(write(content)).select("meter_id", "label").rows() == PAIRS


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
def test_our_own_output_reads_back(tmp_path, ending):
    texts = ["=1+1", "'quoted", "-x", "007", "<script>", "a,b"]
    written = pl.DataFrame(
        {"meter_id": texts, "label": texts[::-1], "p_class": 0.5, "candidates": "a|b|c"}
    )
    lp.write_table(written, tmp_path / f"out.{ending}")
    assert read_labels(tmp_path / f"out.{ending}")[:, :2].equals(written[:, :2])


def test_frames_and_mappings():
    expected = [("1", "5"), ("2", "9")]
    assert read_labels({1: 5, 2: 9}).rows() == expected
    assert (
        read_labels(pd.Series([5, 9], pd.Index([1, 2], name="id"), name="sic")).rows() == expected
    )


def test_labels_that_differ_in_case_or_spaces_are_one_class(caplog):
    labels = read_labels({"a": "Office", "b": "office ", "c": "OFFICE", "d": "Office"})
    assert set(labels["label"]) == {"Office"}
    assert "'OFFICE' is taken as 'Office'" in caplog.text


def test_unmatched_meters_and_labels_are_counted_and_named(caplog):
    matched = match_labels(pl.Series(["a", "b", "0042"]), {"42": "y", "z": "x", "a": "x"})
    assert matched.rows() == [(0, "a", "x"), (2, "0042", "y")]
    assert "labelled meters with no readings (1 in z)" in caplog.text
    assert "meters that have no label (1 in b)" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("meter_id,label\na,shop\na,home\n", r"a \(shop and home\)"),
        ("meter_id,label\nx,shop\n", "no label matches a meter.*x.*a"),
        ("meter_id,date,label\na,2024-01-01,p\na,2024-01-02,q\n", "--days"),
        ("meter_id,one,two\na,p,q\n", "any of one, two"),
        ("meter_id,label\na,Shop, small\n", "line 2"),
        ("meter_id,label\n", "no row has a label"),
        ("meter_id\na\n", "two columns"),
        ("", "empty"),
    ],
)
def test_refusals(write, text, message):
    with pytest.raises(lp.InputError, match=rf"labels.csv.*{message}"):
        match_labels(pl.Series(["a"]), write(text, "labels.csv"))


def test_day_labels(write):
    labels = read_labels(write("id;Datum;pattern\na;01.02.2024;x\na;02.02.2024;y\n"))
    assert labels.rows() == [("a", "x", date(2024, 2, 1)), ("a", "y", date(2024, 2, 2))]


def test_classes_and_shares(write):
    classes = read_classes(write("Code;Sector;Tariff;Price per kWh\n01;Food;B;0,21\n02;Home;A;\n"))
    assert classes.columns == ["label", "sector", "tariff", "price"]
    assert classes.rows() == [("01", "Food", "B", 0.21), ("02", "Home", "A", None)]
    assert read_shares(write("home;95%\nshop;0,05\n")).rows() == [("home", 0.95), ("shop", 0.05)]
    with pytest.raises(lp.InputError, match="'most' is not clearly a number"):
        read_shares(write("class,share\nhome,most\n"))


def test_a_classes_table_may_have_its_columns_in_any_order(write):
    clean = write("class,tariff,price\nhome,low,0.2\nshop,high,0.3\nbar,high,0.3\n", "a.csv")
    turned = write("price,tariff,class\n0.2,low,home\n0.3,high,shop\n0.3,High.,bar\n", "b.csv")
    assert read_classes(turned).equals(read_classes(clean))


@pytest.mark.parametrize(
    ("reader", "content", "cause"),
    [
        (read_classes, "class,tariff\n", "no row names a class"),
        (read_shares, "class,share\nhome,0.9\n,0.1\n", "0.1 has no class"),
    ],
)
def test_rows_without_a_class_are_not_passed_over(write, reader, content, cause):
    with pytest.raises(lp.InputError, match=cause):
        reader(write(content))
