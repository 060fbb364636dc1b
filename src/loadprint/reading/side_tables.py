"""Small tables beside the readings, read with the same tolerance and kept as text."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any

import polars as pl

from loadprint.errors import InputError
from loadprint.reading.cells import as_text
from loadprint.reading.date_order import ambiguity, possible_orders
from loadprint.reading.dates import parse_date
from loadprint.reading.frames import as_frame
from loadprint.reading.sources import find_files, unpack
from loadprint.reading.stamps import date_and_time
from loadprint.reading.tables import TypedTable
from loadprint.reading.text import Text, cells, find_separator
from loadprint.reading.vocabulary import roles

MAX_BYTES = 1 << 30


def name_of(source: Any, otherwise: str) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _from_text(text: Text) -> pl.DataFrame:
    name, head = text.source.name, text.head()
    separator = find_separator(text, head)
    try:
        rows = [
            (line, row)
            for line, row in cells(head, separator)
            if any(row) and not row[0].lower().startswith("sep=")
        ]
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if not rows:
        raise InputError(f"{name}: the file is empty.")
    # Titles have fewer cells than the table under them, or a blank line after them.
    filled = [sum(map(bool, row)) for _, row in rows]
    usual = Counter(filled).most_common(1)[0][0] if len(rows) > 2 else max(filled)
    full = [n for n, count in enumerate(filled) if count >= max(usual, min(2, max(filled)))]
    keyed = [
        n
        for n in range(min(len(rows), 12))
        if filled[n] > 1
        and any(
            roles(cell) & {"point", "meter", "id"}
            and not any(map(str.isdigit, cell))
            and not cell.endswith(":")
            for cell in rows[n][1]
        )
    ]
    after_gap = [n for n in keyed if n and rows[n][0] > rows[n - 1][0] + 1]
    line, names = rows[(after_gap or [n for n in keyed if n in full] or keyed or full)[0]]
    data = b""
    for chunk in text.chunks():
        data += chunk
        text.source.limit(len(data), MAX_BYTES)
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, skip_lines=line, raise_if_empty=False,
            schema=dict.fromkeys(map(str, range(len(names) + 1)), pl.String),
            missing_columns="insert", extra_columns="ignore", truncate_ragged_lines=True,
        )  # fmt: skip
    except pl.exceptions.PolarsError:
        raise InputError(f"{name}: a quotation mark is out of place or never closed.") from None
    if (row := (frame[:, -1].str.strip_chars() != "").index_of(True)) is not None:
        raise InputError(
            f"{name}, line {line + row + 1}: the row has more than the header's {len(names)} "
            f"cells. Text with {separator!r} in it needs quotes."
        )
    headers = as_text(pl.Series(names))
    kept = {}
    for place, header in enumerate(headers):
        if header in kept:
            raise InputError(f"{name}: two columns are called {header!r}. Rename one.")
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
