"""Tables about classes: the broader levels and prices that they have, and their shares."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from loadprint.errors import InputError, some
from loadprint.reading.cells import BadCellError, is_number, to_numbers
from loadprint.reading.labels import header_as_row, label_column, one_spelling
from loadprint.reading.side_tables import name_of, read_table
from loadprint.reading.vocabulary import words

_BREADTH = {"label": -1, "code": -1, "sector": 1, "tariff": 2}
_PRICE = re.compile(r"\b(price|preis|prix|precio|prijs|prezzo)\b|^rate( per)?( kwh)?$")


def _numbers(column: pl.Series, name: str) -> pl.Series:
    try:
        cells = column.str.strip_chars("$€£% ")
        numbers = to_numbers(cells, column.name, None, ",").fill_nan(None)
        if (row := numbers.is_infinite().index_of(True)) is not None:
            raise BadCellError(row, "")
        return numbers
    except BadCellError as error:
        raise InputError(f"{name}: {cells[error.row]!r} is not clearly a number.") from None


def _one_row_each(table: pl.DataFrame, name: str) -> pl.DataFrame:
    table = table.drop_nulls("label").unique(maintain_order=True)
    if not table.height:
        raise InputError(f"{name}: no row names a class.")
    twice = table.filter(pl.col("label").is_duplicated())["label"].unique(maintain_order=True)
    if len(twice):
        raise InputError(f"{name}: the rows for {some(twice)} disagree. Keep one for each label.")
    return table


def read_classes(source: Any) -> pl.DataFrame:
    """Read ``label``, then broader levels from fine to coarse, and ``price`` per kWh if given."""
    name, table = name_of(source, "the classes"), read_table(source)
    if table.width < 2:
        raise InputError(f"{name}: it needs a column of labels, then broader classes or a price.")
    priced = [column for column in table.columns if _PRICE.search(" ".join(words(column)))][:1]
    first, *others = sorted(table.drop(priced).columns, key=lambda c: _BREADTH.get(c.lower(), 0))
    others.sort(key=lambda column: -table[column].drop_nulls().n_unique())
    levels = {column: "_".join(words(column)) or column for column in others}
    if len({"label", *levels.values()}) <= len(levels):
        raise InputError(f"{name}: the first column must hold the labels, and no two share a name.")
    prices = [_numbers(table[column], name).alias("price") for column in priced]
    table = table.select(first, *levels).rename({first: "label", **levels}).with_columns(prices)
    spelled = [one_spelling(table[level]) for level in levels.values()]
    return _one_row_each(table.with_columns(spelled), name)


def read_shares(source: Any) -> pl.DataFrame:
    """Read each class's ``label`` and ``share``, from fractions, percentages or counts."""
    name = name_of(source, "the shares")
    if isinstance(source, Mapping) and "label" not in source:
        source = {"label": list(map(str, source)), "share": list(map(float, source.values()))}
    table = read_table(source)
    if table.width < 2:
        raise InputError(f"{name}: it needs two columns, a class and its share.")
    if named := [column for column in table.columns if "share" in words(column)]:
        table = table.select(label_column(table.drop(named).columns, name), named[0])
    elif table.width > 2:
        raise InputError(f"{name}: call the columns of {some(table.columns)} label and share.")
    if is_number(table.columns[1].strip("% ")):
        table = header_as_row(table)
    shares = _numbers(table[:, 1], name)
    if shares.has_nulls() or not (shares >= 0).all() or not shares.sum():
        raise InputError(f"{name}: every class needs a share of 0 or more, and not all may be 0.")
    if (row := table[:, 0].is_null().index_of(True)) is not None:
        raise InputError(f"{name}: the share {table[row, 1]} has no class.")
    percent = table[:, 1].str.ends_with("%").cast(pl.Float64)
    shares = shares / (1 + 99 * percent)
    return _one_row_each(pl.DataFrame({"label": table[:, 0], "share": shares}), name)
