"""loadprint audit"""

from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings


@click.command("audit")
@options.labels
@click.option("--recorded", metavar="CLASS", help="Audit only the meters recorded as this class.")
@options.classes
@options.out
@options.report
@options.seed
@options.runs_on_workers
@reads_readings
def command(readings: Any, out: Path | None, report: Path | None, **choices: Any) -> None:
    """Rank meters whose recorded class is probably wrong.

    Each lead has a reason in plain words. They are leads for review, not proof. If --classes
    gives tariffs and prices, a difference within one tariff is no lead, and leads rank by the
    money at stake.
    """
    from loadprint.cli.console import deliver, note
    from loadprint.workflows.audit import audit

    leads = audit(readings, **choices)
    if report is not None:
        from loadprint.report.pages import audit_report

        audit_report(report, leads, readings)
        note(f"Wrote the report to {report}.")
    brief = ["meter_id", "recorded", "likely", "probability", "flagged", "expected_money", "reason"]
    deliver(leads, out, [name for name in brief if name in leads.columns])
    note(
        f"Flagged {leads['flagged'].sum():,} of {leads.height:,} meters. "
        "These are leads for review, not proof."
    )
