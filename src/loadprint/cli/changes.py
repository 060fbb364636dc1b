"""loadprint changes"""

from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings


@click.command("changes")
@click.option("--model", type=options.FILE, help="A trained model, to find changes of use too.")
@options.out
@options.report
@options.runs_on_workers
@reads_readings
def command(readings: Any, model: Path | None, out: Path | None, report: Path | None) -> None:
    """List lasting changes: a drop or rise, vacancy, new solar or a new use.

    Each comes with its date and the kWh a day before and after. Seasons, school holidays and
    what similar meters do at the same time are not changes. It searches all of each meter's
    history, and works best on two years or more of many meters.
    """
    from loadprint.cli.console import deliver, note
    from loadprint.models.file import load_model
    from loadprint.workflows.changes import changes

    found = changes(readings, None if model is None else load_model(model))
    if report is not None:
        from loadprint.report.pages import changes_report

        changes_report(report, found, readings)
        note(f"Wrote the report to {report}.")
    deliver(found, out, ["meter_id", "date", "kind", "kwh_before", "kwh_after", "description"])
    note(f"Found {found.height:,} changes in {found['meter_id'].n_unique():,} meters.")
