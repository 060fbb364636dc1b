from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings


@click.command("update", short_help="Teach an updatable model more meters or a new class.")
@reads_readings
@options.labels
@click.option("--model", type=options.FILE, required=True, help="The model, which is rewritten.")
@options.out
@options.seed
@options.runs_on_workers
def command(model: Path, out: Path | None, **given: Any) -> None:
    """Add newly labelled meters to a model that was trained with --updatable.

    Prints which meters brought behaviour that the model did not know. If anything fails, the
    model stays as it was.
    """
    from loadprint.cli.console import deliver, note
    from loadprint.models.file import load_model
    from loadprint.models.training import update

    updated, offered = update(load_model(model), **given)
    deliver(offered, out)
    updated.save(model)
    note(f"Saved {model}: {offered['new'].sum()} of {offered.height} meters brought something new.")
