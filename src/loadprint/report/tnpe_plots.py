"""See what H-TNPE-Bayes sees: the paper's Figures 9 and 10."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from loadprint.errors import InputError, some
from loadprint.fleet.fleet import Fleet
from loadprint.methods.tnpe.behaviours import Count
from loadprint.methods.tnpe.days import prepare
from loadprint.methods.tnpe.settings import check_count
from loadprint.models.hierarchical import HierarchicalScorer
from loadprint.report import canvas


def _name(behaviour: int, most: int) -> str:
    if behaviour == 0:
        return "routine"
    return "non-routine" if most == 1 else f"non-routine {behaviour}"


def plot_behaviours(fleet: Fleet, meter_id: str | None = None, behaviours: Count = 2) -> Figure:
    """A meter's heat map under a strip that marks each day's behaviour, and their mean days."""
    check_count("behaviours", behaviours, or_auto=True)
    meter = canvas.one_meter(fleet, meter_id).judged()
    found = prepare(meter, behaviours).behaviours
    figure, (strip, corner, heat, means) = canvas.new_figure(
        11, 3.6, 2, 2, height_ratios=(1, 11), width_ratios=(3, 1)
    )
    canvas.draw_heat_map(heat, meter)
    for behaviour in np.unique(found):
        own, colour = found == behaviour, canvas.colour(behaviour)
        strip.bar(meter.day_numbers[own], 1, width=1, align="edge", color=colour)
        label = f"{_name(behaviour, found.max())}, {own.sum()} days"
        means.plot(np.arange(24) + 0.5, meter.values[own].mean(axis=0), color=colour, label=label)
    strip.set(xlim=heat.get_xlim(), ylim=(0, 1))
    strip.set_axis_off()
    corner.set_axis_off()
    canvas.set_title(strip, f"Behaviours of {meter.ids[0]}")
    means.set(xlabel="hour", xlim=(0, 24), xticks=range(0, 25, 6), ylim=(0, None))
    canvas.add_legend(means, loc="lower left", bbox_to_anchor=(0, 1))
    return figure


def _scorer_and_number(model: Any, label: object) -> tuple[HierarchicalScorer, int]:
    fitted = getattr(model, "model_", model)
    scorer = getattr(fitted, "scorer_", None) or getattr(fitted, "scorer", None)
    if not isinstance(scorer, HierarchicalScorer):
        raise InputError("T2 and SPE need a model trained with h-tnpe-bayes or a -bayes baseline.")
    names = list(map(str, fitted.classes_ if hasattr(fitted, "classes_") else fitted.classes))
    if str(label) not in names:
        raise InputError(f"the model has no class {label!r}. It has {some(names, 20)}.")
    return scorer, names.index(str(label))


def plot_statistics(model: Any, label: object, fleet: Fleet, meter_id: str | None = None) -> Figure:
    """T2 and SPE of a meter's days, as multiples of one class's limits.

    ``model`` is a fitted estimator or a loaded model of one of the Bayes methods.
    """
    scorer, number = _scorer_and_number(model, label)
    meter = canvas.one_meter(fleet, meter_id).judged()
    days = prepare(meter, scorer.settings.behaviours)
    figure, panels = canvas.new_figure(9, 4.6, 2, 1, sharex=True)
    inside = 0
    for behaviour in np.unique(days.behaviours):
        own = days.take(np.flatnonzero(days.behaviours == behaviour))
        detectors = scorer.classes[number].detectors_for(behaviour, scorer.settings)
        every = np.stack([each.statistics(own.values) / each.limits for each in detectors])
        best = every[every.max(axis=2).argmin(axis=0), np.arange(len(own.dates))]
        inside += (best <= 1).all(axis=1).sum()
        name, colour = _name(behaviour, days.behaviours.max()), canvas.colour(behaviour)
        for axes, multiples in zip(panels, best.T, strict=True):
            axes.plot(own.dates, multiples.clip(1e-3), ".", markersize=4, color=colour, label=name)
    for axes, name in zip(panels, ("T2", "SPE"), strict=True):
        axes.axhline(1, color=canvas.RED, linewidth=1, label="limit")
        axes.set(yscale="log", ylabel=f"{name} / limit")
    share = inside / len(days.dates)
    canvas.set_title(panels[0], f"H = {share:.0%}: {meter.ids[0]} against the class {label}")
    canvas.add_legend(panels[0], loc="lower right", bbox_to_anchor=(1, 1), ncols=4)
    canvas.date_axis(panels[1])
    return figure
