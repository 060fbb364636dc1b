"""Say how a table was understood, in the words of the options that would override it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from loadprint import findings
from loadprint.errors import some
from loadprint.reading.csv_tables import CsvTable
from loadprint.reading.layout import Layout
from loadprint.reading.options import ReadingOptions
from loadprint.reading.siblings import TableFile


def _unit(layout: Layout) -> str | None:
    if (place := layout.measures[-1].unit_column) is not None:
        return f"as in {layout.names[place] or 'each row'}"
    named = [each.meaning.unit.name for each in layout.measures if each.meaning.unit]
    by_channel = "as each channel says" if layout.units_in_channels else None
    return ", ".join(dict.fromkeys(named)) or by_channel or layout.unit


def describe(file: TableFile, options: ReadingOptions) -> dict[str, Any]:
    layout, table = file.layout, file.table

    def named(*places: int | None) -> list[str]:
        return [layout.names[p] or f"column {p + 1}" for p in places if p is not None]

    columns = {
        "meter": named(layout.meter),
        "time": named(*layout.timing),
        "import": [each.name for each in layout.measures if each.meaning.flow == "import"],
        "export": [each.name for each in layout.measures if each.meaning.flow == "export"],
        "channel": named(*layout.channels),
        "quality": named(*layout.qualities),
        "timezone": named(layout.zone),
        "unread": list(layout.left_out),
    }
    facts = {
        "file": file.source.name,
        "format": "sheet" if file.source.sheet else "parquet or frame",
        "layout": layout.kind,
        "columns": {role: names for role, names in columns.items() if names},
        "meter_id": layout.meter_id,
        "unit": options.unit or _unit(layout),
        "stamp": "numbered" if layout.numbered else "end" if layout.ends else "start",
        "date_order": layout.date_order,
        "year": layout.spelling.year if layout.yearless else None,
        "interval_minutes": options.minutes or layout.fixed_step or layout.step or None,
    }
    if isinstance(table, CsvTable) and not file.source.sheet:
        facts |= {"format": "csv", "encoding": table.text.encoding}
        facts |= {"separator": table.separator, "decimal": layout.decimal}
    return facts


def _remarks(file: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if "skipped" in file:
        yield "file_skipped", f"passed over because {file['skipped'].split('. ')[0].rstrip('.')}"
        return
    if unread := file.get("columns", {}).get("unread"):
        yield "columns_left_out", f"columns not read ({some(unread)})"
    if file["unit"] is None:
        yield "no_unit", "no unit is given, so figures in kWh stay empty; --unit gives one"
    if file["stamp"] == "end":
        yield "end_stamps", "stamps taken as the ends of their intervals; --stamp overrides"
    if year := file.get("year"):
        yield "no_year", f"dates have no year and were put in {year}; --year overrides"
    if file.get("header_record") is False:
        yield "no_header_record", "NEM12 with no 100 record"


def findings_of(files: Sequence[dict[str, Any]]) -> Iterator[pl.DataFrame]:
    """What a user should hear of even without running inspect."""
    said = defaultdict(list)
    for file in files:
        for remark in _remarks(file):
            said[remark].append(file["file"])
    for (code, message), names in said.items():
        yield findings.finding(code, f"{message}: {some(names, 3)}", len(names))
