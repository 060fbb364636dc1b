"""Settle what a table's stamps mean: date order, start or end, UTC or local, and the step.

The first and last rows are tried first. Only what they leave open is taken from all the distinct
stamps, and what one file leaves open is taken from the files like it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from loadprint.arrays import Ints
from loadprint.errors import InputError, some
from loadprint.reading.dates import ORDERS, lacks_year, parse_date, parse_time
from loadprint.reading.header import Sample
from loadprint.reading.layout import Layout, Periods
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.stamps import NONE, Spelling, date_and_time
from loadprint.reading.tables import Table
from loadprint.reading.timing import joined, period_numbers, row_stamps
from loadprint.reading.zones import DAY, clocks_change, to_local

TOO_COARSE = (
    "the readings are daily or monthly totals, or otherwise more than an hour apart. Download "
    "interval readings (hourly, half-hourly or 15-minute) instead."
)
# EnergyPlus starts its year on a Sunday unless told otherwise, as these two years do.
_NOMINAL_YEAR, _NOMINAL_LEAP_YEAR = 2017, 2012


@dataclass(frozen=True)
class Evidence:
    """What is shared with files of the same shape."""

    open_dates: frozenset[str]  # if their order is not settled
    for_ends: int  # signs that stamps mark ends, less signs that they mark starts
    meters: frozenset[str]  # those of the first rows
    interleaved: bool
    span: tuple[int, int]


def possible_orders(dates: frozenset[str] | set[str], year: int = 2000) -> list[str]:
    """The orders that read most of these dates and make them most continuous; one if all agree."""
    read = {order: {text: parse_date(text, order, year) for text in dates} for order in ORDERS}

    def merit(order: str) -> tuple[int, int, bool, bool]:
        days = [day for day in read[order].values() if day is not None]
        following = int((np.diff(np.unique(days)) == 1).sum())
        # Two-digit years rarely lead, and nobody puts the month first with dots.
        usual = order != "mdy" or not all("." in text for text in dates)
        return len(days), following, order != "ymd", usual

    merits = {order: merit(order) for order in ORDERS}
    best = [order for order in ORDERS if merits[order] == max(merits.values())]
    return best[:1] if all(read[order] == read[best[0]] for order in best) else best


def ambiguous_dates(dates: frozenset[str] | set[str]) -> InputError:
    only = " is the only one" if len(dates) == 1 else ""
    return InputError(
        f"the dates could be day-first or month-first ({some(sorted(dates), 3)}{only}).\n"
        "Pass --date-order dmy or --date-order mdy."
    )


def _proven(dates: set[str]) -> bool:
    """Whether more dates could not change the order: all orders that read these agree."""
    read = [[parse_date(text, order) for text in dates] for order in ORDERS]
    most = min(days.count(None) for days in read)
    return len({tuple(days) for days in read if days.count(None) == most}) == 1 and (
        len(dates) > 1
        or any(re.match(r"\d{4}|.*[a-zA-Z]", text) for text in dates)
        or any(None in days for days in read[:2])
    )


class _Survey:
    def __init__(self, table: Table, sample: Sample, layout: Layout) -> None:
        self.table, self.whole = table, not sample.tail
        clock = layout.clock
        wanted = {*clock.date, *clock.time, layout.period, layout.meter, *layout.channels} - {None}
        rows = sample.rows
        self.timing = sorted({*clock.date, *clock.time, layout.period or clock.date[0]})
        width = max(place or 0 for place in wanted) + 1
        self.sample = pl.DataFrame(
            {
                str(p): [row[p] for row in rows] if p in wanted else [""] * len(rows)
                for p in range(width)
            }
        )
        self.n_head = len(sample.head)

    def frames(self) -> Iterator[pl.DataFrame]:
        """Rows that between them hold every distinct stamp."""
        if self.whole:
            yield self.sample
            return
        for part in self.table.parts(self.sample.width):
            for frame, _ in part.chunks():
                yield frame.unique([frame.columns[place] for place in self.timing])


def _parts(frame: pl.DataFrame, layout: Layout) -> tuple[set[str], set[str]]:
    dates, times = date_and_time(joined(frame, layout.clock.date, "-").cast(pl.String).unique())
    if layout.clock.time:
        times = joined(frame, layout.clock.time, ":").cast(pl.String)
    texts = dates.drop_nulls().unique()
    known = {text for text in texts if any(parse_date(text, order) is not None for order in ORDERS)}
    return known, set(times.drop_nulls().unique())


def _are_ranges(times: set[str]) -> bool:
    spans = [
        (t.end - t.minute) % DAY
        for text in times
        if (t := parse_time(text, True)) and t.end is not None
    ]
    unzoned = any(parse_time(text) is None for text in times if parse_time(text, True))
    return bool(spans) and (unzoned or 10 * sum(0 < span <= 60 for span in spans) >= 9 * len(spans))


def _spelling(survey: _Survey, layout: Layout, options: ReadingOptions) -> tuple[Layout, set[str]]:
    dates, times = _parts(survey.sample, layout)
    yearless = any(map(lacks_year, dates))
    order = options.date_order or ("mdy" if yearless else None)
    if (yearless and not options.year) or not (order or _proven(dates)):
        for frame in survey.frames():
            dates |= _parts(frame, layout)[0]
            if not yearless and _proven(dates):
                break
    year = options.year or (_NOMINAL_LEAP_YEAR if "02/29" in dates else _NOMINAL_YEAR)
    orders = [order] if order else possible_orders(dates)
    spelling = Spelling(orders[0], year if yearless else 2000, _are_ranges(times))
    shown = any(parse_date(text, "dmy") != parse_date(text, "mdy") for text in dates)
    layout = replace(
        layout,
        spelling=spelling,
        date_order=orders[0] if shown and not orders[1:] else None,
        yearless=yearless,
        ends=False if spelling.ranges else layout.ends,
    )
    return layout, dates if orders[1:] else set()


def _periods(survey: _Survey, layout: Layout, place: int, options: ReadingOptions) -> Periods:
    undated = replace(layout, period=None)
    numbers = (
        pl.concat(
            pl.DataFrame(
                {"day": row_stamps(frame, undated).minutes, "number": period_numbers(frame, place)}
            )
            .filter(pl.col("day") != NONE, pl.col("number") >= 0)
            .group_by(pl.col("day") // DAY)
            .agg(low=pl.col("number").min(), high=pl.col("number").max())
            for frame in survey.frames()
        )
        .group_by("day")
        .agg(pl.col("low").min(), pl.col("high").max())
    )
    days, lows, highs = numbers.to_numpy().T
    first = int(lows.min(initial=1))
    counts = highs + 1 - first
    autumn = clocks_change(days, forward=False)
    most = max(counts[~autumn].max(initial=0), counts[autumn].max(initial=0) * 24 // 25)
    per_day = (
        DAY // (options.minutes or DAY)
        if options.minutes
        else next((n for n in (24, 48, 96, 144, 288) if n >= most), DAY)
    )
    short = (counts == per_day - per_day // 24) & clocks_change(days, forward=True)
    return Periods(
        DAY // per_day,
        first,
        tuple(days[short].tolist()),
        tuple(days[autumn & (counts > per_day)].tolist()),
    )


def _all_in_utc(survey: _Survey, layout: Layout, offsets: Ints | None) -> bool:
    """A British winter is +00:00 too, so one other offset anywhere makes the stamps local."""

    def zero(found: Ints | None) -> bool:
        return found is not None and not found[found != NONE].any()

    return zero(offsets) and all(
        zero(row_stamps(frame, layout).offsets) for frame in survey.frames()
    )


def _signs_of_ends(first: int, last: int, step: int) -> int:
    """Downloads cover whole days: from 00:00 by starts, and up to 00:00 by ends."""
    opening, closing = first % DAY, last % DAY
    if opening == 0:
        return -2 if closing else -1
    return (opening == step) + (closing == 0) - (closing == DAY - step)


def _commonest(gaps: Ints) -> int:
    values, counts = np.unique(gaps[gaps > 0], return_counts=True)
    return int(values[np.lexsort((-values, counts, values <= 60))[-1]]) if len(values) else 0


def survey_stamps(
    table: Table, sample: Sample, layout: Layout, options: ReadingOptions
) -> tuple[Layout, Evidence]:
    survey = _Survey(table, sample, layout)
    layout, open_dates = _spelling(survey, layout, options)
    if layout.period is not None:
        layout = replace(layout, periods=_periods(survey, layout, layout.period, options))
    stamps = row_stamps(survey.sample, layout)
    zone_known = options.timezone or layout.zone is not None
    layout = replace(
        layout,
        utc=(layout.utc and stamps.offsets is None)
        or (not zone_known and _all_in_utc(survey, layout, stamps.offsets)),
    )

    keys = [str(place) for place in (layout.meter, *layout.channels) if place is not None]
    series = (
        survey.sample.select(pl.struct(keys).rank("dense")).to_series().to_numpy()
        if keys
        else np.zeros(len(stamps.minutes), int)
    )
    read = np.flatnonzero(~stamps.unread)
    rows = read[np.argsort(series[read], kind="stable")]
    minutes, same = stamps.minutes[rows].astype(np.int64), np.diff(series[rows]) == 0
    moves = np.diff(minutes) * same
    ordered = max((moves > 0).sum(), (moves < 0).sum()) >= 0.9 * (moves != 0).sum()
    distinct = np.unique(minutes)
    if not ordered:
        everything = (row_stamps(frame, layout).minutes for frame in survey.frames())
        distinct = np.unique(np.concatenate([np.unique(each[each != NONE]) for each in everything]))
        step = _commonest(np.diff(distinct))
    else:
        step = _commonest(np.abs(moves))
    if (
        len(moves) >= 8
        and (same & (moves == 0)).mean() > 0.4
        and len(_parts(survey.sample, layout)[1]) > 1.5 * len(np.unique(minutes % DAY))
    ):
        raise InputError("the readings are less than a minute apart. Sum them to minutes first.")
    if layout.kind != "day-rows" and survey.whole and step > 60 and len(distinct) > 1:
        raise NoReadingsError(TOO_COARSE)

    signs = 0
    if layout.kind != "day-rows" and 0 < step <= 60:
        # 23:30 and then 00:00 of the same date, or the reverse if the newest comes first.
        wraps = ((moves == step - DAY) & (minutes[1:] % DAY == 0)) | (
            (moves == DAY - step) & (minutes[:-1] % DAY == 0)
        )
        if (
            ordered
            and 2 * wraps.sum() > (minutes % DAY == 0).sum()
            and layout.ends is not False
            and options.stamp != "start"
            and len(distinct) > 2
        ):
            layout = replace(layout, late_midnight=True, ends=True)
        span = np.array([distinct[0], distinct[-1]])
        signs = _signs_of_ends(*span.tolist(), step)
        if (
            not signs
            and options.timezone
            and (layout.utc or (stamps.offsets is not None and not stamps.offsets.any()))
        ):
            signs = _signs_of_ends(*to_local(span, options.timezone).tolist(), step)
        if any(text.startswith("24:00") for text in _parts(survey.sample, layout)[1]):
            signs = 3
    ids = [] if layout.meter is None else [row[layout.meter] for row in sample.head]
    returns = sum(a != b for a, b in zip(ids, ids[1:], strict=False))
    evidence = Evidence(
        frozenset(open_dates), signs, frozenset(ids),
        returns > len(set(ids)) or 2 * returns > len(ids),
        (int(distinct[0]), int(distinct[-1])) if len(distinct) else (0, 0),
    )  # fmt: skip
    return replace(layout, step=step if step <= 60 else 0), evidence


def settle(layout: Layout, own: Evidence, alike: "Pooled", options: ReadingOptions) -> Layout:
    """Decide what a file left open by what the files with its header show together."""
    if own.open_dates:
        if alike.order is None:
            raise ambiguous_dates(own.open_dates)
        layout = replace(
            layout, spelling=replace(layout.spelling, order=alike.order), date_order=alike.order
        )
    if (
        options.stamp is not None
        and layout.period is None
        and not (layout.slots and layout.periods.first == 0)
    ):
        return replace(layout, ends=options.stamp == "end")
    if layout.ends is None:
        return replace(layout, ends=(own.for_ends if abs(own.for_ends) > 1 else alike.for_ends) > 0)
    return layout


@dataclass(frozen=True)
class Pooled:
    order: str | None
    for_ends: int

    @classmethod
    def of(cls, files: Sequence[tuple[Layout, Evidence]]) -> "Pooled":
        open_dates = set[str]().union(*(evidence.open_dates for _, evidence in files))
        settled = {layout.date_order for layout, _ in files if layout.date_order}
        orders = sorted(settled) if settled else possible_orders(open_dates)
        return cls(None if orders[1:] else orders[0], sum(e.for_ends for _, e in files))
