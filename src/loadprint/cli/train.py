from pathlib import Path
from typing import Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings
from loadprint.models.methods import METHODS


@click.command("train", short_help="Learn from labelled meters or days, and save a model.")
@reads_readings
@options.labels
@click.option(
    "--model",
    type=options.FILE,
    required=True,
    callback=options.check_target,
    help="The file to write.",
)
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    show_default=True,
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}.",
)
@options.days
@click.option(
    "--updatable",
    is_flag=True,
    help="Allow 'loadprint update'. The model then holds customers' days.",
)
@options.classes
@options.seed
@options.runs_on_workers
def command(model: Path, **given: Any) -> None:
    """Learn from the READINGS of labelled meters, and save a model for "loadprint classify".

    READINGS are files, folders or patterns such as "2025/*.csv".

    \b
      loadprint train readings.csv --labels labels.csv --model sectors.loadprint
    """
    from loadprint.cli.console import note
    from loadprint.errors import some
    from loadprint.workflows.train import train

    trained = train(**given)
    trained.save(model)
    classes = f"{len(trained.classes)} classes ({some(trained.classes, 8)})"
    note(f"Saved {model}: {trained.method}, {classes}.")
