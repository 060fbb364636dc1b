"""The report of ``patterns``."""

import polars as pl

from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.page import Column, Headline, Page, writing
from loadprint.report.pages.classes import add_class_profiles
from loadprint.report.plots import patterns as plots
from loadprint.report.wording import count, percent, period
from loadprint.workflows.patterns import Patterns

MOST_CALENDARS = 8
_FIGURES = [
    Column("regularity", "Regularity", ".0%"),
    Column("load_factor", "Load factor", ".0%"),
    Column("daily_kwh", "kWh a day", ",.1f"),
]


def _examples(meters: pl.DataFrame) -> dict[str, str]:
    """Titles for the calendars: a small fleet whole, or each segment's most typical meter."""
    shown = meters.filter(pl.col("days_used") > 0)
    if shown.height > MOST_CALENDARS and shown["segment"].count():
        shares = pl.col("^share_.*$")
        oddness = pl.sum_horizontal((shares - shares.mean().over("segment")) ** 2)
        ranked = shown.drop_nulls("segment").with_columns(
            size=pl.len().over("segment"), odd=oddness
        )
        ranked = ranked.sort(
            "size", "segment", "odd", "meter_id", descending=[True, False, False, False]
        )
        shown = ranked.unique("segment", keep="first", maintain_order=True)
    return {
        name: f"{segment} · meter {name}" if segment else f"Meter {name}"
        for name, segment in shown["meter_id", "segment"].head(MOST_CALENDARS).rows()
    }


def _add_segments(page: Page, found: Patterns) -> None:
    name, description, size, share = found.segments.sort(
        "meters", descending=True, maintain_order=True
    ).row(0)[:4]
    page.points.append(
        f"The largest segment, {name}, holds {count(size, 'meter')} ({percent(share)}): "
        f"{description}."
    )
    page.section(
        "Segments of like meters",
        "Meters are grouped by the shape of their weekdays and weekends. The figures are medians. "
        "Regularity is the share of days that follow the meter's usual pattern for that kind of "
        "day; load factor is average load over peak load.",
    )
    columns = [
        Column("segment", "Segment"),
        Column("description", "Description"),
        Column("meters", "Meters", ","),
    ]
    page.table(found.segments, [*columns, Column("share", "Share", ".0%", bar=True), *_FIGURES])


def patterns_report(path: PathLike, patterns: Patterns, readings: Readings) -> None:
    """Write the report on what ``find_patterns`` returned."""
    shapes, meters = patterns.shapes, patterns.meters
    with writing(path, "Typical days and customer segments") as page:
        span = period(meters["first_day"], meters["last_day"])
        page.lede = f"Patterns in the load of {count(meters.height, 'meter')}{span}."
        page.headlines = [
            Headline(f"{meters.height:,}", "meters"),
            Headline(f"{shapes['days'].sum():,}", "days examined"),
            Headline(f"{shapes.height}", "daily patterns"),
            Headline(f"{patterns.segments.height}", "segments"),
        ]
        commonest = shapes.sort("days", descending=True, maintain_order=True).head(2)
        for rank, (name, description, _, share, *_) in zip(
            ("The commonest", "The next"), commonest.rows(), strict=False
        ):
            page.points.append(
                f"{rank} pattern, {name}, covers {percent(share)} of days: {description}."
            )

        page.section("Daily patterns", "Days are grouped by shape alone, whatever the amount used.")
        page.plot(
            plots.plot_patterns(patterns), "Load through the day, where 1 is the day's average."
        )
        page.only_first(
            plots.MOST_SHAPES, shapes.height, "Curves are drawn for the first {} patterns"
        )
        if meters["segment"].count():
            _add_segments(page, patterns)
        if loose := meters["segment"].null_count():
            page.points.append(
                f"No segment is given to {count(loose, 'meter')} with under 7 usable days."
            )

        group, groups = (
            ("class", "classes") if "label" in meters.columns else ("segment", "segments")
        )
        if not patterns.profiles.is_empty():
            page.section("Through the year", f"The typical days of each {group}, season by season.")
            caption = (
                "Load through each day, where 1 is the meter's own average. Meters in brackets."
            )
            page.plot(plots.plot_typical_profiles(patterns), caption)
            cut = f"Seasons are drawn for the {{}} largest {groups}"
            page.only_first(plots.MOST_GROUPS, len(plots.largest_groups(patterns)), cut)
        if group == "class":
            add_class_profiles(page, meters.select("meter_id", "label"), readings, "as labelled")

        titles = _examples(meters)
        page.section(
            "Calendars", "Which pattern each day followed, in the colours of the curves above."
        )
        page.plot(
            plots.calendars_figure(patterns.days(titles), titles, patterns.model.patterns),
            "A square is a day, over the last 53 weeks at most. Pale days had no usable readings.",
        )
        cut = "Calendars are drawn for {} typical meters"
        page.only_first(len(titles), meters["main_pattern"].count(), cut)

        page.section("Every meter")
        names = {
            "meter_id": "Meter",
            "label": "Class",
            "segment": "Segment",
            "main_pattern": "Main pattern",
        }
        columns = [Column(*pair) for pair in names.items()]
        columns += [
            Column("peak_hour", "Peak hour", "d"),
            *_FIGURES,
            Column("days_used", "Days", ","),
        ]
        page.table(meters, columns, "meters")
        page.left_out.append(
            "Pattern shares are in meters.csv, and every day's pattern in days.csv."
        )
