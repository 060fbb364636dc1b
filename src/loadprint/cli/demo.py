from pathlib import Path

import click

from loadprint.cli import options


@click.command("demo", short_help="See the whole job on a simulated fleet.")
@click.option(
    "--out",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="loadprint-demo",
    show_default=True,
    help="The folder to write.",
)
@options.seed
@options.runs_on_workers
def command(folder: Path, seed: int) -> None:
    """Simulate a year of meters, then train, classify, audit and report on them.

    The input files are written out too, to show what to bring.
    """
    from loadprint.cli.console import print_table
    from loadprint.cli.evaluate import print_headline
    from loadprint.report.demo import FILES, METERS, demo

    click.echo(
        f"The {METERS} meters of this demo are simulated. Real ones are harder to tell apart.\n"
    )
    result = demo(folder, seed)
    print_headline(result.evaluation)
    shown = result.classes["meter_id", "label", "probability", "status"]
    print_table(shown.tail(5), "Some meters that had no label")
    print_table(
        result.leads["meter_id", "recorded", "likely", "reason"].head(3), "Labels to check first"
    )
    for name, what in FILES.items():
        click.echo(f"{folder / name}: {what}")
    click.echo(f"\nOpen {folder / 'report.html'}, then try your own file: loadprint inspect FILE")
