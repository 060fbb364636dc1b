"""Columns of stamps as minutes since 1970. Only distinct dates and times are parsed in Python."""

import re
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.reading.cells import trimmed
from loadprint.reading.dates import FIRST_YEAR, LAST_YEAR, STAMP_PARTS, parse_date, parse_time
from loadprint.reading.day_runs import day_runs
from loadprint.reading.zones import DAY, EPOCH

NONE = np.iinfo(np.int32).min  # a stamp that cannot be read, or an offset or end not given
EARLIEST = (date(FIRST_YEAR, 1, 1) - EPOCH).days * DAY
LATEST = (date(LAST_YEAR + 1, 1, 1) - EPOCH).days * DAY
_COMPACT = r"^((?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d)[T _]?([0-2]\d)(\d\d)?(\d\d)?(Z|[+-]\d{4})?$"
#: Stamps that could as well be ids or values: 20240131, seconds since 1970, a sheet's day count.
NUMERIC_STAMP = re.compile(
    rf"{_COMPACT}|^(?:(?:19|20)\d\d[01]\d[0-3]\d|1\d{{9}}(?:\d{{3}})?(?:\.\d+)?|[345]\d{{4}}(?:[.,]\d+)?)$"
)
_SHEET_EPOCH = (EPOCH - date(1899, 12, 30)).days


@dataclass(frozen=True)
class Spelling:
    """How a file writes its stamps."""

    order: str = "dmy"
    year: int = 2000  # for dates that have none
    ranges: bool = False


class Stamps(NamedTuple):
    minutes: Ints  # on the clock as written
    offsets: Ints | None = None
    ends: Ints | None = None  # minutes of the day

    @property
    def unread(self) -> Bools:
        return self.minutes == NONE

    def take(self, rows: Ints) -> "Stamps":
        offsets, ends = (None if part is None else part[rows] for part in self[1:])
        return Stamps(self.minutes[rows], offsets, ends)


def factorise(column: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct cells as text, null among them, and which one each row holds."""
    if column.dtype == pl.String:
        names = pl.Categories.random()
        coded = column.cast(pl.Categorical(names))  # the names last only as long as this does
        distinct = names.to_series()
        codes = coded.to_physical().fill_null(len(distinct)).to_numpy()
        return distinct.extend_constant(None, 1), codes
    if column.dtype in (pl.Categorical, pl.Enum, pl.Null):
        return factorise(column.cast(pl.String))
    distinct = column.unique().sort()
    return distinct.cast(pl.String), distinct.search_sorted(column).to_numpy()


def date_and_time(stamps: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Cut stamps into their dates and their times, which are null if there are none."""
    text = trimmed(stamps).str.strip_prefix("'").rename("text")
    if text.str.contains(r"^\d{5}").any():
        text = text.to_frame().select(_numbers_spelled_out(pl.col("text"))).to_series()
    parts = text.str.extract_groups(STAMP_PARTS).struct
    return parts.field("1").fill_null(text), parts.field("2")


def _numbers_spelled_out(text: pl.Expr) -> pl.Expr:
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)

    def written(milliseconds: pl.Expr, zone: str = "") -> pl.Expr:
        within = milliseconds.clip(0, LATEST * 60_000).round().cast(pl.Int64, strict=False)
        return (within + 500).cast(pl.Datetime("ms")).dt.to_string(f"%F %T{zone}")

    compact = text.str.replace(_COMPACT, "$1 $2:$3:$4$5").str.replace_all(r":(\D|$)", ":00$1")
    return (
        pl.when(text.str.contains(_COMPACT)).then(compact.str.replace(r":(\D|$)", ":00$1"))
        .when(number.is_between(1e9, 2e9)).then(written(number * 1000, "Z"))
        .when(number.is_between(1e12, 2e12)).then(written(number, "Z"))
        .when(number.is_between(3e4, 6e4)).then(written((number - _SHEET_EPOCH) * 86_400_000))
        .otherwise(text)
    )  # fmt: skip


def _times(column: pl.Series, ranges: bool, blank: int) -> Stamps:
    distinct, codes = factorise(column)
    table = np.full((3, len(distinct)), NONE, np.int32)
    for place, text in enumerate(trimmed(distinct)):
        if not text:
            table[0, place] = blank
        elif time := parse_time(text, ranges):
            table[:, place] = [NONE if field is None else field for field in time]
    offsets, ends = (row[codes] if (row != NONE).any() else None for row in table[1:])
    return Stamps(table[0][codes], offsets, ends)


def read_times(column: pl.Series, spelling: Spelling) -> Stamps:
    """A column of times of day."""
    if column.dtype.is_integer():
        column = column.cast(pl.String)
    if column.dtype == pl.Duration:
        return Stamps(column.dt.total_minutes().fill_null(NONE).cast(pl.Int32).to_numpy())
    if column.dtype == pl.String and column.str.contains(r"^\d\d?$").any():
        column = column.str.zfill(4)  # 30 is 00:30 where times are numbers
    return _times(column, spelling.ranges, NONE)


def _typed(column: pl.Series) -> Stamps:
    """Dates and datetimes; one with a zone gives its wall clock and offset."""
    if not isinstance(kind := column.dtype, pl.Datetime):
        return _typed(column.cast(pl.Datetime("ms")))
    per_minute = {"ms": 60_000, "us": 60_000_000, "ns": 60_000_000_000}[kind.time_unit]
    ticks = column.to_physical()
    minutes = np.empty(len(column), np.int32)
    done = 0
    # Chunk by chunk, as the reader made them: joining them first would copy all once more.
    for chunk in ticks.fill_null(0).get_chunks():
        rounded = chunk.to_numpy() + per_minute // 2
        rounded //= per_minute
        if len(rounded) and not EARLIEST <= rounded.min() <= rounded.max() < LATEST:
            rounded[(rounded < EARLIEST) | (rounded >= LATEST)] = NONE
        minutes[done : done + len(rounded)] = rounded
        done += len(rounded)
    if column.has_nulls():
        minutes[column.is_null().to_numpy()] = NONE
    if kind.time_zone is None:
        return Stamps(minutes)
    lead = (column.dt.base_utc_offset() + column.dt.dst_offset()).dt.total_minutes()
    offsets = lead.fill_null(0).cast(pl.Int32).to_numpy()
    return Stamps(np.where(minutes == NONE, minutes, minutes + offsets), offsets)


def _spelled(column: pl.Series, spelling: Spelling) -> Stamps:
    distinct, codes = factorise(column)
    dates, times = date_and_time(distinct)
    dates, which = factorise(dates)
    days = [parse_date(text, spelling.order, spelling.year) if text else None for text in dates]
    midnights = np.array([NONE if day is None else day * DAY for day in days])[which]
    clock = _times(times, spelling.ranges, 0)
    minutes = midnights + clock.minutes
    minutes[(clock.minutes == NONE) | (midnights < EARLIEST) | (midnights >= LATEST)] = NONE
    return clock._replace(minutes=minutes.astype(np.int32)).take(codes)


def _fixed_format(example: str, order: str) -> str | None:
    """A format for polars' fast parser, if stamps are as plain as 2024-01-31 00:30."""
    match = re.fullmatch(
        r"(?:\d{4}([-/])\d\d\1\d\d|\d\d([-/.])\d\d\2\d{4})([ T])\d\d:\d\d(:\d\d(\.0{3,9})?)?",
        example,
    )
    if match is None or (order == "ymd" and not match[1]):
        return None
    fields = "Ymd" if match[1] else order.replace("y", "Y")
    day = (match[1] or match[2]).join(f"%{field}" for field in fields)
    return f"{day}{match[3]}%H:%M{':%S' if match[4] else ''}{match[5] or ''}"


def _every_row(text: pl.Series, example: str, spelling: Spelling) -> Stamps:
    if not (form := _fixed_format(example, spelling.order)):
        return _spelled(text, spelling)
    stamps = _typed(text.str.to_datetime(form, time_unit="ms", strict=False, cache=False))
    if len(odd := np.flatnonzero(stamps.unread)):
        rest = _spelled(text.gather(odd), spelling)
        if rest.offsets is not None or rest.ends is not None:
            return _spelled(text, spelling)
        stamps.minutes[odd] = rest.minutes
    return stamps


def read_stamps(column: pl.Series, spelling: Spelling) -> Stamps:
    """A column of dates, with or without times."""
    if column.dtype in (pl.Date, pl.Datetime):
        return _typed(column)
    middle = column[len(column) // 2] if len(column) else None
    if not isinstance(middle, str):
        return _spelled(column, spelling)
    text = column.cast(pl.String)
    if (runs := day_runs(text, middle)) is None:
        return _every_row(text, middle, spelling)
    heads = _every_row(text.gather(runs.starts), middle, spelling)
    if heads.ends is not None or heads.unread.any():
        return _every_row(text, middle, spelling)
    offsets = None if heads.offsets is None else np.repeat(heads.offsets, runs.sizes)
    return Stamps(runs.minutes(heads.minutes), offsets)
