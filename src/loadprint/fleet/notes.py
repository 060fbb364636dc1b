"""The findings about one batch of meters, gathered as its readings are tidied."""

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Ints
from loadprint.reading.block import Block

MESSAGES = {
    "blank": "readings with no value, taken as absent",
    "clock_change": "clock changes; a repeated hour is added in totals and averaged in the day",
    "duplicate": "readings that came more than once, counted once",
    "conflict": "repeated readings that disagree; the later one was kept",
    "register": "running registers, read as the differences between their values",
    "register_glitch": "register values out of line, left out",
    "register_reset": "resets of a register; the energy across each is unknown",
    "step_change": "changes of step; each stretch was read at its own",
    "coarse": "readings that cover more than an hour, left out",
    "excluded": "readings in a period that the meters table excludes",
    "exports": "readings in which energy was exported",
    "estimated": "readings that are estimated, not measured",
    "gap_filled": "absent slots in short gaps, filled from their neighbours",
    "days_absent": "days with no readings between a meter's first and last",
    "days_incomplete": "days set aside for gaps too long to fill",
    "days_estimated": "days set aside as more than a quarter estimated",
    "days_zero": "days set aside as all zero",
    "days_stuck": "days set aside as one value throughout",
    "days_exporting": "days set aside as all export and no import",
}


class Notes:
    """Counts by code and meter. A block's ``meter`` column holds positions in ``ids``."""

    def __init__(self, ids: pl.Series) -> None:
        self.ids = ids
        self._counts: dict[tuple[str, str], Ints] = {}

    def meters(self, code: str, meters: Ints, counts: Ints | None = None, say: str = "") -> None:
        """Count one, or ``counts``, for each of these meters, which may repeat."""
        if len(meters):
            added = np.bincount(meters, counts, len(self.ids)).astype(np.int64)
            key = (code, say or MESSAGES[code])
            self._counts[key] = self._counts.get(key, 0) + added

    def rows(self, code: str, block: Block, rows: Ints) -> None:
        """Count each of these readings for its meter."""
        if len(rows):
            self.meters(code, block.column("meter"), block.tally(rows))

    def table(self) -> pl.DataFrame:
        return findings.combine(
            findings.per_meter(code, message, self.ids, counts)
            for (code, message), counts in self._counts.items()
        )
