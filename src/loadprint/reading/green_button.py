"""Green Button feeds as blocks of readings. The codes are those of the ESPI schema."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from loadprint.errors import InputError
from loadprint.reading.block import SERIES, Block
from loadprint.reading.espi import Channel, read_channels, utc_offsets
from loadprint.reading.local import on_local_clock
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import TOO_COARSE, NoReadingsError, Source
from loadprint.reading.vocabulary import UNITS, Unit

_UNITS = {"72": UNITS["wh"], "38": UNITS["w"], "31": UNITS["j"]}
_NET, _TOTAL = "4", "20"
_FLOWS = {"19": "export"} | dict.fromkeys(("0", "1", _NET, _TOTAL), "import")
_REGISTERS = ("1", "3", "9")  # bulk quantity, cumulative, summation; often set on intervals too


def _is_electric(channel: Channel) -> bool:
    service = channel.point.fields.get("kind", "0") if channel.point else "0"
    about = channel.reading_type.fields if channel.reading_type else {}
    return service == "0" and about.get("commodity", "0") in ("0", "1", "2")


def _whole_number(about: dict[str, str], name: str, most: int) -> int:
    text = about.get(name) or "0"
    if not re.fullmatch(r"-?[0-9]{1,10}", text) or abs(int(text)) > most:
        raise InputError(f"a ReadingType's {name} cannot be {text[:30]!r}.")
    return int(text)


@dataclass(frozen=True)
class GreenButton:
    source: Source
    options: ReadingOptions
    readings: int = 0
    first_meters: frozenset[str] = frozenset()
    file: int = 0

    @staticmethod
    def recognises(source: Source) -> bool:
        start = source.start(200).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        return bool(re.match(rb"<(\?xml|!|[\w:]+[\s>])", start))

    @classmethod
    def open(cls, source: Source, options: ReadingOptions) -> "GreenButton":
        # Only the whole feed shows whether it is gas, and a folder may hold some that are.
        (block,) = cls(source, options).blocks()
        return cls(source, options, len(block), frozenset(block.series["meter_id"]))

    def describe(self) -> dict[str, Any]:
        unit = self.options.unit or "as each channel says"
        return {"file": self.source.name, "format": "green button", "unit": unit, "stamp": "start"}

    def blocks(self) -> Iterator[Block]:
        if not (channels := read_channels(self.source)):
            raise NoReadingsError("this XML is not Green Button, or it has no IntervalReading.")
        channels = list(filter(_is_electric, channels))
        blocks = list(map(self._block, channels))
        energy = Block.concat(blocks).series.filter(pl.col("flow") != "other")
        if not energy.height:
            raise NoReadingsError(
                "the feed holds gas, water or another quantity, and no electrical energy. Download "
                "the electricity meter's interval readings instead."
            )
        if (energy["step"] > 60).all():
            raise NoReadingsError(TOO_COARSE)
        yield Block.concat(list(map(self._local, blocks, channels)))

    def _local(self, block: Block, channel: Channel) -> Block:
        if channel.clock is None or self.options.timezone:
            return on_local_clock(block, 0, None, self.options, needs_zone=True)
        offsets = utc_offsets(block.stamps, channel.clock).astype(np.int32)
        block = replace(block, stamps=block.stamps + offsets)
        return on_local_clock(block, offsets, None, self.options)

    def _meter_id(self, channel: Channel) -> str:
        """The usage point's id, or the file's name where that is only a count such as 1."""
        last = channel.point.own.rpartition("/")[2] if channel.point else ""
        if len(last) > 3 and re.search(r"\d", last):
            return last
        return self.source.stem.name + (f"/{last}" if last.lstrip("0") not in ("", "1") else "")

    def _unit(self, channel: Channel) -> Unit | None:
        """None for what is neither energy nor power."""
        given = UNITS[self.options.unit.lower()] if self.options.unit else None
        if channel.reading_type is None:
            if given is None:
                raise InputError("some readings have no ReadingType. Give their --unit.")
            return given
        about = channel.reading_type.fields
        if (unit := _UNITS.get(about.get("uom", ""))) is None:
            return None
        times = 10.0 ** _whole_number(about, "powerOfTenMultiplier", 12)
        return given or unit._replace(scale=unit.scale * times)

    def _block(self, channel: Channel) -> Block:
        about = channel.reading_type.fields if channel.reading_type else {}
        starts, seconds, values, estimated = map(np.array, zip(*channel.readings, strict=True))
        seconds[seconds == 0] = max(_whole_number(about, "intervalLength", 1 << 30), 0)
        order = np.argsort(seconds, kind="stable")
        steps, counts = np.unique((seconds + 30) // 60, return_counts=True)
        unit, direction = self._unit(channel), about.get("flowDirection") or "0"
        flow = _FLOWS.get(direction, "other") if unit else "other"
        power = bool(unit and unit.power)
        register = None if about.get("accumulationBehaviour") in _REGISTERS else False
        series = {
            "meter_id": self.options.meter_id or self._meter_id(channel),
            "flow": flow,
            "part": f"unit code {about.get('uom')}" if flow == "other" else "",
            "spare": direction in (_NET, _TOTAL) or power,
            "scale": unit.scale if unit else None,
            "power": power,
            "register": self.options.values == "register" if self.options.values else register,
            "ends": False,
            "file": self.file,
        }
        rows = [series | {"step": step, "declared": step > 0} for step in steps.tolist()]
        stamps = ((starts[order] + 30) // 60).astype(np.int32)
        extras = {"estimated": estimated[order]}
        return Block(pl.DataFrame(rows, SERIES), counts, stamps, values[order], extras)
