"""The section on each class's typical load, which several reports have."""

import polars as pl

from loadprint.fleet.lazy import Readings
from loadprint.report.evidence import SAMPLE, class_sizes, gather
from loadprint.report.page import Page
from loadprint.report.plots.meters import MOST_CLASSES, profiles_figure


def add_class_profiles(page: Page, labels: pl.DataFrame, readings: Readings, whose: str) -> None:
    """``whose`` says where the labels come from, as in 'as classified'."""
    sizes = class_sizes(labels)
    profiles = gather(readings, labels.join(sizes.head(MOST_CLASSES), "label", "semi")).profiles
    if not profiles:
        return
    unit, span = ("day", "day") if "date" in labels.columns else ("meter", "week")
    page.section(
        "What each class looks like",
        f"The typical {span} of each class, {whose}. Load is relative to each {unit}'s own "
        "average, so that large and small consumers compare.",
    )
    page.plot(
        profiles_figure(profiles),
        f"The line is the median. Half of the {unit}s lie in the darker band, and four in five in "
        f"the lighter one. The number of {unit}s is in brackets.",
    )
    page.only_first(MOST_CLASSES, sizes.height, "Profiles are drawn for the {} largest classes")
    if sizes["len"][0] > SAMPLE:
        page.left_out.append(
            f"A large class's profile comes from {SAMPLE} {unit}s drawn at random."
        )
