"""What a column of a sample holds, judged by its cells and its header."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from loadprint.reading.cells import BLANKS, is_number
from loadprint.reading.dates import is_date, is_time
from loadprint.reading.vocabulary import UNITS, roles, unit_in, unknown_words, words

_JUDGED_CELLS = 12
_FLOWS = frozenset({"import", "use", "export", "generation", "net", "gas", "other"})
_ENERGY = frozenset({"import", "use", "export", "generation", "net", "value", "register"})
_ABOUT_THE_CUSTOMER = {"label", "sector", "class", "industry", "segment", "building", "business"}
_NOT_ID = frozenset({"quality", "unit", "channel", "zone", "duration", "tariff", "total"})


def _names_a_channel(cell: str) -> bool:
    """Whether it is like "Active Import Interval (kWh)", and not like "Gas station"."""
    found = roles(cell)
    if found & {"import", "export", "use"} or (cell[1:] and unit_in(cell) and not is_number(cell)):
        return len(unknown_words(cell)) < 3
    return bool(found & _FLOWS) and not unknown_words(cell)


def _kind(cell: str) -> str:
    if is_number(cell) and not (cell.count(".") == 2 and is_date(cell)):
        return "number"
    return "date" if is_date(cell) else "time" if is_time(cell) else "text"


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
    def _counts(self) -> dict[str, int]:
        counts = Counter(self.cells).items()
        return {cell: n for cell, n in counts if cell.lower() not in BLANKS and cell != self.name}

    @cached_property
    def distinct(self) -> list[str]:
        return list(self._counts)

    @cached_property
    def fullness(self) -> float:
        return sum(self._counts.values()) / len(self.cells)

    @cached_property
    def kind(self) -> str:
        """What most of its cells are: date, time, number, text, or empty."""
        spread = self.cells[:: len(self.cells) // _JUDGED_CELLS + 1]
        judged = [cell for cell in spread if cell in self._counts] or self.distinct[:_JUDGED_CELLS]
        kinds = Counter(map(_kind, judged))
        # A few spoilt numbers are for the reader to refuse, with their lines.
        if 2 * kinds["number"] >= len(judged) > 0:
            return "number"
        return kinds.most_common(1)[0][0] if kinds else "empty"

    @cached_property
    def integers(self) -> list[int]:
        """The distinct numbers in order, if they are all whole."""
        found = []
        for cell in self.distinct if self.kind == "number" else ():
            if (digits := cell.removesuffix(".0")).isdecimal() and len(digits) < 30:
                found.append(int(digits))
            elif is_number(cell):
                return []
        return found

    @property
    def says_energy(self) -> bool:
        """Whether the header says that this is energy or power."""
        return bool(self.roles & _ENERGY) or unit_in(self.name) is not None

    def counts_rows(self, headed: bool) -> bool:
        """Whether it is a row number, as pandas and databases write one."""
        unnamed = self.name.startswith(("Unnamed", "__")) or not self.name
        if not unnamed and self.name.lower() not in ("index", "id", "#", "row", "no", "nr"):
            return False
        first = self.integers[:50]
        counts_up = first[1:] and first == list(range(first[0], first[0] + len(first)))
        index = headed and unnamed and self.place == 0
        return len(self.integers) > 0.8 * len(self.cells) and bool(counts_up or index)

    @property
    def holds_units(self) -> bool:
        if self.kind != "text":
            return False
        known = (unit_in(cell) or roles(cell) & {"gas", "other"} for cell in self.distinct)
        first = self.distinct[0].lower()  # a lone W is also a German flag for a true value
        return any(known) if "unit" in self.roles else first in UNITS and len(first) > 1

    @property
    def holds_durations(self) -> bool:
        if self.kind == "text":
            return all(re.fullmatch(r"(?i)PT\d+[MH]|\d+ ?min\w*", c) for c in self.distinct)
        named = bool(self.roles & {"duration", "period"}) and not self.says_energy
        lengths = self.integers if named else []
        return 0 < len(lengths) <= 3 and all(n and not (3600 % n and n % 1440) for n in lengths)

    @property
    def holds_channels(self) -> bool:
        """Whether the cells say what each row measures: "Offtake night", "1.8.0", "E1", "Gas"."""
        if self.kind == "number":  # 1.8.0 passes for one
            coded = all("." in cell and roles(cell) & _FLOWS for cell in self.distinct)
            return coded or (words(self.name) in (("channel",), ("kanal",)) and bool(self.integers))
        if self.kind != "text" or len(self.distinct) > 50 or "other" in self.roles:
            return False
        if "channel" in self.roles:
            return unit_in(self.name) is None
        named = set(words(self.name))
        if named & _ABOUT_THE_CUSTOMER or (
            self.roles & {"point", "meter", "id"} and not named & {"type", "typ"}
        ):
            return False
        known = sum(map(_names_a_channel, self.distinct))
        return 2 * known >= len(self.distinct) and self.fullness > 0.9 and not unit_in(self.name)

    @property
    def holds_flags(self) -> bool:
        named = bool(self.roles & {"quality", "estimated"})
        if self.kind == "text":
            return named or any("estimated" in roles(cell) for cell in self.distinct[:3])
        # An empty "Ersatzwert" is a column of substitute values that happens to have none.
        valued = self.says_energy or any(word.endswith("wert") for word in words(self.name))
        return named and not valued and (self.kind == "empty" or bool(self.integers))

    @property
    def holds_ids(self) -> bool:
        """Whether the header says so, and is not itself a meter's name such as "Meter 1"."""
        if not self.roles & {"point", "meter", "id"} or self.fullness < 0.5:
            return False
        if (
            self.roles & _NOT_ID
            or "other" in self.roles
            or self.says_energy
            or {"type", "typ"} & set(words(self.name))
        ):
            return False
        if self.kind != "number":
            return self.kind == "text"
        whole = self.integers or not any(re.search("[.,]", cell) for cell in self.distinct)
        varied = len(self.distinct) > len(self.cells) / 2 > 4 and unknown_words(self.name)
        counted = varied and len(set(map(len, self.distinct))) > 1
        return bool(whole) and not counted and not re.search(r"\d|[ _][A-Z]$", self.name)
