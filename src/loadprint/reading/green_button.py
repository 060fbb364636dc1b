"""Green Button XML (NAESB ESPI): an Atom feed of entries that point at each other by links.

A UsagePoint has MeterReadings, each with one ReadingType and many IntervalBlocks. Stamps are in
UTC, and LocalTimeParameters give the local clock.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np
import polars as pl

from loadprint.arrays import Ints
from loadprint.errors import InputError
from loadprint.reading.block import SERIES, Block
from loadprint.reading.cells import LARGEST
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import TOO_COARSE, NoReadingsError, Source
from loadprint.reading.stamps import EARLIEST, LATEST
from loadprint.reading.vocabulary import UNITS
from loadprint.reading.zones import EPOCH

MAX_DEPTH = 50
MAX_BYTES = 2 << 30
_UNITS = {"72": "wh", "38": "w", "31": "j"}
_FLOWS = {"1": "import", "4": "import", "19": "export", "20": "import", "": "import", "0": "import"}
_SPARE = ("4", "20")  # net, and total
_REGISTERS = ("1", "3", "9")  # bulk quantity, cumulative, summation
_ESTIMATED = {"8", "9", "11", "12"}  # by reference day, interpolated, derived, projected
_NO_RULE = 0xFFFFFFFF


@dataclass
class _Entry:
    kind: str = ""
    own: str = ""
    related: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    readings: list[tuple[int, int, float, bool]] = field(default_factory=list)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _leaves(element: Element) -> dict[str, str]:
    return {_name(leaf): (leaf.text or "").strip() for leaf in element.iter() if not len(leaf)}


def _reading(element: Element) -> tuple[int, int, float, bool]:
    leaves = _leaves(element)
    try:
        start, seconds = int(float(leaves["start"])), int(float(leaves.get("duration") or 0))
        value = float(leaves.get("value") or "nan")
        if EARLIEST <= start // 60 < LATEST and 0 <= seconds < 1 << 31 and not abs(value) > LARGEST:
            return start, seconds, value, leaves.get("quality") in _ESTIMATED
    except (KeyError, ValueError, OverflowError):
        pass
    shown = ", ".join(
        f"{name} {leaves.get(name, '')[:30]!r}" for name in ("start", "duration", "value")
    )
    raise InputError(f"an IntervalReading cannot be read ({shown}).")


def _entries(source: Source) -> list[_Entry]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    entries, entry, depth = [], _Entry(), 0
    try:
        with source.open() as stream:
            for event, element in iterparse(stream, ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > MAX_DEPTH:
                    raise InputError(f"the XML is nested more than {MAX_DEPTH} deep.")
                if event == "start":
                    continue
                name = _name(element)
                if name == "IntervalReading":
                    entry.readings.append(_reading(element))
                    element.clear()
                elif name in ("UsagePoint", "MeterReading", "ReadingType", "LocalTimeParameters"):
                    entry.kind, entry.fields = name, _leaves(element)
                elif name == "entry":
                    for link in (child for child in element if _name(child) == "link"):
                        target = link.get("href", "").rstrip("/")
                        if link.get("rel") == "related":
                            entry.related.append(target)
                        elif link.get("rel") == "self" or (
                            link.get("rel") == "up" and not entry.own
                        ):
                            entry.own = target
                    entries.append(entry)
                    entry = _Entry()
                    element.clear()
                    source.limit(stream.tell(), MAX_BYTES)
    except DefusedXmlException:
        raise InputError(
            "the XML declares a DTD or entities, which Green Button never does."
        ) from None
    except (ParseError, LookupError, UnicodeError) as error:
        raise InputError(f"the XML is damaged ({error}). Download it again.") from None
    return entries


def _parent(entries: list[_Entry], place: int, candidates: list[int]) -> _Entry | None:
    """The entry that this one lies under by its link; failing that, the nearest before it."""
    own = entries[place].own + "/"
    for number in candidates:
        links = [
            entries[number].own,
            *(
                link
                for link in entries[number].related
                if link.endswith(("IntervalBlock", "MeterReading"))
            ),
        ]
        if any(link and own.startswith(link + "/") for link in links):
            return entries[number]
    before = [number for number in candidates if number < place] or candidates[:1]
    return entries[before[-1]] if before else None


def _linked(entry: _Entry | None, candidates: list[_Entry]) -> _Entry | None:
    named = [each for each in candidates if entry and each.own in entry.related]
    return (
        named[0]
        if named
        else candidates[0]
        if len({str(c.fields) for c in candidates}) == 1
        else None
    )


def _change(rule: int, year: int) -> int:
    """The wall-clock minute at which a daylight-saving rule falls in a year."""
    month, operator, day, weekday = rule >> 28, rule >> 25 & 7, rule >> 20 & 31, rule >> 17 & 7
    if operator <= 1:  # that day of the month, or the first such weekday from it
        first = date(year, month, day)
    elif operator < 7:  # the first to the fifth such weekday
        first = date(year, month, 1) + timedelta(7 * (operator - 2))
    else:  # the last
        first = date(year + month // 12, month % 12 + 1, 1) - timedelta(7)
    ahead = (weekday - first.isoweekday()) % 7 if operator else 0
    return ((first - EPOCH).days + ahead) * 1440 + (rule >> 12 & 31) * 60 + (rule & 0xFFF) // 60


def _offsets(utc: Ints, clock: dict[str, str]) -> Ints:
    try:
        base, saving = (int(clock.get(name) or 0) // 60 for name in ("tzOffset", "dstOffset"))
        start, end = (int(clock.get(name) or "0", 16) for name in ("dstStartRule", "dstEndRule"))
        if abs(base) > 900 or abs(saving) > 120:
            raise ValueError
        if not saving or {start, end} & {0, _NO_RULE}:
            return np.full(len(utc), base)
        standard = utc + base
        years, each = np.unique(
            standard.astype("datetime64[m]").astype("datetime64[Y]"), return_inverse=True
        )
        begins, ends = (
            np.array([_change(rule, year.year) for year in years.tolist()])[each]
            for rule in (start, end)
        )
    except (ValueError, OverflowError):
        raise InputError("the LocalTimeParameters cannot be read. Pass --timezone.") from None
    after_start, before_end = standard >= begins, standard < ends - saving
    return base + saving * np.where(
        begins < ends, after_start & before_end, after_start | before_end
    )


@dataclass(frozen=True)
class GreenButton:
    source: Source
    options: ReadingOptions
    readings: int
    first_meters: frozenset[str] = frozenset()
    file: int = 0

    @staticmethod
    def recognises(source: Source) -> bool:
        start = source.start(200).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        return bool(re.match(rb"<(\?xml|!|[\w:]+[\s>])", start))

    @classmethod
    def open(cls, source: Source, options: ReadingOptions) -> "GreenButton":
        # Only the whole feed shows whether it is gas, and a folder may hold some that are.
        (block,) = (unsized := cls(source, options, 0)).blocks()
        return replace(
            unsized, readings=len(block), first_meters=frozenset(block.series["meter_id"])
        )

    def describe(self) -> dict[str, Any]:
        unit = self.options.unit or "as each channel says"
        return {"file": self.source.name, "format": "green button", "unit": unit, "stamp": "start"}

    def blocks(self) -> Iterator[Block]:
        entries = _entries(self.source)
        places = {
            kind: [n for n, each in enumerate(entries) if each.kind == kind]
            for kind in ("UsagePoint", "MeterReading")
        }
        types = [each for each in entries if each.kind == "ReadingType"]
        clocks = [each for each in entries if each.kind == "LocalTimeParameters"]
        channels: dict[int, tuple[_Entry | None, list[Any]]] = {}
        for place, entry in enumerate(entries):
            if entry.readings:
                owner = _parent(entries, place, places["MeterReading"])
                channels.setdefault(id(owner), (owner, []))[1].extend(entry.readings)
        if not channels:
            raise NoReadingsError("this XML is not Green Button, or it has no IntervalReading.")
        found = []
        for owner, readings in channels.values():
            place = next((n for n in places["MeterReading"] if entries[n] is owner), 0)
            point = _parent(entries, place, places["UsagePoint"])
            if (kind := _linked(owner, types)) is None and (types or not self.options.unit):
                raise InputError(
                    "some readings are linked to no ReadingType, so their unit is unknown."
                )
            found.append((point, kind.fields if kind else {}, readings))
        blocks = [self._channel(*each) for each in found]
        electric = [block.series["flow"][0] != "other" for block in blocks]
        if not any(electric):
            raise NoReadingsError(
                "the feed holds gas, water or another quantity, and no electrical energy. Download "
                "the electricity meter's interval readings instead."
            )
        if all(
            (b.series["step"] > 60).all()
            for b, wanted in zip(blocks, electric, strict=True)
            if wanted
        ):
            raise NoReadingsError(TOO_COARSE)
        yield Block.concat([
            self._local(block, _linked(point, clocks))
            for block, (point, *_), wanted in zip(blocks, found, electric, strict=True)
            if wanted or not point or point.fields.get("kind", "0") == "0"
        ])  # fmt: skip

    def _local(self, block: Block, clock: _Entry | None) -> Block:
        if clock is None or self.options.timezone:
            return on_local_clock(block, 0, None, self.options, needs_zone=True)
        offsets = _offsets(block.stamps, clock.fields).astype(np.int32)
        return on_local_clock(
            replace(block, stamps=block.stamps + offsets), offsets, None, self.options
        )

    def _channel(self, point: _Entry | None, kind: dict[str, str], readings: list[Any]) -> Block:
        starts, seconds, values, estimated = map(np.array, zip(*readings, strict=True))
        try:
            power_of_ten = int(kind.get("powerOfTenMultiplier") or 0)
            seconds = np.where(
                seconds > 0, seconds, min(int(kind.get("intervalLength") or 0), 1 << 30)
            )
            if abs(power_of_ten) > 12:
                raise ValueError
        except (ValueError, OverflowError):
            raise InputError(
                "a ReadingType's multiplier or interval length cannot be read."
            ) from None
        direction, given = kind.get("flowDirection", ""), self.options.unit
        unit = UNITS.get(_UNITS.get(kind.get("uom", ""), ""))
        electric = (not point or point.fields.get("kind", "0") == "0") and kind.get(
            "commodity", "1"
        ) in ("0", "1", "2")
        flow = _FLOWS.get(direction, "other") if electric and (unit or not kind) else "other"
        scale = unit.scale * 10.0**power_of_ten if unit else 1.0
        if given:
            unit = UNITS[given.lower()]
            scale = unit.scale
        meter = self.options.meter_id or _meter_id(point, self.source)
        told = self.options.values
        register = (
            told == "register"
            if told
            else None
            if kind.get("accumulationBehaviour") in _REGISTERS
            else False
        )
        order = np.argsort(seconds, kind="stable")
        steps, counts = np.unique((seconds[order] + 30) // 60, return_counts=True)
        part = f"unit code {kind.get('uom')}" if flow == "other" else ""
        power = bool(unit and unit.power)
        rows = [
            (meter, flow, part, direction in _SPARE or power, scale, power, register, False, max(step, 0), step > 0, self.file)
            for step in steps.tolist()
        ]  # fmt: skip
        stamps = ((starts[order] + 30) // 60).astype(np.int32)
        series = pl.DataFrame(rows, SERIES, orient="row")
        return Block(series, counts, stamps, values[order], {"estimated": estimated[order]})


def _meter_id(point: _Entry | None, source: Source) -> str:
    """The usage point's id, with the file's name if it is only a count such as 1."""
    last = point.own.rpartition("/")[2] if point else ""
    if len(last) > 3 and re.search(r"\d", last):
        return last
    return source.stem.name + (f"/{last}" if last.strip("0") not in ("", "1") else "")
