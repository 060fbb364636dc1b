"""Find meters whose recorded class is probably wrong."""

from functools import partial
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from loadprint import findings
from loadprint.arrays import Bools, Floats, Ints
from loadprint.errors import InputError, some
from loadprint.fleet.fleet import MIN_DAYS
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.clock import ClockCheck
from loadprint.methods.folds import taken_in_turn
from loadprint.models.labelled import label_table
from loadprint.models.levels import ENOUGH_METERS
from loadprint.reading.classes import read_classes
from loadprint.reading.labels import match_labels
from loadprint.workflows.audit.likeness import held_out_scores
from loadprint.workflows.audit.reasons import reasons
from loadprint.workflows.audit.register import true_class_chances
from loadprint.workflows.audit.survey import survey
from loadprint.workflows.audit.tariffs import Tariffs, with_classes

MOST_TAUGHT = 20_000  # meters to fit on; all are scored
FLAG_FROM, EXPLAIN_FROM = 0.5, 0.1  # of the suspicion
_FIRST = ("meter_id", "recorded", "likely", "probability", "flagged", "annual_kwh", "reason")
_CLOCKS_AT_ONCE = 4096


def _sample(y: Ints, rng: np.random.Generator) -> Bools:
    return taken_in_turn(y, rng.random(len(y)), MOST_TAUGHT)


def _numbers(labels: pl.Series) -> Ints:
    return labels.rank("dense").to_numpy().astype(np.int64) - 1


def _obstacles(meters: pl.DataFrame, rng: np.random.Generator) -> pl.Series:
    """Why each surveyed meter cannot be judged, or null."""
    week, y = meters["week"].to_numpy(), _numbers(meters["label"])
    taught = _sample(y, rng)
    clock = ClockCheck.fit(week[taught], y[taught])
    parts = np.split(week, range(_CLOCKS_AT_ONCE, len(week), _CLOCKS_AT_ONCE))
    hours = pl.Series(np.concatenate([clock.corrections(part) for part in parts]))
    # Panels move the apparent working day, and a steady load has none to move.
    wrong_clock = ~pl.col("solar") & ~pl.col("steady") & (hours != 0)
    words = pl.format("suspect clock: the stamps seem {} hours off; see --meters", hours.abs())
    return meters.select(
        pl.when("vacant")
        .then(pl.lit("vacant: the premises seem empty now"))
        .when(wrong_clock)
        .then(words)
    ).to_series()


def _verdicts(chances: Floats, y: Ints, tariffs: Tariffs) -> tuple[Floats, Ints]:
    """The chance that each record is wrong in a way that matters, and the likely class."""
    matters = chances * tariffs.differ()[y]
    suspicion = matters.sum(axis=1)
    return suspicion, np.where(suspicion[:, None] > FLAG_FROM, matters, chances).argmax(axis=1)


def _judge(meters: pl.DataFrame, recorded: str | None, rng: np.random.Generator) -> pl.DataFrame:
    names, y = meters["class"].unique().sort(), _numbers(meters["class"])
    if len(names) < 2:
        raise InputError(
            f"an audit compares classes, and needs two with {ENOUGH_METERS} sound meters or more "
            "each. Label more meters, or pool rare labels with --classes."
        )
    suspected = next(iter(y[(meters["label"] == (recorded or "")).to_numpy()]), None)
    taught = _sample(y, rng)
    scores = held_out_scores(meters["features"].to_numpy(), y, taught, rng)
    chances = true_class_chances(scores, meters["log_size"].to_numpy(), y, taught, suspected)
    tariffs = Tariffs.of(meters, names.to_list())
    suspicion, likely = _verdicts(chances, y, tariffs)

    flagged = suspicion > FLAG_FROM
    # A meter that is high in the list, though no lead, still says what it has of another class.
    runner_up = (chances * tariffs.differ()[y]).argmax(axis=1)
    rival = np.where((likely == y) & (suspicion > EXPLAIN_FROM), runner_up, likely)
    why = pl.repeat("fits its record", len(y), eager=True)
    why.scatter(np.flatnonzero(rival != y), reasons(meters, y, rival, names.to_list(), flagged))
    preface = (
        pl.when(pl.Series(flagged | (rival == y)))
        .then(pl.lit(""))
        .when(pl.Series(tariffs.differ()[y, rival]))
        .then(pl.lit("too weak for a lead: "))
        .otherwise(pl.lit("same tariff, so no lead: "))
    )
    table = meters.select(
        "meter_id",
        likely=pl.when(pl.Series(likely != y)).then(names.gather(likely)).otherwise("label"),
        probability=chances[np.arange(len(y)), likely].round(6),
        flagged=flagged,
        reason=preface + why,
        suspicion=suspicion.round(9),
        **tariffs.money(chances, y, likely, meters["annual_kwh"].to_numpy()),
    )
    return table.fill_nan(None)


def _spelt_as_recorded(recorded: object, labels: pl.Series) -> str:
    known = {label.casefold(): label for label in labels.unique().sort()}
    if (found := known.get(str(recorded).strip().casefold())) is None:
        raise InputError(
            f"no meter is recorded as {recorded!r}. There are: {some(known.values(), 20)}."
        )
    return found


def _ranked(table: pl.DataFrame) -> pl.DataFrame:
    money = pl.when("flagged").then(pl.col("^expected_money$").abs())
    keys = ["flagged", *([money] if "expected_money" in table.columns else []), "suspicion"]
    return table.sort("meter_id").sort(keys, descending=True, nulls_last=True, maintain_order=True)


def audit(
    readings: Readings, labels: Any, *, recorded: object = None, classes: Any = None, seed: int = 0
) -> pl.DataFrame:
    """One row for each labelled meter, most suspect first. These are leads for review, not proof.

    ``recorded`` lists only the meters recorded as that class, and expects errors to run into it.
    ``classes`` is a table or its path that gives each label's ``tariff`` and ``price``: a
    difference within one tariff is then no lead, and leads rank by expected money.
    """
    batches, rng = as_batches(readings), np.random.default_rng(seed)
    classes = None if classes is None else read_classes(classes)
    given = label_table(batches, labels).with_columns(pl.col("label").cast(pl.String))
    if recorded is not None:
        _spelt_as_recorded(recorded, given["label"])  # refuse a misspelling before the long work
    ids, parts = zip(*batches.map(partial(survey, given["meter_id"]), "Surveying"), strict=True)
    labelled = match_labels(pl.concat(ids).sort(), given).select("meter_id", "label")
    only = None if recorded is None else _spelt_as_recorded(recorded, labelled["label"])
    if all(part is None for part in parts):
        raise InputError(f"no labelled meter has {MIN_DAYS} usable days. Try: loadprint inspect")
    surveyed = pl.concat(part for part in parts if part is not None)
    meters = labelled.join(surveyed, on="meter_id", maintain_order="left")
    del parts, surveyed
    with threadpool_limits(1):  # many small products, on which BLAS threads mostly wait
        meters = meters.with_columns(obstacle=_obstacles(meters, rng))
        sound = with_classes(meters.filter(pl.col("obstacle").is_null()), classes)
        judged = _judge(sound.drop_nulls("class"), only, rng)

    table = labelled.join(
        meters.select(
            "meter_id",
            "annual_kwh",
            pl.col("obstacle").fill_null("too few meters are recorded in its class to judge it"),
        ),
        on="meter_id",
        how="left",
    ).join(judged, on="meter_id", how="left")
    short = pl.lit(f"too little data: under {MIN_DAYS} usable days")
    table = table.rename({"label": "recorded"}).with_columns(
        pl.col("flagged").fill_null(False), reason=pl.coalesce("reason", "obstacle", short)
    )
    if only is not None:
        table = table.filter(pl.col("recorded") == only)
    unjudged = table.filter(pl.col("suspicion").is_null())["meter_id"].sort()
    message = "meters could not be judged; they come last, with the reason"
    findings.announce(findings.per_meter("not_audited", message, unjudged))
    return _ranked(table.select(*_FIRST, pl.exclude(*_FIRST, "obstacle")))
