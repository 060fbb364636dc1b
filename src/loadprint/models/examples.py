"""Labelled meters, boiled down batch by batch to what training needs."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Bools, Floats, Ints
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.fingerprint.describe import Fingerprints, describe, fingerprint
from loadprint.methods.fingerprint.views import BANDS, Band, band_views, meter_draws
from loadprint.methods.folds import taken_in_turn
from loadprint.methods.twins import twin_keys
from loadprint.methods.vacancy import vacant_days
from loadprint.models.labelled import label_table, leave_out_short
from loadprint.models.levels import Levels, pool_rare
from loadprint.reading.labels import match_labels

#: Past this many, training takes a sample in which rare classes keep all their meters.
MOST_METERS = 10_000


@dataclass(frozen=True, eq=False)
class Examples:
    """A row for each training meter, by id."""

    table: pl.DataFrame  # meter_id, label, days, and how many labelled meters it stands_for
    bands: tuple[Band, ...]
    views: tuple[Fingerprints, ...]  # for each band: (meters, views, ...)
    week: Floats
    twin_keys: Floats
    fleet: Fleet | None  # only for methods that learn from days
    level_names: tuple[str, ...] = ()
    paths: dict[str, Any] | None = None

    def __len__(self) -> int:
        return self.table.height

    def levels(self, classes: tuple[Any, ...]) -> Levels | None:
        paths = self.paths
        return Levels(self.level_names, tuple(paths[name] for name in classes)) if paths else None

    def __getitem__(self, rows: Ints | Bools) -> Examples:
        picked = np.arange(len(self))[rows]
        return replace(
            self,
            table=self.table[picked],
            views=tuple(each[picked] for each in self.views),
            week=self.week[picked],
            twin_keys=self.twin_keys[picked],
            fleet=self.fleet[picked] if self.fleet else None,
        )


def _among(ids: pl.Series, others: pl.Series) -> Bools:
    return ids.is_in(others.implode()).to_numpy()


def _boil_down(
    wanted: pl.Series, bands: tuple[Band, ...], keep_days: bool, seed: int, fleet: Fleet
) -> tuple[pl.Series, pl.Series, Examples | None]:
    """A batch's ids, those of its wanted meters that are too short, and examples of the rest."""
    read = fleet.ids
    # Labels may have lost their leading zeros; the matching proper comes once all ids are known.
    fleet = fleet[_among(*(ids.str.strip_chars_start("0") for ids in (read, wanted)))].judged()
    fleet = fleet.keep_days(~vacant_days(fleet))
    short, fleet = fleet.ids.filter(fleet.counts < MIN_DAYS), fleet[fleet.counts >= MIN_DAYS]
    if not len(fleet):
        return read, short, None
    whole, signs = describe(fleet)
    draws = meter_draws(fleet, seed, len(bands), max(len(band.views) for band in BANDS), 5)
    views = []
    for number, band in enumerate(bands):
        seen = band_views(fleet, band, draws[:, number])
        prints = Fingerprints.join(
            [whole if each is fleet else fingerprint(each) for each in seen], np.stack, 1
        )
        views.append(replace(prints, features=prints.features.astype(np.float16)))
    table = fleet.meters.select("meter_id", days="n_days")
    keys = twin_keys(fleet, signs.week)
    return (
        read,
        short,
        Examples(table, bands, tuple(views), signs.week, keys, fleet if keep_days else None),
    )


def _join(parts: list[Examples]) -> Examples:
    table = pl.concat([part.table for part in parts])
    views = zip(*(part.views for part in parts), strict=True)
    joined = Examples(
        table,
        parts[0].bands,
        tuple(Fingerprints.join(each, np.concatenate, 0) for each in views),
        np.concatenate([part.week for part in parts]),
        np.concatenate([part.twin_keys for part in parts]),
        None,
    )[table["meter_id"].arg_sort().to_numpy()]
    fleets = [part.fleet for part in parts if part.fleet]
    return replace(joined, fleet=Fleet.concat(fleets) if fleets else None)


def _sample(matched: pl.DataFrame, seed: int) -> pl.Series:
    if matched.height > MOST_METERS:
        message = f"training takes {MOST_METERS:,} of the {matched.height:,} labelled meters"
        findings.announce(findings.finding("training_sample", message))
    ids, y = matched["meter_id"], matched["label"].rank("dense").to_numpy().astype(np.int64)
    lots = np.array([zlib.crc32(meter_id.encode(), seed) for meter_id in ids])
    return ids.filter(taken_in_turn(y, lots, MOST_METERS))


def _match(ids: Iterable[pl.Series], table: pl.DataFrame) -> pl.DataFrame:
    """The labels of the meters read, by id. Labels that came as numbers stay numbers."""
    own = table["label"].unique()
    as_text = table.with_columns(pl.col("label").cast(pl.String))
    matched = match_labels(pl.concat(ids).sort(), as_text).drop("position")
    if own.dtype == pl.String:
        return matched
    return matched.with_columns(pl.col("label").replace_strict(own.cast(pl.String), own))


def gather(
    readings: Readings, labels: Any, methods: tuple[str, ...], *, classes: Any = None, seed: int = 0
) -> tuple[Examples, pl.DataFrame]:
    """The examples to train these methods on, and the labels of all labelled meters read."""
    batches = as_batches(readings)
    table = label_table(batches, labels)
    matched, wanted = None, table["meter_id"]
    if wanted.n_unique() > MOST_METERS:
        matched = _match(batches.map(attrgetter("ids"), "Finding meters"), table)
        wanted = _sample(matched, seed)
    # Other methods use fingerprints only to tell the unfamiliar, for which fewer views do.
    bands = BANDS if "auto" in methods else tuple(band.brief() for band in BANDS)
    job = partial(_boil_down, wanted, bands, set(methods) != {"auto"}, seed)
    ids, short, parts = zip(*batches.map(job, "Reading labelled meters"), strict=True)
    matched = _match(ids, table) if matched is None else matched
    too_short = _among(matched["meter_id"], pl.concat(short))
    leave_out_short(matched["meter_id"], too_short)
    matched = matched.filter(~too_short)

    examples = _join([part for part in parts if part])
    if classes is not None:
        pooled, names, paths = pool_rare(matched["label"].cast(pl.String), classes)
        matched = matched.with_columns(label=pooled).drop_nulls("label")
        examples = replace(examples, level_names=names, paths=paths)
    examples = examples[_among(examples.table["meter_id"], matched["meter_id"])]
    own = matched.select("meter_id", "label", total=pl.len().over("label"))
    table = examples.table.join(own, on="meter_id", maintain_order="left")
    table = table.with_columns(stands_for=pl.col("total") / pl.len().over("label")).drop("total")
    return replace(examples, table=table), matched
