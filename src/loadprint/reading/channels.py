"""What each series of a table holds, from its column's header and the cells of its rows."""

from typing import Any

import numpy as np
import polars as pl

from loadprint.reading.block import SERIES
from loadprint.reading.layout import Layout, Measure
from loadprint.reading.options import ReadingOptions
from loadprint.reading.vocabulary import UNITS, Meaning, meaning, unit_in


def _with_channel(held: Meaning, cells: list[str], options: ReadingOptions) -> Meaning:
    """What a value is, given its header and the cells that name its row's channel."""
    text = " ".join(cells)
    told = meaning(text)
    unit = told.unit or held.unit
    for flow, names in (("import", options.import_channel), ("export", options.export_channel)):
        if {name.casefold() for name in names} & {cell.casefold() for cell in cells}:
            return Meaning(flow, text if names[1:] else "", False, unit)
    overruled = options.import_channel if told.flow == "import" else options.export_channel
    if told.flow == "other" or overruled:
        return Meaning("other", text, False, unit)
    flow = "export" if "export" in (told.flow, held.flow) else "import"
    return Meaning(flow, f"{held.part} {told.part}".strip(), told.spare or held.spare, unit)


def _row(
    measure: Measure, keys: dict[str, Any], layout: Layout, options: ReadingOptions, file: int
) -> tuple[Any, ...]:
    held = meaning(keys["section"]) if keys.get("section") else measure.meaning
    named = [keys[f"channel{place}"] for place in layout.channels] or [layout.context]
    if cells := [str(cell).strip() for cell in named if cell not in (None, "")]:
        held = _with_channel(held, cells, options)
    unit = held.unit or UNITS.get((layout.unit or "").lower())
    if written := str(keys.get(f"unit{measure.unit_column}") or "").strip(" -"):
        unit = unit_in(written)
        if held.flow != "other" and meaning(written).flow == "other":
            held = Meaning("other", written, False, None)
    if options.unit:
        unit = UNITS[options.unit.lower()]
    register = options.values == "register" if options.values else measure.register
    step = options.minutes or layout.fixed_step or keys.get("step")
    return (
        measure.meter or layout.meter_id, held.flow, held.part, held.spare,
        unit.scale if unit else None, bool(unit and unit.power), register, layout.ends,
        step or layout.step, bool(step), file,
    )  # fmt: skip


def series_of(
    groups: pl.DataFrame, layout: Layout, options: ReadingOptions, file: int
) -> pl.DataFrame:
    """A series for each measure and each group of rows, given the cells that the group shares."""
    telling = [name for name in groups.columns if name not in ("meter", "zone")]
    kinds: list[dict[str, Any]] = [{}]
    which = np.zeros(groups.height, np.int64)
    if telling:
        rank = groups.select(pl.struct(telling).rank("dense")).to_series().to_numpy()
        _, examples, which = np.unique(rank, return_index=True, return_inverse=True)
        kinds = groups[examples].select(telling).to_dicts()
    rows = [_row(each, keys, layout, options, file) for each in layout.measures for keys in kinds]
    picked = np.arange(len(layout.measures))[:, None] * len(kinds) + which
    table = pl.DataFrame(rows, schema=SERIES, orient="row")[picked.ravel()]
    if layout.kind == "wide" or "meter" not in groups:
        return table
    ids = groups["meter"]
    return table.replace_column(0, pl.concat([ids] * len(layout.measures)).rename("meter_id"))
