"""Work out a table's layout from a sample of its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loadprint.errors import InputError
from loadprint.reading import measures as choose
from loadprint.reading.cells import decimal_mark, is_number
from loadprint.reading.columns import Column, columns_of
from loadprint.reading.header import Sample, meter_in_titles
from loadprint.reading.layout import Clock, Layout, Measure, Periods
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.vocabulary import UNITS, meaning, roles, unit_in, unknown_words, words
from loadprint.reading.when import Slots, dates_only, find_clock, find_slots

_FLOWS = frozenset({"import", "use", "export", "generation", "net", "gas", "other"})
_NOT_ID = choose.ENERGY | {"quality", "unit", "channel", "zone", "duration", "tariff", "total"}


class _Unclaimed:
    """The columns that have no job yet."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.all = columns_of(sample)
        self.left = {c.place: c for c in self.all if not c.counts_rows}

    def named(self, names: Sequence[str | None], option: str) -> list[Column]:
        """Claim the columns that an option names."""
        return self.claim([self.all[self.sample.column(name, option)] for name in names if name])

    def claim(self, columns: Sequence[Column]) -> list[Column]:
        for column in columns:
            self.left.pop(column.place, None)
        return list(columns)

    def of_kind(self, *kinds: str) -> list[Column]:
        return [c for c in self.left.values() if c.kind in kinds]


def _id_merit(column: Column) -> tuple[bool, ...]:
    found, named = column.roles, words(column.name)
    exact = named in (("meter", "id"), ("meterid",))
    return exact, "point" in found, "meter" in found, "id" in named, "name" not in named


def _named_id(free: _Unclaimed) -> list[Column]:
    named = [
        c
        for c in free.of_kind("text", "number")
        if c.roles & {"point", "meter", "id"}
        and not (c.roles & _NOT_ID or unit_in(c.name) or {"type", "typ"} & set(words(c.name)))
        and (c.kind == "text" or c.integers or not any(re.search("[.,]", x) for x in c.distinct))
        and c.fullness > 0.5
    ]
    # Headers such as "Meter 1" and "Meter 2" are meters themselves.
    named = [
        c
        for c in named
        if c.kind == "text"
        or not (
            re.search(r"\d|[ _][A-Z]$", c.name)
            or (
                unknown_words(c.name)
                and len(c.distinct) > len(c.cells) / 2 > 4
                and len(set(map(len, c.distinct))) > 1
            )
        )
    ]
    best = [max(named, key=_id_merit)] if named else []
    # An account or a site may have several meters, and a meter's id may be masked.
    return free.claim(best + [c for c in named if c not in best])[:1]


def _unnamed_id(free: _Unclaimed, layout: Layout) -> list[Column]:
    """A column that tells apart the rows of one time, or that leads and stays the same."""
    timing = [*layout.clock.date, *layout.clock.time, *filter(None, [layout.period])]
    stamps = list(zip(*(free.all[place].cells for place in timing), strict=True))
    for column in free.of_kind("text", "number"):
        leads = column.place < timing[0]
        if choose.is_named(column) or not (column.kind == "text" or (leads and column.integers)):
            continue
        if column.kind == "number" and len(free.of_kind("number")) < 2:
            continue
        pairs, start = (
            set(zip(column.cells, stamps, strict=True)),
            column.cells[: len(free.sample.head)],
        )
        runs = sum(a != b for a, b in zip(start, start[1:], strict=False))
        steady = (
            leads
            and column.fullness > 0.9
            and runs < len(set(start))
            and not column.roles & {"time", "tariff"}
        )
        if len(pairs) > 1.5 * len(set(stamps)) or (
            steady and (len(set(start)) > 1 or re.search(r"\d", start[0]) or not column.name)
        ):
            return free.claim([column])
    return []


def _says_what(column: Column) -> bool:
    """Whether the cells name channels: "Offtake night", "1.8.0", "E1", "Gas"."""
    if (
        column.roles & {"point", "meter", "id"}
        and not column.roles & {"channel"}
        and "type" not in words(column.name)
    ):
        return False
    if "other" in column.roles or len(cells := column.distinct) > 50:
        return False
    known = [
        bool(roles(cell) & _FLOWS and len(unknown_words(cell)) < 3) or bool(unit_in(cell))
        for cell in cells
    ]
    return "channel" in column.roles or (2 * sum(known) >= len(cells) and column.fullness > 0.9)


def _is_unit(column: Column) -> bool:
    cells = [cell.lower() for cell in column.distinct]
    return column.kind == "text" and (
        ("unit" in column.roles and any(unit_in(c) or roles(c) & {"gas", "other"} for c in cells))
        or any(cell in UNITS for cell in cells[:1])
    )


def _is_quality(column: Column) -> bool:
    if column.kind == "number" or (column.kind == "empty" and choose.is_named(column)):
        return (
            bool(column.roles & {"estimated", "quality"})
            and not choose.is_named(column)
            and "ersatzwert" not in words(column.name)
            and bool(column.integers)
        )
    return bool(column.roles & {"quality", "estimated"}) or any(
        "estimated" in roles(cell) for cell in column.distinct[:20]
    )


def _day_measures(groups: Sequence[Slots], units: Sequence[Column]) -> list[Measure]:
    groups = [g for g in groups if not roles(g.name) & {"quality", "estimated"}]
    stand_ins = [Column(group.columns[0].place, group.name, ("1",)) for group in groups]
    runs = {group.columns[0].place: tuple(c.place for c in group.columns) for group in groups}
    return [
        replace(each, columns=runs[each.columns[0]], name=each.name if groups[1:] else "each slot")
        for each in choose.long_measures(stand_ins, units)
    ]


def _unit_of_titles(sample: Sample) -> str | None:
    cells = [cell for row in sample.titles for cell in row if len(cell) < 80]
    named = {
        unit.name
        for cell in cells
        if (unit := unit_in(cell)) and (len(unit.name) > 1 or len(cell) < 2)
    }
    return named.pop() if len(named) == 1 else None


def _refuse_other_fuel(sample: Sample) -> None:
    for cell in (cell for row in sample.titles for cell in row):
        if "gas" in roles(cell) and not unknown_words(cell.lower().replace("natural", "")):
            raise NoReadingsError(
                f"the file holds {cell!r}, not electricity. Download the electricity meter's "
                "interval readings instead."
            )


def infer_layout(sample: Sample, separator: str, options: ReadingOptions) -> Layout:
    """All that a sample settles: the columns and the decimal mark. Stamps are surveyed later."""
    free = _Unclaimed(sample)
    imports = free.named(options.value_column, "--value-column")
    exports = free.named(options.export_column, "--export-column")
    meter = free.named([options.meter_column], "--meter-column")
    channels = free.named([options.channel_column], "--channel-column")
    qualities = free.named([options.quality_column], "--quality-column")
    zones = free.named([options.timezone_column], "--timezone-column")
    timing = free.named(options.time_column, "--time-column")

    layout = Layout("long", sample.names, Clock())
    groups = find_slots(list(free.left.values())) if options.layout in (None, "day-rows") else []
    slotted = {c.place for group in groups for c in group.columns}
    layout = find_clock(layout, [c for c in free.left.values() if c.place not in slotted], timing)
    if groups and not (options.layout or dates_only(layout, free.all)):
        groups = []
    if options.layout == "day-rows" and not groups:
        raise InputError("no 24, 48, 96 or 288 columns are headed by times or numbered in order.")
    clocks = [layout.clock, layout.until or Clock()]
    timed = [place for clock in clocks for place in (*clock.date, *clock.time)]
    free.claim([free.all[p] for p in (*timed, layout.period) if p is not None])
    free.claim([c for group in groups for c in group.columns])

    zones = zones or free.claim(
        [c for c in free.of_kind("text") if "zone" in c.roles and "/" in c.distinct[0]][:1]
    )
    units = free.claim([c for c in free.of_kind("text") if _is_unit(c)])
    durations = free.claim([c for c in free.of_kind("number", "text") if _is_duration(c)])
    channels = channels or free.claim([c for c in free.of_kind("text", "number") if _is_channel(c)])
    qualities = qualities or free.claim(
        [c for c in free.of_kind("text", "empty", "number") if _is_quality(c)]
    )
    if options.layout != "wide":
        meter = meter or _named_id(free) or _unnamed_id(free, layout)

    values = [
        c
        for c in free.left.values()
        if c.kind in ("number", "empty") or (c.kind == "text" and unit_in(c.name))
    ]
    if groups:
        measures = _day_measures(groups, units)
        slots = groups[0]
        layout = replace(
            layout, kind="day-rows", slots=slots.minutes, ends=slots.ends, until=None, period=None
        )
        layout = replace(layout, periods=Periods(first=0 if slots.numbered else -1))
    elif imports or exports:
        measures = [
            choose.as_flow(choose.measure(c, units), flow, str(c) if chosen[1:] else "")
            for flow, chosen in (("import", imports), ("export", exports))
            for c in chosen
        ]
        if not imports:
            rest = choose.long_measures(values, units)
            measures += [each for each in rest if each.meaning.flow == "import"]
    elif building := choose.facility(values):
        measures = [choose.measure(building)]
    elif (
        not meter
        and options.layout != "long"
        and (wide := choose.wide_measures(values, units, options.layout == "wide"))
    ):
        layout, measures = replace(layout, kind="wide"), wide
    else:
        measures = choose.long_measures(values, units)
    if not (
        imports or options.unit or any(each.meaning.unit or each.unit_column for each in measures)
    ):
        _refuse_other_fuel(sample)

    used = {place for each in measures for place in each.columns}
    numbers = (cell for place in list(used)[:50] for cell in free.all[place].distinct[:300])
    mark = options.decimal or decimal_mark(filter(is_number, numbers), separator)
    return replace(
        layout,
        measures=tuple(measures),
        duration=durations[0].place if len(durations) == 1 and not groups else None,
        meter=meter[0].place if meter and not options.meter_id else None,
        meter_id=options.meter_id or (None if meter else meter_in_titles(sample.titles)),
        channels=tuple(c.place for c in channels),
        units_in_channels=any(unit_in(cell) for c in channels for cell in c.distinct),
        qualities=tuple(c.place for c in qualities),
        zone=zones[0].place if zones else None,
        unit=_unit_of_titles(sample),
        decimal=None if mark == "?" else mark,
        left_out=tuple(str(c) for c in values if c.place not in used and c.fullness),
    )


def _is_channel(column: Column) -> bool:
    if column.kind == "number":  # 1.8.0 passes for a number
        return all(roles(cell) & _FLOWS for cell in column.distinct) or (
            bool(column.integers) and words(column.name) in (("channel",), ("kanal",))
        )
    return _says_what(column) and meaning(column.name).unit is None


def _is_duration(column: Column) -> bool:
    spelled = all(
        re.fullmatch(r"PT\d+[MH]|\d+ ?min\w*", cell, re.IGNORECASE) for cell in column.distinct
    )
    named = bool(column.roles & {"duration", "period"}) and not choose.is_named(column)
    return spelled or (
        named
        and bool(column.integers)
        and len(column.integers) <= 3
        and all(n and (3600 % n == 0 or n % 1440 == 0) for n in column.integers)
    )
