"""Small tables beside the readings, read with the same tolerance and kept as text."""

import os
import re
import statistics
from collections.abc import Mapping
from typing import Any

import polars as pl

from loadprint.errors import InputError
from loadprint.reading.cells import as_text
from loadprint.reading.date_order import ambiguity, possible_orders
from loadprint.reading.dates import parse_date
from loadprint.reading.frames import as_frame
from loadprint.reading.sources import MAX_WHOLE_BYTES, about, find_files, unpack
from loadprint.reading.stamps import date_and_time
from loadprint.reading.tables import TypedTable
from loadprint.reading.text import Text, cells, find_separator
from loadprint.reading.vocabulary import roles


def name_of(source: Any, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _header(rows: list[tuple[int, list[str]]]) -> tuple[int, list[str]]:
    """The header and its line. Titles have fewer cells than the table, and name no id column."""
    rows = [(line, row) for line, row in rows if any(row) and not row[0].lower().startswith("sep=")]
    if not rows:
        raise InputError("the file is empty.")
    filled = [sum(map(bool, row)) for _, row in rows]
    usual = statistics.median_high(filled)

    def merit(number: int) -> tuple[bool, ...]:
        row = rows[number][1]
        worded = filled[number] > 1 and not re.search(r"\d|:$", "".join(row[:2]))
        found = roles(" ".join(row)) if worded else frozenset()
        keyed, full = bool(found & {"point", "meter"}), filled[number] >= usual
        return keyed and full, keyed, full and (filled[number] > 1 or max(filled) == 1)

    return rows[max(range(min(len(rows), 12)), key=merit)]


def _from_text(text: Text) -> pl.DataFrame:
    head = text.head()
    separator = find_separator(text, head)
    line, names = _header(cells(head, separator))
    text.source.limit(text.tail(1)[1], MAX_WHOLE_BYTES)
    data = b"".join(text.chunks())
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, skip_lines=line, raise_if_empty=False,
            schema=dict.fromkeys(map(str, range(len(names) + 1)), pl.String),
            missing_columns="insert", extra_columns="ignore", truncate_ragged_lines=True,
        )  # fmt: skip
    except pl.exceptions.PolarsError:
        raise InputError("a quotation mark is out of place or never closed.") from None
    if (row := (frame[:, -1].str.strip_chars() != "").index_of(True)) is not None:
        raise InputError(
            f"line {line + row + 1}: the row has more than the header's {len(names)} "
            f"cells. Text with {separator!r} in it needs quotes."
        )
    headers = as_text(pl.Series(names))
    kept = {}
    for place, header in enumerate(headers):
        if header in kept:
            raise InputError(f"two columns are called {header!r}. Rename one.")
        if header is not None:
            kept[header] = frame[:, place]
    return pl.DataFrame(kept)


def read_table(source: Any) -> pl.DataFrame:
    """A CSV, XLSX or Parquet file or a frame, with every cell as text and no empty row."""
    if isinstance(source, str | os.PathLike):
        files = find_files([source])
        if files[1:] or not files[0].asked_for:
            raise InputError(f"{source}: name one file, not a folder or several.")
        first = unpack(files[0])[0]
        if first.start(4) == b"PAR1":
            return _as_text(TypedTable.whole(first), guarded=False)
        with about(first.name):
            return _as_text(_from_text(Text.of(first)), guarded=first.sheet is None)
    frame = pl.DataFrame(source, strict=False) if isinstance(source, Mapping) else as_frame(source)
    return _as_text(frame, guarded=False)


def _as_text(frame: pl.DataFrame, guarded: bool) -> pl.DataFrame:
    columns = [as_text(c, guarded).rename(c.name) for c in frame if not c.dtype.is_nested()]
    table = pl.DataFrame(columns)
    if not columns:
        return table
    table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    footer = table.height > 2 and roles(table[-1, 0] or "") == {"total"} and table[-1, 0].isalpha()
    return table.head(-1) if footer else table


def as_dates(column: pl.Series, name: str, order: str | None = None) -> pl.Series:
    """Text as dates, in the one order that suits them all."""
    texts = date_and_time(column)[0]
    distinct = set(texts.drop_nulls().unique())
    orders = [order] if order else possible_orders(distinct)
    if orders[1:]:
        raise InputError(f"{name}: {ambiguity(distinct)} Write them like 2024-03-31.")
    days = {text: parse_date(text, orders[0]) for text in distinct}
    if bad := sorted(text for text, day in days.items() if day is None):
        raise InputError(f"{name}: {bad[0]!r} in {column.name} is not a date such as 2024-03-31.")
    return (
        texts.replace_strict(days, default=None, return_dtype=pl.Int32)
        .cast(pl.Date)
        .rename(column.name)
    )


def id_column(table: pl.DataFrame) -> str:
    """The column of meter ids: the one headed so, or else the first."""

    def merit(name: str) -> tuple[bool, ...]:
        found = roles(name)
        typed = "type" in name.lower() or "class" in name.lower()
        return (
            name == "meter_id",
            *(role in found and not typed for role in ("point", "meter")),
            name.lower().endswith("id"),
        )

    return max(table.columns, key=merit)
