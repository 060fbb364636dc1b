"""Work out a table's layout from a sample of its rows."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

from loadprint.errors import InputError
from loadprint.reading import measures as choose
from loadprint.reading.cells import decimal_mark, is_number
from loadprint.reading.columns import Column
from loadprint.reading.header import Sample, meter_in_titles
from loadprint.reading.layout import Clock, Layout, Measure
from loadprint.reading.options import ReadingOptions
from loadprint.reading.slots import Slots, find_slots
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.vocabulary import roles, unit_in, unknown_words, words
from loadprint.reading.when import dates_only, find_clock


class _Columns:
    """A sample's columns, of which each is claimed for one job at most."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.all = list(map(Column, range(len(sample.names)), sample.names, sample.columns))
        headed = any(sample.names)
        self.free = [column for column in self.all if not column.counts_rows(headed)]

    def claim(self, columns: Iterable[Column]) -> list[Column]:
        claimed = list(columns)
        places = {column.place for column in claimed}
        self.free = [column for column in self.free if column.place not in places]
        return claimed

    def named(self, option: str, *names: str | None) -> list[Column]:
        """Claim the columns that an option names."""
        return self.claim(self.all[self.sample.column(name, option)] for name in names if name)

    def which(self, test: Callable[[Column], bool]) -> list[Column]:
        return self.claim(filter(test, self.free))


def _id_merit(column: Column) -> tuple[int, ...]:
    found, named = column.roles, words(column.name)
    exact = named in (("meter", "id"), ("meterid",))
    coded = any(map(str.isdigit, column.distinct[0])) and "name" not in named
    return exact, "point" in found, len(column.distinct), "meter" in found, coded, "id" in named


def _unheaded_id(columns: _Columns, layout: Layout) -> list[Column]:
    """A column that tells apart the rows of one time, or that leads and keeps to runs."""
    timing = layout.timing
    stamps = list(zip(*(columns.all[place].cells for place in timing), strict=True))
    several_numbers = sum(column.kind == "number" for column in columns.free) > 1
    for column in columns.free:
        leads = column.place < timing[0]
        numeric_id = leads and several_numbers and column.integers
        if (
            column.says_energy
            or "other" in column.roles
            or not (column.kind == "text" or numeric_id)
        ):
            continue
        parts_rows = len(set(zip(column.cells, stamps, strict=True))) > 1.5 * len(set(stamps))
        first = column.cells[: len(columns.sample.head)]
        in_runs = sum(a != b for a, b in pairwise(first)) < len(set(first)) <= (len(first) + 1) / 2
        id_like = column.distinct[1:] or re.search(r"\d", first[0]) or not column.name
        steady = in_runs and column.fullness > 0.9 and not column.roles & {"time", "tariff"}
        if parts_rows or (leads and steady and id_like):
            return columns.claim([column])
    return []


def _find_timing(columns: _Columns, options: ReadingOptions) -> tuple[Layout, list[Slots]]:
    """The layout as far as time goes, with the groups of columns that make day rows."""
    chosen = columns.named("--time-column", *options.time_column)
    groups = find_slots(columns.free) if options.layout in (None, "day-rows") else []
    slotted = {column.place for group in groups for column in group.columns}
    layout = Layout("long", columns.sample.names, Clock())
    layout = find_clock(layout, [c for c in columns.free if c.place not in slotted], chosen)
    if groups and (options.layout or dates_only(layout, columns.all)):
        _, _, minutes, ends, numbered = groups[0]
        layout = Layout("day-rows", layout.names, Clock(layout.clock.date), slots=minutes)
        layout = replace(layout, ends=ends, numbered=numbered)
    elif options.layout == "day-rows":
        raise InputError("no 24, 48, 96 or 288 columns are headed by times or numbered in order.")
    else:
        groups, slotted = [], set()
    until = layout.until or Clock()
    timed = {*layout.timing, *until.date, *until.time}
    columns.which(lambda column: column.place in timed or column.place in slotted)
    return layout, groups


def _day_measures(groups: Sequence[Slots], units: Sequence[Column]) -> list[Measure]:
    """Choose among groups of slots as among single columns."""
    groups = [group for group in groups if not roles(group.name) & {"quality", "estimated"}]
    stand_ins = [Column(group.columns[0].place, group.name, ("1",)) for group in groups]
    runs = {group.columns[0].place: group.columns for group in groups}
    measures = []
    for each in choose.long_measures(stand_ins, units):
        run = runs[each.columns[0]]
        places = tuple(column.place for column in run)
        measures.append(replace(each, columns=places, name=f"{run[0]} to {run[-1]}"))
    return measures


def _unit_of_titles(sample: Sample) -> str | None:
    units = [(unit_in(cell), cell) for row in sample.titles for cell in row if len(cell) < 80]
    # A lone W at the end of a title may be a street's.
    named = {unit.name for unit, cell in units if unit and (unit.name[1:] or not cell[1:])}
    return named.pop() if len(named) == 1 else None


def _refuse_other_fuel(sample: Sample) -> None:
    for cell in (cell for row in sample.titles for cell in row):
        if "gas" in roles(cell) and not unknown_words(cell):
            raise NoReadingsError(
                f"the file holds {cell!r}, not electricity. Download the electricity meter's "
                "interval readings instead."
            )


def infer_layout(sample: Sample, separator: str, options: ReadingOptions) -> Layout:
    """All that a sample settles: the columns and the decimal mark. Stamps are surveyed later."""
    columns = _Columns(sample)
    imports = columns.named("--value-column", *options.value_column)
    exports = columns.named("--export-column", *options.export_column)
    meter = columns.named("--meter-column", options.meter_column)
    channels = columns.named("--channel-column", options.channel_column)
    flags = columns.named("--quality-column", options.quality_column)
    zones = columns.named("--timezone-column", options.timezone_column)
    layout, groups = _find_timing(columns, options)

    zones = zones or columns.which(lambda c: "zone" in c.roles and "/" in "".join(c.distinct[:1]))
    units = columns.which(lambda c: c.holds_units)
    durations = columns.which(lambda c: c.holds_durations)
    channels = channels or columns.which(lambda c: c.holds_channels)
    flags = flags or columns.which(lambda c: c.holds_flags)
    if options.layout != "wide":
        ids = sorted(columns.which(lambda c: c.holds_ids), key=_id_merit, reverse=True)
        meter = meter or ids or _unheaded_id(columns, layout)

    values = [c for c in columns.free if c.kind in ("number", "empty") or unit_in(c.name)]
    may_be_wide = not meter and options.layout != "long"
    if groups:
        measures = _day_measures(groups, units)
    elif imports or exports:
        measures = choose.named_measures(imports, exports, values, units)
    elif building := choose.facility(values):
        measures = [choose.measure(building)]
    elif may_be_wide and (wide := choose.wide_measures(values, units, options.layout == "wide")):
        layout, measures = replace(layout, kind="wide"), wide
    else:
        measures = choose.long_measures(values, units)
    if not (imports or options.unit or units or any(each.meaning.unit for each in measures)):
        _refuse_other_fuel(sample)

    used = dict.fromkeys(place for each in measures for place in each.columns)
    each_gives = max(100 // len(used), 4)
    cells = (cell for place in list(used)[:50] for cell in columns.all[place].distinct[:each_gives])
    mark = options.decimal or decimal_mark(filter(is_number, cells), separator)
    return replace(
        layout,
        measures=tuple(measures),
        duration=durations[0].place if len(durations) == 1 and not groups else None,
        meter=meter[0].place if meter and not options.meter_id else None,
        meter_id=options.meter_id or (None if meter else meter_in_titles(sample.titles)),
        channels=tuple(column.place for column in channels),
        units_in_channels=any(unit_in(cell) for column in channels for cell in column.distinct),
        qualities=tuple(column.place for column in flags),
        zone=zones[0].place if zones else None,
        unit=_unit_of_titles(sample),
        decimal=None if mark == "?" else mark,
        left_out=tuple(str(c) for c in values if c.place not in used and c.fullness),
    )
