"""Plots of single meters and of classes of meters."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings
from loadprint.reading.labels import read_labels
from loadprint.report import canvas
from loadprint.report.evidence import Evidence, Profile, gather, mean_weeks

MOST_CLASSES = 18


def _meter(evidence: Evidence, meter_id: str) -> Fleet:
    if meter_id not in evidence.meters:
        raise InputError(f"the readings have no usable day of a meter {meter_id!r}.")
    return evidence.meters[meter_id]


def _draw_band(axes: Axes, profile: Profile, colour: str, label: str | None = None) -> None:
    """The median and the middle half; a class that is drawn alone gets its middle 80% too."""
    lowest, low, middle, high, highest = profile.bands
    hours = np.arange(len(middle)) + 0.5
    if label is None:
        axes.fill_between(hours, lowest, highest, color=colour, alpha=0.1, linewidth=0)
    axes.fill_between(hours, low, high, color=colour, alpha=0.2, linewidth=0)
    axes.plot(hours, middle, color=colour, linewidth=1.2, label=label)


def heat_map_figure(meter: Fleet) -> Figure:
    figure, (axes,) = canvas.new_figure(9, 1.9)
    canvas.draw_heat_map(axes, meter)
    return figure


def usable_days_figure(usable: pl.DataFrame) -> Figure:
    figure, (axes,) = canvas.new_figure(9, 2)
    days = usable["date"].to_physical().to_numpy()
    counts = np.bincount(days - days[0], usable["count"])
    axes.stairs(
        counts, days[0] + np.arange(len(counts) + 1), fill=True, color=canvas.BLUE, alpha=0.75
    )
    axes.margins(x=0)
    axes.locator_params(axis="y", integer=True, nbins=4)
    axes.set_ylabel("meters")
    canvas.date_axis(axes)
    return figure


def profiles_figure(profiles: Mapping[str, Profile]) -> Figure:
    shown = list(profiles.items())[:MOST_CLASSES]
    hours = shown[0][1].bands.shape[1]
    figure, panels = canvas.small_multiples(len(shown), 3 if hours > 24 else 4)
    for axes, (label, profile) in zip(panels, shown, strict=True):
        _draw_band(axes, profile, canvas.BLUE)
        canvas.set_title(
            axes, f"{canvas.shortened(label, 24 if hours > 24 else 16)} ({profile.size:,})"
        )
        (canvas.week_axis if hours > 24 else canvas.day_axis)(axes)
    canvas.level_scales(panels, [1.05 * np.nanmax(profile.bands) for _, profile in shown])
    return figure


def lead_figure(evidence: Evidence, lead: Mapping[str, Any]) -> Figure:
    meter = _meter(evidence, lead["meter_id"]).judged()
    figure, (above, below) = canvas.new_figure(9, 3.5, rows=2)
    canvas.draw_heat_map(above, meter)
    for role, colour in (("recorded", canvas.ORANGE), ("likely", canvas.BLUE)):
        if profile := evidence.profiles.get(lead[role]):
            _draw_band(below, profile, colour, f"{role.title()}: {canvas.plain(lead[role], 30)}")
    week = mean_weeks(meter)[0]
    below.plot(np.arange(168) + 0.5, week, color=canvas.INK, linewidth=1.6, label="This meter")
    canvas.week_axis(below)
    below.set(ylim=0, ylabel="× mean load")  # noqa: RUF001
    canvas.add_legend(below, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)
    return figure


def changes_figure(meter: Fleet, changes: pl.DataFrame) -> Figure:
    figure, (above, below) = canvas.new_figure(9, 3.3, rows=2, sharex=True)
    canvas.draw_heat_map(above, meter)
    days = np.arange(meter.day_numbers[0], meter.day_numbers[-1] + 1)
    energy = np.full(len(days), np.nan)
    energy[meter.day_numbers - days[0]] = meter.values.sum(axis=1)
    idle = meter.set_aside.filter(reason="zero")["date"].to_physical().to_numpy()
    below.plot(days + 0.5, energy, color=canvas.BLUE, linewidth=0.7)
    marked = changes["date"].to_physical().to_numpy()
    for axes in (above, below):
        axes.vlines(marked, 0, 1, canvas.INK, "--", lw=1.1, transform=axes.get_xaxis_transform())
    # A meter that fell silent has its change after its last usable day.
    everything = np.concatenate([days, idle, marked])
    below.plot(
        idle + 0.5, np.zeros(len(idle)), "_", color=canvas.BLUE, markersize=2, markeredgewidth=3
    )
    below.set(xlim=(everything.min(), everything.max() + 1), ylim=0)
    below.set_ylabel("kWh a day" if meter.meters["unit"][0] else "use a day")
    return figure


def _titled(figure: Figure, meter_id: str) -> Figure:
    canvas.set_title(figure.axes[0], meter_id)
    return figure


def plot_heat_map(readings: Readings, meter_id: str) -> Figure:
    """A meter's load by date and time of day. Days that were left out are grey."""
    meter = _meter(gather(readings, meter_ids=[meter_id]), meter_id)
    return _titled(heat_map_figure(meter), meter_id)


def plot_class_profiles(readings: Readings, labels: Any) -> Figure:
    """The median week of each of the 18 largest classes, with its middle 50% and 80%.

    ``labels`` is a labels file or table, or what ``classify`` returned. With dates, it labels days,
    and each class gets a day instead of a week.
    """
    if isinstance(labels, pl.DataFrame) and "label" in labels.columns:
        labels = labels.drop_nulls("label")
    profiles = gather(readings, read_labels(labels)).profiles
    if not profiles:
        raise InputError("no label belongs to a meter with a usable day in the readings.")
    return profiles_figure(profiles)


def trusted_labels(leads: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """The unflagged records of the classes that the ``shown`` leads are compared with."""
    classes = pl.concat([shown["recorded"], shown["likely"]]).implode()
    trusted = leads.filter(~pl.col("flagged"), pl.col("recorded").is_in(classes))
    return trusted.select("meter_id", label="recorded")


def plot_lead(readings: Readings, leads: pl.DataFrame, meter_id: str) -> Figure:
    """A meter of ``audit``'s table: its heat map, and its week against both classes."""
    lead = leads.filter(pl.col("meter_id") == meter_id)
    if lead.is_empty():
        raise InputError(f"the audit has no meter {meter_id!r}.")
    evidence = gather(readings, trusted_labels(leads, lead), [meter_id])
    return _titled(lead_figure(evidence, lead.row(0, named=True)), meter_id)


def plot_changes(readings: Readings, changes: pl.DataFrame, meter_id: str) -> Figure:
    """A meter's heat map and daily use, with its rows of ``changes`` marked."""
    meter = _meter(gather(readings, meter_ids=[meter_id]), meter_id)
    return _titled(changes_figure(meter, changes.filter(pl.col("meter_id") == meter_id)), meter_id)
