"""CSV, Parquet and frames behind one face: a sample, and the rows in parts that tasks read."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, Protocol

import polars as pl

from loadprint.errors import InputError
from loadprint.reading import text as texts
from loadprint.reading.cells import as_text
from loadprint.reading.header import Row, Sample, find_header, with_units
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError, Source
from loadprint.reading.text import Text, cells, find_separator

PART_READINGS = 1_000_000
_SAMPLE_ROWS, _SAMPLE_CELLS = 1500, 40_000

#: A chunk of rows, its columns in the table's order, and the words for where a row of it stands.
Chunk = tuple[pl.DataFrame, Callable[[int], str]]


class Table(Protocol):
    @property
    def separator(self) -> str: ...

    @property
    def rows(self) -> int:
        """How many rows there are, roughly."""

    @property
    def one_chunk(self) -> bool: ...

    def parts(self, per_row: int) -> list["Table"]:
        """Tables of about ``PART_READINGS`` each, given the readings in a row."""

    def chunks(self, numeric: Sequence[int] = ()) -> Iterator[Chunk]:
        """All rows. The ``numeric`` columns may come as floats, where every cell is a plain one."""


@dataclass(frozen=True)
class CsvTable:
    text: Text
    separator: str
    width: int
    skipped_lines: int  # titles and header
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
        names: Row = [] if header is None else rows[header]
        if header is not None and rows[first:]:
            names, joined = with_units(names, rows[first])
            first += joined
        tail, length = text.tail(len(head))
        last: list[Row] = (
            [row for _, row in cells(tail, separator)] if length > len(head) + 3 else []
        )
        body = [row for row in rows[first:] if any(row)]
        if not body:
            raise NoReadingsError("there are no readings, at most a header.")
        # A separator at the end of every line makes a column, but a stray cell must not.
        width = max(len(names), sorted(map(len, body))[len(body) // 2])
        if names and not _is_index(names, body):
            width = max(len(names), min(width, 1 + max(len(_trim(row)) for row in body[:1])))
            width = len(names) if any(any(row[len(names) :]) for row in body) else width
        elif names:
            names = ["", *names]

        def fitted(row: Row) -> Row:
            return [*row, *[""] * (width - len(row))][:width]

        sample = Sample(
            tuple(as_text(pl.Series(fitted(names), dtype=pl.String)).fill_null("")),
            [fitted(row) for row in body],
            [fitted(row) for row in last[-len(body) :] if any(row)],
            [row for row in rows[: first if header is None else header] if any(row)],
        )
        skipped = numbered[first - 1][0] if first else 0
        return cls(text, separator, width, skipped, len(head) / len(rows), 0, length), sample

    @property
    def rows(self) -> int:
        return int((self.stop - self.start) / self.row_bytes) + 1

    @property
    def one_chunk(self) -> bool:
        return self.stop - self.start <= self.chunk_bytes

    def parts(self, per_row: int) -> list[Table]:
        size = min(texts.CHUNK_BYTES, int(PART_READINGS / per_row * self.row_bytes))
        if self.stop > size:  # the first part must hold the titles
            size = max(
                size, 2 * len(b"\n".join(self.text.head().split(b"\n")[: self.skipped_lines + 1]))
            )
        edges = [0, self.stop]
        if self.text.cuttable and self.text.source.plain:
            edges = [*range(0, self.stop, size), self.stop]
        fixed = (self.text, self.separator, self.width, self.skipped_lines, self.row_bytes)
        return [CsvTable(*fixed, start, stop, size) for start, stop in pairwise(edges)]

    def chunks(self, numeric: Sequence[int] = ()) -> Iterator[Chunk]:
        for number, data in enumerate(self._bytes()):
            skip = 0 if self.start or number else self.skipped_lines

            def place(row: int, number: int = number, skip: int = skip, data: bytes = data) -> str:
                return (
                    f"line {self._lines_before(number) + _line_of(data, skip, row, self.separator)}"
                )

            yield self._parse(data, skip, numeric, place), place

    def _bytes(self) -> Iterator[bytes]:
        stop = self.stop if self.text.cuttable and self.text.source.plain else None
        return self.text.chunks(self.start, stop, self.chunk_bytes)

    def _lines_before(self, chunk: int) -> int:
        earlier = [self.text.chunks(0, self.start)] if self.start else []
        return sum(
            d.count(b"\n") for data in [*earlier, islice(self._bytes(), chunk)] for d in data
        )

    def _parse(
        self, data: bytes, skip: int, numeric: Sequence[int], place: Callable[[int], str]
    ) -> pl.DataFrame:
        def read(width: int, floats: Sequence[int] = (), **more: Any) -> pl.DataFrame:
            schema = dict.fromkeys(map(str, range(width)), pl.String) | dict.fromkeys(
                map(str, floats), pl.Float64
            )
            more.setdefault("quote_char", '"' if b'"' in data else None)
            return pl.read_csv(
                data, has_header=False, separator=self.separator, schema=schema, skip_lines=skip,
                missing_columns="insert", raise_if_empty=False, **more,
            )  # fmt: skip

        try:
            return read(self.width, numeric)
        except pl.exceptions.PolarsError:
            pass
        try:
            frame = read(self.width + 2, truncate_ragged_lines=True, extra_columns="ignore")
        except pl.exceptions.PolarsError:
            lines = data.split(b"\n")[skip:]
            row = next((n for n, line in enumerate(lines) if line.count(b'"') % 2), 0)
            raise InputError(
                f"{self.text.source.name}, {place(row)}: a quotation mark is out of place or never closed."
            ) from None
        spilled = pl.any_horizontal(pl.nth(-2, -1).str.strip_chars() != "")
        if (extra := frame.select(spilled).to_series().index_of(True)) is not None:
            # Notes under a table may be any width, but they hold no stamp of their own.
            if (
                not frame.select(
                    spilled & pl.any_horizontal(pl.all().str.contains(r"^\s*[-+]?[\d.,]+\s*$"))
                )
                .to_series()
                .any()
            ):
                return frame[:, : self.width]
            raise InputError(
                f"{self.text.source.name}, {place(extra)}: the row has more than the header's "
                f"{self.width} cells. A number or text with {self.separator!r} in it needs quotes."
            )
        return frame[:, : self.width]


def _trim(row: Row) -> Row:
    return row[: max((place + 1 for place, cell in enumerate(row) if cell), default=0)]


def _is_index(names: Row, body: Sequence[Row]) -> bool:
    """Whether rows start with a row number that the header has no cell for, as R writes them."""
    return len(body) > 1 and all(
        len(_trim(row)) == len(names) + 1 and row[0] == str(n) for n, row in enumerate(body[:50], 1)
    )


def _line_of(data: bytes, skip: int, row: int, separator: str) -> int:
    """The line of a chunk on which a row starts; a quoted cell may hold line ends."""
    if b'"' not in data:
        return skip + row + 1
    line, quoted = skip, False
    for text in data.split(b"\n")[skip:]:
        line += 1
        if not quoted and (row := row - 1) < 0:
            break
        quoted ^= text.count(b'"') % 2 == 1
    return line


@dataclass(frozen=True)
class TypedTable:
    """A Parquet file or a frame."""

    name: str
    content: Source | pl.DataFrame
    start: int
    rows: int
    separator = ","
    one_chunk = True

    @classmethod
    def open(cls, name: str, content: Any) -> tuple["TypedTable", Sample]:
        if not isinstance(content, Source):
            content = as_frame(content)
        unsized = cls(name, content, 0, 0)
        rows = unsized._collect(lambda scan: scan.select(pl.len())).item()
        if not rows:
            raise NoReadingsError("there are no readings, at most a header.")
        names = unsized._collect(lambda scan: scan.head(0)).columns
        if len(names) > texts.MAX_COLUMNS:
            raise InputError(texts.TOO_WIDE)
        size = max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(names)), 8)
        ends = unsized._collect(
            lambda scan: pl.concat([scan.head(size), scan.slice(max(rows - size, size), size)])
        )
        text = _as_cells(ends)
        return cls(name, content, 0, rows), Sample(tuple(names), text[:size], text[size:], [])

    @classmethod
    def whole(cls, source: Source) -> pl.DataFrame:
        return cls(source.name, source, 0, 0)._collect(lambda scan: scan)

    def _collect(self, query: Callable[[pl.LazyFrame], pl.LazyFrame]) -> pl.DataFrame:
        if isinstance(self.content, pl.DataFrame):
            return query(self.content.lazy()).collect()
        file = self.content.path if self.content.plain else io.BytesIO(self.content.whole())
        try:
            return query(pl.scan_parquet(file, glob=False)).collect()
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            cause = str(error).splitlines()[0]
            raise InputError(f"{self.name}: the Parquet file is damaged ({cause}).") from None

    def parts(self, per_row: int) -> list[Table]:
        count = -(-self.rows * per_row // PART_READINGS)
        edges = sorted({self.rows * part // count for part in range(count + 1)})
        held = self.content
        return [
            TypedTable(self.name, held[a:b] if isinstance(held, pl.DataFrame) else held, a, b - a)
            for a, b in pairwise(edges)
        ]

    def chunks(self, numeric: Sequence[int] = ()) -> Iterator[Chunk]:
        frame = self.content
        if not isinstance(frame, pl.DataFrame):
            frame = self._collect(lambda scan: scan.slice(self.start, self.rows))
        yield frame, lambda row: f"row {self.start + row + 1}"


def _as_cells(frame: pl.DataFrame) -> list[Row]:
    nested = [
        name
        for name, kind in frame.schema.items()
        if kind.is_nested() or kind in (pl.Object, pl.Binary)
    ]
    frame = frame.with_columns(
        pl.selectors.duration()
        .dt.total_minutes()
        .cast(pl.Int64)
        .mul(60_000_000_000)
        .cast(pl.Time, strict=False),
        *(pl.lit(None).alias(name) for name in nested),
    )
    return list(frame.cast(pl.String).fill_null("").rows())


def as_frame(table: Any) -> pl.DataFrame:
    """A polars frame from a polars or pandas one, whose index is kept if it means something."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame | pandas.Series):
        raise InputError(
            f"expected a path, or a polars or pandas frame, not {type(table).__name__}."
        )
    table = table.to_frame() if isinstance(table, pandas.Series) else table
    plain = table.index.nlevels == 1 and table.index.name is None and table.index.dtype.kind == "i"
    table = table.reset_index(drop=plain, allow_duplicates=True).rename(columns=str)
    if table.columns.has_duplicates:
        raise InputError("two columns of the frame have the same name. Rename one.")
    columns = []
    for name, column in table.items():
        # Through NumPy, since polars' own route needs pyarrow.
        zone = getattr(column.dtype, "tz", None)
        if column.dtype.kind == "M":
            naive = column.dt.tz_convert("UTC").dt.tz_localize(None) if zone else column
            series = pl.Series(name, naive.to_numpy("datetime64[ms]"))
            if zone:
                lead = (column.dt.tz_localize(None) - naive).to_numpy("timedelta64[ms]")
                series = _zoned(series, str(zone), pl.Series(lead))
        elif column.dtype.kind in "fm" or (column.dtype.kind in "iub" and not column.hasnans):
            series = pl.Series(name, column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
        else:
            codes, distinct = column.factorize()
            series = pl.Series(name, [*map(str, distinct), None], pl.String).gather(codes)
        columns.append(series)
    return pl.DataFrame(columns)


def _zoned(utc: pl.Series, zone: str, lead: pl.Series) -> pl.Series:
    try:
        return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    except pl.exceptions.PolarsError:  # a bare offset, which only pandas can carry
        return (utc + lead).rename(utc.name)
