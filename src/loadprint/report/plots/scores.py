"""Plots of an evaluation: what is mistaken for what, and how far probabilities can be trusted."""

import numpy as np
import polars as pl
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from loadprint.arrays import ratio
from loadprint.errors import InputError, some
from loadprint.report import canvas
from loadprint.workflows.evaluate.result import Evaluation, MethodResult

MOST_CLASSES = 24
MOST_CURVES = 10
_BLUES = LinearSegmentedColormap.from_list("share", ["#f7f9fb", canvas.BLUE])


def _result(evaluation: Evaluation, method: str | None) -> MethodResult:
    results = {each.method: each for each in evaluation.methods}
    if method is not None and method not in results:
        raise InputError(f"{method!r} was not evaluated. Choose from: {some(results, 12)}.")
    return results[method] if method else evaluation.methods[0]


def plot_confusion(evaluation: Evaluation, method: str | None = None) -> Figure:
    """What each of the 24 largest classes was taken for, by ``method`` or by the first one."""
    matrix = _result(evaluation, method).confusion
    totals = matrix.sum(axis=1)
    kept = np.sort(np.argsort(-totals, kind="stable")[:MOST_CLASSES])
    shares = ratio(matrix, totals[:, None])[np.ix_(kept, kept)]
    names, side = [canvas.plain(evaluation.classes[at], 22) for at in kept], len(kept)
    figure, (axes,) = canvas.new_figure(min(9, 2.6 + 0.5 * side), 1.5 + 0.29 * side)
    edges = np.arange(side + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=_BLUES, vmin=0, vmax=1, edgecolors="white", lw=1)
    for row, column in np.argwhere(shares >= 0.005):
        share = shares[row, column]
        ink, size = "white" if share > 0.6 else canvas.INK, 8 if side < 17 else 6
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=ink, size=size)
    axes.set_xticks(range(side), names, rotation=35, ha="right", rotation_mode="anchor")
    axes.set_yticks(range(side), names)
    axes.set(xlabel="Answer", ylabel="Recorded class", ylim=(side - 0.5, -0.5))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelcolor=canvas.INK)
    return figure


def plot_calibration(evaluation: Evaluation, method: str | None = None) -> Figure:
    """Stated probability against accuracy, and accuracy against the share of answers kept."""
    result = _result(evaluation, method)
    figure, (left, right) = canvas.new_figure(9, 3.3, columns=2, gridspec_kw={"wspace": 0.06})
    said, found, counts = result.calibration["probability", "accuracy", "count"].to_numpy().T
    left.plot([0, 1], [0, 1], "--", color=canvas.MUTED, linewidth=0.8)
    left.scatter(said, found, 12 + 160 * counts / counts.max(), canvas.BLUE, clip_on=False)
    left.set(xlabel="Stated probability", ylabel="Answers that were right")
    canvas.set_title(left, "Are the probabilities honest?")

    largest = result.per_class.sort("count", descending=True, maintain_order=True)["label"]
    curves = result.coverage.partition_by("label", as_dict=True)
    drawn = [label for label in largest if (label,) in curves][:MOST_CURVES]
    lines = [
        right.plot(*curves[label,]["coverage", "accuracy"], linewidth=1, clip_on=False)[0]
        for label in drawn
    ]
    overall = result.coverage.filter(pl.col("label").is_null())["coverage", "accuracy"]
    lines += right.plot(*overall, color=canvas.INK, linewidth=2.2, clip_on=False)
    names = [*(canvas.plain(label, 18) for label in drawn), "All classes"]
    canvas.add_legend(
        right, handles=lines, labels=names, loc="upper left", bbox_to_anchor=(1.02, 1)
    )
    right.set(xlabel="Answers kept, surest first")
    canvas.set_title(right, "Does keeping only sure answers help?")
    for axes in (left, right):
        axes.set(xlim=(0, 1), ylim=(0, 1.03))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure
