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

from loadprint.arrays import offsets_of, ranges
from loadprint.errors import InputError
from loadprint.reading.block import SERIES, Block
from loadprint.reading.cells import LARGEST, BadCellError, as_text, to_numbers
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError, Source
from loadprint.reading.stamps import Spelling, read_stamps
from loadprint.reading.text import Text, find_separator
from loadprint.reading.vocabulary import UNITS
from loadprint.reading.zones import DAY

_MARKET_TIME = 600
_CHUNK_BYTES = 4 << 20
_CHANNEL = re.compile(rb'^"?200"? *[,;\t|] *"?([^,;\t|" ]*)', re.MULTILINE)
_DAY_RECORD = re.compile(rb'^"?300"? *[,;\t|] *"?\d{8}', re.MULTILINE)
_HEADER = re.compile(rb'^"?100"? *[,;\t|] *"?NEM(1[23])', re.MULTILINE | re.IGNORECASE)
# A and D are the averaged forms of B and E. Every other letter is reactive energy, volts or a check.
_FLOWS = {"E": "import", "B": "export", "D": "import", "A": "export"}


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
        day = _DAY_RECORD.search(head)
        return bool(
            _HEADER.search(head)
            or (
                day
                and (c := _CHANNEL.search(head))
                and not re.fullmatch(rb"\d{8}|.*[-/:].*", c[1])
                and c.start() < day.start()
            )
        )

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

    @property
    def source(self) -> Source:
        return self.text.source

    def describe(self) -> dict[str, Any]:
        return {
            "file": self.source.name,
            "format": "nem12",
            "unit": self.options.unit or "as each channel says",
            "stamp": "numbered",
            "header_record": self.has_header,
        }

    def blocks(self) -> Iterator[Block]:
        lines_before, held = 0, b""
        for chunk in self.text.chunks(size=_CHUNK_BYTES):
            # Cut before the last channel, so that its days and flags stay with it.
            data = held + chunk
            cut = max((match.start() for match in _CHANNEL.finditer(data, len(held))), default=0)
            if cut and len(chunk) >= _CHUNK_BYTES:
                yield self._block(data[:cut], lines_before)
                lines_before, data = lines_before + data.count(b"\n", 0, cut), data[cut:]
            held = data
        yield self._block(held, lines_before)

    def _block(self, data: bytes, lines_before: int) -> Block:
        try:
            block = self._read(data, lines_before)
        except BadCellError as error:
            line = lines_before + error.row + 1
            raise InputError(f"{self.source.name}, line {line}: {error.problem}") from None
        return on_local_clock(block, _MARKET_TIME, None, self.options)

    def _read(self, data: bytes, lines_before: int) -> Block:
        lines = pl.Series("fields", data.translate(None, b'" \r').decode().split("\n"))
        records = lines.str.split(self.separator).to_frame().with_row_index("row")
        kind = _field(0)
        records = records.with_columns(
            kind=kind,
            channel=(kind == "200").cum_sum().cast(pl.Int64) - 1,
            day=(kind == "300").cum_sum().cast(pl.Int64) - 1,
        )
        known = pl.col("kind").is_in(["", "100", "200", "300", "400", "500", "900"])
        _refuse(
            records.filter(~known, pl.col("channel") >= 0), "this is no NEM12 record (100 to 900)."
        )
        days = records.filter(kind="300")
        _refuse(days.filter(pl.col("channel") < 0), "a 300 record comes before any 200 record.")
        channels = records.filter(kind="200").with_columns(
            step=_field(8).cast(pl.Int32, strict=False)
        )
        fits = pl.col("step").is_between(1, 60) & (DAY % pl.col("step") == 0)
        _refuse(
            channels.filter(~fits.fill_null(False)),
            "the 200 record gives no interval length of 1 to 60 minutes.",
        )
        _refuse(channels.filter(_field(1) == ""), "the 200 record names no NMI.")
        if not days.height:
            return Block.empty()

        owner = days["channel"].to_numpy()
        steps = channels["step"].to_numpy()[owner]
        slots = DAY // steps
        flagged = pl.element().str.contains(r"^[AEFNSV]\d*$")
        # The values run up to the quality flag, or to the end if the optional fields are left off.
        ends = (
            pl.col("fields")
            .list.eval(
                (flagged.arg_true().first()).fill_null((pl.element() != "").arg_true().last() + 1)
            )
            .list.first()
        )
        held = days.select(ends).to_series().to_numpy().astype(np.int64) - 2
        if len(wrong := np.flatnonzero(held != slots)):
            at = int(wrong[0])
            raise BadCellError(
                days["row"][at],
                f"the day has {max(held[at], 0)} values, but line {lines_before + channels['row'][int(owner[at])] + 1} declares "
                f"{steps[at]} minutes, which makes {slots[at]}. Ask for the file again.",
            )
        dates = read_stamps(days.select(_field(1)).to_series(), Spelling())
        _refuse(days.filter(dates.unread), "the 300 record's date is not like 20240131.")
        cells = days.select(
            pl.col("fields").list.slice(2, pl.lit(pl.Series(slots))).explode()
        ).to_series()
        try:
            values = to_numbers(
                cells,
                "the day",
                self.options.decimal or ("." if self.separator == "," else None),
                self.separator,
            ).to_numpy()
        except BadCellError as error:
            row = days["row"][int(np.searchsorted(offsets_of(slots), error.row, "right")) - 1]
            raise BadCellError(row, error.problem) from None
        flags = self._flags(records, days, slots)
        stamps = np.repeat(dates.minutes, slots) + ranges(slots * 0, slots) * np.repeat(
            steps, slots
        )
        return Block(
            self._series(channels),
            np.bincount(owner, slots, channels.height).astype(np.int64),
            stamps.astype(np.int32),
            np.where((flags == ord("N")) | ~(np.abs(values) < LARGEST), np.nan, values),
            {"estimated": np.isin(flags, list(b"EFS"))},
        )

    def _flags(self, records: pl.DataFrame, days: pl.DataFrame, slots: Any) -> Any:
        """Each value's quality letter, from its day or from a 400 record."""

        def letters(table: pl.DataFrame, place: Any) -> Any:
            first = table.select(_field(place).str.head(1).replace("", "A")).to_series()
            return np.frombuffer(first.str.join("").item().encode("ascii", "replace"), np.uint8)

        flags = np.repeat(letters(days, pl.lit(pl.Series(slots + 2))), slots)
        number = [_field(place).cast(pl.Int64, strict=False).alias(str(place)) for place in (1, 2)]
        events = records.filter(kind="400").with_columns(*number)
        day = events["day"].to_numpy()
        first, last = (events[place].fill_null(0).to_numpy() for place in "12")
        _refuse(
            events.filter(~((day >= 0) & (first >= 1) & (first <= last) & (last <= slots[day]))),
            "the 400 record names intervals that its day does not have.",
        )
        sizes = last + 1 - first
        flags[ranges(offsets_of(slots)[day] + first - 1, sizes)] = np.repeat(
            letters(events, 3), sizes
        )
        return flags

    def _series(self, channels: pl.DataFrame) -> pl.DataFrame:
        options = self.options
        suffix, written = _field(4).str.to_uppercase(), _field(7).str.to_lowercase()
        unit = pl.lit(options.unit.lower()) if options.unit else written
        flows = {name.upper(): "import" for name in options.import_channel} | {
            name.upper(): "export" for name in options.export_channel
        }
        flow = (
            suffix.replace_strict(flows, default="other")
            if options.import_channel
            else suffix.str.head(1).replace_strict(_FLOWS, default="other")
        )
        flow = pl.when(written.is_in([*UNITS, ""])).then(flow).otherwise(pl.lit("other"))
        series = channels.select(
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
        return series.with_columns(as_text(series["meter_id"]).fill_null("'"))


def _field(place: Any) -> pl.Expr:
    return pl.col("fields").list.get(place, null_on_oob=True).fill_null("")


def _refuse(records: pl.DataFrame, problem: str) -> None:
    if records.height:
        raise BadCellError(records["row"][0], problem)
