"""Findings: coded records of what was repaired, set aside or worth a second look.

They travel as a table, since a large fleet has millions. ``code`` is stable, ``message`` says
what happened, ``count`` says how often, and ``meter_id`` is null for a whole file or fleet.
"""

import logging
from collections.abc import Iterable

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Ints
from loadprint.errors import some

SCHEMA = pl.Schema(
    {"meter_id": pl.String, "code": pl.String, "count": pl.Int64, "message": pl.String}
)
log = logging.getLogger("loadprint")


def finding(code: str, message: str, count: int = 1) -> pl.DataFrame:
    """One finding about a whole file, fleet or model."""
    return pl.DataFrame([(None, code, count, message)], schema=SCHEMA, orient="row")


def per_meter(
    code: str, message: str, meter_ids: pl.Series, counts: Ints | Bools | int = 1
) -> pl.DataFrame:
    """The same finding for every meter whose count is above zero."""
    each = np.broadcast_to(counts, len(meter_ids)).astype(np.int64)
    hit = np.flatnonzero(each)
    columns = [meter_ids.gather(hit), [code] * len(hit), each[hit], [message] * len(hit)]
    return pl.DataFrame(dict(zip(SCHEMA, columns, strict=True)), schema=SCHEMA)


def combine(tables: Iterable[pl.DataFrame] = ()) -> pl.DataFrame:
    """Join tables of findings, of which there may be none."""
    return pl.concat([SCHEMA.to_frame(), *tables])


def summarise(table: pl.DataFrame) -> list[str]:
    """One line for each kind of finding, naming the first few meters."""
    kinds = table.group_by("code", "message", maintain_order=True).agg(
        pl.col("count").sum(), pl.col("meter_id").drop_nulls().unique().sort()
    )
    return [
        f"{code}: {message}" + (f" ({count:,} in {some(meters, 3)})" if meters else "")
        for code, message, count, meters in kinds.iter_rows()
    ]


def announce(table: pl.DataFrame) -> None:
    """Log a summary on the ``loadprint`` logger, which reaches standard error by default."""
    for line in summarise(table):
        log.warning(line)
