"""Labels of meters and of days, and their matching to readings."""

import re
from collections.abc import Mapping
from typing import Any

import polars as pl

from loadprint import findings
from loadprint.errors import InputError, some
from loadprint.reading.side_tables import as_dates, id_column, name_of, read_table
from loadprint.reading.vocabulary import roles, words

# From the surest header to the loosest.
_LABEL_WORDS = (
    "label labels etikett etiquette etiqueta etichetta",
    "class klasse classe clase pattern recorded",
    "type typ tipo category kategorie categorie categoria industry branche naics sic nace",
    "sector sektor secteur settore segment use usage nutzung activity tariff",
)
_NO_LABEL = ("na", "n/a", "#n/a", "nan", "null", "<na>", "-", "?")
_DATE_WORDS = {"date", "day", "datum", "tag", "jour", "fecha", "dia", "dag", "data", "giorno"}


def label_column(columns: list[str], name: str) -> str:
    for known in _LABEL_WORDS:
        named = [
            c for c in columns if set(words(c)) & set(known.split()) and not c.startswith("p_")
        ]
        if exact := [c for c in named if len(words(c)) == 1] or named:
            return exact[0]
    rest = [column for column in columns if "site" not in words(column)] or columns
    if len(rest) != 1:
        raise InputError(
            f"{name}: the labels could be in any of {some(rest)}. Call their column label."
            if rest
            else f"{name}: a labels file needs two columns, a meter id and a label."
        )
    return rest[0]


def header_as_row(table: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pl.DataFrame([table.columns], table.schema, orient="row"), table])


def _with_header(table: pl.DataFrame) -> pl.DataFrame:
    """A table of ids and labels whose first row was taken for a header, with that row put back."""
    first, second = table.columns[:2]
    headed = any(
        roles(c) & {"point", "meter", "id"} and not re.search(r"\d", c) for c in table.columns
    )
    if headed or not (re.search(r"\d", first) or second in table[second]):
        return table
    names = ["meter_id", "label", *(f"column {n + 1}" for n in range(2, table.width))]
    return header_as_row(table).rename(dict(zip(table.columns, names, strict=True)))


def one_spelling(labels: pl.Series) -> pl.Series:
    """Give labels that differ only in case, spacing or a full stop their commonest spelling."""
    counts = labels.drop_nulls().to_frame("label").group_by("label", maintain_order=True).len()
    counts = counts.sort("len", descending=True, maintain_order=True)
    key = pl.col("label").str.to_lowercase().str.replace_all(r"\s+", " ").str.normalize("NFKC")
    key = key.str.strip_suffix(".")
    merged = counts.with_columns(usual=pl.col("label").first().over(key)).filter(
        pl.col("label") != pl.col("usual")
    )
    findings.announce(findings.combine(
        findings.finding("labels_merged", f"{other!r} is taken as {usual!r}", count)
        for other, count, usual in merged.iter_rows()
    ))  # fmt: skip
    return labels.replace(merged["label"], merged["usual"]) if merged.height else labels


def read_labels(source: Any) -> pl.DataFrame:
    """Read ``meter_id``, ``label``, ``date`` if days are labelled, and further columns, as text.

    ``source`` is a CSV, XLSX or Parquet file, a frame, or a mapping from id to label. Rows
    without a label are left out, and a meter or day with two labels is refused.
    """
    name = name_of(source, "the labels")
    if isinstance(source, Mapping) and "label" not in source:
        source = {"meter_id": list(map(str, source)), "label": list(source.values())}
    table = read_table(source)
    if table.width > 1:
        table = _with_header(table)
    meter = id_column(table) if table.width else ""
    dated = [c for c in table.columns if c != meter and set(words(c)) <= _DATE_WORDS][:1]
    label = label_column([c for c in table.columns if c not in (meter, *dated)], name)
    rest = pl.exclude(meter, label, *dated, "meter_id", "label", "date", "position")
    dates = [as_dates(table[column], name).alias("date") for column in dated]
    table = table.select(
        pl.col(meter).alias("meter_id"), pl.col(label).alias("label"), *dates, rest
    )
    table = table.filter(~pl.col("label").str.to_lowercase().is_in(_NO_LABEL))
    if not table.height:
        raise InputError(f"{name}: no row has a label.")
    keys = ["meter_id", *["date"] * len(dated)]
    if table["meter_id"].has_nulls():
        orphan = table.filter(pl.col("meter_id").is_null())["label"][0]
        raise InputError(f"{name}: a row with the label {orphan!r} has no meter id.")
    table = table.with_columns(one_spelling(table["label"])).unique(
        [*keys, "label"], keep="first", maintain_order=True
    )
    _refuse_conflicts(table, keys, name)
    return table


def _refuse_conflicts(table: pl.DataFrame, keys: list[str], name: str) -> None:
    twice = table.filter(pl.struct(keys).is_duplicated())
    if twice.height:
        clashes = twice.group_by(keys, maintain_order=True).agg("label").iter_rows()
        listed = some(
            f"{' on '.join(map(str, key))} ({' and '.join(labels)})" for *key, labels in clashes
        )
        raise InputError(f"{name}: more than one label is given for {listed}. Keep one for each.")


def restore_zeros(ids: pl.Series, labels: pl.DataFrame) -> pl.DataFrame:
    """Match 007 with 7 or 7.0, as spreadsheets leave it, where no other id could be meant."""
    bare = pl.col("meter_id").str.replace(r"^0*(\d+?)(?:\.0)?$", "$1").alias("bare")
    lone = [
        side.unique("meter_id").with_columns(bare).filter(pl.col("bare").is_unique())
        for side in (labels.select("meter_id"), ids.to_frame("meter_id"))
    ]
    pairs = lone[0].join(lone[1], "bare").filter(pl.col("meter_id") != pl.col("meter_id_right"))
    findings.announce(
        findings.per_meter(
            "ids_padded",
            "labels matched in spite of leading or trailing zeros",
            pairs["meter_id_right"],
        )
    )
    return labels.with_columns(
        pl.col("meter_id").replace(pairs["meter_id"], pairs["meter_id_right"])
    )


def match_labels(ids: pl.Series, labels: Any) -> pl.DataFrame:
    """The labels of those ``ids`` that have one, in their order, each with its ``position``."""
    name, table = name_of(labels, "the labels"), read_labels(labels)
    if "date" in table.columns:
        table = table.unique(["meter_id", "label"], keep="first", maintain_order=True).drop("date")
        if table["meter_id"].is_duplicated().any():
            raise InputError(f"{name}: it labels days, not meters. Pass --days, or drop its dates.")
    ids = pl.Series("meter_id", ids, pl.String)
    if not table["meter_id"].is_in(ids.implode()).all():
        table = restore_zeros(ids, table)
    meters = ids.to_frame().with_row_index("position").cast({"position": pl.Int64})
    matched = meters.join(table, "meter_id", maintain_order="left")
    if not matched.height:
        raise InputError(
            f"{name}: no label matches a meter. The labels have ids such as "
            f"{some(table['meter_id'].head(3))}, and the readings {some(ids.head(3))}."
        )
    unread = table.join(meters, "meter_id", "anti")["meter_id"]
    unlabelled = meters.join(table, "meter_id", "anti")["meter_id"]
    unmatched = [
        findings.per_meter("labels_without_readings", "labelled meters with no readings", unread),
        findings.per_meter("readings_without_labels", "meters that have no label", unlabelled),
    ]
    findings.announce(findings.combine(unmatched))
    return matched
