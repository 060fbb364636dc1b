"""The report of ``evaluate``, for meters or for days."""

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.page import Column, Headline, Page, writing
from loadprint.report.pages.classes import add_class_profiles
from loadprint.report.plots import scores
from loadprint.report.wording import count, percent
from loadprint.workflows.evaluate.result import Evaluation

_METHODS = [
    Column("method", "Method"),
    Column("accuracy", "Accuracy", ".1%", bar=True),
    Column("accuracy_interval", "95% interval"),
    Column("macro_f1", "Macro-F1", ".3f"),
    Column("macro_f1_interval", "95% interval"),
    Column("calibration_error", "Calibration error", ".3f"),
]
_CLASSES = [
    Column("label", "Class"),
    Column("count", "Tested", ","),
    Column("recall", "Recall", ".0%", bar=True),
    Column("precision", "Precision", ".0%", bar=True),
    Column("f1", "F1", ".3f"),
    Column("set_coverage", "Among candidates", ".0%"),
    Column("ok_share", "Status ok", ".0%"),
]


def _unit(evaluation: Evaluation) -> str:
    return "day" if evaluation.days else "meter"


def _add_points(page: Page, evaluation: Evaluation) -> list[Headline]:
    result, unit = evaluation.methods[0], _unit(evaluation)
    figures = {name: value for name, value in result.figures.items() if value is not None}
    accuracy, guess = percent(figures["accuracy"]), percent(evaluation.summary()["accuracy"][-1])
    low, high = map(percent, result.intervals["accuracy"])
    page.points.append(
        f"On meters that it had not seen, the method “{result.method}” named the recorded class "
        f"for {accuracy} of {unit}s (95% interval: {low} to {high}). Always answering the "
        f"commonest class gets {guess}."
    )
    headlines = [
        Headline(accuracy, "right on unseen meters"),
        Headline(guess, "by guessing the commonest class"),
        Headline(f"{figures['macro_f1']:.2f}", "macro-F1, which weighs all classes alike"),
    ]
    if "ok_accuracy" in figures:
        sure, share = percent(figures["ok_accuracy"]), percent(figures["ok_share"])
        headlines.append(Headline(sure, "right where the status is ok"))
        page.points.append(
            f"In that test {share} of answers had the status ok, and {sure} of those were right."
        )
    mistakes = result.confusion * (1 - np.eye(len(evaluation.classes)))
    if mistakes.any():
        row, column = np.unravel_index(mistakes.argmax(), mistakes.shape)
        page.points.append(
            f"The commonest mistake, {percent(mistakes.max() / mistakes.sum())} of all, is to take "
            f"{evaluation.classes[row]} for {evaluation.classes[column]}."
        )
    return headlines


def _method_table(evaluation: Evaluation) -> pl.DataFrame:
    spans = {
        f"{name}_interval": [form.format(*each.intervals[name]) for each in evaluation.methods]
        for name, form in (("accuracy", "{:.1%} to {:.1%}"), ("macro_f1", "{:.3f} to {:.3f}"))
    }
    return evaluation.summary().hstack(pl.DataFrame(spans))


def add_evaluation(page: Page, evaluation: Evaluation) -> list[Headline]:
    result, unit = evaluation.methods[0], _unit(evaluation)
    headlines = _add_points(page, evaluation)
    page.notices += findings.summarise(evaluation.findings)
    split = (
        f"Meters of one {evaluation.group_by} always stayed together, so the figures are for a "
        f"{evaluation.group_by} that the model has not seen."
        if evaluation.group_by
        else "Meters at a new site or in another region usually score lower."
    )
    page.section(
        "How well it works",
        f"The labelled meters were split into {evaluation.folds} parts, and each part was answered "
        f"by a model trained on the others. {split} The row “majority” is the mark to beat.",
    )
    page.table(_method_table(evaluation), _METHODS)
    page.section(
        "Class by class",
        f"Recall is the share of a class's {unit}s that were recognised. Precision is the share of "
        "answers naming the class that were right. F1 balances the two.",
    )
    page.table(result.per_class, _CLASSES)
    page.plot(
        scores.plot_confusion(evaluation),
        f"Each row shows what the {unit}s of one class were taken for. The diagonal is right.",
    )
    classes = len(evaluation.classes)
    page.only_first(scores.MOST_CLASSES, classes, "The confusion matrix has the {} largest classes")
    page.section("How far to trust a probability")
    page.plot(
        scores.plot_calibration(evaluation),
        "Left: honest probabilities lie on the dashed line, and a larger dot holds more answers. "
        "Right: accuracy as less certain answers are let in, by the class answered.",
    )
    page.only_first(scores.MOST_CURVES, classes, "Accuracy curves are drawn for at most {} classes")
    if len(evaluation.methods) > 2:
        page.left_out.append(f"Details are for the first method, “{result.method}”, alone.")
    return headlines


def evaluation_report(path: PathLike, evaluation: Evaluation, readings: Readings) -> None:
    """Write the report on what ``evaluate`` returned."""
    answers, unit = evaluation.methods[0].answers, _unit(evaluation)
    with writing(path, f"How well {unit}s can be classified") as page:
        page.lede = (
            f"A test on {count(answers.height, f'labelled {unit}')} in {len(evaluation.classes):,} "
            "classes, each answered by a model that had not seen its meter."
        )
        page.headlines = add_evaluation(page, evaluation)
        labels = answers.select("^(meter_id|date)$", label="recorded")
        add_class_profiles(page, labels, readings, "as recorded")
        page.section(
            f"Every {unit} tested", "Confident mistakes come first. Some may be wrong records."
        )
        right = pl.col("recorded") == pl.col("label")
        ranked = answers.sort(right, -pl.col("probability"), maintain_order=True)
        verdict = pl.when(right).then(pl.lit("right")).otherwise(pl.lit("wrong"))
        columns = [
            Column("meter_id", "Meter"),
            Column("date", "Date"),
            Column("recorded", "Recorded"),
            Column("label", "Answer"),
            Column("probability", "Probability", ".0%"),
            Column("verdict", "Verdict"),
            Column("status", "Status"),
        ]
        page.table(ranked.with_columns(verdict=verdict), columns, f"{unit}s")
