"""What each column of a sample holds, judged by its cells and its header."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from loadprint.reading.cells import is_blank, is_number
from loadprint.reading.dates import is_date, is_time
from loadprint.reading.header import Sample
from loadprint.reading.vocabulary import roles

_JUDGED_CELLS = 24


@dataclass(frozen=True, eq=False)
class Column:
    place: int
    name: str
    cells: tuple[str, ...]  # of every row of the sample

    def __str__(self) -> str:
        return self.name or f"column {self.place + 1}"

    @cached_property
    def roles(self) -> frozenset[str]:
        return roles(self.name)

    @cached_property
    def distinct(self) -> list[str]:
        return [
            cell for cell in dict.fromkeys(self.cells) if not is_blank(cell) and cell != self.name
        ]

    @cached_property
    def fullness(self) -> float:
        return sum(not is_blank(cell) for cell in self.cells) / len(self.cells)

    @cached_property
    def kind(self) -> str:
        """ "date", "time", "number", "text" or "empty": what most of its cells are."""
        spread = self.cells[:: len(self.cells) // _JUDGED_CELLS + 1]
        judged = [cell for cell in spread if not is_blank(cell)] or self.distinct[:_JUDGED_CELLS]
        kinds = Counter(map(_kind, judged))
        # A few spoilt numbers are for the reader to refuse, with their lines.
        if 2 * kinds["number"] >= len(judged) > 0:
            return "number"
        return kinds.most_common(1)[0][0] if kinds else "empty"

    @cached_property
    def integers(self) -> list[int]:
        """The distinct cells in order, if they are all whole numbers."""
        cells = [cell.removesuffix(".0") for cell in self.distinct if is_number(cell)]
        whole = self.kind == "number" and all(cell.isdecimal() and len(cell) < 30 for cell in cells)
        return [int(cell) for cell in cells] if whole else []

    @property
    def counts_rows(self) -> bool:
        """Whether it is a row number, as pandas writes one."""
        first = self.integers[:50]
        unnamed = self.name.lower() in (
            "",
            "index",
            "id",
            "#",
            "row",
            "no",
            "nr",
        ) or self.name.startswith(("Unnamed", "__"))
        return (
            unnamed
            and len(first) > 1
            and len(self.integers) > 0.45 * len(self.cells)
            and (
                first == list(range(first[0], first[0] + len(first)))
                or (
                    self.place == 0
                    and not self.name
                    and len(self.integers) == len(self.cells)
                    and self.headed
                )
            )
        )

    headed: bool = True


def _kind(cell: str) -> str:
    if is_number(cell) and not (cell.count(".") == 2 and is_date(cell)):
        return "number"
    return "date" if is_date(cell) else "time" if is_time(cell) else "text"


def columns_of(sample: Sample) -> list[Column]:
    cells = zip(*sample.rows, strict=True)
    headed = any(sample.names)
    return [Column(place, name, next(cells), headed) for place, name in enumerate(sample.names)]
