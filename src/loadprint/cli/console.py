"""Results go to standard output; progress and notes go to standard error."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import polars as pl

from loadprint.output import csv_safe, write_table

TERMINAL_ROWS = 40


def note(text: str) -> None:
    click.echo(text, err=True)


def progress_bar(results: Iterable[Any], total: int, doing: str) -> Iterable[Any]:
    if not sys.stderr.isatty():
        return results
    from rich.console import Console
    from rich.progress import track

    return track(results, doing, total, console=Console(stderr=True), transient=True)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.3f}" if abs(value) < 1000 else f"{value:,.0f}"
    return "" if value is None else "".join(c if c.isprintable() else " " for c in str(value))


def print_table(table: pl.DataFrame, title: str | None = None) -> None:
    """Show a table to a person."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    shown = Table(title=title, title_justify="left", box=SIMPLE_HEAD, pad_edge=False)
    for name, kind in table.schema.items():
        shown.add_column(name, justify="right" if kind.is_numeric() else "left", overflow="fold")
    for row in table.iter_rows():
        shown.add_row(*map(_cell, row))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(shown)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, indent=2, default=str, allow_nan=False))


def deliver(table: pl.DataFrame, out: Path | None, brief: Iterable[str] | None = None) -> None:
    """Write to ``out``, or CSV to a pipe, or the ``brief`` columns to a terminal."""
    if out is not None:
        write_table(table, out)
        note(f"Wrote {table.height:,} rows to {out}.")
    elif sys.stdout.isatty():
        shown = table.head(TERMINAL_ROWS).select(brief or table.columns)
        print_table(shown)
        if shown.shape != table.shape:
            note(f"Part of {table.height:,} rows and {table.width} columns; --out writes them all.")
    else:
        click.echo(csv_safe(table).write_csv().encode(), nl=False)
