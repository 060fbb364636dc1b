"""The report of ``audit``."""

from typing import Any

import polars as pl

from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.evidence import SAMPLE, Evidence, gather
from loadprint.report.page import Card, Column, Headline, Page, writing
from loadprint.report.plots.meters import lead_figure, trusted_labels
from loadprint.report.wording import count, energy, percent, sentence

MOST_CARDS = 30
MOST_PAIRS = 10
_AMOUNTS = [
    Column("annual_kwh", "kWh a year", ",.0f"),
    Column("expected_money", "Expected money", "+,.0f"),
]
_AUDIT = [
    Column("meter_id", "Meter"),
    Column("recorded", "Recorded"),
    Column("likely", "Likely"),
    Column("probability", "Probability", ".0%"),
    Column("flagged", "Lead"),
    *_AMOUNTS,
    Column("reason", "Reason"),
]
_FACTS = [
    Column("recorded", "Recorded as"),
    Column("likely", "Looks like"),
    Column("chance", "Probability"),
    Column("annual_kwh", "kWh a year", ",.0f"),
    Column("recorded_tariff", "Recorded tariff"),
    Column("likely_tariff", "Likely tariff"),
    Column("annual_difference", "Yearly bill if so", "+,.0f"),
]


def _lead_card(rank: int, lead: dict[str, Any], evidence: Evidence) -> Card:
    facts = lead | {"chance": percent(lead["probability"])}
    title = f"{rank}. Meter {lead['meter_id']}"
    return Card.of(title, facts, _FACTS, [sentence(lead["reason"])], lead_figure(evidence, lead))


def _add_evidence(page: Page, leads: pl.DataFrame, readings: Readings, most: int) -> None:
    shown = leads.filter("flagged").head(most)
    evidence = gather(readings, trusted_labels(leads, shown), shown["meter_id"])
    page.section(
        "The evidence",
        "For each lead, the heat map shows its load by date and hour, with grey for days left out. "
        "Below it, its average week is set against the median and the middle half of the "
        "unflagged meters of the recorded and of the likely class.",
    )
    rows = enumerate(shown.iter_rows(named=True), 1)
    cards = (_lead_card(*row, evidence) for row in rows if row[1]["meter_id"] in evidence.meters)
    page.cards(cards, int(leads["flagged"].sum()), "Evidence is drawn for the first {} leads")
    if any(profile.size > SAMPLE for profile in evidence.profiles.values()):
        page.left_out.append(
            f"A lead is compared with {SAMPLE} meters of a large class, drawn at random."
        )


def _add_pairs(page: Page, flagged: pl.DataFrame, records: int) -> None:
    amounts = pl.col("^(annual_kwh|expected_money)$")
    pairs = (
        flagged.group_by("recorded", "likely")
        .agg(pl.len(), pl.when(amounts.count() > 0).then(amounts.sum()))
        .sort("len", "recorded", "likely", descending=[True, False, False])
    )
    recorded, likely, size = pairs.row(0)[:3]
    page.points.append(
        f"{count(flagged.height, 'meter')} ({percent(flagged.height / records)} of the records) "
        f"may be recorded under the wrong class. The commonest case, with {size:,}, is a meter "
        f"recorded as {recorded} that looks like {likely}."
    )
    page.section("Leads by class", "What the leads are recorded as, and what they look like.")
    page.table(pairs.head(MOST_PAIRS), [*_FACTS[:2], Column("len", "Leads", ","), *_AMOUNTS])
    page.only_first(MOST_PAIRS, pairs.height, "Leads are counted for the {} commonest cases")


def _add_money(page: Page, money: pl.Series) -> Headline:
    under, over = float(money.clip(0).sum()), float((-money).clip(0).sum())
    sides = [f"{under:,.0f} too little"] * bool(under) + [f"{over:,.0f} too much"] * bool(over)
    page.points.append(
        f"Weighed by their chance of being right, the leads are billed {' and '.join(sides)} a "
        "year, in the currency of the prices given."
    )
    return Headline(f"{under - over:+,.0f}", "expected change in yearly bills")


def add_audit(
    page: Page, leads: pl.DataFrame, readings: Readings, most: int = MOST_CARDS
) -> list[Headline]:
    flagged = leads.filter("flagged")
    page.notices.append(
        "Flagged meters are leads for review, not proof. Readings show how a place behaves, not "
        "what it is: confirm each lead before changing a record or a tariff."
    )
    headlines = [
        Headline(f"{flagged.height:,}", "leads for review"),
        Headline(f"{leads.height:,}", "records checked"),
    ]
    if flagged.height:
        _add_pairs(page, flagged, leads.height)
        _add_evidence(page, leads, readings, most)
    else:
        page.points.append("No record looks wrong enough to be a lead.")
    if flagged["annual_kwh"].count():
        headlines.append(Headline(energy(flagged["annual_kwh"].sum()), "a year on those leads"))
    if "expected_money" in leads.columns and flagged["expected_money"].abs().sum():
        headlines.append(_add_money(page, flagged["expected_money"]))
    if unjudged := leads["suspicion"].null_count():
        page.points.append(
            f"{count(unjudged, 'record')} could not be judged; the table of records says why."
        )
    page.section("Every record", "The most suspect come first. Only a lead calls for action.")
    marked = leads.with_columns(
        pl.when("flagged").then(pl.col("^expected_money$")),
        flagged=pl.when("flagged").then(pl.lit("yes")),
    )
    page.table(marked, _AUDIT, "meters")
    return headlines


def audit_report(path: PathLike, leads: pl.DataFrame, readings: Readings) -> None:
    """Write the report on what ``audit`` returned."""
    with writing(path, "Meters that may be in the wrong class") as page:
        page.lede = (
            f"The recorded class of {count(leads.height, 'meter')}, checked against how each one "
            "uses electricity."
        )
        page.headlines = add_audit(page, leads, readings)
