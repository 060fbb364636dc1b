"""Find what a table's stamps mean: date order, start or end, UTC or local, and the step.

The first and last rows are tried first. What they leave open is taken from all the distinct
stamps, and what a whole file leaves open is evidence to be pooled with the files like it.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl

from loadprint.arrays import Ints
from loadprint.errors import InputError
from loadprint.reading.date_order import depends_on_order, possible_orders, proven
from loadprint.reading.dates import ORDERS, lacks_year, parse_date, parse_time
from loadprint.reading.header import Sample
from loadprint.reading.layout import Layout, Periods
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import TOO_COARSE, NoReadingsError
from loadprint.reading.stamps import NONE, Spelling, Stamps, date_and_time
from loadprint.reading.tables import Table
from loadprint.reading.timing import joined, period_numbers, row_stamps
from loadprint.reading.zones import DAY, clocks_change, to_local

# EnergyPlus starts its year on a Sunday unless told otherwise, as these two years do.
_NOMINAL_YEAR, _NOMINAL_LEAP_YEAR = 2017, 2012


@dataclass(frozen=True)
class Evidence:
    open_dates: frozenset[str]  # all of them, if their order is not settled
    for_ends: int  # signs that stamps mark ends, less signs that they mark starts
    meters: frozenset[str]  # those of the first rows
    interleaved: bool  # whether their rows are mixed, as in time order
    span: tuple[int, int]


def _dates_and_times(frame: pl.DataFrame, layout: Layout) -> tuple[set[str], set[str]]:
    dates, times = date_and_time(joined(frame, layout.clock.date, "-").unique())
    if layout.clock.time:
        times = joined(frame, layout.clock.time, ":").unique().cast(pl.String)
    texts = filter(None, set(dates.to_list()))
    readable = {t for t in texts if any(parse_date(t, order) is not None for order in ORDERS)}
    return readable, set(filter(None, times.to_list()))


def _are_ranges(times: set[str]) -> bool:
    """Whether 04:00-05:00 is an hour here, and not a time five hours behind UTC."""
    ranges = {t: time for t in times if (time := parse_time(t, True)) and time.end is not None}
    brief = sum(0 < ((time.end or 0) - time.minute) % DAY <= 60 for time in ranges.values())
    return 10 * brief > 9 * len(ranges) or not all(map(parse_time, ranges))


def _signs_of_ends(span: Ints, step: int) -> int:
    """Downloads cover whole days: from 00:00 by starts, and up to 00:00 by ends."""
    opening, closing = (span % DAY).tolist()
    if opening == 0:
        return -2 if closing else -1
    return (opening == step) + (closing == 0) - (closing == DAY - step)


def _commonest(gaps: Ints) -> int:
    values, counts = np.unique(gaps[gaps > 0], return_counts=True)
    return int(values[np.lexsort((-values, counts, values <= 60))[-1]]) if len(values) else 0


def _in_utc(stamps: Stamps) -> bool:
    return stamps.offsets is not None and not stamps.offsets[stamps.offsets != NONE].any()


@dataclass
class _Survey:
    table: Table
    sample: Sample
    layout: Layout  # grows as more is found
    options: ReadingOptions

    @cached_property
    def sampled(self) -> pl.DataFrame:
        columns = self.sample.columns[: max(self.layout.timing) + 1]
        return pl.DataFrame(
            columns, dict.fromkeys(map(str, range(len(columns))), pl.String), orient="col"
        )

    def everything(self) -> Iterator[pl.DataFrame]:
        """Rows that between them hold every distinct stamp."""
        if not self.sample.tail:
            yield self.sampled
            return
        for part in self.table.parts(len(self.sample.names)):
            for frame, _ in part.chunks():
                yield frame.unique([frame.columns[place] for place in self.layout.timing])

    def find_spelling(self) -> tuple[set[str], set[str]]:
        """Returns the dates if their order stays open, and the sample's times."""
        layout, options = self.layout, self.options
        dates, times = _dates_and_times(self.sampled, layout)
        yearless = any(map(lacks_year, dates))
        order = options.date_order or ("mdy" if yearless else None)
        if (yearless and not options.year) or not (order or proven(dates)):
            for frame in self.everything():
                dates |= _dates_and_times(frame, layout)[0]
                if not yearless and proven(dates):
                    break
        year = options.year or (_NOMINAL_LEAP_YEAR if "02/29" in dates else _NOMINAL_YEAR)
        orders = [order] if order else possible_orders(dates)
        ranges = _are_ranges(times)
        self.layout = replace(
            layout,
            spelling=Spelling(orders[0], year, ranges),
            date_order=orders[0] if depends_on_order(dates) and not orders[1:] else None,
            yearless=yearless,
            ends=False if ranges else layout.ends,
        )
        return dates if orders[1:] else set(), times

    def find_periods(self, place: int) -> None:
        undated, number = replace(self.layout, period=None), pl.col("number")
        numbered = pl.concat(
            pl.DataFrame(
                {"day": row_stamps(f, undated).minutes, "number": period_numbers(f, place)}
            )
            for f in self.everything()
        ).filter(pl.col("day") != NONE, number >= 0)
        by_day = numbered.group_by(pl.col("day") // DAY).agg(low=number.min(), high=number.max())
        days, lows, highs = by_day.to_numpy().T
        first = int(lows.min(initial=1))
        counts = highs + 1 - first
        autumn = clocks_change(days, forward=False)
        most = np.where(autumn, counts * 24 // 25, counts).max(initial=0)
        usual = next((n for n in (24, 48, 96, 144, 288) if n >= most), DAY)
        usual = DAY // (self.options.minutes or DAY // usual)
        short = days[(counts == usual - usual // 24) & clocks_change(days, forward=True)]
        long = days[autumn & (counts > usual)]
        periods = Periods(DAY // usual, first, tuple(short.tolist()), tuple(long.tolist()))
        self.layout = replace(self.layout, periods=periods)

    def find_utc(self, stamps: Stamps) -> None:
        """A British winter is +00:00 too, so one other offset anywhere makes the stamps local."""
        if stamps.offsets is not None:
            utc = not self.options.timezone and self.layout.zone is None and _in_utc(stamps)
            utc = utc and all(_in_utc(row_stamps(f, self.layout)) for f in self.everything())
            self.layout = replace(self.layout, utc=utc)

    def by_series(self, stamps: Stamps) -> tuple[Ints, Ints]:
        """The sample's stamps, series after series, and the move to the next of the same series."""
        places = [p for p in (self.layout.meter, *self.layout.channels) if p is not None]
        keys = zip(*(self.sample.columns[place] for place in places), strict=True)
        numbers: dict[tuple[str, ...], int] = {}
        series = np.zeros(len(stamps.minutes), np.int64)
        series[:] = [numbers.setdefault(key, len(numbers)) for key in keys] or 0
        read = np.flatnonzero(~stamps.unread)
        rows = read[np.argsort(series[read], kind="stable")]
        minutes = stamps.minutes[rows].astype(np.int64)
        return minutes, np.diff(minutes) * (np.diff(series[rows]) == 0)

    def all_stamps(self) -> Ints:
        found = [np.unique(row_stamps(frame, self.layout).minutes) for frame in self.everything()]
        return np.setdiff1d(np.concatenate(found), [NONE])


def _closes_days_at_midnight(minutes: Ints, moves: Ints, step: int) -> bool:
    """Whether 23:30 is followed by 00:00 of the same date, or the reverse if newest come first."""
    midnight = minutes % DAY == 0
    wraps = ((moves == step - DAY) & midnight[1:]) | ((moves == DAY - step) & midnight[:-1])
    return bool(2 * wraps.sum() > midnight.sum())


def survey_stamps(
    table: Table, sample: Sample, layout: Layout, options: ReadingOptions
) -> tuple[Layout, Evidence]:
    survey = _Survey(table, sample, layout, options)
    open_dates, times = survey.find_spelling()
    if layout.period is not None:
        survey.find_periods(layout.period)
    stamps = row_stamps(survey.sampled, survey.layout)
    survey.find_utc(stamps)
    minutes, moves = survey.by_series(stamps)
    ordered = max((moves > 0).sum(), (moves < 0).sum()) >= 0.9 * np.count_nonzero(moves)
    distinct = np.unique(minutes) if ordered else survey.all_stamps()
    step = _commonest(np.abs(moves) if ordered else np.diff(distinct))
    span = distinct[[0, -1]] if len(distinct) else np.zeros(2, np.int64)

    if ordered and sample.tail and len(distinct):
        # The rows between are unseen, so only the file's first and last are where a download ends.
        edges = stamps.minutes[~stamps.unread][[0, -1]].astype(np.int64)
        span = edges[:: -1 if np.sign(moves).sum() < 0 else 1] if moves.any() else np.sort(edges)

    layout, signs = survey.layout, 0
    if step == 1 and len(times) > 1.5 * len(np.unique(minutes % DAY)):
        raise InputError("the readings are less than a minute apart. Sum them to minutes first.")
    if layout.kind != "day-rows" and step > 60 and not sample.tail and not options.minutes:
        raise NoReadingsError(TOO_COARSE)
    if layout.kind != "day-rows" and 0 < step <= 60:
        may_be_ends = layout.ends is not False and options.stamp != "start"
        if ordered and may_be_ends and _closes_days_at_midnight(minutes, moves, step):
            layout = replace(layout, late_midnight=True, ends=True)
        signs = 3 if any(t.startswith("24:00") for t in times) else _signs_of_ends(span, step)
        if not signs and options.timezone and (layout.utc or _in_utc(stamps)):
            signs = _signs_of_ends(to_local(span, options.timezone), step)

    ids = () if layout.meter is None else sample.columns[layout.meter][: len(sample.head)]
    if signs == 1 and layout.meter is not None and len(set(sample.columns[layout.meter])) > 1:
        signs = 0  # one meter of many may well start late
    changes = sum(a != b for a, b in pairwise(ids))
    interleaved = changes > len(set(ids)) or 2 * changes > len(ids)
    evidence = Evidence(
        frozenset(open_dates), signs, frozenset(ids), interleaved, (*span.tolist(),)
    )
    return replace(layout, step=step if step <= 60 else 0), evidence
