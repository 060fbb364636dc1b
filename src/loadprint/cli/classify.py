from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings

_BRIEF = ("meter_id", "date", "label", "probability", "candidates", "status", "answer")


@click.command("classify", short_help="Tell the class of each meter or day, with a model.")
@reads_readings
@click.option("--model", type=options.FILE, required=True, help="A file from 'loadprint train'.")
@options.out
@options.shares
@options.report
@options.runs_on_workers
def command(
    readings: Any, model: Path, out: Path | None, shares: Path | None, report: Path | None
) -> None:
    """Give each meter in READINGS a class, a probability and a status.

    Act on answers whose status is "ok". Any other status says why not to: too_little_data,
    vacant, suspect_clock, unfamiliar or uncertain. A model trained with --days labels each day.

    \b
      loadprint classify readings.csv --model sectors.loadprint --out classes.xlsx
    """
    from loadprint.cli.console import deliver, note
    from loadprint.workflows.train import classify

    table = classify(readings, model, shares)
    if report:
        from loadprint.report.pages import classification_report

        classification_report(report, table, readings)
    deliver(table, out, [name for name in _BRIEF if name in table.columns])
    if "status" in table.columns:
        counts = sorted(table["status"].value_counts().iter_rows(), key=lambda row: (-row[1], row))
        note("Status: " + ", ".join(f"{count:,} {status}" for status, count in counts) + ".")
