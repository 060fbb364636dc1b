"""Write results so that a file is whole or absent, and users' text stays text."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import polars as pl

from loadprint.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
XLSX_ROWS = 1_048_575  # a sheet's limit, less the header


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces ``path`` once the block has ended well."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name}.{os.urandom(4).hex()}.partial")
    try:
        scratch.touch(exist_ok=False)
        if target.exists():
            scratch.chmod(target.stat().st_mode & 0o777)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror or error}).") from None
    finally:
        scratch.unlink(missing_ok=True)


def _as_text(text: pl.Expr) -> pl.Expr:
    # A spreadsheet runs a cell that starts like a formula. An apostrophe stops that, and our
    # readers take one off again. Plain numbers, such as the label -1, are harmless.
    risky = text.str.contains(r"^[=+\-@\t\r']") & ~text.str.contains(r"^-\d+(\.\d+)?$")
    return pl.when(risky).then("'" + text).otherwise(text).name.keep()


def csv_safe(table: pl.DataFrame) -> pl.DataFrame:
    """The table with every cell and header that a spreadsheet would run marked as text."""
    names = pl.DataFrame({"name": table.columns}).select(_as_text(pl.col("name")))["name"]
    marked = table.with_columns(_as_text(pl.col(pl.String)))
    return marked.rename(dict(zip(table.columns, names, strict=True)))


def _write_xlsx(table: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    if table.height > XLSX_ROWS:
        raise InputError(f"{table.height:,} rows do not fit a sheet. Write .csv or .parquet.")
    with path.open("wb") as file:
        options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
        book = xlsxwriter.Workbook(file, options)
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, table.width - 1, 14)
        sheet.write_row(0, 0, table.columns)
        for number, row in enumerate(table.fill_nan(None).iter_rows(), start=1):
            sheet.write_row(number, 0, row)
        book.close()


_WRITERS = {
    ".csv": lambda table, path: csv_safe(table).write_csv(path),
    ".parquet": lambda table, path: table.write_parquet(path),
    ".xlsx": _write_xlsx,
}


def table_format(path: PathLike) -> str:
    """The ending of ``path``, if a table can be written under it."""
    ending = Path(path).suffix.lower()
    if ending not in _WRITERS:
        raise InputError(f"{path}: the name must end in .csv, .parquet or .xlsx.")
    return ending


def write_table(table: pl.DataFrame, path: PathLike) -> None:
    """Write CSV, Parquet or XLSX, by the ending of ``path``."""
    write = _WRITERS[table_format(path)]
    with atomic(path) as scratch:
        write(table, scratch)
