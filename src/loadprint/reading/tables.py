"""A table gives a sample, and its rows in parts that tasks read. Here for Parquet and frames."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol

import polars as pl

from loadprint.errors import InputError
from loadprint.reading.frames import as_frame
from loadprint.reading.header import NO_ROWS, Row, Sample
from loadprint.reading.sources import NoReadingsError, Source
from loadprint.reading.text import MAX_COLUMNS, TOO_WIDE

PART_READINGS = 2_000_000
_HEAD_ROWS, _TAIL_ROWS, _SAMPLE_CELLS = 600, 100, 20_000

#: Says where in its file a row of a chunk stands, such as "line 12".
Place = Callable[[int], str]
Chunk = tuple[pl.DataFrame, Place]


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
            raise NoReadingsError(NO_ROWS)
        names = unsized._collect(lambda scan: scan.head(0)).columns
        if len(names) > MAX_COLUMNS:
            raise InputError(TOO_WIDE)
        size = max(min(_HEAD_ROWS, _SAMPLE_CELLS // len(names)), 8)
        ends = unsized._collect(
            lambda scan: pl.concat(
                [scan.head(size), scan.slice(max(rows - min(size, _TAIL_ROWS), size))]
            )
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
        yield _flat(frame), lambda row: f"row {self.start + row + 1}"


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with lists, structs and objects emptied, since they cannot be text."""
    kinds = frame.schema.items()
    odd = [name for name, kind in kinds if kind.is_nested() or kind in (pl.Object, pl.Binary)]
    return frame.with_columns(pl.lit(None).alias(name) for name in odd) if odd else frame


def _as_cells(frame: pl.DataFrame) -> list[Row]:
    as_time = pl.selectors.duration().dt.total_nanoseconds().cast(pl.Time, strict=False)
    return list(_flat(frame).with_columns(as_time).cast(pl.String).fill_null("").rows())
