"""What a user can say about the readings. Every inference of the reader has an override here."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from loadprint.errors import InputError
from loadprint.reading.vocabulary import UNITS
from loadprint.reading.zones import check_zone

DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_CHOICES = {
    "layout": ("long", "day-rows", "wide"),
    "stamp": ("start", "end"),
    "date_order": ("dmy", "mdy", "ymd"),
    "values": ("intervals", "register"),
    "decimal": (".", ","),
}
_LISTS = ("time_column", "value_column", "export_column", "import_channel", "export_channel")


@dataclass(frozen=True)
class ReadingOptions:
    """The keywords of :func:`loadprint.read_fleet`; docs/files.md says what each one does."""

    unit: str | None = None
    values: str | None = None
    timezone: str | None = None
    stamp: str | None = None
    date_order: str | None = None
    year: int | None = None
    minutes: int | None = None
    start: Any = None
    end: Any = None
    weekend: Any = (5, 6)
    meters: Any = None
    layout: str | None = None
    meter_id: str | None = None
    meter_column: str | None = None
    time_column: Sequence[str] = ()
    value_column: Sequence[str] = ()
    export_column: Sequence[str] = ()
    channel_column: str | None = None
    import_channel: Sequence[str] = ()
    export_channel: Sequence[str] = ()
    quality_column: str | None = None
    timezone_column: str | None = None
    sheet: str | None = None
    header_line: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    scratch: Any = None

    def __post_init__(self) -> None:
        for name, allowed in _CHOICES.items():
            if (given := getattr(self, name)) not in (None, *allowed):
                raise InputError(
                    f"{name} must be {' or '.join(map(repr, allowed))}, not {given!r}."
                )
        tidy: dict[str, Any] = {
            name: (given,) if isinstance(given := getattr(self, name), str) else tuple(given or ())
            for name in _LISTS
        }
        tidy |= {"start": _day(self.start), "end": _day(self.end)}
        tidy |= {"weekend": _weekend(self.weekend)}
        if self.separator in ("tab", r"\t"):
            tidy["separator"] = "\t"
        for name, value in tidy.items():
            object.__setattr__(self, name, value)
        self._check()

    def _check(self) -> None:
        if self.unit is not None and self.unit.lower() not in UNITS:
            known = ", ".join(unit.name for unit in UNITS.values())
            raise InputError(f"the unit must be one of {known}, not {self.unit!r}.")
        if self.timezone is not None:
            check_zone(self.timezone)
        if self.start and self.end and self.start > self.end:
            raise InputError(f"the period starts on {self.start}, after its end on {self.end}.")
        if self.minutes is not None and not 1 <= self.minutes <= 60:
            raise InputError(f"the step must be from 1 to 60 minutes, not {self.minutes}.")
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(f"the separator must be one character, not {self.separator!r}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(f"{self.encoding!r} is no known encoding. Try cp1252.") from None


def _day(given: Any) -> date | None:
    if given is None or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        return date.fromisoformat(str(given))
    except ValueError:
        raise InputError(f"{given!r} is not a date. Write it like 2024-03-31.") from None


def _weekend(given: Any) -> tuple[int, ...]:
    """Consecutive days, Monday being 0, in the order in which they come."""
    names = given.replace("-", ",").split(",") if isinstance(given, str) else given
    numbers = {name: number for number, name in enumerate(DAY_NAMES)} | {
        str(n): n for n in range(7)
    }
    days = {numbers.get(str(name).strip().lower()[:3], -1) for name in names}
    firsts = [day for day in days if (day - 1) % 7 not in days]
    if -1 in days or len(firsts) != 1 or len(days) > 3:
        raise InputError(
            f"the weekend must be one to three days in a row, such as fri,sat, not {given!r}."
        )
    return tuple((firsts[0] + later) % 7 for later in range(len(days)))
