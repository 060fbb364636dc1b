"""Frames from pandas or polars as polars frames."""

import sys
from typing import Any

import polars as pl

from loadprint.errors import InputError


def as_frame(table: Any) -> pl.DataFrame:
    """A polars frame from a polars or pandas one, whose index is kept if it means something."""
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().collect()
    pandas = sys.modules.get("pandas")
    if pandas is None or not isinstance(table, pandas.DataFrame | pandas.Series):
        raise InputError(
            f"expected a path, or a polars or pandas frame, not {type(table).__name__}."
        )
    table = table.to_frame() if isinstance(table, pandas.Series) else table
    plain = table.index.nlevels == 1 and table.index.name is None and table.index.dtype.kind == "i"
    table = table.reset_index(drop=plain, allow_duplicates=True).rename(columns=str)
    if table.columns.has_duplicates:
        raise InputError("two columns of the frame have the same name. Rename one.")
    columns = []
    for name, column in table.items():
        # Through NumPy, since polars' own route needs pyarrow.
        zone = getattr(column.dtype, "tz", None)
        if column.dtype.kind == "M":
            naive = column.dt.tz_convert("UTC").dt.tz_localize(None) if zone else column
            series = pl.Series(name, naive.to_numpy("datetime64[ms]"))
            if zone:
                lead = (column.dt.tz_localize(None) - naive).to_numpy("timedelta64[ms]")
                series = _zoned(series, str(zone), pl.Series(lead))
        elif column.dtype.kind in "fm" or (column.dtype.kind in "iub" and not column.hasnans):
            series = pl.Series(name, column.to_numpy(getattr(column.dtype, "numpy_dtype", None)))
        else:
            codes, distinct = column.factorize()
            series = pl.Series(name, [*map(str, distinct), None], pl.String).gather(codes)
        columns.append(series)
    return pl.DataFrame(columns)


def _zoned(utc: pl.Series, zone: str, lead: pl.Series) -> pl.Series:
    try:
        return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)
    except pl.exceptions.PolarsError:  # a bare offset, which only pandas can carry
        return (utc + lead).rename(utc.name)
