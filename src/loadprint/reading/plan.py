"""Look at every file, decide how it is to be read, and cut the whole input into shares."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from loadprint import findings
from loadprint.errors import InputError, some
from loadprint.parallel import parallel_map
from loadprint.reading.convert import Converter
from loadprint.reading.csv_tables import CsvTable
from loadprint.reading.describe import describe, findings_of
from loadprint.reading.green_button import GreenButton
from loadprint.reading.header import NO_DATES
from loadprint.reading.infer import infer_layout
from loadprint.reading.nem12 import Nem12
from loadprint.reading.options import ReadingOptions
from loadprint.reading.shares import Piece, Share, TablePiece, share_out
from loadprint.reading.siblings import TableFile, settle_together
from loadprint.reading.sources import NoReadingsError, Source, about, find_files, unpack
from loadprint.reading.survey import survey_stamps
from loadprint.reading.tables import Table, TypedTable
from loadprint.reading.text import Text
from loadprint.reading.vocabulary import roles

_FILES_A_TASK = 20
_File: TypeAlias = TableFile | Nem12 | GreenButton


@dataclass(frozen=True)
class Plan:
    name: str  # of the whole input, for messages
    shares: list[Share]
    files: list[dict[str, Any]]  # how each was understood
    findings: pl.DataFrame


@dataclass(frozen=True)
class _Skipped:
    source: Source
    why: str


def _examine_one(source: Source, options: ReadingOptions, frame: Any = None) -> _File:
    table: Table
    if frame is not None or source.start(4) == b"PAR1":
        table, sample = TypedTable.open(source.name, source if frame is None else frame)
    elif GreenButton.recognises(source):
        return GreenButton.open(source, options)
    else:
        text = Text.of(source, options.encoding)
        head = text.head()
        if Nem12.recognises(head):
            return Nem12.open(text, head, options)
        table, sample = CsvTable.open(text, head, options)
    layout = infer_layout(sample, table.separator, options)
    if source.sheet and roles(source.sheet) & {"import", "export", "generation", "gas", "other"}:
        layout = replace(layout, context=source.sheet)
    return TableFile(source, table, *survey_stamps(table, sample, layout, options))


def _examine(options: ReadingOptions, files: Sequence[Source]) -> list[_File | _Skipped]:
    found: list[_File | _Skipped] = []
    for source in (source for file in files for source in unpack(file, options.sheet)):
        try:
            with about(source.name):
                found.append(_examine_one(source, options))
        except NoReadingsError as error:
            found.append(_Skipped(source, str(error).removeprefix(f"{source.name}: ")))
    return found


def _pieces(files: Sequence[_File], options: ReadingOptions) -> Iterator[tuple[Piece, bool]]:
    """Each piece, and whether its meters are known to go on in others."""
    seen = Counter(meter for file in files for meter in file.first_meters)
    for number, file in enumerate(files):
        scattered = any(seen[meter] > 1 for meter in file.first_meters)
        if not isinstance(file, TableFile):
            yield replace(file, file=number), scattered
            continue
        per_row = sum(len(each.columns) for each in file.layout.measures)
        parts = file.table.parts(per_row)
        whole = len(parts) == 1 and parts[0].one_chunk
        convert = Converter(file.layout, options, number, file.table.separator, whole)
        scattered |= not whole and (file.evidence.interleaved or file.layout.meter is None)
        for part in parts:
            yield TablePiece(file.source.name, part, convert, part.rows * per_row), scattered


def make_plan(given: Sequence[Any], options: ReadingOptions) -> Plan:
    """Plan to read paths and frames. What a folder or archive holds besides is passed over."""
    if not given:
        raise InputError("no readings were given.")
    paths = [each for each in given if isinstance(each, str | os.PathLike)]
    frames = [each for each in given if not isinstance(each, str | os.PathLike)]
    found = find_files(paths)
    tasks = [found[first : first + _FILES_A_TASK] for first in range(0, len(found), _FILES_A_TASK)]
    done = parallel_map(partial(_examine, options), tasks, "Looking at files")
    examined = [each for task in done for each in task]
    for number, frame in enumerate(frames, 1):
        name = f"frame{number}" if frames[1:] else "frame"
        with about(name):
            examined.append(_examine_one(Source(name, Path(name).absolute()), options, frame))

    skipped = [each for each in examined if isinstance(each, _Skipped)]
    files = [each for each in examined if not isinstance(each, _Skipped)]
    if fatal := [each for each in skipped if each.source.asked_for or not files]:
        # Of a workbook's sheets, the one that came nearest to holding readings says most.
        nearest = max(fatal, key=lambda each: each.why != NO_DATES)
        raise InputError(f"{nearest.source.name}: {nearest.why}")
    tables = iter(settle_together([each for each in files if isinstance(each, TableFile)], options))
    files = [next(tables) if isinstance(each, TableFile) else each for each in files]
    described = [describe(f, options) if isinstance(f, TableFile) else f.describe() for f in files]
    described += [{"file": each.source.name, "skipped": each.why} for each in skipped]
    name = some([*paths, *["frame"] * bool(frames)], 3)
    shares = share_out(list(_pieces(files, options)))
    return Plan(name, shares, described, findings.combine(findings_of(described)))
