"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

Command = Callable[..., None]
FILE = click.Path(dir_okay=False, path_type=Path)


def check_target(_context: click.Context, option: click.Parameter, path: Path | None) -> Any:
    """Refuse, before the long work, a path that could not be written after it."""
    if path is None:
        return None
    if not path.absolute().parent.is_dir():
        raise click.BadParameter(f"the folder {path.parent} does not exist.")
    if option.name == "out":
        from loadprint.output import table_format

        table_format(path)
    return path


labels = click.option(
    "--labels", type=FILE, required=True, help="A table with a meter id and a label in each row."
)
classes = click.option(
    "--classes",
    type=FILE,
    help="A table that maps each label to broader levels, such as code, sector, tariff and price.",
)
shares = click.option(
    "--shares", type=FILE, help="A table of each class's known share of the fleet."
)
days = click.option(
    "--days", is_flag=True, help="Work on days: the labels have a date, and name kinds of day."
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**31 - 1),
    default=0,
    show_default=True,
    help="The same seed gives the same result.",
)
out = click.option(
    "--out",
    type=FILE,
    callback=check_target,
    help="Write a .csv, .parquet or .xlsx file instead of printing.",
)
report = click.option(
    "--report", type=FILE, callback=check_target, help="Also write an HTML report to this file."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _protect_inputs(context: click.Context) -> None:
    """Refuse to write a result over a file that the same command names as anything else."""
    given = context.params
    written = {"out", "report", *["model"] * (context.command.name == "train")}
    paths = [(name, path) for name, path in given.items() if isinstance(path, Path)]
    paths += [("readings", Path(path)) for path in given.get("readings", ())]
    for name, path in paths:
        if name in written and any(n != name and p.resolve() == path.resolve() for n, p in paths):
            raise click.UsageError(f"--{name} {path} is also an input or another result.")


def runs_on_workers(command: Command) -> Command:
    """Add --jobs and --scheduler, and run the command under them with progress bars."""

    @click.option("--jobs", type=click.IntRange(1), help="Threads to use.  [default: all cores]")
    @click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    @wraps(command)
    def run(jobs: int | None, scheduler: str | None, **options: Any) -> None:
        from loadprint.cli.console import progress_bar
        from loadprint.parallel import workers

        _protect_inputs(click.get_current_context())
        with workers(scheduler, jobs=jobs, tracker=progress_bar):
            command(**options)

    return run
