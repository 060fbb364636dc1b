"""NEM12, the interval data file of Australia's market (AEMO's Meter Data File Format).

A 200 record opens a channel, each 300 record is one of its days, and 400 records give the quality
of stretches of the day before them. Times are market time, ten hours ahead of UTC all year.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint.arrays import Floats, Ints, offsets_of, ranges
from loadprint.errors import InputError
from loadprint.reading.block import SERIES, Block
from loadprint.reading.cells import LARGEST, BadCellError, to_numbers
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.stamps import Spelling, read_stamps
from loadprint.reading.text import Text, find_separator
from loadprint.reading.vocabulary import UNITS
from loadprint.reading.zones import DAY

_MARKET_TIME = 600
_CHUNK_BYTES = 4 << 20
_NEXT = rb'"? *[,;\t|] *"?'
_HEADER = re.compile(rb'(?im)^"?100' + _NEXT + rb"NEM(1[23])")
_CHANNEL = re.compile(rb'(?m)^"?200' + _NEXT + rb"(\w+)" + _NEXT + rb"(?=[A-Za-z,;\t|])")
_DAY_RECORD = re.compile(rb'(?m)^"?300' + _NEXT + rb"\d{8}")
# By a suffix's first letter. A and D are averaged forms; the rest are reactive, volts or checks.
_FLOWS = {"E": "import", "B": "export", "D": "import", "A": "export"}


def _field(place: int | pl.Expr) -> pl.Expr:
    return pl.col("fields").list.get(place, null_on_oob=True).fill_null("")


def _refuse(records: pl.DataFrame, problem: str) -> None:
    if records.height:
        raise BadCellError(records["row"][0], problem)


def _records(data: bytes, separator: str, first_row: int) -> pl.DataFrame:
    """Each line's fields, with the number of the channel and the day that it comes under."""
    lines = pl.DataFrame({"line": data.translate(None, b"\"' \r").decode().split("\n")})
    kind, between = _field(0), re.escape(separator)
    # A day's values run up to its quality flag, or to the end if the last fields are left off.
    values = pl.col("line").str.replace(rf"{between}[AEFNSV]\d*({between}.*)?$|{between}+$", "")
    records = lines.with_row_index("row", first_row).with_columns(
        fields=pl.col("line").str.split(separator),
        held=values.str.count_matches(separator, literal=True).cast(pl.Int64) - 1,
    )
    records = records.with_columns(
        kind=kind,
        channel=(kind == "200").cast(pl.Int64).cum_sum() - 1,
        day=(kind == "300").cast(pl.Int64).cum_sum() - 1,
        step=pl.when(kind == "200").then(_field(8).cast(pl.Int32, strict=False).fill_null(0)),
        opened=pl.when(kind == "200").then(pl.col("row") + 1),
    ).with_columns(pl.col("step", "opened").forward_fill())
    inside = records.filter(pl.col("channel") >= 0)
    known = pl.col("kind").is_in(["", "100", "200", "300", "400", "500", "900"])
    _refuse(records.filter(pl.col("channel") < 0, kind="300"), "no 200 record comes before it.")
    _refuse(inside.filter(~known), "this is no NEM12 record (100 to 900).")
    _refuse(inside.filter(_field(1) == "", kind="200"), "the 200 record names no NMI.")
    fits = pl.col("step").is_between(1, 60) & (DAY % pl.col("step") == 0)
    _refuse(inside.filter(~fits), "the 200 record gives no interval length of 1 to 60 minutes.")
    return inside


def _flags(days: pl.DataFrame, events: pl.DataFrame, slots: Ints) -> Ints:
    """Each value's quality letter as a byte, from its day or from a 400 record."""

    def letters(records: pl.DataFrame, place: int | pl.Expr) -> Ints:
        joined = records.select(_field(place).str.head(1).replace("", "A").str.join("")).item()
        return np.frombuffer(joined.encode("ascii", "replace"), np.uint8)

    flags = np.repeat(letters(days, pl.col("held") + 2), slots)
    number = [_field(n).cast(pl.Int64, strict=False).fill_null(0).alias(str(n)) for n in (1, 2)]
    day, first, last = events.select("day", *number).to_numpy().T
    sound = (day >= 0) & (first >= 1) & (first <= last) & (last <= slots[day])
    _refuse(events.filter(~sound), "the 400 record names intervals that its day does not have.")
    sizes = last + 1 - first
    flags[ranges(offsets_of(slots)[day] + first - 1, sizes)] = np.repeat(letters(events, 3), sizes)
    return flags


@dataclass(frozen=True)
class Nem12:
    text: Text
    separator: str
    options: ReadingOptions
    has_header: bool
    first_meters: frozenset[str]
    readings: int
    file: int = 0

    @staticmethod
    def recognises(head: bytes) -> bool:
        return bool(_HEADER.search(head) or (_CHANNEL.search(head) and _DAY_RECORD.search(head)))

    @classmethod
    def open(cls, text: Text, head: bytes, options: ReadingOptions) -> "Nem12":
        header = _HEADER.search(head)
        if header and header[1] == b"13":
            raise NoReadingsError(
                "this is NEM13, which holds a register read every few months. Ask for NEM12, the "
                "interval data, instead."
            )
        meters = frozenset(nmi.decode() for nmi in _CHANNEL.findall(head))
        separator = options.separator or find_separator(text, head)
        return cls(text, separator, options, bool(header), meters, text.tail(1)[1] // 5)

    def describe(self) -> dict[str, Any]:
        return {
            "file": self.text.source.name,
            "format": "nem12",
            "unit": self.options.unit or "as each channel says",
            "stamp": "numbered",
            "header_record": self.has_header,
        }

    def blocks(self) -> Iterator[Block]:
        row, held = 0, b""
        for chunk in self.text.chunks(size=_CHUNK_BYTES):
            # Cut before the last channel, so that its days and flags stay with it.
            data = held + chunk
            cut = max((match.start() for match in _CHANNEL.finditer(data, len(held))), default=0)
            if cut and len(chunk) >= _CHUNK_BYTES:
                yield self._block(data[:cut], row)
                row, data = row + data.count(b"\n", 0, cut), data[cut:]
            held = data
        yield self._block(held, row)

    def _block(self, data: bytes, first_row: int) -> Block:
        try:
            block = self._readings(_records(data, self.separator, first_row))
        except BadCellError as error:
            place = f"{self.text.source.name}, line {error.row + 1}"
            raise InputError(f"{place}: {error.problem}") from None
        return on_local_clock(block, _MARKET_TIME, None, self.options)

    def _readings(self, records: pl.DataFrame) -> Block:
        channels, days = records.filter(kind="200"), records.filter(kind="300")
        if not days.height:
            return Block.empty()
        for day in days.filter(pl.col("held") != DAY // pl.col("step")).head(1).to_dicts():
            raise BadCellError(
                day["row"],
                f"the day has {max(day['held'], 0)} values, but line {day['opened']} declares "
                f"{day['step']} minutes, which makes {DAY // day['step']}. Ask for the file again.",
            )
        dates = read_stamps(days.select(_field(1)).to_series(), Spelling())
        _refuse(days.filter(dates.unread), "the 300 record's date is not like 20240131.")
        slots, steps = days["held"].to_numpy(), days["step"].to_numpy()
        within = ranges(np.zeros_like(slots), slots) * np.repeat(steps, slots)
        flags = _flags(days, records.filter(kind="400"), slots)
        return Block(
            self._series(channels),
            np.bincount(days["channel"], slots, channels.height).astype(np.int64),
            (np.repeat(dates.minutes, slots) + within).astype(np.int32),
            np.where(flags == ord("N"), np.nan, self._values(days)),
            {"estimated": np.isin(flags, list(b"EFS"))},
        )

    def _values(self, days: pl.DataFrame) -> Floats:
        cells = days.select(pl.col("fields").list.slice(2, "held").explode()).to_series()
        mark = self.options.decimal or ("." if self.separator == "," else None)
        try:
            values = to_numbers(cells, "the day", mark, self.separator).to_numpy()
            for cell in np.flatnonzero(np.abs(values) > LARGEST)[:1].tolist():
                raise BadCellError(cell, f"{values[cell]:g} is too large to be a reading.")
        except BadCellError as error:
            day = int(np.searchsorted(days["held"].cum_sum(), error.row, "right"))
            raise BadCellError(days["row"][day], error.problem) from None
        return values

    def _series(self, channels: pl.DataFrame) -> pl.DataFrame:
        options = self.options
        suffix, written = _field(4).str.to_uppercase(), _field(7).str.to_lowercase()
        flow = suffix.str.head(1).replace_strict(_FLOWS, default="other")
        for name, chosen in (
            ("import", options.import_channel),
            ("export", options.export_channel),
        ):
            if chosen:
                named = suffix.is_in([channel.upper() for channel in chosen])
                flow = pl.when(named).then(pl.lit(name)).otherwise(flow.replace(name, "other"))
        flow = pl.when(written.is_in([*UNITS, ""])).then(flow).otherwise(pl.lit("other"))
        unit = pl.lit(options.unit.lower()) if options.unit else written
        return channels.select(
            meter_id=pl.lit(options.meter_id) if options.meter_id else _field(1),
            flow=flow,
            part=pl.when(flow == "other").then("channel " + suffix).otherwise(suffix),
            spare=suffix.str.contains("^[AD]"),
            scale=unit.replace_strict({name: u.scale for name, u in UNITS.items()}, default=None),
            power=unit.is_in([name for name, u in UNITS.items() if u.power]),
            register=False,
            ends=False,
            step="step",
            declared=True,
            file=self.file,
        ).cast(SERIES)
