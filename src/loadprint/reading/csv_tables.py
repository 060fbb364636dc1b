"""CSV and its relatives as a table whose parts are ranges of bytes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import polars as pl

from loadprint.errors import InputError
from loadprint.reading import tables
from loadprint.reading.cells import unguarded
from loadprint.reading.header import NO_ROWS, Row, Sample, find_header, with_units
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.tables import Chunk, Place, Table
from loadprint.reading.text import CHUNK_BYTES, Text, cells, find_separator

_TAIL_BYTES, _TAIL_ROWS = 4096, 4


def _used_width(row: Row) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _all_names(names: Row, body: Sequence[Row]) -> Row:
    """A name for every column of the rows, perhaps empty."""
    usual = sorted(map(len, body))[len(body) // 2]
    if names and usual > len(names):
        # R numbers its rows, and gives the header no cell for that.
        numbered = enumerate(body[:50], 1)
        if body[1:] and all(row[0] == str(n) and len(row) > len(names) for n, row in numbered):
            return ["", *names]
        # A separator at the end of every line makes a column, but a stray cell must not.
        if any(_used_width(row) > len(names) for row in body):
            return names
    return [*names, *[""] * (usual - len(names))]


@dataclass(frozen=True)
class CsvTable:
    text: Text
    separator: str
    width: int
    top_lines: int  # titles and header
    top_bytes: int
    row_bytes: float
    start: int
    stop: int
    chunk_bytes: int = 0

    @classmethod
    def open(cls, text: Text, head: bytes, options: ReadingOptions) -> tuple["CsvTable", Sample]:
        separator = options.separator or find_separator(text, head)
        numbered = cells(head, separator)
        rows: list[Row] = [row for _, row in numbered]
        if options.header_line is None:
            header, first = find_header(rows)
        else:
            first = sum(line <= options.header_line for line, _ in numbered)
            header = first - 1 if first else None
        names: Row = [] if header is None else [unguarded(name) for name in rows[header]]
        if names and rows[first:] and (joined := with_units(names, rows[first])):
            names, first = joined, first + 1
        if not (body := list(filter(any, rows[first:]))):
            raise NoReadingsError(NO_ROWS)
        names = _all_names(names, body)

        def fitted(rows: Sequence[Row]) -> list[Row]:
            size = len(names)
            return [row if len(row) == size else [*row, *[""] * size][:size] for row in rows]

        row_bytes = len(head) / len(rows)
        tail, length = text.tail(max(_TAIL_BYTES, int(_TAIL_ROWS * row_bytes)))
        last = [] if length <= len(head) + 3 else [row for _, row in cells(tail, separator)]
        titles = list(filter(any, rows[: first if header is None else header]))
        sample = Sample(tuple(names), fitted(body), fitted(last), titles)
        if text.seekable and length > CHUNK_BYTES:  # the first rows may be the emptiest
            middle = b"".join(text.chunks(length // 2, length // 2 + len(head)))
            row_bytes = max(row_bytes, len(middle) / (middle.count(b"\n") + 1))
        lines = numbered[first - 1][0] if first else 0
        top = len(head) - len(head.split(b"\n", lines)[-1])
        return cls(text, separator, len(names), lines, top, row_bytes, 0, length), sample

    @property
    def rows(self) -> int:
        return int((self.stop - self.start) / self.row_bytes) + 1

    @property
    def one_chunk(self) -> bool:
        return self.stop - self.start <= self.chunk_bytes

    def parts(self, per_row: int) -> list[Table]:
        size = min(CHUNK_BYTES, int(tables.PART_READINGS / per_row * self.row_bytes))
        size = max(size, 2 * self.top_bytes, 1)  # the first chunk must hold the titles
        edges = [*range(0, self.stop, size), self.stop] if self.text.seekable else [0, self.stop]
        return [replace(self, start=a, stop=b, chunk_bytes=size) for a, b in pairwise(edges)]

    def chunks(self, numeric: Sequence[int] = ()) -> Iterator[Chunk]:
        for number, data in enumerate(self._bytes()):
            skip = 0 if self.start or number else self.top_lines
            place = partial(self._place, number, skip)
            yield self._parse(data, skip, numeric, place), place

    def _bytes(self) -> Iterator[bytes]:
        stop = self.stop if self.text.seekable else None
        return self.text.chunks(self.start, stop, self.chunk_bytes)

    def _place(self, chunk: int, skip: int, row: int) -> str:
        """Count lines only now that there is something to refuse."""
        own = self._bytes()
        earlier = chain(self.text.chunks(0, self.start) if self.start else (), islice(own, chunk))
        line, quoted = sum(data.count(b"\n") for data in earlier) + skip, False
        for text in next(own).split(b"\n")[skip:]:
            line += 1
            if not quoted and (row := row - 1) < 0:
                break
            quoted ^= text.count(b'"') % 2 == 1  # a quoted cell may hold line ends
        return f"line {line}"

    def _parse(self, data: bytes, skip: int, numeric: Sequence[int], place: Place) -> pl.DataFrame:
        def read(width: int, floats: Sequence[int] = (), **more: Any) -> pl.DataFrame:
            kinds = dict.fromkeys(range(width), pl.String) | dict.fromkeys(floats, pl.Float64)
            return pl.read_csv(
                data,
                has_header=False,
                separator=self.separator,
                quote_char='"' if b'"' in data else None,
                schema={str(column): kind for column, kind in kinds.items()},
                skip_lines=skip,
                missing_columns="insert",
                raise_if_empty=False,
                **more,
            )

        try:
            return read(self.width, numeric)
        except pl.exceptions.PolarsError:
            pass  # all as text, then, to find what is odd
        try:
            frame = read(self.width + 2, truncate_ragged_lines=True, extra_columns="ignore")
        except pl.exceptions.PolarsError:
            lines = data.split(b"\n")[skip:]
            row = next((n for n, line in enumerate(lines) if line.count(b'"') % 2), 0)
            raise InputError(
                f"{place(row)}: a quotation mark is out of place or never closed."
            ) from None
        # Notes under a table may be of any width, but a row with a number in it may not.
        spilled = pl.any_horizontal(pl.nth(-2, -1).str.strip_chars() != "")
        numbers = pl.any_horizontal(pl.all().str.contains(r"^\s*[-+]?[\d.,]+\s*$"))
        if (long := frame.select(spilled & numbers).to_series().index_of(True)) is not None:
            raise InputError(
                f"{place(long)}: the row has more than the header's {self.width} cells. A number "
                f"or text with {self.separator!r} in it needs quotes."
            )
        return frame[:, : self.width]
