from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loadprint.cli import options
from loadprint.cli.reading_options import reads_readings
from loadprint.models.methods import METHODS

if TYPE_CHECKING:
    from loadprint.workflows.evaluate.result import Evaluation, MethodResult

_MOST_CLASSES = 16  # a larger confusion matrix does not fit a terminal


@click.command("evaluate", short_help="Measure how well methods do on meters they have not seen.")
@reads_readings
@options.labels
@click.option(
    "--method",
    "methods",
    type=click.Choice(METHODS),
    multiple=True,
    default=["auto"],
    metavar="NAME",
    help=f"Repeat to compare. One of {', '.join(METHODS)}.  [default: auto]",
)
@options.days
@click.option(
    "--folds",
    type=click.IntRange(2),
    default=5,
    show_default=True,
    metavar="K",
    help="How many parts to test in turn.",
)
@click.option(
    "--group-by",
    metavar="COLUMN",
    help="Hold out whole groups, such as sites, named in this column of the labels.",
)
@options.classes
@options.shares
@options.as_json
@options.report
@options.seed
@options.runs_on_workers
def command(as_json: bool, report: Path | None, **given: Any) -> None:
    """Cross-validate on the labelled meters in READINGS, beside guessing the commonest class.

    No meter is ever on both sides. If the model is meant for new places, use --group-by.

    \b
      loadprint evaluate readings.csv --labels labels.csv --group-by site
    """
    from loadprint.cli.console import print_json
    from loadprint.workflows.evaluate.run import evaluate

    evaluation = evaluate(**given)
    if report:
        from loadprint.report.pages import evaluation_report

        evaluation_report(report, evaluation, given["readings"])
    if as_json:
        print_json(evaluation.to_dict())
        return
    print_headline(evaluation)
    for result in evaluation.methods[:-1]:
        _print_details(result, evaluation.classes)


def print_headline(evaluation: Evaluation) -> None:
    import polars as pl

    from loadprint.cli.console import print_table

    def shown(result: MethodResult, name: str) -> str:
        low, high = result.intervals[name]
        return f"{result.figures[name]:.3f} ({low:.2f} to {high:.2f})"

    rows = [
        {
            "method": each.method,
            "accuracy": shown(each, "accuracy"),
            "macro-F1": shown(each, "macro_f1"),
        }
        for each in evaluation.methods
    ]
    count, unit = evaluation.methods[0].answers.height, "days" if evaluation.days else "meters"
    folds = f"{evaluation.folds} folds by {evaluation.group_by or 'meter'}"
    print_table(pl.DataFrame(rows), f"{count:,} {unit}, {folds}, 95% intervals")


def _print_details(result: MethodResult, classes: tuple[str, ...]) -> None:
    import polars as pl

    from loadprint.cli.console import print_table

    name = result.method
    others = {
        key: value for key, value in result.figures.items() if key not in ("accuracy", "macro_f1")
    }
    print_table(pl.DataFrame({"figure": list(others), "value": list(others.values())}), name)
    print_table(result.per_class, f"{name}: each class")
    if len(classes) <= _MOST_CLASSES:
        counts = {
            str(n + 1): result.confusion[:, n].round().astype(int) for n in range(len(classes))
        }
        rows = [f"{n + 1} {label}" for n, label in enumerate(classes)]
        print_table(pl.DataFrame({"recorded": rows, **counts}), f"{name}: answers")
    print_table(result.calibration, f"{name}: calibration")
    coverage = result.coverage.filter((pl.col("coverage") * 10).round() % 2 == 0).select(
        pl.col("label").fill_null("(any)").alias("answer"),
        "accuracy",
        surest=pl.format("{}%", (pl.col("coverage") * 100).round().cast(int)),
    )
    print_table(coverage.pivot("surest", index="answer"), f"{name}: accuracy of the surest answers")
