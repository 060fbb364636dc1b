"""The report of ``changes``."""

import polars as pl

from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.evidence import gather
from loadprint.report.page import Card, Column, Headline, Page, writing
from loadprint.report.plots.meters import changes_figure
from loadprint.report.wording import count, in_words, sentence

MOST_CARDS = 20
_KINDS = {
    "drop": ("drop in use", "drops in use"),
    "rise": ("rise in use", "rises in use"),
    "vacancy": ("vacancy", "vacancies"),
    "reoccupied": ("return to use", "returns to use"),
    "new_solar": ("new solar array", "new solar arrays"),
    "change_of_use": ("change of use", "changes of use"),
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
        kinds = changes.group_by("kind").len().sort("len", "kind", descending=[True, False])
        counted = [count(size, *_KINDS[kind]) for kind, size in kinds.rows()]
        page.headlines += [Headline(*each.split(" ", 1)) for each in counted[:2]]
        dates = changes["date"].sort()
        page.points += [
            f"Found: {', '.join(counted)}.",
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
        names = {kind: one for kind, (one, _) in _KINDS.items()}
        page.table(changes.with_columns(pl.col("kind").replace(names)), columns, "changes")
