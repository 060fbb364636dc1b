"""Choose the columns of values: import and export, their registers, and nothing counted twice."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loadprint.errors import InputError, some
from loadprint.reading.columns import Column
from loadprint.reading.layout import Measure
from loadprint.reading.sources import NoReadingsError
from loadprint.reading.vocabulary import UNITS, Meaning, meaning, unit_in, unknown_words, words

ENERGY = frozenset({"import", "use", "export", "generation", "net", "value", "register"})
_FREQUENCIES = ("timestep", "each call", "hourly")  # EnergyPlus's, finest first


def measure(column: Column, units: Sequence[Column] = ()) -> Measure:
    """A column as what its header says, in the unit that the next column of units gives."""
    held = meaning(column.name)
    if held.unit is None and column.distinct:
        held = held._replace(unit=unit_in(column.distinct[0]))
    if held.unit is None and re.search(r"\b[12]\.8\.\d\b", column.name):
        held = held._replace(unit=UNITS["kwh"])  # as meters show these OBIS registers
    after = [unit.place for unit in units if unit.place > column.place]
    unit_column = min(after, default=units[-1].place if units else None)
    register = True if "register" in column.roles else None
    return Measure((column.place,), str(column), held, None, unit_column, register)


def as_flow(chosen: Measure, flow: str, part: str = "") -> Measure:
    return replace(chosen, meaning=Meaning(flow, part, False, chosen.meaning.unit))


def is_named(column: Column) -> bool:
    """Whether the header says that the column is energy or power."""
    return bool(column.roles & ENERGY) or unit_in(column.name) is not None


def facility(columns: Sequence[Column]) -> Column | None:
    """EnergyPlus's meter of the whole building; the other columns are parts of it, or gas."""
    for frequency in _FREQUENCIES:
        for column in columns:
            if re.fullmatch(rf"electricity:facility \[\w+\] ?\({frequency}\)", column.name.lower()):
                return column
    return None


def _is_other(column: Column) -> bool:
    return meaning(column.name).flow == "other"


def wide_measures(
    columns: Sequence[Column], units: Sequence[Column], forced: bool
) -> list[Measure]:
    """A measure for each meter, if the headers are meters' names and not kinds of value."""
    named = [c for c in columns if c.name]
    if not forced:
        if any(is_named(c) and not _is_other(c) and not unknown_words(c.name) for c in named):
            return []
        # "Gas Works Road" may be a meter, but "Gas" and "Cost" are not.
        named = [
            c
            for c in named
            if not _is_other(c)
            or (unknown_words(c.name) and (len(named) > 4 or "other" not in c.roles))
        ]
        if any(unit_in(c.name) for c in named):
            named = [c for c in named if unit_in(c.name) and not _is_other(c)]
        kinds = {unknown_words(c.name) or c.name for c in named}
        lone_id = len(named) == 1 and not is_named(named[0]) and re.search(r"\d", named[0].name)
        if len(kinds) < 2 and not lone_id:
            return []
    measures = []
    for column in named:
        each = measure(column, units)
        name = re.sub(r"\s*[(\[]\w+[)\]]$", "", column.name) if each.meaning.unit else column.name
        flow = "export" if "export" in column.roles and each.meaning.unit else "import"
        measures.append(replace(as_flow(each, flow), meter=name, register=None))
    return measures


def _best(columns: Sequence[Column], *merits: object) -> list[Column]:
    """Narrow down by one merit after another."""
    for merit in merits:
        assert callable(merit)
        top = max(map(merit, columns))
        columns = [column for column in columns if merit(column) == top]
    return list(columns)


def _refuse_choice(columns: Sequence[Column]) -> InputError:
    return InputError(
        f"the values could be in any of the columns {some(columns, 12)}. Name the right one with "
        "--value-column, or pass --layout wide if each is a meter."
    )


def _one_flow(columns: Sequence[Column], units: Sequence[Column]) -> list[Measure]:
    """The column that is the whole flow, or those that add up to it."""
    substitutes = [c for c in columns if "estimated" in c.roles]
    columns = [c for c in columns if c not in substitutes] or substitutes
    parts = {meaning(c.name).part for c in columns if c.fullness} - {""}
    columns = _best(
        columns,
        lambda c: c.fullness > 0 or (bool(parts) and meaning(c.name).part != ""),
        lambda c: not ((unit := unit_in(c.name)) and unit.power),
        lambda c: not meaning(c.name).spare or "total" in c.roles,
        lambda c: bool(c.roles & {"import", "export"}) or bool(meaning(c.name).part),
    )
    whole = [c for c in columns if not meaning(c.name).part and c.fullness]
    groups = [whole] if whole else []
    if not whole or (len(parts) == 1 and not all(meaning(c.name).spare for c in whole)):
        names = dict.fromkeys(meaning(c.name).part for c in columns if c not in whole)
        groups += [[c for c in columns if meaning(c.name).part == name] for name in names]
    chosen = []
    for group in groups:
        # A register loses nothing in a gap, so it beats the differences beside it.
        group = _best(
            group,
            lambda c: round(c.fullness * 4),
            lambda c: "register" in c.roles,
            lambda c: "total" not in c.roles,
            lambda c: unit_in(c.name) is not None,
            lambda c: bool(c.roles & {"use", "import", "export"}),
            lambda c: not unknown_words(c.name),
        )
        if (
            group[1:]
            and len(
                {
                    " ".join(w for w in words(c.name) if not unit_in(w))
                    for c in group
                    if unit_in(c.name)
                }
            )
            != 1
        ):
            raise _refuse_choice(group)
        if group[1:] and len({unit_in(c.name) for c in group}) < len(group):
            raise _refuse_choice(group)
        chosen.append(measure(group[0], units))
    stand_ins = [
        replace(measure(c, units), meaning=chosen[0].meaning, estimated=True)
        for c in substitutes
        if c.place != chosen[0].columns[0] and c.kind != "text" and len(chosen) == 1
    ]
    return stand_ins + chosen


def long_measures(columns: Sequence[Column], units: Sequence[Column]) -> list[Measure]:
    numbers = [c for c in columns if not _is_other(c)]
    named = [c for c in numbers if is_named(c) or meaning(c.name).part or "estimated" in c.roles]
    if not any(
        is_named(c) or meaning(c.name).part
        for c in named
        if c.fullness or "estimated" not in c.roles
    ):
        named = [c for c in numbers if c.kind == "number"]
        if named[1:]:
            raise _refuse_choice(named)
    if not named:
        if gas := [c for c in columns if "gas" in c.roles]:
            raise NoReadingsError(
                f"the file holds gas, water or heat ({some(gas)}), not electricity. Download the "
                "electricity meter's interval readings instead."
            )
        raise NoReadingsError(
            f"no column holds energy or power{f', only {some(columns)}' if columns else ''}. "
            "If one does, name it with --value-column."
        )
    flows = [[c for c in named if meaning(c.name).flow == flow] for flow in ("import", "export")]
    return [each for flow in flows if flow for each in _one_flow(flow, units)]
