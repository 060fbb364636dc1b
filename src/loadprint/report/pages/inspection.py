"""The report of ``inspect``."""

import os
from itertools import takewhile
from typing import Any

import polars as pl

from loadprint.errors import some
from loadprint.fleet.fleet import MIN_DAYS
from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.evidence import gather
from loadprint.report.page import Card, Column, Headline, Page, writing
from loadprint.report.plots.meters import heat_map_figure, usable_days_figure
from loadprint.report.wording import count, energy, period, sentence
from loadprint.workflows.inspect import Inspection

MOST_CARDS = 8
_FILES = [
    Column("file", "File"),
    Column("layout", "Read as"),
    Column("unit", "Unit"),
    Column("stamp", "Stamps"),
    Column("columns", "Columns"),
    Column("skipped", "Skipped because"),
]
_FACTS = [
    Column("interval_minutes", "Step, minutes", "d"),
    Column("usable_days", "Usable days", ","),
    Column("import_kwh", "Import, kWh", ",.1f"),
    Column("export_kwh", "Export, kWh", ",.1f"),
]


def _joined(file: dict[str, Any], *names: str) -> str | None:
    return ", ".join(str(file[name]) for name in names if file.get(name)) or None


def _file_table(files: list[dict[str, Any]]) -> pl.DataFrame:
    # The folder that all files share is the author's business, not the reader's.
    folders = zip(*(file["file"].split(os.sep)[:-1] for file in files), strict=False)  # noqa: PTH206
    shared = sum(len(names[0]) + 1 for names in takewhile(lambda n: len(set(n)) == 1, folders))
    rows = [
        (
            file["file"][shared:],
            _joined(file, "format", "layout"),
            None if "skipped" in file else file["unit"] or "unknown",
            _joined(file, "stamp", "date_order", "timezone"),
            "; ".join(
                f"{role.replace('_', ' ')}: {some(names, 3)}"
                for role, names in file.get("columns", {}).items()
            )
            or None,
            file.get("skipped"),
        )
        for file in files
    ]
    return pl.DataFrame(rows, {column.name: pl.String for column in _FILES}, orient="row")


def _add_findings(page: Page, found: pl.DataFrame) -> None:
    kinds = found.group_by("code", "message").agg(
        pl.col("count").sum(), meters=pl.col("meter_id").drop_nulls().n_unique().replace(0, None)
    )
    kinds = kinds.sort("meters", "code", "message", descending=[True, False, False])
    for _, message, times, meters in kinds.head(4).rows():
        where = f" ({times:,}, in {count(meters, 'meter')})" if meters else ""
        page.points.append(sentence(message + where))
    page.section("Findings", "All that was repaired, set aside or worth a second look.")
    columns = [Column("code", "Finding"), Column("message", "Meaning")]
    page.table(kinds, [*columns, Column("count", "Times", ","), Column("meters", "Meters", ",")])


def _add_pictures(page: Page, meters: pl.DataFrame, readings: Readings) -> None:
    usable = meters.filter(pl.col("usable_days") > 0)
    lost = (pl.col("last_start") - pl.col("first_start")).dt.total_days() - pl.col("usable_days")
    shown = usable.sort(lost, descending=True, maintain_order=True).head(MOST_CARDS)
    evidence = gather(readings, meter_ids=shown["meter_id"])
    if usable.height > 1:
        page.section("When there is data")
        caption = "The number of meters with a usable day, by date."
        page.plot(usable_days_figure(evidence.usable), caption)
    page.section(
        "Heat maps",
        "Load by date and hour, with grey for days left out. A wrong clock or unit shows at a "
        "glance. Meters that lost most days come first.",
    )
    cards = (
        Card.of(f"Meter {name}", row, _FACTS, [], heat_map_figure(evidence.meters[name].regrid(24)))
        for row in shown.iter_rows(named=True)
        if (name := row["meter_id"]) in evidence.meters
    )
    page.cards(cards, usable.height, "Heat maps are drawn for {} meters")


def inspection_report(path: PathLike, inspection: Inspection, readings: Readings) -> None:
    """Write the report on what ``inspect`` returned."""
    codes = inspection.findings.group_by("meter_id").agg(
        pl.col("code").unique().sort().str.join(", ")
    )
    meters = inspection.meters.join(codes, "meter_id", "left", maintain_order="left")
    enough = (meters["usable_days"] >= MIN_DAYS).sum()
    with writing(path, "What the readings hold") as page:
        span = period(meters["first_start"], meters["last_start"])
        page.lede = f"A check of the data of {count(meters.height, 'meter')}{span}."
        page.headlines = [
            Headline(f"{meters.height:,}", "meters"),
            Headline(f"{enough:,}", "with enough data to classify"),
            Headline(f"{meters['usable_days'].sum():,}", "usable days"),
        ]
        if meters["import_kwh"].count():
            page.headlines.append(Headline(energy(meters["import_kwh"].sum()), "imported"))
        page.points.append(
            f"Too short to classify, with under {MIN_DAYS} usable days: "
            f"{count(meters.height - enough, 'meter')}."
            if enough < meters.height
            else f"Every meter has the {MIN_DAYS} usable days that it takes to classify it."
        )
        if unknown := meters["import_kwh"].null_count():
            page.points.append(
                f"No unit is known for {count(unknown, 'meter')}, left out of the total."
            )
        if inspection.findings.height:
            _add_findings(page, inspection.findings)
        else:
            page.points.append("Nothing had to be repaired or set aside.")
        if inspection.files:
            page.section(
                "How the files were read",
                "Stamps mark the start or the end of an interval, or number the day's intervals.",
            )
            page.table(_file_table(inspection.files), _FILES)
        if meters["usable_days"].sum():
            _add_pictures(page, meters, readings)
        page.section("Every meter", "Totals are as read, before any gap is filled.")
        dated = meters.with_columns(pl.col("first_start", "last_start").dt.date())
        columns = [
            Column("meter_id", "Meter"),
            Column("first_start", "From"),
            Column("last_start", "To"),
        ]
        page.table(dated, [*columns, *_FACTS, Column("code", "Findings")], "meters")
