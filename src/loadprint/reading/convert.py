"""Turn a chunk of a table's rows into a block of readings, as its layout says."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from loadprint.arrays import Array, Floats, Ints
from loadprint.reading.block import SERIES, Block
from loadprint.reading.cells import BadCellError, as_text, to_numbers
from loadprint.reading.layout import Layout, Measure
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.stamps import factorise
from loadprint.reading.strays import sort_strays
from loadprint.reading.timing import on_the_clock, row_lengths, row_stamps
from loadprint.reading.vocabulary import UNITS, Meaning, is_estimate, meaning, roles, unit_in
from loadprint.reading.zones import DAY, clocks_change

_LARGEST = 1e15  # in any unit; squares of it still fit a float32


def _group(keys: pl.DataFrame, height: int) -> tuple[Ints | slice, Ints]:
    """An order that brings rows with equal keys together, and where each group starts in it."""
    changes = np.zeros(height, bool)
    changes[0] = True
    for key in keys:
        changes[1:] |= key.slice(1).ne_missing(key.slice(0, height - 1)).to_numpy()
    if 20 * np.count_nonzero(changes) <= height + 20:
        return slice(None), np.flatnonzero(changes)
    codes, size = np.zeros(height, np.int64), 1
    for key in keys:
        distinct, which = factorise(key)
        codes, size = codes * len(distinct) + which, size * len(distinct)
        if size > 1 << 40:
            codes, size = np.unique(codes, return_inverse=True)[1], height
    order = np.argsort(codes.astype(np.min_scalar_type(size)), kind="stable")
    return order, np.flatnonzero(np.diff(codes[order], prepend=-1))


def _filled_down(height: int, first: str | None, sections: dict[int, str]) -> pl.Series:
    texts = pl.Series([first, *sections.values()], dtype=pl.String)
    return texts.gather(np.searchsorted(list(sections), np.arange(height), side="right"))


@dataclass(frozen=True)
class Converter:
    layout: Layout
    options: ReadingOptions
    file: int
    separator: str
    whole: bool  # whether one chunk is the whole table

    def __call__(self, frame: pl.DataFrame) -> Block:
        layout = self.layout
        stamps = row_stamps(frame, layout)
        units = {each.unit_column for each in layout.measures}
        named = {"meter": layout.meter, "zone": layout.zone} | {f"unit{p}": p for p in units}
        named |= {f"channel{p}": p for p in layout.channels}
        keys = {name: frame.to_series(p) for name, p in named.items() if p is not None}
        rows = None
        if stamps.minutes.min(initial=0) == np.iinfo(np.int32).min:
            keys |= self._sections(frame, np.flatnonzero(stamps.unread))
            rows = np.flatnonzero(~stamps.unread)
            frame, keys = frame[rows], {name: key[rows] for name, key in keys.items()}
            stamps = stamps._make(None if part is None else part[rows] for part in stamps)
        if not frame.height:
            return Block.empty()
        try:
            if (lengths := row_lengths(frame, layout, stamps)) is not None:
                keys["step"] = pl.Series(lengths, dtype=pl.Int32)
            return self._block(frame, pl.DataFrame(keys), stamps.minutes, stamps.offsets)
        except BadCellError as error:
            raise BadCellError(
                error.row if rows is None else int(rows[error.row]), error.problem
            ) from None

    def _sections(self, frame: pl.DataFrame, unread: Ints) -> dict[str, pl.Series]:
        sections = sort_strays(frame, unread, self.layout)
        keys = {}
        if sections.meters and not self.options.meter_id:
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

    def _block(
        self, frame: pl.DataFrame, keys: pl.DataFrame, minutes: Ints, offsets: Ints | None
    ) -> Block:
        layout = self.layout
        order, starts = _group(keys, frame.height)
        firsts = starts if isinstance(order, slice) else order[starts]
        groups = keys[firsts] if keys.width else pl.DataFrame({"one": [0]})
        slots, copies = len(layout.slots) or 1, len(layout.measures)

        def spread(per_row: Array) -> Array:
            picked = per_row[order]
            picked = np.repeat(picked, slots) if slots > 1 else picked
            return np.tile(picked, copies) if copies > 1 else picked

        matrix = self._numbers(frame)
        if layout.slots:
            days = [matrix[order, n * slots : (n + 1) * slots] for n in range(copies)]
            values = np.concatenate([day.ravel() for day in days]) if days[1:] else days[0].ravel()
            stamps, padding = self._slot_stamps(minutes[order] // DAY, days)
        else:
            values, stamps, padding = matrix[order].ravel("F"), spread(minutes), None
        counts = np.tile(np.diff(starts, append=frame.height) * slots, copies)
        block = Block(self._series(groups, firsts), counts, stamps, values)

        flags = self._flags(frame)
        if flags is not None or any(each.estimated for each in layout.measures):
            flags = spread(np.zeros(frame.height, np.int8) if flags is None else flags)
            stand_in = np.repeat([each.estimated for each in layout.measures], len(block) // copies)
            values = np.where((flags == 2) & (values == 0), np.nan, values)
            block = replace(block, values=values, extras={"estimated": (flags == 1) | stand_in})
            if stand_in.any():
                padding = np.flatnonzero(stand_in & np.isnan(values))
        zones = pl.concat([as_text(groups["zone"])] * copies) if "zone" in groups else None
        written = 0 if layout.utc else None if offsets is None else spread(offsets)
        block = on_local_clock(block, written, zones, self.options, needs_zone=layout.utc)
        return block if padding is None else block.without(padding)

    def _numbers(self, frame: pl.DataFrame) -> Floats:
        places = [place for each in self.layout.measures for place in each.columns]
        columns = frame.get_columns()
        numbers = [
            to_numbers(
                columns[p],
                self.layout.names[p] or f"column {p + 1}",
                self.layout.decimal,
                self.separator,
            )
            for p in places
        ]
        matrix = pl.DataFrame(numbers).to_numpy() if places[1:] else numbers[0].to_numpy()[:, None]
        if max(np.fmax.reduce(matrix, None), -np.fmin.reduce(matrix, None)) > _LARGEST:
            row, column = np.argwhere(np.abs(matrix) > _LARGEST)[0]
            raise BadCellError(
                int(row),
                f"{matrix[row, column]:g} is too large to be a reading. Correct it or leave it empty.",
            )
        return matrix

    def _slot_stamps(self, days: Ints, values: Sequence[Floats]) -> tuple[Ints, Ints | None]:
        """The stamp of every cell of day rows, and the cells that only pad a shorter day."""
        slots = np.array(self.layout.slots, np.int32)
        midnight = (days * DAY).astype(np.int32)[:, None]
        if self.layout.periods.first != 0:  # headed by times, not numbers
            return np.tile((midnight + slots).ravel(), len(values)), None
        step = slots[1]
        stamps, padding = [], []
        for matrix in values:
            hour = 60 // step
            usual = 24 * hour
            long = ~np.isnan(matrix[:, usual:]).all(axis=1) & clocks_change(days, forward=False)
            short = np.isnan(matrix[:, usual - hour :]).all(axis=1) & clocks_change(
                days, forward=True
            )
            wall = np.broadcast_to(slots, matrix.shape).copy()
            odd = np.flatnonzero(long | short)
            wall[odd] = on_the_clock(slots, short[odd, None], long[odd, None])
            stamps.append((midnight + wall).ravel())
            padding.append((wall >= DAY).ravel())
        return np.concatenate(stamps), np.flatnonzero(np.concatenate(padding))

    def _flags(self, frame: pl.DataFrame) -> Ints | None:
        """For each row, 1 if it is estimated and 2 if it is missing; None if none is either."""
        flags = None
        for place in self.layout.qualities:
            distinct, codes = factorise(frame.to_series(place))
            header = self.layout.names[place]
            kinds = [
                text and (2 if "missing" in roles(text) else is_estimate(text, header))
                for text in distinct
            ]
            if any(kinds):
                found = np.array([kind or 0 for kind in kinds], np.int8)[codes]
                flags = found if flags is None else np.maximum(flags, found)
        return flags

    def _series(self, groups: pl.DataFrame, firsts: Ints) -> pl.DataFrame:
        """A row for each measure and group of rows."""
        layout = self.layout
        telling = [
            name
            for name in groups.columns
            if name.startswith(("channel", "unit", "section", "step"))
        ]
        kinds: list[dict[str, Any]] = [{}]
        which = np.zeros(groups.height, np.int64)
        if telling:
            rank = groups.select(pl.struct(telling).rank("dense") - 1).to_series().to_numpy()
            _, examples, which = np.unique(rank, return_index=True, return_inverse=True)
            kinds = groups[examples].select(telling).to_dicts()
        described = [self._describe(each, kind) for each in layout.measures for kind in kinds]
        table = pl.DataFrame(described, schema=SERIES, orient="row")
        table = table[(np.arange(len(layout.measures))[:, None] * len(kinds) + which).ravel()]
        if "meter" not in groups:
            return table
        ids = as_text(groups["meter"])
        if ids.has_nulls():
            raise BadCellError(
                int(firsts[ids.is_null().to_numpy()].min()),
                "the reading has no meter id. Fill it in.",
            )
        return table.with_columns(meter_id=pl.concat([ids] * len(layout.measures)))

    def _describe(self, measure: Measure, kind: dict[str, Any]) -> tuple[Any, ...]:
        layout, options = self.layout, self.options
        cells = [
            str(cell).strip()
            for name, cell in kind.items()
            if name.startswith("channel") and cell is not None
        ]
        held = meaning(kind["section"]) if kind.get("section") else measure.meaning
        held = self._with_channel(held, cells)
        unit = held.unit
        if written := str(kind.get(f"unit{measure.unit_column}") or "").strip(" -"):
            unit = unit_in(written)
            if unit is None and held.flow != "other" and meaning(written).flow == "other":
                held = Meaning("other", written, False, None)
        unit = (
            UNITS[options.unit.lower()]
            if options.unit
            else unit or UNITS.get((layout.unit or "").lower())
        )
        register = measure.register or (any("register" in roles(cell) for cell in cells) or None)
        if options.values is not None:
            register = options.values == "register"
        slot = layout.slots[1] - layout.slots[0] if layout.slots else None
        period = layout.periods.minutes if layout.period is not None else None
        step = options.minutes or slot or period or kind.get("step")
        return (
            measure.meter or layout.meter_id, held.flow, held.part, held.spare,
            unit.scale if unit else None, bool(unit and unit.power), register, layout.ends,
            step or layout.step, bool(step), self.file,
        )  # fmt: skip

    def _with_channel(self, held: Meaning, cells: list[str]) -> Meaning:
        """What a value is, given its header and the cells that name its row's channel."""
        text = " ".join(cells) or self.layout.context
        if not text:
            return held
        told, options = meaning(text), self.options
        unit = told.unit or held.unit
        for flow, names in (("import", options.import_channel), ("export", options.export_channel)):
            if {name.casefold() for name in names} & {cell.casefold() for cell in cells}:
                return Meaning(flow, text if names[1:] else "", False, unit)
        if told.flow == "other" or (
            options.import_channel and (options.export_channel or told.flow == "import")
        ):
            return Meaning("other", text, False, unit)
        flow = "export" if "export" in (told.flow, held.flow) else "import"
        return Meaning(flow, f"{held.part} {told.part}".strip(), told.spare or held.spare, unit)
