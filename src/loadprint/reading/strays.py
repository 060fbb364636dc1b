"""Rows with no readable stamp. Empty rows, totals and notes are passed over; the rest refused."""

import re
from typing import NamedTuple

import polars as pl

from loadprint.arrays import Ints
from loadprint.reading.cells import BadCellError, is_number
from loadprint.reading.dates import FIRST_YEAR, LAST_YEAR, is_date
from loadprint.reading.header import meter_in
from loadprint.reading.layout import Layout
from loadprint.reading.vocabulary import meaning, roles, unit_in

_SUMMARY = re.compile(r"(?i)\b(average|mean|avg|max(imum)?|min(imum)?|count|rows|records)\b")


class Sections(NamedTuple):
    """Rows after which another meter or channel follows, in a file of several tables."""

    meters: dict[int, str]
    channels: dict[int, str]


def _is_summary(cells: list[str]) -> bool:
    return any("total" in roles(cell) or _SUMMARY.search(cell) for cell in cells)


def _heads_values(cell: str) -> bool:
    return bool(roles(cell) & {"import", "export", "use", "generation"} or unit_in(cell))


def _is_bare_sum(frame: pl.DataFrame, row: int, layout: Layout) -> bool:
    """A sum under the last row may have no label, but it outweighs every reading."""
    text = frame.to_series(layout.measures[0].columns[0]).cast(pl.String)
    sizes = text.str.replace(",", ".").cast(pl.Float64, strict=False).abs().fill_null(0)
    return row >= frame.height - 3 and (2 * sizes.head(row) < sizes[row]).all()


def _refusal(row: int, stamp: str, date: str) -> BadCellError:
    if not stamp:
        return BadCellError(row, "a value has no date and time. Correct the row.")
    advice = ", or pass --date-order" if is_date(date) and not date[:4].isdigit() else ""
    problem = f"{stamp[:60]!r} is not a date and time from {FIRST_YEAR} to {LAST_YEAR}."
    return BadCellError(row, f"{problem} Correct the row{advice}.")


def sort_strays(frame: pl.DataFrame, rows: Ints, layout: Layout) -> Sections:
    """Refuse the first of these rows that may be a reading, and note where sections begin."""
    strays = frame[rows].select(pl.all().cast(pl.String).str.strip_chars().fill_null(""))
    strays = strays.with_columns(pl.Series("\0row", rows)).filter(
        pl.any_horizontal(pl.col(pl.String) != "")
    )
    sections = Sections({}, {})
    for *cells, row in strays.iter_rows():
        values = [cells[place] for each in layout.measures for place in each.columns]
        date, *times = (cells[place] for place in layout.timing)
        stamp = " ".join([date, *times]).strip()
        if [cell.strip("\ufeff'\"") for cell in cells] == list(layout.names):
            sections.channels.update({row: ""} if sections.channels else {})
        elif date[:1].isdigit() or is_date(date):
            if not _is_summary(times):
                raise _refusal(row, stamp, date)
        elif any(map(is_number, values)):
            unlabelled = not stamp and (layout.meter is None or not cells[layout.meter])
            if not (_is_summary(cells) or (unlabelled and _is_bare_sum(frame, row, layout))):
                raise _refusal(row, stamp, date)
        elif layout.meter is None and (meter := meter_in(cells)):
            sections.meters[row] = meter
        elif all(map(_heads_values, values)) and date and not _is_summary(cells):
            if values[1:]:
                raise BadCellError(row, "another table begins here. Save each as a file.")
            if sections.channels or meaning(values[0]) != layout.measures[0].meaning:
                sections.channels[row] = values[0]
    return sections
