"""What each stage of a selective ensemble kept: the paper's Figures 5 and 6, and OSI."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from loadprint.errors import InputError
from loadprint.report.canvas import (
    BLUE,
    HEAT,
    MUTED,
    ORANGE,
    RULE,
    add_legend,
    new_figure,
    plain,
    set_title,
)


def _selection(ensemble: Any) -> Any:
    if getattr(ensemble, "selection_", None) is None:
        raise InputError(
            "no members were selected. Pass a SelectiveEnsembleClassifier that was fitted with "
            "selection='forward' or 'paper', on enough rows to hold some out."
        )
    return ensemble.selection_


def plot_diversity(ensemble: Any) -> Figure:
    """Each member's FID in each class, grouped by cluster. Higher means more like the others."""
    selection = _selection(ensemble)
    pruning = selection.pruning
    order = pruning.exemplar.argsort(kind="stable")
    figure, (axes,) = new_figure(9, 1.3 + 0.22 * len(pruning.classes))
    image = axes.imshow(pruning.fid[order].T, cmap=HEAT, aspect="auto", interpolation="none")
    voting = np.flatnonzero(np.isin(order, selection.kept))
    axes.set_xticks(voting, order[voting])
    axes.tick_params(axis="x", labelrotation=90)
    names = [plain(name, 24) for name in ensemble.classes_[pruning.classes]]
    axes.set_yticks(range(len(names)), names)
    axes.set_xlabel("members, cluster by cluster; those that vote are numbered")
    figure.colorbar(image, ax=axes, pad=0.012).ax.tick_params(labelcolor=MUTED, labelsize=8)
    set_title(axes, "FID: how much each member errs with the others")
    return figure


def plot_pruning(ensemble: Any) -> Figure:
    """The two redundancy indices against the number of clusters, and the number chosen."""
    pruning = _selection(ensemble).pruning
    chosen = len(pruning.exemplars)
    figure, panels = new_figure(9, 2.6, columns=2)
    indices = {"Euclidean": pruning.euclidean, "Cosine": pruning.cosine}
    for axes, (name, index) in zip(panels, indices.items(), strict=True):
        axes.plot(pruning.n_clusters, index, marker=".")
        axes.axvline(chosen, color=ORANGE, label=f"{chosen} chosen")
        axes.set_xlabel("clusters")
        axes.ticklabel_format(useOffset=False)
        set_title(axes, f"{name} redundancy index")
        add_legend(axes)
    return figure


def _draw_fates(axes: Axes, selection: Any) -> None:
    members = np.arange(len(selection.accuracy))
    fates = {
        "dropped by CPS": (np.setdiff1d(members, selection.pruned), RULE),
        "dropped by OSI": (np.setdiff1d(selection.pruned, selection.kept), BLUE),
        "votes": (selection.kept, ORANGE),
    }
    for name, (these, shade) in fates.items():
        axes.scatter(these, selection.accuracy[these], 14, shade, label=f"{name} ({len(these)})")
    axes.set_xlabel("member")
    set_title(axes, "Accuracy on held-out rows")
    add_legend(axes, loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=3, columnspacing=0.5)


def plot_members(ensemble: Any) -> Figure:
    """Every member's accuracy and fate, beside the losses or weights that OSI went by."""
    selection = _selection(ensemble)
    figure, (left, right) = new_figure(9, 3, columns=2)
    _draw_fates(left, selection)
    if selection.weights is None:
        right.plot(np.arange(1, len(selection.kept) + 1), selection.losses, marker=".")
        right.xaxis.set_major_locator(MaxNLocator(integer=True))
        right.set_xlabel("members in the vote")
        set_title(right, "Mean Huber loss of the margin")
    else:
        weights = np.ma.masked_equal(selection.weights, 0)
        right.imshow(weights, cmap=HEAT, vmin=0, aspect="auto", interpolation="none")
        right.set_xticks(range(len(selection.pruned)), selection.pruned, rotation=90)
        right.set_yticks(range(len(weights)), [f"fold {n + 1}" for n in range(len(weights))])
        right.set_xlabel("member")
        set_title(right, "OSI's weights: darker is heavier, grey is none")
    return figure
