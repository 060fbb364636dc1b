"""Find lasting changes in meters' histories."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.errors import InputError
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.models.meters import MeterModel
from loadprint.workflows.changes.events import Meter, level_steps, shape_steps
from loadprint.workflows.changes.history import History
from loadprint.workflows.changes.steps import LEAST_PEERS, LEAST_WEEKS, Sample
from loadprint.workflows.changes.table import SCHEMA, Change, tabulate, with_sides

LEAST_DAYS = 7 * LEAST_WEEKS
_METERS_AT_ONCE = 256


def _histories(fleet: Fleet) -> Iterator[History]:
    enough = np.flatnonzero(fleet.counts >= LEAST_DAYS)
    for first in range(0, len(enough), _METERS_AT_ONCE):
        yield History.of(fleet[enough[first : first + _METERS_AT_ONCE]])


def _survey(fleet: Fleet) -> tuple[list[Sample], pl.Series]:
    """The batch's candidates for the sample of peers, and its meters that are too short."""
    parts = [Sample.of(history) for history in _histories(fleet)]
    return parts and [Sample.drawn_from(parts)], fleet.ids.filter(fleet.counts < LEAST_DAYS)


def _changes_in(sample: Sample, model: MeterModel | None, fleet: Fleet) -> pl.DataFrame:
    tables = [SCHEMA.to_frame()]
    for history in _histories(fleet):
        own = Sample.of(history)
        peers = sample.peers_steps(own)
        level, shape = level_steps(own.steps, peers), shape_steps(own.steps, peers)
        sunny = history.fleet.meter_means(history.sunny) > 0
        if model is None:  # then only solar can explain a step in shape
            shape[~sunny] = 0
        found: list[Change] = []
        stirring = (level != 0) | (shape != 0) | (own.steps.vacant > 0)
        for number in np.flatnonzero(stirring.any(axis=1) | sunny).tolist():
            meter = Meter.of(history, number)
            events = meter.events(level[number], shape[number], peers.vacant[number])
            found += with_sides(meter, number, history.fleet.offsets[number], events)
        tables.append(tabulate(history, found, model))
    return pl.concat(tables)


def changes(readings: Readings, model: Any = None) -> pl.DataFrame:
    """One row for each lasting change, by meter and date. Seasons and holidays are not changes.

    ``kind`` is "drop", "rise", "vacancy", "reoccupied", "new_solar" or, given a ``model`` of
    meters, "change_of_use". ``kwh_before`` and ``kwh_after`` are means a day, over like seasons.
    """
    model = getattr(model, "model_", model)
    if model is not None and not isinstance(model, MeterModel):
        raise InputError(
            "changes needs a model of meters, as loadprint train makes without --days."
        )
    batches = as_batches(readings)
    surveys = batches.map(_survey, "Surveying the fleet")
    parts = [part for found, _ in surveys for part in found]
    if not parts:
        raise InputError(
            f"no meter has {LEAST_DAYS} usable days. A lasting change takes {LEAST_WEEKS} weeks on "
            "each side to show, so bring a longer history."
        )
    message = f"meters with under {LEAST_DAYS} usable days were not searched for changes"
    short = pl.concat([ids for _, ids in surveys])
    findings.announce(findings.per_meter("too_little_data", message, short))
    sample = Sample.drawn_from(parts)
    if len(sample.keys) <= LEAST_PEERS:
        message = "too few meters to compare, so weather and shared holidays may pass as changes"
        findings.announce(findings.finding("no_peers", message))
    tables = batches.map(partial(_changes_in, sample, model), "Finding changes")
    return pl.concat(tables).sort("meter_id", "date")
