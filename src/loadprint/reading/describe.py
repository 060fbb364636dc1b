"""Say how a table was understood, in the words of the options that would override it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from loadprint import findings
from loadprint.errors import some
from loadprint.reading.layout import Layout
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import Source
from loadprint.reading.tables import CsvTable, Table


def _unit(layout: Layout, options: ReadingOptions) -> str | None:
    first = layout.measures[-1]
    if options.unit is None and first.unit_column is not None:
        return f"as in {layout.names[first.unit_column] or 'each row'}"
    named = [each.meaning.unit.name for each in layout.measures if each.meaning.unit]
    by_channel = "as each channel says" if layout.units_in_channels else None
    return options.unit or ", ".join(dict.fromkeys(named)) or by_channel or layout.unit


def describe(
    source: Source, table: Table, layout: Layout, options: ReadingOptions
) -> dict[str, Any]:
    def named(places: Sequence[int | None]) -> list[str]:
        return [layout.names[p] or f"column {p + 1}" for p in places if p is not None]

    def values(flow: str) -> list[str]:
        return [each.name for each in layout.measures if each.meaning.flow == flow]

    text = isinstance(table, CsvTable) and source.sheet is None
    numbered = layout.period is not None or (layout.slots and layout.periods.first == 0)
    slot = layout.slots[1] - layout.slots[0] if layout.slots else None
    columns = {
        "meter": named([layout.meter]),
        "time": named([*layout.clock.date, *layout.clock.time, layout.period]),
        "import": values("import"),
        "export": values("export"),
        "channel": named(layout.channels),
        "quality": named(layout.qualities),
        "timezone": named([layout.zone]),
        "left_out": list(layout.left_out),
    }
    return {
        "file": source.name,
        "format": "csv" if text else "sheet" if source.sheet else "parquet or frame",
        "layout": layout.kind,
        "columns": {role: names for role, names in columns.items() if names},
        "meter_id": layout.meter_id,
        "unit": _unit(layout, options),
        "stamp": "numbered" if numbered else "end" if layout.ends else "start",
        "date_order": layout.date_order,
        "year": layout.spelling.year if layout.yearless else None,
        "interval_minutes": options.minutes or slot or layout.step or None,
        "encoding": table.text.encoding if text and isinstance(table, CsvTable) else None,
        "separator": table.separator if text else None,
        "decimal": layout.decimal if text else None,
    }


def findings_of(files: Sequence[dict[str, Any]]) -> Iterator[pl.DataFrame]:
    """What a user should hear of even without running inspect."""
    said = defaultdict(list)
    for file in files:
        if "skipped" in file:
            said[
                "file_skipped", f"passed over because {file['skipped'].split('. ')[0].rstrip('.')}"
            ].append(file["file"])
            continue
        notes = {
            ("columns_left_out", f"columns not read ({some(file.get('columns', {}).get('left_out', []))})"): "left_out" in file.get("columns", {}),
            ("no_unit", "no unit is given, so figures in kWh stay empty until --unit is"): file["unit"] is None,
            ("end_stamps", "stamps taken as the ends of their intervals; --stamp overrides"): file["stamp"] == "end",
            ("no_year", f"dates have no year and were put in {file.get('year')}; --year overrides"): file.get("year"),
            ("no_header_record", "NEM12 with no 100 record"): file.get("header_record") is False,
        }  # fmt: skip
        for note in filter(notes.get, notes):
            said[note].append(file["file"])
    for (code, message), names in said.items():
        yield findings.finding(code, f"{message}: {some(names, 3)}", len(names))
