"""What every plot shares: the look, users' text kept as text, and the day-by-hour heat map.

Figures are made without pyplot and styled one by one, so no global state is touched.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet

INK, MUTED, RULE, BLANK = "#1d2733", "#66717e", "#d5dae0", "#e9ebee"
BLUE, ORANGE, GREEN, RED = "#22609b", "#d9772b", "#3d8f6d", "#b8434f"
_COLOURS = (
    BLUE, ORANGE, GREEN, RED, "#7d62ad", "#e3b83a", "#62b3d1", "#8a5f45", "#dd8fb8", "#8ea63c",
    "#17384f", "#8d97a3",
)  # fmt: skip
HEAT = LinearSegmentedColormap.from_list(
    "load", ["#fffdf2", "#f9dc8c", "#e98f4a", "#b03f56", "#3b1f56"]
).with_extremes(bad=BLANK)


def colour(number: int) -> str:
    """The colour of a class or pattern, by its position."""
    return _COLOURS[number % len(_COLOURS)]


def shortened(text: object, most: int) -> str:
    """One printable line, cut in the middle, since ids often differ only at their end."""
    line, end = str(text), most // 2
    line = line if len(line) <= most else f"{line[: most - end - 1]}…{line[-end:]}"
    return "".join(each if each.isprintable() else " " for each in line)


def plain(text: object, most: int = 48) -> str:
    """A user's text for a title, tick or legend: one short line that is never read as TeX."""
    return shortened(text, most).replace("$", r"\$")


def new_figure(
    width: float = 9.0, height: float = 3.0, rows: int = 1, columns: int = 1, **grid: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of this size in inches and its axes, row by row. ``grid`` goes to ``subplots``."""
    figure = Figure((width, height), layout="constrained", facecolor="white")
    panels = list(figure.subplots(rows, columns, squeeze=False, **grid).flat)
    for axes in panels:
        axes.set_prop_cycle(color=_COLOURS)
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines[["left", "bottom"]].set_color(RULE)
        axes.tick_params(color=RULE, labelcolor=MUTED, labelsize=8, length=3)
        for label in (axes.xaxis.label, axes.yaxis.label):
            label.set(color=MUTED, fontsize=8.5)
    return figure, panels


def small_multiples(
    count: int, columns: int, height: float = 1.5, width: float = 4.5
) -> tuple[Figure, list[Axes]]:
    """``count`` panels in rows of up to ``columns``, each at most this size in inches."""
    columns = min(count, columns)
    rows, gaps = -(-count // columns), {"hspace": 0.08, "wspace": 0.05}
    figure, panels = new_figure(
        min(9, width * columns), 0.3 + height * rows, rows, columns, gridspec_kw=gaps
    )
    for spare in panels[count:]:
        spare.remove()
    return figure, panels[:count]


def level_scales(panels: Sequence[Axes], tops: Any) -> None:
    """Give panels one y scale from 0, except any so tall that it would flatten the others."""
    common = max(top for top in tops if top <= 1.6 * np.median(tops))
    for axes, top in zip(panels, tops, strict=True):
        axes.set_ylim(0, max(top, common))


def set_title(axes: Axes, text: object, most: int = 80) -> None:
    axes.set_title(plain(text, most), loc="left", fontsize=9.5, color=INK)


def add_legend(axes: Axes, **place: Any) -> None:
    """A quiet legend; pass each user's text through :func:`plain` first."""
    axes.legend(frameon=False, fontsize=8, labelcolor=INK, **place)


def legend_above(figure: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    """One legend for all panels."""
    names = [plain(label, 24) for label in labels]
    columns = min(len(names), int(10 * figure.get_figwidth()) // (max(map(len, names)) + 5))
    style: dict[str, Any] = {"frameon": False, "fontsize": 8, "handlelength": 1.2}
    figure.legend(handles, names, loc="outside upper left", ncols=columns, labelcolor=INK, **style)


def day_axis(axes: Axes) -> None:
    """Show the time of day along x, where x is in hours."""
    axes.set_xticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    axes.set_xlim(0, 24)


def days_axis(axes: Axes, names: Sequence[str]) -> None:
    """Name the days that lie side by side along x, where x is in hours, with rules at midnight."""
    axes.set_xticks(np.arange(len(names)) * 24 + 12, names)
    midnights = np.arange(1, len(names)) * 24
    axes.vlines(midnights, 0, 1, RULE, lw=0.6, zorder=0, transform=axes.get_xaxis_transform())
    axes.tick_params(axis="x", length=0)
    axes.set_xlim(0, 24 * len(names))


def week_axis(axes: Axes) -> None:
    days_axis(axes, ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"])


def date_axis(axes: Axes, most: int = 9) -> None:
    """Show dates along x, where x counts days from 1970-01-01 as ``Fleet.day_numbers`` does."""
    locator: Any = AutoDateLocator(minticks=most // 3, maxticks=most)  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(
        ConciseDateFormatter(locator, show_offset=False)  # type: ignore[no-untyped-call]
    )


def one_meter(fleet: Fleet, meter_id: str | None = None) -> Fleet:
    """The meter to plot. A fleet of one needs no id."""
    if meter_id is None and len(fleet) != 1:
        raise InputError(f"the fleet has {len(fleet):,} meters. Name one with meter_id.")
    position = 0 if meter_id is None else fleet.ids.index_of(str(meter_id))
    if position is None:
        raise InputError(f"the fleet has no meter {meter_id!r}.")
    if not fleet.counts[position]:
        raise InputError(f"meter {fleet.ids[position]!r} has no usable day to plot.")
    return fleet[position]


def draw_heat_map(axes: Axes, meter: Fleet) -> None:
    """Draw one meter's load with dates along x and hours down y. Days left out are grey.

    The day numbered ``n`` spans ``n`` to ``n + 1`` on the x axis.
    """
    first, last = int(meter.day_numbers[0]), int(meter.day_numbers[-1])
    power = np.full((last - first + 1, meter.slots), np.nan, np.float32)
    power[meter.day_numbers - first] = meter.values * (meter.slots / 24)
    image = axes.imshow(
        power.T,
        cmap=HEAT,
        vmin=0,
        vmax=float(np.nanquantile(power, 0.995)) or None,  # one spike must not wash out the year
        aspect="auto",
        interpolation="none",
        extent=(first, last + 1, 24, 0),
    )
    axes.set_yticks(range(0, 25, 6), [f"{hour:02}:00" for hour in range(0, 25, 6)])
    axes.spines[:].set_visible(False)
    date_axis(axes)
    bar = axes.figure.colorbar(image, ax=axes, pad=0.012, aspect=16, fraction=0.03)
    bar.set_label("kW" if meter.meters["unit"][0] else "load", color=MUTED, fontsize=8.5)
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(color=RULE, labelcolor=MUTED, labelsize=8, length=2)
