"""Choose the columns of values: import and export, their registers, and nothing counted twice."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from loadprint.errors import InputError, some
from loadprint.reading.columns import Column
from loadprint.reading.layout import Measure
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.vocabulary import UNITS, Meaning, meaning, unit_in, unknown_words, words

_FREQUENCIES = ("timestep", "each call", "hourly")  # EnergyPlus's, finest first


def _is_register(column: Column) -> bool:
    """Whether the header says so, and the values mostly move one way."""
    if "register" not in column.roles:
        return False
    counts = [int(whole[0]) for cell in column.distinct if (whole := re.match(r"\d{1,18}", cell))]
    rises, falls = (sum(a * sign < b * sign for a, b in pairwise(counts)) for sign in (1, -1))
    return max(counts, default=0) >= 10 and min(rises, falls) <= 1 + (rises + falls) // 4


def measure(column: Column, units: Sequence[Column] = ()) -> Measure:
    """A column as what its header says, in the unit that the next column of units gives."""
    held = meaning(column.name)
    if held.unit is None and column.distinct:
        held = held._replace(unit=unit_in(column.distinct[0]))
    if held.unit is None and re.search(r"\b[12]\.8\.\d\b", column.name):
        held = held._replace(unit=UNITS["kwh"])  # as meters show these OBIS registers
    after = [unit.place for unit in units if unit.place > column.place]
    unit_column = min(after, default=units[-1].place if units else None)
    return Measure(
        (column.place,), str(column), held, None, unit_column, _is_register(column) or None
    )


def _as_flow(chosen: Measure, flow: str, part: str = "") -> Measure:
    return replace(chosen, meaning=Meaning(flow, part, False, chosen.meaning.unit))


def named_measures(
    imports: Sequence[Column],
    exports: Sequence[Column],
    others: Sequence[Column],
    units: Sequence[Column],
) -> list[Measure]:
    """The columns that the user named, and the import found as usual if only export was."""
    found = [] if imports else long_measures(others, units)
    return [each for each in found if each.meaning.flow == "import"] + [
        _as_flow(measure(column, units), flow, str(column) if chosen[1:] else "")
        for flow, chosen in (("import", imports), ("export", exports))
        for column in chosen
    ]


def facility(columns: Sequence[Column]) -> Column | None:
    """EnergyPlus's meter of the whole building; the other columns are parts of it, or gas."""
    for frequency in _FREQUENCIES:
        for column in columns:
            if re.fullmatch(rf"electricity:facility \[\w+\] ?\({frequency}\)", column.name.lower()):
                return column
    return None


def _is_other(column: Column) -> bool:
    return meaning(column.name).flow == "other"


def _meter_columns(columns: Sequence[Column]) -> list[Column]:
    """The columns whose headers are meters' names; none if the headers are kinds of value."""
    shapes = Counter(re.sub(r"\d+", "0", column.name) for column in columns)
    serial = {
        c for c in columns if re.search(r"\d", c.name) and shapes[re.sub(r"\d+", "0", c.name)] > 1
    }
    plain = [c for c in columns if not unknown_words(c.name)]
    if any(c.says_energy and not _is_other(c) and "total" not in c.roles for c in plain):
        return []
    # "Gas Works Road" and "m3" among m1 and m2 may be meters, but "Gas" and "Total" are not.
    unlikely = {c for c in plain if _is_other(c) or "total" in c.roles} - serial
    energy = [c for c in columns if c.says_energy and not _is_other(c)]
    if (
        len(energy) == 1
        and any("other" in column.roles for column in unlikely)
        and len(columns) < 12
    ):
        return []  # one meter's power, with its volts and more
    unlikely |= {c for c in columns if "other" in c.roles and len(columns) < 5}
    meters = [c for c in columns if c not in unlikely]
    if 2 * len(measured := [c for c in meters if unit_in(c.name)]) >= len(meters):
        meters = [c for c in measured if c in serial or not _is_other(c)]
    lone_id = len(meters) == 1 and re.fullmatch(r"\S*\d\S*( [(\[]\w+[)\]])?", meters[0].name)
    if lone_id and not meters[0].roles - {"meter", "id"}:
        return meters
    return meters if len({unknown_words(c.name) or c.name for c in meters}) > 1 else []


def wide_measures(
    columns: Sequence[Column], units: Sequence[Column], forced: bool
) -> list[Measure]:
    """A measure for each meter, if the table has a column for each."""
    named = [column for column in columns if column.name]
    measures = []
    for column in named if forced else _meter_columns(named):
        each = measure(column, units)
        name = re.sub(r"\s*[(\[]\w+[)\]]$", "", column.name) if each.meaning.unit else column.name
        flow = "export" if "export" in column.roles and each.meaning.unit else "import"
        measures.append(replace(_as_flow(each, flow), meter=name))
    return measures


def _best(columns: Sequence[Column], *merits: Callable[[Column], Any]) -> list[Column]:
    """Narrow down by one merit after another."""
    for merit in merits:
        top = max(map(merit, columns))
        columns = [column for column in columns if merit(column) == top]
    return list(columns)


def _refuse_choice(columns: Sequence[Column]) -> InputError:
    return InputError(
        f"the values could be in any of the columns {some(columns, 12)}. Name the right one with "
        "--value-column, or pass --layout wide if each is a meter."
    )


def _restates(column: Column, total: Column) -> bool:
    same = set(unknown_words(column.name)) <= set(unknown_words(total.name))
    return same and "total" not in column.roles


def _the_one(rivals: Sequence[Column]) -> Column:
    best = _best(
        rivals,
        lambda c: round(c.fullness * 4),
        lambda c: any(cell.strip("0.,") for cell in c.distinct),
        _is_register,  # it loses nothing in a gap, unlike the differences beside it
        lambda c: unit_in(c.name) is not None,
        # A total gives way to the same thing by interval, but not to one end use.
        lambda c: "total" not in c.roles or not any(_restates(rival, c) for rival in rivals),
        lambda c: bool(c.roles & {"use", "import", "export"}),
        lambda c: not unknown_words(c.name),
    )
    # The same quantity in kWh and in Wh is no choice.
    quantities = {tuple(w for w in words(column.name) if w not in UNITS) for column in best}
    if len(quantities) > 1 or len({unit_in(column.name) for column in best}) < len(best):
        raise _refuse_choice(best)
    return best[0]


def _size(column: Column) -> float:
    """Roughly the sum of the sample."""
    cells = (cell.replace(",", ".") for cell in column.cells)
    return sum(float(cell) for cell in cells if re.fullmatch(r"\d*\.?\d+", cell))


def _whole_or_all(whole: Column, parts: list[Column]) -> list[Column]:
    """A plain column is the sum of the registers beside it, or else one more of them."""
    if not parts or "total" in whole.roles:
        return [whole]
    if math.isclose(_size(whole), sum(map(_size, parts)), rel_tol=0.02):
        return [whole]
    if any("controlled" in words(part.name) for part in parts):
        return [whole, *parts]
    raise _refuse_choice([whole, *parts])


def _one_flow(columns: Sequence[Column], units: Sequence[Column]) -> list[Measure]:
    """The column that is the whole flow, or those that add up to it."""
    substitutes = [c for c in columns if "estimated" in c.roles]
    columns = [c for c in columns if c not in substitutes] or substitutes
    parts = {meaning(c.name).part for c in columns if c.fullness} - {""}
    columns = _best(
        columns,
        lambda c: c.fullness > 0 or bool(parts and meaning(c.name).part),
        lambda c: not ((unit := unit_in(c.name)) and unit.power),
        lambda c: not meaning(c.name).spare or "total" in c.roles,
    )
    whole = [c for c in columns if not meaning(c.name).part and c.fullness]
    rest = [c for c in columns if meaning(c.name).part or not whole]
    names = dict.fromkeys(meaning(c.name).part for c in rest)
    picked = [_the_one([c for c in rest if meaning(c.name).part == name]) for name in names]
    if whole:
        # What crosses the meter beats "consumption", which may include the meter's own solar.
        one = _the_one(_best(whole, lambda c: bool(c.roles & {"import", "export"})))
        picked = _whole_or_all(one, [column for column in picked if column.fullness])
    chosen = [measure(column, units) for column in picked]
    stand_ins = [
        replace(measure(c, units), meaning=chosen[0].meaning, estimated=True)
        for c in substitutes
        if c.place != chosen[0].columns[0] and len(chosen) == 1
    ]
    return stand_ins + chosen


def long_measures(columns: Sequence[Column], units: Sequence[Column]) -> list[Measure]:
    """The values of a table that has one meter in each row."""
    possible = [c for c in columns if not _is_other(c)]
    named = [c for c in possible if c.says_energy or meaning(c.name).part]
    if named:
        named += [c for c in possible if "estimated" in c.roles and c not in named]
    elif (named := [c for c in possible if c.kind == "number"])[1:]:
        raise _refuse_choice(named)
    if not named and (gas := [c for c in columns if "gas" in c.roles]):
        raise NoReadingsError(
            f"the file holds gas, water or heat ({some(gas)}), not electricity. Download the "
            "electricity meter's interval readings instead."
        )
    if not named:
        raise NoReadingsError(
            f"no column holds energy or power{f', only {some(columns)}' if columns else ''}. "
            "If one does, name it with --value-column."
        )
    flows = [[c for c in named if meaning(c.name).flow == flow] for flow in ("import", "export")]
    if not flows[0] and any(c.kind == "number" and c not in named for c in possible):
        raise _refuse_choice(possible)  # only export is named, and import may be any of the rest
    return [each for flow in flows if flow for each in _one_flow(flow, units)]
