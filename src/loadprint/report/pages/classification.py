"""The report of ``classify``, for meters or for days."""

import polars as pl

from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.evidence import class_sizes
from loadprint.report.page import Column, Headline, Page, writing
from loadprint.report.pages.classes import add_class_profiles
from loadprint.report.plots.patterns import calendars_figure
from loadprint.report.wording import count, percent, period

MOST_CALENDARS = 6
STATUSES = {
    "ok": "The answer is confident enough to rely on.",
    "uncertain": "Several classes fit. Look at the candidates before relying on the answer.",
    "unfamiliar": "The meter is unlike those the model learned from, and may be of another class.",
    "suspect_clock": "The meter's clock looks wrong. Correct it, and classify again.",
    "vacant": "The place looks empty, so its load says little about its use.",
    "too_little_data": "There are under 7 usable days, so no class is given.",
}
_SIGNS = {
    "solar": "Solar panels seem to cover part of the load of {}.",
    "standard_time": "The clocks of {} seem to stay in standard time all year.",
}
_SHARE = pl.col("len") / pl.col("len").sum()


def _add_shares(page: Page, table: pl.DataFrame, unit: str) -> pl.DataFrame:
    figures = [pl.col("probability").mean()]
    if "status" in table.columns:
        figures.append((pl.col("status") == "ok").mean().alias("ok"))
    sizes = class_sizes(table).with_columns(share=_SHARE)
    sizes = sizes.join(table.group_by("label").agg(figures), "label", maintain_order="left")
    if sizes.is_empty():
        return sizes
    largest = [f"{label} ({percent(share)})" for label, share in sizes["label", "share"][:2].rows()]
    page.points.append(f"The largest class is {', followed by '.join(largest)}.")
    page.section("Classes found", f"Each {unit} is counted under its most probable class.")
    columns = [
        Column("label", "Class"),
        Column("len", f"{unit.title()}s", ","),
        Column("share", "Share", ".1%", bar=True),
        Column("probability", "Mean probability", ".0%"),
        Column("ok", "Status ok", ".0%"),
    ]
    page.table(sizes, columns)
    return sizes


def add_classification(page: Page, table: pl.DataFrame, readings: Readings) -> list[Headline]:
    table = table.cast({"label": pl.String})
    sizes = _add_shares(page, table, "meter")
    statuses = table.group_by("status").len().sort("len", "status", descending=[True, False])
    counts = dict(statuses.rows())
    sure, silent = counts.get("ok", 0), table["label"].null_count()
    doubtful = table.height - sure - silent
    page.points.append(
        f"Of {count(table.height, 'meter')}, {sure:,} have an answer confident enough to rely on, "
        f"and {doubtful:,} an answer that needs a second look"
        + (f"; {silent:,} have too little data for any." if silent else ".")
    )
    for sign, words in _SIGNS.items():
        if sign in table.columns and (seen := table[sign].sum()):
            page.points.append(words.format(count(seen, "meter")))
    page.section(
        "How sure the answers are", "Each meter has a status, which says how to take its class."
    )
    meaning = pl.col("status").replace_strict(STATUSES, default="")
    columns = [
        Column("status", "Status"),
        Column("meaning", "Meaning"),
        Column("len", "Meters", ","),
    ]
    page.table(
        statuses.with_columns(share=_SHARE, meaning=meaning),
        [*columns, Column("share", "Share", ".1%", bar=True)],
    )
    add_class_profiles(page, table.select("meter_id", "label"), readings, "as classified")
    page.section(
        "Every meter",
        "The candidates are the classes that cannot be ruled out. On meters like those the model "
        "learned from, they include the true class about nine times in ten.",
    )
    columns = [
        Column("meter_id", "Meter"),
        Column("label", "Class"),
        Column("probability", "Probability", ".0%"),
        Column("status", "Status"),
        Column("candidates", "Candidates"),
        Column("answer", "Reliable answer"),
        Column("level", "Its level"),
        Column("days_used", "Days used", ","),
    ]
    page.table(
        table.with_columns(pl.col("candidates").str.replace_all(r"\|", ", ")), columns, "meters"
    )
    page.left_out.append("The probability of every class is in the table that classify writes.")
    return [
        Headline(f"{table.height - silent:,}", "meters classified"),
        Headline(percent(sure / table.height), "with an answer to rely on"),
        Headline(f"{doubtful:,}", "need a second look"),
        Headline(f"{sizes.height:,}", "classes found"),
    ]


def _add_days(page: Page, table: pl.DataFrame, readings: Readings) -> list[Headline]:
    days = table.cast({"label": pl.String}).drop_nulls("label")
    sizes = _add_shares(page, days, "day")
    add_class_profiles(page, days.select("meter_id", "date", "label"), readings, "as classified")
    counted = days.group_by("meter_id", "label").len()
    meters = (
        counted.sort("meter_id", "len", "label", descending=[False, True, False])
        .group_by("meter_id", maintain_order=True)
        .agg(
            pl.col("label").first(), share=_SHARE.first(), days=pl.col("len").sum(), kinds=pl.len()
        )
    )
    if meters.height:
        shown = meters["meter_id"].head(MOST_CALENDARS)
        page.section("Calendars", "Which class each day fell to.")
        some_days = days.filter(pl.col("meter_id").is_in(shown.implode()))
        figure = calendars_figure(some_days, {name: name for name in shown}, list(sizes["label"]))
        page.plot(
            figure,
            "A square is a day, over the last 53 weeks at most. Pale days had no usable readings.",
        )
        page.only_first(
            MOST_CALENDARS, meters.height, "Calendars are drawn for the first {} meters"
        )
    page.section("Every meter")
    columns = [
        Column("meter_id", "Meter"),
        Column("days", "Days", ","),
        Column("kinds", "Classes seen", ","),
        Column("label", "Commonest class"),
        Column("share", "Its share of days", ".0%", bar=True),
    ]
    page.table(meters, columns, "meters")
    page.left_out.append("Single days are in the table that classify writes.")
    return [
        Headline(f"{days.height:,}", "days classified"),
        Headline(f"{meters.height:,}", "meters"),
        Headline(f"{sizes.height:,}", "classes found"),
    ]


def classification_report(path: PathLike, table: pl.DataFrame, readings: Readings) -> None:
    """Write the report on what ``classify`` returned."""
    by_day = "date" in table.columns
    title = "What kind of day each day was" if by_day else "What is behind each meter"
    with writing(path, title) as page:
        first, last = ("date", "date") if by_day else ("first_day", "last_day")
        meters = count(table["meter_id"].n_unique(), "meter")
        page.lede = (
            f"Classes inferred from the load of {meters}{period(table[first], table[last])}."
        )
        page.headlines = (_add_days if by_day else add_classification)(page, table, readings)
