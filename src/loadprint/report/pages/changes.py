"""The report of ``changes``."""

import polars as pl

from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.evidence import gather
from loadprint.report.page import Card, Column, Headline, Page, writing
from loadprint.report.plots.meters import changes_figure
from loadprint.report.wording import in_words, sentence

MOST_CARDS = 20
_KINDS = {
    "drop": "Drop in use",
    "rise": "Rise in use",
    "vacancy": "Vacancy",
    "reoccupied": "Occupied again",
    "new_solar": "New solar panels",
    "change_of_use": "Change of use",
}


def _change_card(meter: Fleet, changes: pl.DataFrame) -> Card:
    mine = changes.filter(pl.col("meter_id") == meter.ids[0])
    lines = [
        f"{in_words(day)}. {sentence(what)}" for day, what in mine["date", "description"].rows()
    ]
    return Card(f"Meter {meter.ids[0]}", {}, lines, changes_figure(meter.regrid(24), mine))


def _add_change_cards(page: Page, changes: pl.DataFrame, readings: Readings) -> None:
    step = (pl.col("kwh_after") - pl.col("kwh_before")).abs()
    ranked = changes.sort(
        step, pl.col("ratio").log().abs(), descending=True, nulls_last=True, maintain_order=True
    )
    ids = ranked["meter_id"].unique(maintain_order=True)
    meters = gather(readings, meter_ids=ids.head(MOST_CARDS)).meters
    page.section(
        "The largest changes",
        "Each meter's load by date and hour, with grey for days left out, and its use by the day. "
        "A dashed line marks a change.",
    )
    cards = (_change_card(meters[name], changes) for name in ids[:MOST_CARDS] if name in meters)
    page.cards(cards, len(ids), "Plots are drawn for the {} meters that changed most")


def changes_report(path: PathLike, changes: pl.DataFrame, readings: Readings) -> None:
    """Write the report on what ``changes`` returned."""
    with writing(path, "Lasting changes in electricity use") as page:
        page.lede = "Dates on which a meter began to behave differently, and went on doing so."
        page.notices.append(
            "These are leads for review, not proof. Readings show that something changed, not why."
        )
        page.headlines = [
            Headline(f"{changes.height:,}", "changes found"),
            Headline(f"{changes['meter_id'].n_unique():,}", "meters that changed"),
        ]
        page.left_out.append(
            "Meters with no change are not listed. Seasons, holidays and what the whole fleet does "
            "at once do not count as changes."
        )
        if changes.is_empty():
            page.points.append("No lasting change was found.")
            return
        named = changes.with_columns(pl.col("kind").replace(_KINDS))
        kinds = named.group_by("kind").agg(pl.len(), meters=pl.col("meter_id").n_unique())
        kinds = kinds.sort("len", "kind", descending=[True, False])
        page.headlines += [
            Headline(f"{size:,}", kind.lower()) for kind, size, _ in kinds[:2].rows()
        ]
        dates = changes["date"].sort()
        page.points += [
            f"By kind: {'; '.join(f'{kind.lower()}, {size:,}' for kind, size, _ in kinds.rows())}.",
            f"The earliest change is on {in_words(dates[0])}, the latest on {in_words(dates[-1])}.",
        ]
        _add_change_cards(page, changes, readings)
        page.section("Every change", "Use before and after is in kWh a day.")
        columns = [
            Column("meter_id", "Meter"),
            Column("date", "Date"),
            Column("kind", "Kind"),
            Column("kwh_before", "Before", ",.1f"),
            Column("kwh_after", "After", ",.1f"),
            Column("description", "What happened"),
        ]
        page.table(named, columns, "changes")
