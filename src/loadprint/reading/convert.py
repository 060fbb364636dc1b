"""Turn a chunk of a table's rows into a block of readings, as its layout says."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from loadprint.arrays import Array, Floats, Ints, offsets_of
from loadprint.reading.block import Block
from loadprint.reading.cells import LARGEST, BadCellError, as_text, to_numbers
from loadprint.reading.channels import series_of
from loadprint.reading.layout import Layout
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.slots import slot_stamps
from loadprint.reading.stamps import NONE, Stamps, factorise
from loadprint.reading.strays import sort_strays
from loadprint.reading.timing import row_lengths, row_stamps
from loadprint.reading.vocabulary import is_estimate, roles
from loadprint.reading.zones import DAY

_ESTIMATED, _MISSING = 1, 2
_SHORTEST_RUN = 20  # rows, on average, for runs to be left as they lie


def _group(keys: list[pl.Series], height: int) -> tuple[Ints | slice, Ints]:
    """An order that brings rows with equal keys together, and where each group starts in it."""

    def run_starts(rows: int) -> Ints:
        lengths = (key.head(rows).rle().struct.field("len").to_numpy() for key in keys)
        return np.unique(np.concatenate([[0], *(offsets_of(each)[:-1] for each in lengths)]))

    # Runs are far cheaper to find than equal strings, so try a few rows and then all.
    for rows in sorted({min(height, 1000), height}):
        if _SHORTEST_RUN * (len(starts := run_starts(rows)) - 1) > rows:
            break
    else:
        return slice(None), starts
    codes, size = np.zeros(height, np.int64), 1
    for key in keys:
        distinct, which = factorise(key)
        codes, size = codes * len(distinct) + which, size * len(distinct)
        if size > 1 << 40:
            codes, size = np.unique(codes, return_inverse=True)[1], height
    small = codes.astype(np.min_scalar_type(size))  # up to 16 bits sort in linear time
    order = np.argsort(small, kind="stable")
    return order, np.append(0, np.flatnonzero(np.diff(small[order])) + 1)


def _filled_down(height: int, first: str | None, sections: dict[int, str]) -> pl.Series:
    texts = pl.Series([first, *sections.values()], dtype=pl.String)
    return texts.gather(np.searchsorted(list(sections), np.arange(height), side="right"))


def _joined(parts: list[Array]) -> Array:
    return np.concatenate(parts) if parts[1:] else parts[0]


@dataclass(frozen=True)
class Converter:
    layout: Layout
    options: ReadingOptions
    file: int
    separator: str
    whole: bool  # whether one chunk is the whole table

    def __call__(self, frame: pl.DataFrame) -> Block:
        layout = self.layout
        places = {"meter": layout.meter, "zone": layout.zone}
        places |= {f"unit{each.unit_column}": each.unit_column for each in layout.measures}
        places |= {f"channel{place}": place for place in layout.channels}
        keys = {name: frame.to_series(p) for name, p in places.items() if p is not None}
        stamps = row_stamps(frame, layout)
        if stamps.minutes.min(initial=0) != NONE:
            return self._block(frame, keys, stamps)
        keys |= self._sections(frame, np.flatnonzero(stamps.unread))
        rows = np.flatnonzero(~stamps.unread)
        keys = {name: key[rows] for name, key in keys.items()}
        try:
            return self._block(frame[rows], keys, stamps.take(rows))
        except BadCellError as error:
            raise BadCellError(int(rows[error.row]), error.problem) from None

    def _sections(self, frame: pl.DataFrame, unread: Ints) -> dict[str, pl.Series]:
        sections = sort_strays(frame, unread, self.layout)
        keys = {}
        if set(sections.meters.values()) - {self.layout.meter_id} and not self.options.meter_id:
            keys["meter"] = _filled_down(frame.height, self.layout.meter_id, sections.meters)
        if sections.channels:
            keys["section"] = _filled_down(frame.height, "", sections.channels)
        if keys and not self.whole:
            raise BadCellError(
                min(*sections.meters, *sections.channels, frame.height),
                "another meter or channel begins here, in a file too large to read in sections. "
                "Save each section as a file.",
            )
        return keys

    def _block(self, frame: pl.DataFrame, keys: dict[str, pl.Series], stamps: Stamps) -> Block:
        if not frame.height:
            return Block.empty()
        layout = self.layout
        if (lengths := row_lengths(frame, layout, stamps)) is not None:
            keys["step"] = pl.Series(lengths, dtype=pl.Int32)
        order, starts = _group(list(keys.values()), frame.height)
        groups = self._groups(keys, starts if isinstance(order, slice) else order[starts])
        slots, copies = len(layout.slots) or 1, len(layout.measures)

        def spread(per_row: Array) -> Array:
            return _joined(
                [np.repeat(per_row[order], slots) if slots > 1 else per_row[order]] * copies
            )

        matrix = self._numbers(frame)[order]
        if layout.slots:
            days = np.split(matrix, copies, axis=1)
            values = _joined([day.ravel() for day in days])
            stamped = [slot_stamps(layout, stamps.minutes[order] // DAY, day) for day in days]
            minutes, padding = (_joined(list(each)) for each in zip(*stamped, strict=True))
        else:
            values, minutes, padding = matrix.ravel("F"), spread(stamps.minutes), None
        counts = np.tile(np.diff(starts, append=frame.height) * slots, copies)
        block = Block(series_of(groups, layout, self.options, self.file), counts, minutes, values)

        if (flags := self._flags(frame)) is not None:
            flags = spread(flags)
            values = np.where((flags == _MISSING) & (values == 0), np.nan, values)
            block = replace(block, values=values, extras={"estimated": flags == _ESTIMATED})
        if any(stand_ins := [each.estimated for each in layout.measures]):
            stand_in = np.repeat(stand_ins, len(block) // copies)
            padding = stand_in & np.isnan(values) | (False if padding is None else padding)
            block = replace(block, extras={"estimated": block.extra("estimated", bool) | stand_in})
        zones = pl.concat([groups["zone"]] * copies) if "zone" in groups else None
        offsets = 0 if layout.utc else None if stamps.offsets is None else spread(stamps.offsets)
        block = on_local_clock(block, offsets, zones, self.options, needs_zone=layout.utc)
        return block if padding is None else block.without(np.flatnonzero(padding))

    def _groups(self, keys: dict[str, pl.Series], firsts: Ints) -> pl.DataFrame:
        """The keys of each group of rows, from the first of them."""
        cells = {name: key.gather(firsts) for name, key in keys.items()}
        cells |= {name: as_text(cells[name]) for name in ("meter", "zone") if name in cells}
        if "meter" in cells and cells["meter"].has_nulls():
            row = int(firsts[cells["meter"].is_null().to_numpy()].min())
            raise BadCellError(row, "the reading has no meter id. Fill it in.")
        return pl.DataFrame(cells or {"step": [0]})

    def _numbers(self, frame: pl.DataFrame) -> Floats:
        """The values, with a column for each of the measures' and NaN for blanks."""
        layout, columns = self.layout, frame.get_columns()
        numbers = [
            to_numbers(
                columns[p], layout.names[p] or f"column {p + 1}", layout.decimal, self.separator
            )
            for each in layout.measures
            for p in each.columns
        ]
        matrix = pl.DataFrame(numbers).to_numpy() if numbers[1:] else numbers[0].to_numpy()[:, None]
        if max(np.fmax.reduce(matrix, None), -np.fmin.reduce(matrix, None)) > LARGEST:
            row, column = np.argwhere(np.abs(matrix) > LARGEST)[0].tolist()
            problem = f"{matrix[row, column]:g} is too large to be a reading."
            raise BadCellError(row, f"{problem} Correct it or leave it empty.")
        return matrix

    def _flags(self, frame: pl.DataFrame) -> Ints | None:
        """Whether each row is estimated or missing; None if none is either."""
        flags = None
        for place in self.layout.qualities:
            distinct, codes = factorise(frame.to_series(place))
            header = self.layout.names[place]
            kinds = [
                _MISSING if "missing" in roles(text) else _ESTIMATED * is_estimate(text, header)
                for text in distinct.fill_null("")
            ]
            if any(kinds):
                found = np.array(kinds, np.int8)[codes]
                flags = found if flags is None else np.maximum(flags, found)
        return flags
