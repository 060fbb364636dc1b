"""The report of ``demo``: a classification, an audit and an evaluation on one page."""

import polars as pl

from loadprint.fleet.lazy import Readings
from loadprint.output import PathLike
from loadprint.report.page import writing
from loadprint.report.pages.audit import add_audit
from loadprint.report.pages.classification import add_classification
from loadprint.report.pages.evaluation import add_evaluation
from loadprint.report.wording import count, period
from loadprint.workflows.evaluate.result import Evaluation


def demo_report(
    path: PathLike,
    evaluation: Evaluation,
    table: pl.DataFrame,
    leads: pl.DataFrame,
    readings: Readings,
) -> None:
    """Write one report on all that ``demo`` made of its simulated meters."""
    with writing(path, "What is behind each meter") as page:
        span = period(table["first_day"], table["last_day"])
        page.lede = f"A demonstration on {count(table.height, 'simulated meter')}{span}."
        page.notices.append(
            "The data are simulated. Real meters are harder to tell apart: expect lower accuracy."
        )
        classified = add_classification(page, table, readings)
        audited = add_audit(page, leads, readings, most=6)
        tested = add_evaluation(page, evaluation)
        page.headlines = [*classified[:2], tested[0], audited[0]]
