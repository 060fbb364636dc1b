"""loadprint patterns"""

from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings


@click.command("patterns")
@click.option(
    "--out",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    required=True,
    help="The folder for the tables and the model. Other files in it are left alone.",
)
@click.option("--patterns", type=int, metavar="K", help="How many.  [default: from the data]")
@click.option("--segments", type=int, metavar="K", help="How many.  [default: from the data]")
@click.option(
    "--model",
    type=options.FILE,
    help="Apply the patterns and segments of an earlier run: its patterns.loadprint.",
)
@click.option(
    "--labels", type=options.FILE, help="Give typical profiles by these classes, not by segment."
)
@click.option("--report", type=options.FILE, help="Also write an HTML report to this file.")
@options.seed
@options.runs_on_workers
@reads_readings
def command(readings: Any, folder: Path, report: Path | None, **choices: Any) -> None:
    """Find typical days and segments of like meters, with no labels.

    \b
    The folder gets:
      shapes.csv          each pattern's curve and description
      days.csv            every day's pattern; correct it, then train --days on it
      meters.csv          each meter's segment, pattern shares, regularity,
                          peak hour and load factor
      segments.csv        each segment's description and size
      profiles.csv        typical days by season and day type
      patterns.loadprint  the patterns and segments, for --model
    """
    from loadprint.cli.console import note, print_table
    from loadprint.workflows.patterns import find_patterns
    from loadprint.workflows.patterns.folder import CHECKSUMS, FILES, check_folder

    check_folder(folder)
    # The report may go into the folder that this run makes, but not over a result.
    if report is not None and report.resolve().parent != folder.resolve():
        options.check_target(click.get_current_context(), click.Option(["--report"]), report)
    elif report is not None and report.name in (*FILES, CHECKSUMS):
        raise click.UsageError(f"{report} is one of the results. Give --report another name.")
    found = find_patterns(readings, **choices)
    found.write(folder)
    print_table(found.shapes.select("pattern", "description", "days", "share"), "Patterns")
    print_table(found.segments.select("segment", "description", "meters", "share"), "Segments")
    note(f"Wrote the tables and the model to {folder}.")
    if report is not None:
        from loadprint.report.pages import patterns_report

        patterns_report(report, found, readings)
        note(f"Wrote the report to {report}.")
