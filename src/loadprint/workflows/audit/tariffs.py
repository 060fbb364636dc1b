"""Which differences of class matter, and what they are worth."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats, Ints
from loadprint.models.levels import ENOUGH_METERS, pool_rare
from loadprint.reading.classes import read_classes


def with_classes(meters: pl.DataFrame, classes: Any) -> pl.DataFrame:
    """Add each meter's ``class`` (its label, or a broader one if that is rare), tariff and price.

    ``class`` is null where there are too few meters of the kind.
    """
    nothing = {"tariff": pl.lit(None, pl.String), "price": pl.lit(None, pl.Float64)}
    if classes is None:
        common = pl.when(pl.len().over("label") >= ENOUGH_METERS).then("label")
        return meters.with_columns(common.alias("class"), **nothing)
    table = read_classes(classes)
    pooled, levels, paths = pool_rare(meters["label"], table)
    table = table.with_columns(**{k: v for k, v in nothing.items() if k not in table.columns})
    tariffs = {
        name: dict(zip(levels, path, strict=True)).get("tariff") for name, path in paths.items()
    }
    by_label, by_tariff = (
        dict(
            table.drop_nulls(key)
            .group_by(pl.col(key).str.to_lowercase())
            .agg(pl.mean("price"))
            .rows()
        )
        for key in ("label", "tariff")
    )

    def price(key: str, prices: dict[str, float]) -> pl.Expr:
        return (
            pl.col(key)
            .str.to_lowercase()
            .replace_strict(prices, default=None, return_dtype=pl.Float64)
        )

    own_tariff = pooled.replace_strict(tariffs, default=None, return_dtype=pl.String)
    meters = meters.with_columns(pooled.alias("class"), tariff=own_tariff)
    return meters.with_columns(
        price=pl.coalesce(price("label", by_label), price("tariff", by_tariff))
    )


@dataclass(frozen=True, eq=False)
class Tariffs:
    """The tariff (null if unknown) and the price of a kWh (NaN if unknown) of each class."""

    names: pl.Series
    prices: Floats

    @classmethod
    def of(cls, meters: pl.DataFrame, classes: Sequence[str]) -> Tariffs:
        by_class = meters.group_by("class").agg(pl.first("tariff"), pl.median("price"))
        ordered = pl.DataFrame({"class": classes}).join(by_class, "class", maintain_order="left")
        return cls(ordered["tariff"], ordered["price"].to_numpy())

    def differ(self) -> Bools:
        """For each pair of classes, whether mistaking one for the other could change a bill."""
        numbers = self.names.rank("dense").to_numpy().astype(np.float64)
        unnamed = np.isnan(numbers[:, None] + numbers)
        same = np.where(unnamed, self.prices[:, None] == self.prices, numbers[:, None] == numbers)
        return ~(same | np.eye(len(numbers), dtype=bool))

    def money(self, chances: Floats, recorded: Ints, likely: Ints, kwh: Floats) -> dict[str, Any]:
        """Columns on tariffs and on the yearly bill, as far as they are known.

        Money is positive where the meter would pay more in the other class.
        """
        columns: dict[str, Any] = {}
        if self.names.count():
            columns["recorded_tariff"] = self.names.gather(recorded)
            columns["likely_tariff"] = self.names.gather(likely)
        if not np.isnan(self.prices).all():
            gaps = np.where(self.differ(), self.prices - self.prices[:, None], 0)
            if_likely = gaps[recorded, likely]
            expected = (chances * np.nan_to_num(gaps)[recorded]).sum(axis=1)
            columns["annual_difference"] = (kwh * if_likely).round(2)
            columns["expected_money"] = (
                kwh * np.where(np.isnan(if_likely), np.nan, expected)
            ).round(2)
        return columns
