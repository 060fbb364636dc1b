"""Rows with no readable stamp. Empty rows, totals and notes are passed over; the rest refused."""

from typing import NamedTuple

import polars as pl

from loadprint.arrays import Ints
from loadprint.reading.cells import BadCellError, is_number
from loadprint.reading.dates import FIRST_YEAR, LAST_YEAR, is_date
from loadprint.reading.header import meter_in
from loadprint.reading.layout import Layout
from loadprint.reading.vocabulary import meaning, roles, words

_SUMMARIES = {
    "average",
    "mean",
    "avg",
    "max",
    "maximum",
    "min",
    "minimum",
    "count",
    "rows",
    "records",
}


class Sections(NamedTuple):
    """Rows after which another meter or channel follows, in a file of several tables."""

    meters: dict[int, str]
    channels: dict[int, str]


def _is_summary(cells: list[str]) -> bool:
    texts = [cell for cell in cells if not is_number(cell)]
    return any("total" in roles(cell) or _SUMMARIES & set(words(cell)) for cell in texts)


def _heads_a_channel(values: list[str]) -> bool:
    return len(values) == 1 and bool(roles(values[0]) & {"import", "export", "use", "generation"})


def sort_strays(frame: pl.DataFrame, rows: Ints, layout: Layout) -> Sections:
    """Refuse the first of these rows that may be a reading, and note where sections begin."""
    strays = frame[rows].select(
        pl.exclude(pl.List, pl.Struct).cast(pl.String).str.strip_chars().fill_null("")
    )
    written = strays.select(pl.any_horizontal(pl.all() != "")).to_series()
    timing = [
        *layout.clock.date,
        *layout.clock.time,
        *([] if layout.period is None else [layout.period]),
    ]
    sections = Sections({}, {})
    for row, found in zip(
        rows[written.to_numpy()].tolist(), strays.filter(written).iter_rows(), strict=True
    ):
        cells = list(found)
        stamp = " ".join(cells[place] for place in timing).strip()
        values = [cells[place] for each in layout.measures for place in each.columns]
        label = cells[layout.clock.date[0]]
        dated = label[:1].isdigit() or is_date(label)
        if [cell.strip("\ufeff'\"") for cell in cells] == list(layout.names):
            if sections.channels:
                sections.channels[row] = ""
        elif not dated and not any(map(is_number, values)):
            if (meter := meter_in(cells)) and layout.meter is None:
                sections.meters[row] = meter
            elif _heads_a_channel(values) and not _is_summary(cells):
                changed = meaning(values[0]) != layout.measures[0].meaning
                sections.channels.update({row: values[0]} if changed or sections.channels else {})
        elif not _is_total(frame, row, cells, stamp, dated, layout):
            problem = (
                f"{stamp[:60]!r} is not a date and time from {FIRST_YEAR} to {LAST_YEAR}"
                if stamp
                else "a value has no date and time"
            )
            advice = "Correct the row" + (
                ", or pass --date-order." if is_date(label) and not label[:4].isdigit() else "."
            )
            raise BadCellError(row, f"{problem}. {advice}")
    return sections


def _is_total(
    frame: pl.DataFrame, row: int, cells: list[str], stamp: str, dated: bool, layout: Layout
) -> bool:
    times = [cells[place] for place in (*layout.clock.time, layout.period) if place is not None]
    if _is_summary(times if dated else cells):
        return True
    # A sum under the last row may have no label, but it outweighs every reading.
    if stamp or row < frame.height - 3 or (layout.meter is not None and cells[layout.meter]):
        return False
    text = frame.to_series(layout.measures[0].columns[0]).cast(pl.String)
    sizes = text.str.replace(",", ".").cast(pl.Float64, strict=False).abs()
    return (sizes[row] or 0) > 2 * float(sizes.head(row).max() or 0)  # type: ignore[arg-type]
