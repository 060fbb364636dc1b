"""When each row of a table begins and how long it lasts, from the columns that its layout names."""

import re

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.reading.cells import as_text
from loadprint.reading.layout import Clock, Layout
from loadprint.reading.stamps import NONE, Stamps, factorise, read_stamps, read_times
from loadprint.reading.zones import DAY, clocks_change

_CHANGE_MINUTE = 120  # clocks change at 02:00 in most places


def joined(frame: pl.DataFrame, places: tuple[int, ...], between: str) -> pl.Series:
    if len(places) == 1:
        return frame.to_series(places[0])
    fields = pl.nth(places).cast(pl.String).str.strip_chars().str.strip_suffix(".0").str.zfill(2)
    return frame.select(pl.concat_str(fields, separator=between)).to_series()


def _read_clock(frame: pl.DataFrame, clock: Clock, layout: Layout) -> Stamps:
    if not clock.time:
        return read_stamps(joined(frame, clock.date, "-"), layout.spelling)
    times = read_times(joined(frame, clock.time, ":"), layout.spelling)
    if not clock.date:
        return times
    dates = joined(frame, clock.date, "-")
    if layout.dates_once:
        dates = as_text(dates).forward_fill()
    days = read_stamps(dates, layout.spelling)
    minutes = days.minutes // DAY * DAY + times.minutes
    minutes[days.unread | times.unread] = NONE
    return times._replace(minutes=minutes)


def period_numbers(frame: pl.DataFrame, place: int) -> Ints:
    """The number of each row's interval in its day, and -1 where there is none."""
    numbers = (
        frame.to_series(place).cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)
    )
    return numbers.cast(pl.Int16, strict=False).fill_null(-1).cast(pl.Int32).to_numpy()


def on_the_clock(elapsed: Ints, short: Bools, long: Bools) -> Ints:
    """Minutes since midnight as the wall clock shows them on days of 23 and 25 hours."""
    ahead, behind = short & (elapsed >= _CHANGE_MINUTE), long & (elapsed >= _CHANGE_MINUTE + 60)
    return (elapsed + 60 * ahead - 60 * behind).astype(np.int32)


def row_stamps(frame: pl.DataFrame, layout: Layout) -> Stamps:
    stamps = _read_clock(frame, layout.clock, layout)
    minutes = stamps.minutes
    if layout.period is not None:
        periods, days = layout.periods, minutes // DAY
        elapsed = (period_numbers(frame, layout.period) - periods.first) * periods.minutes
        wall = on_the_clock(
            elapsed, np.isin(days, periods.short_days), np.isin(days, periods.long_days)
        )
        unread = stamps.unread | (wall < 0) | (wall >= DAY)
        return stamps._replace(
            minutes=np.where(unread, minutes.dtype.type(NONE), days * DAY + wall)
        )
    if layout.late_midnight:
        minutes[minutes % DAY == 0] += DAY
    return stamps


def _duration(text: str | None) -> int:
    match = re.fullmatch(r"(?:PT)?(\d{1,6})(?:\.0)? ?(H)?\D*", (text or "").strip(), re.IGNORECASE)
    if match is None:
        return 0
    count = int(match[1])
    return count * 60 if match[2] else count // 60 if count >= 300 and count != DAY else count


def row_lengths(frame: pl.DataFrame, layout: Layout, stamps: Stamps) -> Ints | None:
    """The minutes that each row says it covers, if rows say so."""
    start = stamps.minutes
    if layout.until is not None and layout.until.date:
        until = _read_clock(frame, layout.until, layout)
        lengths = np.where(until.unread, 0, until.minutes - start)
    elif layout.until is not None or stamps.ends is not None:
        ends = (
            stamps.ends
            if layout.until is None
            else _read_clock(frame, layout.until, layout).minutes
        )
        assert ends is not None
        lengths = np.where(ends == NONE, 0, (ends - start) % DAY)
    elif layout.duration is not None:
        distinct, codes = factorise(frame.to_series(layout.duration))
        lengths = np.array([_duration(text) for text in distinct])[codes]
    else:
        return None
    if len(lengths) and lengths.min() == lengths.max() and lengths[0] in (5, 10, 15, 30, 60):
        return lengths
    lengths = lengths + np.isin(lengths, (4, 9, 14, 19, 29, 59))  # 00:00 to 00:59 is an hour
    # Across a clock change, end less start is an hour off.
    odd = np.flatnonzero((lengths > 60) & (lengths != DAY) | (lengths > 60) & (start % DAY > 0))
    nights = (start[odd] + 60) // DAY
    lengths[odd[clocks_change(nights, True) | clocks_change(nights, False)]] = 0
    known = pl.Series(lengths).set(pl.Series(lengths <= 0), None).forward_fill().backward_fill()
    return None if known.has_nulls() else known.to_numpy()
