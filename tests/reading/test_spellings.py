"""One day of readings, as many people and programs would save it."""

import gzip
import io
import re
import zipfile
from datetime import timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from pytest import approx

import loadprint as lp
from tests.reading.files import START, Read, day_of, plain, table, total

VALUES = [value for _, value in day_of()]
CLEAN = plain(day_of())
HEADER, *ROWS = CLEAN.splitlines()
GERMAN = "Zählpunkt;Datum;Uhrzeit;Verbrauch (kWh)"


def commas(text):
    return re.sub(r"(?<=[;\t]\d)\.(?=\d+$)", ",", text, flags=re.MULTILINE)


def day_row(label, first="meter,date,unit", start="m1,2024-01-15,kWh"):
    times = [(t, t + (day_of()[1][0] - START), n) for n, (t, _) in enumerate(day_of())]
    header = ",".join(label.format(t=t, e=e, n=n, m=n + 1) for t, e, n in times)
    return f"{first},{header}\n{start},{','.join(map(str, VALUES))}\n"


SAVED = {
    "titles": "Energy report\nPrinted,01/02/2024\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "\n".join('"' + line.replace(",", '", "') + '"' for line in CLEAN.splitlines()),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "trailing commas on rows": HEADER + "\n" + ",\n".join(ROWS) + ",\n",
    "upper case": CLEAN.replace(HEADER, HEADER.upper()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "newest first": "\n".join([HEADER, *ROWS[::-1]]),
    "shuffled": "\n".join([HEADER, *sorted(ROWS, key=lambda row: row[::-1])]),
    "totals": CLEAN + f"Total,,{total()}\n",
    "bare total": CLEAN + f",,{total()}\n",
    "note": CLEAN + "\nData may change, or be late, or both, at any time\n",
    "header again": "\n".join([HEADER, *ROWS[:20], HEADER, *ROWS[20:]]),
    "units row": "meter,time,usage\n,,kWh\n" + "\n".join(ROWS),
    "pandas index": table("," + HEADER, "{n},m1,{t},{v}"),
    "unit in cells": table("meter,time,usage", "m1,{t},{v} kWh"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "cp1252": commas(table(GERMAN, "m1;{t:%d.%m.%Y;%R};{v}")).encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "french": commas(table("PDL;Horodatage;Énergie soutirée (kWh)", "m1;{t:%d/%m/%Y %Hh%M};{v}")),
    "italian": commas(
        table("POD;Data;Ora;Energia attiva prelevata kWh", "m1;{t:%d/%m/%Y;%H.%M};{v}")
    ),
    "id in title": "Meter number:,m1\n" + table("time,kwh", "{t},{v}"),
    "unheaded id": table("thing,time,kwh", "m1,{t},{v}"),
    "weekday and tariff": table("id,weekday,time,band,kwh", "m1,{t:%a},{t},{t:%p},{v}"),
    "start and end": table("id,End,Start,kWh", "m1,{e},{t},{v}"),
    "utc beside local": table("id,time_utc,time_local,kWh", "m1,{e},{t},{v}"),
    "range": table("id,date,time,kwh", "m1,{t:%F},{t:%R}-{e:%R},{v}"),
    "range in stamp": table("id,time,kwh", "m1,{t:%F %R}-{e:%R},{v}"),
    "hhmm": table("id,date,time,kwh", "m1,{t:%Y%m%d},{t:%H%M},{v}"),
    "fields": table(
        "id,Year,Month,Day,Hour,Minute,kWh", "m1,{t.year},{t.month},{t.day},{t.hour},{t.minute},{v}"
    ),
    "label beside": table(HEADER + ",kind", "m1,{t},{v},Solar home"),
    "flag like a unit": table(HEADER + ",Status", "m1,{t},{v},W"),
    "whole number before": table("charge in cents,time,kwh,id", "1,{t},{v},m1"),
    "date once": re.sub(r"2024-01-15(?!,00:00)", "", table("id,date,time,kwh", "m1,{t:%F,%R},{v}")),
    "wide": table("time,m1 [kWh]", "{t},{v}"),
    "day by starts": day_row("{t:%R}"),
    "day by ends": day_row("{e:%R}"),
    "day by ranges": day_row("{t:%R} - {e:%R}"),
    "day by clock faces": day_row("{t:%I:%M %p}"),
    "day from 0": day_row("hh_{n}"),
    "day from 1": day_row("{m}"),
    "day of kwh": day_row("kWh_{m:02}", "meter,date,total", "m1,15/01/2024,24.9"),
}
STAMPS = (
    "%FT%T.000", "%FT%T+01:00", "%F %T-0500", "%F %T CET", "%Y/%m/%d %R", "%d.%m.%y %R",
    "%m/%d/%Y %I:%M:%S %p", "%d-%b-%y %R", "%d %B %Y %R", "%b %d %Y %I:%M%p", "%d%b%Y:%T",
    "%a %d/%m/%Y %R", '"%A, %B %d, %Y %I:%M %p"', "%Y%m%d%H%M", "%Y%m%dT%H%M%S", "%Y%m%d %R",
    "%d janv. %Y %R", "%Y年%m月%d日 %R",
)  # fmt: skip
SAVED |= {form: table(HEADER, f"m1,{{t:{form}}},{{v}}") for form in STAMPS}


def is_the_clean_day(got):
    assert (got.meters["meter_id"].to_list(), got.first_start) == (["m1"], START)
    assert got.import_kwh == approx(total())
    assert got.fleet.values[0] == approx(VALUES)


@pytest.mark.parametrize("name", SAVED)
def test_every_spelling_reads_as_the_clean_file(read, name):
    is_the_clean_day(read(SAVED[name]))


@pytest.mark.parametrize(
    "text", ["\n".join(ROWS), day_row("{n}").split("\n")[1]], ids=["long", "day"]
)
def test_no_header(read, text):
    is_the_clean_day(read(text, unit="kWh"))


@pytest.mark.parametrize(
    "number", [lambda s: s, lambda s: s * 1000, lambda s: round(s / 86400 + 25569, 8)]
)
def test_stamps_as_numbers(read, number):
    rows = [(number(int((t - START).total_seconds()) + 1705276800), v) for t, v in day_of()]
    is_the_clean_day(read(HEADER + "".join(f"\nm1,{t},{v}" for t, v in rows), timezone="UTC"))


@pytest.mark.parametrize("written", ["007", "'007", '="007"', '"=""007"""', " 007 "])
def test_ids_stay_text(read, write, written):
    fleet = read(plain(day_of(), written)).fleet
    assert fleet.ids.to_list() == ["007"]
    assert fleet.align(write("meter_id,label\n7,a\n007,b\n", "labels.csv"))[1].tolist() == ["b"]


@pytest.mark.parametrize(
    ("separator", "cells"),
    [
        (";", ("1.234,5", "987,5")),
        (",", ('"1,234.5"', "987.5")),
        (";", ("1 234,5", "987,5")),
        (";", ("1'234.5", "987.5")),
    ],
)
def test_thousands(read, separator, cells):
    rows = list(zip([t for t, _ in day_of()], cells, strict=False))
    assert read(table(f"time{separator}kwh", f"{{t}}{separator}{{v}}", rows)).import_kwh == 2222


def test_a_mark_that_may_be_either_is_refused(read):
    text = 'time,wh\n2024-01-15 00:00,987\n2024-01-15 01:00,"1,234"\n'
    with pytest.raises(lp.InputError, match=r"line 3: '1,234'.*--decimal"):
        read(text)
    assert read(text, decimal=".").import_kwh == approx(2.221)


def workbook(sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy hh:mm"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows, 2):
                sheet.write_row(number, 1, row)
    return file.getvalue()


def test_workbooks(read):
    notes = {"About": [["Thank you for your custom"], ["Call us"]]}
    rows = [["Date", "Time", "kWh"], *([t.date(), t.time(), v] for t, v in day_of())]
    is_the_clean_day(read(workbook(notes | {"Data": rows}), "m1.xlsx"))
    is_the_clean_day(read(workbook({"a": rows[:25], "b": rows[:1] + rows[25:]}), "m1.xlsx"))
    day = [["Date", *(t.time() for t, _ in day_of())], [START, *VALUES]]
    is_the_clean_day(read(workbook({"Data": day}), "m1.xlsx", unit="kWh"))
    assert read(workbook({"Import": rows, "Export": rows}), "m.xlsx").export_kwh == approx(total())
    two = workbook({"Shop": rows, "Flat": rows})
    assert read(two, "m.xlsx").meters["meter_id"].to_list() == ["m/Flat", "m/Shop"]
    assert read(two, "m.xlsx", sheet="Shop").meters["meter_id"].to_list() == ["m"]


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(day_of(), ["timestamp", "kwh"], orient="row").with_columns(
        meter_id=pl.lit("m1")
    )
    frame.write_parquet(tmp_path / "a[1].parquet")
    pandas = pd.DataFrame(frame.to_dict(as_series=False))
    zoned = pandas.set_index("timestamp").tz_localize("Australia/Adelaide")
    split = frame.select(
        "meter_id", "kwh", date=pl.col("timestamp").dt.date(), time=pl.col("timestamp").dt.time()
    )
    categories = frame.cast({"meter_id": pl.Categorical}), pandas.astype({"meter_id": "category"})
    for source in (
        frame,
        frame.lazy(),
        tmp_path / "a[1].parquet",
        pandas,
        zoned,
        split,
        *categories,
    ):
        is_the_clean_day(Read(source))
    is_the_clean_day(
        Read(pandas.pivot(index="timestamp", columns="meter_id", values="kwh"), unit="kWh")
    )
    assert Read(frame.with_columns(meter_id=7.0)).meter_id == "7"


def test_folders_globs_and_archives_name_meters_by_file(write, tmp_path):
    text = table("time,kwh", "{t},{v}")
    for name in ("in/north/shop.csv", "in/south/shop.csv", "in/flat.txt"):
        write(text, name)
    write("meter_id,label\nflat,home\n", "in/labels.csv")
    with zipfile.ZipFile(tmp_path / "in" / "more.zip", "w") as archive:
        archive.writestr("hall.csv", text)
        archive.writestr("gas.csv", table("time,therms", "{t},{v}"))
        archive.writestr("__MACOSX/._hall.csv", "\0")
    got = Read(tmp_path / "in")
    assert got.meters["meter_id"].to_list() == ["flat", "hall", "north/shop", "south/shop"]
    assert got.found == {"file_skipped": 2}
    assert Read(str(tmp_path / "in/*/*.csv"), meter_id="one").found == {"duplicate": 48}


def test_sections_of_one_file(read):
    def section(meter, header, value):
        return f"Meter: {meter}\n" + table(f"time,{header}", f"{{t}},{value}") + "\n"

    got = read(
        section(1, "Delivered kWh", "{v}")
        + section(1, "Received kWh", 2)
        + section(2, "Delivered kWh", 3)
    )
    assert got.meters["import_kwh"].to_list() == approx([total(), 144])
    assert got.meters["export_kwh"].to_list() == [96, 0]


def test_a_column_for_each_meter(read):
    got = read(table("Date,Town Hall,Gas Works Road,1001,Total", "{t},{v},2,3,9"), unit="kWh")
    expected = {"1001": 144, "Gas Works Road": 96, "Town Hall": total()}
    assert dict(got.meters.select("meter_id", "import_kwh").rows()) == approx(expected)


def test_a_late_number_may_settle_the_decimal_mark(read):
    values = ["5.080"] * 2399 + ["0.125"]
    rows = [f"{START + timedelta(hours=n)};{value}" for n, value in enumerate(values)]
    assert read("\n".join(["timestamp;kwh", *rows])).import_kwh == approx(2399 * 5.08 + 0.125)
