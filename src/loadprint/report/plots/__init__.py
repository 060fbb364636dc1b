"""The reports' plots, as matplotlib figures. None of them touches pyplot or other global state."""

from loadprint.report.plots.meters import (
    plot_changes,
    plot_class_profiles,
    plot_heat_map,
    plot_lead,
)
from loadprint.report.plots.patterns import plot_calendars, plot_patterns, plot_typical_profiles
from loadprint.report.plots.scores import plot_calibration, plot_confusion

__all__ = [
    "plot_calendars",
    "plot_calibration",
    "plot_changes",
    "plot_class_profiles",
    "plot_confusion",
    "plot_heat_map",
    "plot_lead",
    "plot_patterns",
    "plot_typical_profiles",
]
