"""loadprint inspect"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings

if TYPE_CHECKING:
    from loadprint.fleet.lazy import LazyFleet

_FILES_SHOWN = 10


def _understood(file: dict[str, Any]) -> list[str]:
    from loadprint.errors import some

    facts = {name: value for name, value in file.items() if name not in ("file", "columns")}
    if "skipped" not in facts:
        facts["unit"] = facts["unit"] or "unknown"
    facts |= {name: repr(facts[name]) for name in ("separator", "decimal") if facts.get(name)}
    facts |= {f"{role} column": some(names) for role, names in file.get("columns", {}).items()}
    return [file["file"]] + [
        f"  {name.replace('_', ' '):<18}{value}"
        for name, value in facts.items()
        if value is not None
    ]


@click.command()
@options.as_json
@options.out
@options.report
@options.runs_on_workers
@reads_readings
def command(readings: "LazyFleet", as_json: bool, out: Path | None, report: Path | None) -> None:
    """Show how files are understood, and what each meter holds.

    Run it first on any new export. If something was understood wrongly, the option of the same
    name overrides it, here and in every other command.
    """
    import polars as pl

    from loadprint.cli import console
    from loadprint.findings import summarise
    from loadprint.workflows.inspect import inspect

    inspection = inspect(readings)
    if report is not None:
        from loadprint.report.pages import inspection_report

        inspection_report(report, inspection, readings)
        console.note(f"Wrote {report}.")
    if out is not None:
        console.deliver(inspection.meters, out)
    if as_json:
        console.print_json(inspection.to_dict())
        return

    lines = [line for file in inspection.files[:_FILES_SHOWN] for line in _understood(file)]
    click.echo("\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines))
    shown = inspection.meters.head(console.TERMINAL_ROWS).with_columns(
        pl.col("first_start", "last_start").dt.to_string("%Y-%m-%d %H:%M")
    )
    console.print_table(shown.rename({"interval_minutes": "minutes", "usable_days": "days"}))
    for line in summarise(inspection.findings):
        console.note(line)
    if inspection.files[_FILES_SHOWN:] or shown.height < inspection.meters.height:
        counts = f"files: {len(inspection.files):,}, meters: {inspection.meters.height:,}"
        console.note(f"Only the first are shown ({counts}); --json prints them all.")
