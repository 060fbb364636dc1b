"""Cells as people and spreadsheets write them: ids, and numbers."""

import re
from collections.abc import Iterable

import polars as pl

BLANKS = frozenset((
    "", "-", "--", "---", "\u2013", "\u2014", ".", "?", "na", "n/a", "n.a.", "#n/a", "#nv", "nan",
    "null", "none", "<na>", "\\n", "nd", "n/d", "k.a.", "missing",
))  # fmt: skip
LARGEST = 1e15  # reading in any unit; its square still fits a float32
_GROUPING = "[ '\u2019\u00a0\u202f\u2009]"
_GUARDS = r"""(?s)^(?:="(.*)"$|')"""
_UNIT = r"(?i)\s*[kmg]?(?:wh?|j)$"
_TELLING = r"^\D*0[.,]|[.,](?:\d\d?|\d{4,})\s*$"  # a mark that cannot be grouping thousands
NUMBER = re.compile(
    rf"[-+\u2212(]?(?:\d|[.,]\d)(?:[\d.,]|{_GROUPING}\d{{3}})*(?:[eE][-+]?\d+)?[-)]?"
)


class BadCellError(Exception):
    """A cell that cannot be read. Whoever knows the file turns ``row`` into a line."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem


def _bare(cell: str) -> str:
    return re.sub(_UNIT, "", cell.strip("'=\""))


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or NUMBER.fullmatch(_bare(cell)))


def unguarded(cell: str) -> str:
    """Text without a spreadsheet's guards: ``'007`` and ``="007"`` are 007."""
    return re.sub(_GUARDS, r"\1", cell)


def trimmed(column: pl.Series) -> pl.Series:
    """Text without the spaces and quotes that a CSV reader leaves after ``, "``."""
    text = column.cast(pl.String)
    if not text.str.contains(r"^\s|\s$").any():
        return text
    return text.str.replace(r'(?s)^\s+"(.*)"\s*$', "$1").str.strip_chars()


def as_text(column: pl.Series, guarded: bool = True) -> pl.Series:
    """Ids or labels as trimmed text, null if empty, and :func:`unguarded` if they may need it."""
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = column.cast(pl.String)
    if not text.str.contains(r"^[\s'=]|\s$|^$").any():
        return text
    text = trimmed(text)
    return (text.str.replace(_GUARDS, "$1") if guarded else text).replace("", None)


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark that these numbers prove, "?" if it could be either, None if they have none.

    1,5 and 0,125 and 1.234,5 prove a comma. A column of nothing but 1,234 does not.
    """
    votes, unsure, lengths = {".": 0, ",": 0}, set(), {0}
    for cell in cells:
        digits = re.sub(r"[^\d.,]", "", re.split("[eE]", cell)[0])
        marks = [c for c in digits if c in votes]
        if not marks:
            lengths.add(len(digits))
        elif marks[1:] and len(set(marks)) == 1:
            votes["." if marks[0] == "," else ","] += 1
        elif re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
            unsure.add(marks[0])
        else:
            votes[marks[-1]] += 1
    if any(votes.values()):
        return max(votes, key=votes.__getitem__)
    if not unsure:
        return None
    # The mark that goes with the separator is taken, unless 987 beside 1.234 hints at thousands.
    usual = "," if separator == ";" else "."
    return usual if unsure == {usual} and max(lengths) != 3 else "?"


def to_numbers(column: pl.Series, name: str, mark: str | None, separator: str) -> pl.Series:
    """A column as floats, with blanks as nulls. ``mark`` is None while it is not known."""
    if column.dtype.is_float():
        return column
    if column.dtype.is_numeric() or column.dtype == pl.Null:
        return column.cast(pl.Float64)
    text = column.cast(pl.String)
    if mark is None:
        marked = text.filter(text.str.contains("[.,]")).head(1000)
        telling = text.filter(text.str.contains(_TELLING)).head(1000)
        seen = trimmed(pl.concat([marked, telling, text.head(1000)])).drop_nulls()
        mark = decimal_mark(filter(is_number, seen), separator)
        if mark == "?":
            raise BadCellError(
                text.index_of(marked[0]) or 0,
                f"{marked[0]!r} in {name} may have decimals or thousands. "
                "Pass --decimal , or --decimal . to name the decimal mark.",
            )
    if mark == ",":
        plain = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    else:
        plain = text
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers
    odd = (numbers.is_null() & text.is_not_null()).arg_true()
    return numbers.scatter(odd, _dressed_numbers(text.gather(odd), odd, name, mark or "."))


def _dressed_numbers(cells: pl.Series, rows: pl.Series, name: str, mark: str) -> pl.Series:
    """Numbers with padding, grouped thousands, a unit or an unusual minus."""
    text = trimmed(cells)
    blank = text.str.to_lowercase().is_in(list(BLANKS))
    text = text.str.strip_chars("'=\"").str.replace(_UNIT, "")
    text = text.str.replace(r"^\u2212(.*)|^\((.*)\)$|^(.*\d)-$", "-$1$2$3")
    group = f"(?:{_GROUPING}|[{',' if mark == '.' else '.'}])"
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"
    shape = rf"^[-+]?(?:{grouped}|\d*)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?$"
    plain = text.str.replace_all(group, "").str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    bad = ~blank & (numbers.is_null() | ~text.str.contains(shape))
    if (first := bad.index_of(True)) is not None:
        cell = cells[first]
        advice = "Correct it or leave it empty."
        if is_number(cell) and cell.isascii():
            advice = f"The decimal mark was taken to be {mark!r}; --decimal overrides that."
        raise BadCellError(rows[first], f"{cell[:60]!r} in {name} is not a number. {advice}")
    return numbers
