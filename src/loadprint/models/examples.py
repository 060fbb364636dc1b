"""Labelled meters, boiled down batch by batch to what training needs."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Bools, Floats, Ints
from loadprint.errors import InputError
from loadprint.fleet.fleet import MIN_DAYS, Fleet
from loadprint.fleet.lazy import Readings, as_batches
from loadprint.methods.fingerprint.describe import Fingerprints, describe, fingerprint
from loadprint.methods.fingerprint.views import BANDS, Band, band_views, meter_draws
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


def _boil_down(
    wanted: pl.Series, bands: tuple[Band, ...], keep_days: bool, seed: int, fleet: Fleet
) -> tuple[pl.Series, Examples | None]:
    read = fleet.ids
    fleet = fleet[read.is_in(wanted.implode()).to_numpy()].judged()
    fleet = fleet.keep_days(~vacant_days(fleet))
    fleet = fleet[fleet.counts >= MIN_DAYS]
    if not len(fleet):
        return read, None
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
    return read, Examples(
        table, bands, tuple(views), signs.week, keys, fleet if keep_days else None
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


def _sample(table: pl.DataFrame, seed: int) -> pl.Series:
    message = f"training takes {MOST_METERS:,} of the {table.height:,} labelled meters"
    findings.announce(findings.finding("training_sample", message))
    lot = np.array([zlib.crc32(meter_id.encode(), seed) for meter_id in table["meter_id"]])
    turn = pl.lit(pl.Series(lot)).alias("lot")
    drawn = table.with_columns(turn).sort("lot", "meter_id")
    drawn = drawn.with_columns(turn=pl.int_range(pl.len()).over("label"))
    return drawn.sort("turn", "lot", "meter_id")["meter_id"].head(MOST_METERS)


def gather(
    readings: Readings, labels: Any, methods: tuple[str, ...], *, classes: Any = None, seed: int = 0
) -> tuple[Examples, pl.DataFrame]:
    """The examples to train these methods on, and the labels of all labelled meters read."""
    batches = as_batches(readings)
    table = label_table(batches, labels)
    wanted = table["meter_id"]
    if table.height > MOST_METERS:
        read = pl.concat(batches.map(attrgetter("ids"), "Finding meters"))
        present = table.filter(wanted.is_in(read.implode()))
        wanted = _sample(present, seed) if present.height > MOST_METERS else wanted
    # Other methods use fingerprints only to tell the unfamiliar, for which fewer views do.
    bands = BANDS if "auto" in methods else tuple(band.brief() for band in BANDS)
    job = partial(_boil_down, wanted, bands, set(methods) != {"auto"}, seed)
    ids, parts = zip(*batches.map(job, "Reading labelled meters"), strict=True)

    read = pl.concat(ids).sort()
    matched = match_labels(read, table.with_columns(pl.col("label").cast(pl.String)))
    matched = matched.drop("position", "label").join(
        table["meter_id", "label"], on="meter_id", maintain_order="left"
    )
    usable = pl.concat([wanted.clear(), *(part.table["meter_id"] for part in parts if part)])
    tried = matched["meter_id"].filter(matched["meter_id"].is_in(wanted.implode()))
    short = ~tried.is_in(usable.implode())
    leave_out_short(tried, short.to_numpy())
    matched = matched.filter(~pl.col("meter_id").is_in(tried.filter(short).implode()))

    examples = _join([part for part in parts if part])
    if classes is not None:
        pooled, names, paths = pool_rare(matched["label"].cast(pl.String), classes)
        matched = matched.with_columns(label=pooled).drop_nulls("label")
        examples = replace(examples, level_names=names, paths=paths)
        examples = examples[
            examples.table["meter_id"].is_in(matched["meter_id"].implode()).to_numpy()
        ]
        if not len(examples):
            raise InputError("no class has 3 labelled meters at any level. Label more meters.")
    own = matched.select("meter_id", "label", total=pl.len().over("label"))
    table = examples.table.join(own, on="meter_id", maintain_order="left")
    table = table.with_columns(stands_for=pl.col("total") / pl.len().over("label")).drop("total")
    return replace(examples, table=table), matched
