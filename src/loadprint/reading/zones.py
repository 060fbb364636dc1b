"""Time zones and clock changes. A time is a count of minutes since 1970, on some clock."""

import re
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.errors import InputError

DAY = 1440
EPOCH = date(1970, 1, 1)
_FIXED = re.compile(r"(?:UTC|GMT)?\s*([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.IGNORECASE)
# One zone for each set of rules, for stamps that do not say where they were taken.
_RULE_SETS = (
    "Europe/Berlin", "Europe/London", "America/New_York", "America/Mexico_City",
    "Australia/Sydney", "Pacific/Auckland", "America/Santiago", "America/Sao_Paulo",
    "America/Asuncion", "Asia/Jerusalem", "Africa/Cairo", "Africa/Casablanca", "Asia/Tehran",
)  # fmt: skip


def fixed_offset(zone: str) -> int | None:
    """The minutes ahead of UTC in a name such as +01:00 or UTC-5."""
    if zone.upper() in ("UTC", "GMT", "Z"):
        return 0
    match = _FIXED.fullmatch(zone)
    return int(f"{match[1]}1") * (int(match[2]) * 60 + int(match[3] or 0)) if match else None


def check_zone(zone: str) -> None:
    try:
        if fixed_offset(zone) is None:
            ZoneInfo(zone)
            pl.Series([0], dtype=pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone)
    except (KeyError, ValueError, OSError, pl.exceptions.PolarsError):
        raise InputError(
            f"{zone!r} is not a time zone. Give a name such as Europe/Paris, or an offset such as "
            "+10:00."
        ) from None


def _offsets(times: Ints, zone: str, from_utc: bool) -> Ints:
    """The zone's lead over UTC at each time, looked up once for each quarter of an hour."""
    first = int(times.min()) // 15
    quarters = np.arange(first, int(times.max()) // 15 + 1) * 900_000
    stamps = pl.Series(quarters).cast(pl.Datetime("ms"))
    if from_utc:
        zoned = stamps.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    else:
        zoned = stamps.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    lead = (zoned.dt.base_utc_offset() + zoned.dt.dst_offset()).dt.total_minutes()
    return lead.forward_fill().backward_fill().cast(pl.Int32).to_numpy()[times // 15 - first]


def to_local(times: Ints, zone: str) -> Ints:
    offset = fixed_offset(zone)
    return times + (_offsets(times, zone, from_utc=True) if offset is None else offset)


def to_utc(times: Ints, zone: str) -> Ints:
    offset = fixed_offset(zone)
    return times - (_offsets(times, zone, from_utc=False) if offset is None else offset)


@cache
def _rule_sets() -> list[ZoneInfo]:
    return list(map(ZoneInfo, _RULE_SETS))


@cache
def _moves(day: int) -> frozenset[bool]:
    """The ways that clocks moved in the night before this day's noon; True is forward."""
    noon = datetime(1970, 1, 1, 12) + timedelta(day)
    leads = ((zone.utcoffset(noon - timedelta(1)), zone.utcoffset(noon)) for zone in _rule_sets())
    return frozenset(
        new > old for old, new in leads if old is not None and new is not None and new != old
    )


def clocks_change(days: Ints, forward: bool) -> Bools:
    """Whether clocks somewhere went forward, or back, in the night before each day's noon."""
    distinct, each = np.unique(days, return_inverse=True)
    return np.array([forward in _moves(day) for day in distinct.tolist()], dtype=bool)[each]
