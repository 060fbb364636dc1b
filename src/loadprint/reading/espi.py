"""The XML of Green Button (NAESB ESPI): an Atom feed of entries that point at each other.

A UsagePoint has MeterReadings, each with one ReadingType and many IntervalBlocks. Stamps are in
UTC, and LocalTimeParameters give the local clock.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from loadprint.arrays import Ints
from loadprint.errors import InputError
from loadprint.reading.cells import LARGEST
from loadprint.reading.sources import MAX_WHOLE_BYTES, Source
from loadprint.reading.stamps import EARLIEST, LATEST
from loadprint.reading.zones import DAY, EPOCH

MAX_DEPTH = 50
_KINDS = ("UsagePoint", "MeterReading", "ReadingType", "LocalTimeParameters")
_ESTIMATED = {"8", "9", "11", "12"}  # by reference day, interpolated, derived, projected
_NO_RULE = 0xFFFFFFFF


class Reading(NamedTuple):
    start: int  # seconds since 1970
    seconds: int
    value: float
    estimated: bool


@dataclass(eq=False)
class Entry:
    kind: str = ""
    own: str = ""
    related: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)


class Channel(NamedTuple):
    point: Entry | None
    reading_type: Entry | None
    clock: Entry | None
    readings: list[Reading]


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _leaves(element: Element) -> dict[str, str]:
    return {_name(leaf): (leaf.text or "").strip() for leaf in element.iter() if not len(leaf)}


def _reading(element: Element) -> Reading:
    leaves = _leaves(element)
    try:
        start, seconds = int(float(leaves["start"])), int(float(leaves.get("duration") or 0))
        value = float(leaves.get("value") or "nan")
        if EARLIEST <= start // 60 < LATEST and 0 <= seconds < 1 << 31 and not abs(value) > LARGEST:
            return Reading(start, seconds, value, leaves.get("quality") in _ESTIMATED)
    except (KeyError, ValueError, OverflowError):
        pass
    shown = (f"{name} {leaves.get(name, '')[:30]!r}" for name in ("start", "duration", "value"))
    raise InputError(f"an IntervalReading cannot be read ({', '.join(shown)}).")


def _add_links(entry: Entry, element: Element) -> None:
    for link in (child for child in element if _name(child) == "link"):
        target, relation = link.get("href", "").rstrip("/"), link.get("rel")
        if relation == "related":
            entry.related.append(target)
        elif relation == "self" or (relation == "up" and not entry.own):
            entry.own = target


def _entries(source: Source) -> list[Entry]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    entries, depth = [Entry()], 0
    try:
        with source.open() as stream:
            for event, element in iterparse(stream, ("start", "end"), forbid_dtd=True):
                depth += 1 if event == "start" else -1
                if depth > MAX_DEPTH:
                    raise InputError(f"the XML is nested more than {MAX_DEPTH} deep.")
                if event == "start":
                    source.limit(stream.tell(), MAX_WHOLE_BYTES)
                elif (name := _name(element)) == "IntervalReading":
                    entries[-1].readings.append(_reading(element))
                    element.clear()
                elif name in _KINDS:
                    entries[-1].kind, entries[-1].fields = name, _leaves(element)
                elif name == "entry":
                    _add_links(entries[-1], element)
                    entries.append(Entry())
                    element.clear()
    except DefusedXmlException:
        raise InputError("the XML declares a DTD or entities; Green Button has none.") from None
    except (ParseError, LookupError, UnicodeError) as error:
        raise InputError(f"the XML is damaged ({error}). Download it again.") from None
    return entries


def _parents(entries: list[Entry], kind: str, collection: str) -> dict[Entry, Entry | None]:
    """For each entry, the one of this kind that its link lies under, or else the last before it."""
    parents = [entry for entry in entries if entry.kind == kind]
    by_link = {link: p for p in parents for link in p.related if link.endswith(collection)}
    by_link |= {parent.own: parent for parent in parents if parent.own}
    found, latest = {}, next(iter(parents), None)
    for entry in entries:
        latest = entry if entry.kind == kind else latest
        above = (entry.own.rsplit("/", up)[0] for up in range(4))
        found[entry] = next((by_link[link] for link in above if link in by_link), latest)
    return found


def _related(entries: list[Entry], kind: str) -> defaultdict[Entry | None, Entry | None]:
    """For each entry, the one of this kind that it names; any will do if they are all alike."""
    targets = {entry.own: entry for entry in entries if entry.kind == kind}
    alike = len({str(entry.fields) for entry in entries if entry.kind == kind}) == 1
    named = {e: targets[link] for e in entries for link in e.related if link in targets}
    return defaultdict(lambda: next(iter(targets.values())) if alike else None, named.items())


def read_channels(source: Source) -> list[Channel]:
    """The readings of each MeterReading, with the entries that say what they are."""
    entries = _entries(source)
    owners = _parents(entries, "MeterReading", "IntervalBlock")
    points = _parents(entries, "UsagePoint", "MeterReading")
    types, clocks = _related(entries, "ReadingType"), _related(entries, "LocalTimeParameters")
    channels: dict[tuple[Entry | None, Entry | None], Channel] = {}
    for entry in (entry for entry in entries if entry.readings):
        owner = owners[entry]
        point = points[owner or entry]
        channel = Channel(point, types[owner], clocks[point], [])
        channels.setdefault((point, owner), channel).readings.extend(entry.readings)
    return list(channels.values())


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
    return ((first - EPOCH).days + ahead) * DAY + (rule >> 12 & 31) * 60 + (rule & 0xFFF) // 60


def utc_offsets(utc: Ints, clock: Entry) -> Ints:
    """The minutes by which the local clock is ahead at these times."""
    fields = defaultdict(lambda: "0", {name: text for name, text in clock.fields.items() if text})
    try:
        base, saving = int(fields["tzOffset"]) // 60, int(fields["dstOffset"]) // 60
        rules = int(fields["dstStartRule"], 16), int(fields["dstEndRule"], 16)
        if abs(base) > 900 or abs(saving) > 120:
            raise ValueError
        if not saving or {*rules} & {0, _NO_RULE}:
            return np.full(len(utc), base)
        standard = utc + base
        years, each = np.unique(standard.astype("M8[m]").astype("M8[Y]"), return_inverse=True)
        begins, ends = np.array([[_change(r, y.year) for y in years.tolist()] for r in rules])[
            :, each
        ]
    except (ValueError, OverflowError):
        raise InputError("the LocalTimeParameters cannot be read. Pass --timezone.") from None
    begun, running = standard >= begins, standard < ends - saving
    return base + saving * np.where(begins < ends, begun & running, begun | running)
