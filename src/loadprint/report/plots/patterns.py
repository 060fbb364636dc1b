"""Plots of patterns, of the profiles of segments, and of which day was which."""

from collections.abc import Iterable, Mapping, Sequence
from textwrap import fill
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from loadprint.errors import InputError, some
from loadprint.report import canvas
from loadprint.report.wording import percent
from loadprint.workflows.patterns import Patterns
from loadprint.workflows.patterns.tally import SEASONS

MOST_SHAPES = 24
MOST_GROUPS = 12
WEEKS = 53
_SEASON_COLOURS = (canvas.BLUE, canvas.GREEN, canvas.ORANGE, canvas.MUTED)


def _hours(slots: int) -> np.ndarray:
    return (np.arange(slots) + 0.5) * 24 / slots


def plot_patterns(patterns: Patterns) -> Figure:
    """The curve, share of days and description of each of the first 24 patterns."""
    shapes = patterns.shapes.head(MOST_SHAPES)
    curves = shapes.drop("pattern", "description", "days", "share").to_numpy()
    figure, panels = canvas.small_multiples(shapes.height, 3, height=1.85)
    rows = shapes.select("pattern", "description", "share").iter_rows()
    for number, (name, description, share) in enumerate(rows):
        axes, colour, hours = panels[number], canvas.colour(number), _hours(curves.shape[1])
        axes.fill_between(hours, curves[number], color=colour, alpha=0.15, linewidth=0)
        axes.plot(hours, curves[number], color=colour, linewidth=1.8)
        words = fill(canvas.plain(description, 88), 44, break_on_hyphens=False)
        canvas.set_title(axes, f"{name} · {percent(share)} of days")
        axes.text(0.02, 1, words, transform=axes.transAxes, va="top", size=8, color=canvas.MUTED)
        canvas.day_axis(axes)
    canvas.level_scales(panels, 1.35 * curves.max(axis=1))
    return figure


def largest_groups(patterns: Patterns) -> list[tuple[Any, ...]]:
    """Each segment or class that has a profile and its number of meters, the largest first."""
    column = patterns.profiles.columns[0]
    held = patterns.meters.join(patterns.profiles, column, "semi").group_by(column).len()
    return held.sort("len", column, descending=[True, False]).rows()


def plot_typical_profiles(patterns: Patterns) -> Figure:
    """The typical days of each of the 12 largest segments or classes, a line for each season."""
    table, groups = patterns.profiles, largest_groups(patterns)[:MOST_GROUPS]
    if not groups:
        raise InputError("no meter has enough usable days for a typical profile.")
    column, seen = table.columns[0], table["day_type"].unique(maintain_order=True).to_list()
    types = sorted(seen, key=lambda name: name != "weekday")
    figure, panels = canvas.small_multiples(len(groups), 2, height=1.6)
    lines = {}
    for axes, (group, size) in zip(panels, groups, strict=True):
        for (season, day_type), day in table.filter(pl.col(column) == group).group_by(
            "season", "day_type", maintain_order=True
        ):
            hours = _hours(day.height) + 24 * types.index(day_type)
            colour = _SEASON_COLOURS[SEASONS.index(season)]
            (lines[season],) = axes.plot(hours, day["relative"], color=colour, linewidth=1.2)
        canvas.set_title(axes, f"{canvas.shortened(group, 36)} ({size:,})")
        canvas.days_axis(axes, [name.capitalize() for name in types])
    canvas.level_scales(panels, [axes.get_ylim()[1] for axes in panels])
    seasons = [season for season in SEASONS if season in lines]
    canvas.legend_above(figure, [lines[season] for season in seasons], seasons)
    return figure


def _draw_calendar(axes: Axes, days: pl.DataFrame, weeks: int, n_labels: int) -> None:
    week, weekday = days["week"].to_numpy(), days["date"].dt.weekday().to_numpy() - 1
    first = max(week.min(), week.max() - weeks + 1)
    grid, recent = np.full((7, weeks), np.nan), week >= first
    grid[weekday[recent], week[recent] - first] = days["code"].to_numpy()[recent]
    edges = 7 * (first + np.arange(weeks + 1)) - 3
    colours = ListedColormap([canvas.colour(code) for code in range(n_labels)])
    axes.imshow(
        grid,
        colours.with_extremes(bad=canvas.BLANK),
        vmin=-0.5,
        vmax=n_labels - 0.5,
        extent=(edges[0], edges[-1], 7, 0),
        aspect="auto",
        interpolation="none",
    )
    axes.vlines(edges, 0, 7, "white", lw=1.2)
    axes.hlines(range(8), edges[0], edges[-1], "white", lw=1.2)
    axes.set_yticks([0.5, 2.5, 4.5, 6.5], ["Mon", "Wed", "Fri", "Sun"])
    axes.spines[:].set_visible(False)
    axes.tick_params(axis="y", length=0)
    canvas.date_axis(axes, 9 if weeks > WEEKS // 2 else 5)


def calendars_figure(
    days: pl.DataFrame, titles: Mapping[str, str], labels: Sequence[str]
) -> Figure:
    """The last 53 weeks of each meter in ``titles``, coloured by the order of ``labels``."""
    coded = days.with_columns(
        week=(pl.col("date").to_physical() + 3) // 7,  # day 0 was a Thursday
        code=pl.col("label").cast(pl.Enum(labels)).to_physical(),
    )
    longest = coded.group_by("meter_id").agg(pl.col("week").max() - pl.col("week").min() + 1)
    weeks = int(np.clip(longest["week"].to_numpy().max(), 9, WEEKS))
    columns = min(WEEKS // weeks, 3)  # short histories stand side by side
    figure, panels = canvas.small_multiples(len(titles), columns, 1.4, 9 / columns)
    for axes, (meter_id, title) in zip(panels, titles.items(), strict=True):
        _draw_calendar(axes, coded.filter(pl.col("meter_id") == meter_id), weeks, len(labels))
        canvas.set_title(axes, title, 96 // columns)
    used = coded["code"].unique().sort()[:MOST_SHAPES]
    swatches = [Patch(color=canvas.colour(code)) for code in used]
    canvas.legend_above(figure, swatches, [labels[code] for code in used])
    return figure


def plot_calendars(days: Patterns | pl.DataFrame, meter_ids: str | Iterable[str]) -> Figure:
    """Which pattern, or which label of a table of day labels, each day of these meters has."""
    wanted = [meter_ids] if isinstance(meter_ids, str) else list(meter_ids)
    if isinstance(days, Patterns):
        table, labels = days.days(wanted), days.model.patterns
    else:
        table = days.drop_nulls("label").cast({"label": pl.String})
        labels = table["label"].unique().sort().to_list()
        table = table.filter(pl.col("meter_id").is_in(wanted))
    if not wanted:
        raise InputError("name at least one meter to plot.")
    if missing := set(wanted) - set(table["meter_id"].unique()):
        raise InputError(f"there are no labelled days of: {some(sorted(missing))}.")
    return calendars_figure(table, {name: name for name in wanted}, labels)
