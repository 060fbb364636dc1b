"""Look at every file, decide how it is to be read, and cut the whole input into shares."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from loadprint import findings
from loadprint.errors import InputError, some
from loadprint.parallel import parallel_map
from loadprint.reading.convert import Converter
from loadprint.reading.describe import describe, findings_of
from loadprint.reading.green_button import GreenButton
from loadprint.reading.infer import infer_layout
from loadprint.reading.layout import Layout
from loadprint.reading.nem12 import Nem12
from loadprint.reading.options import ReadingOptions
from loadprint.reading.shares import Piece, Share, TablePiece, share_out
from loadprint.reading.sources import NoReadingsError, Source, find_files, unpack
from loadprint.reading.survey import Evidence, Pooled, settle, survey_stamps
from loadprint.reading.tables import CsvTable, Table, TypedTable
from loadprint.reading.text import Text
from loadprint.reading.vocabulary import roles

_FILES_A_TASK = 20


@dataclass(frozen=True)
class Plan:
    name: str  # of the whole input, for messages
    shares: list[Share]
    files: list[dict[str, Any]]  # how each was understood
    findings: pl.DataFrame


@dataclass(frozen=True)
class _Tabular:
    source: Source
    table: Table
    layout: Layout
    evidence: Evidence


@dataclass(frozen=True)
class _Skipped:
    source: Source
    why: str


_Examined = _Tabular | Nem12 | GreenButton | _Skipped


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Put the file's name before any refusal that lacks it."""
    try:
        yield
    except InputError as error:
        raise error if str(error).startswith(name) else type(error)(f"{name}: {error}") from None


def _examine_table(source: Source, options: ReadingOptions, frame: Any = None) -> _Examined:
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
    return _Tabular(source, table, *survey_stamps(table, sample, layout, options))


def _examine(options: ReadingOptions, files: Sequence[Source]) -> list[_Examined]:
    found: list[_Examined] = []
    for file in files:
        try:
            sources = unpack(file, options.sheet)
        except NoReadingsError as error:
            found.append(_Skipped(file, str(error)))
            continue
        for source in sources:
            try:
                with _about(source.name):
                    found.append(_examine_table(source, options))
            except NoReadingsError as error:
                found.append(_Skipped(source, str(error)))
    return found


def _file_names(files: Sequence[_Tabular]) -> list[str]:
    """A meter id for each file that has none: its name, with as much of its path as sets it apart."""
    stems = [file.source.stem for file in files]
    sheets = defaultdict(list)
    for file in files:
        if file.source.sheet and not file.layout.context:
            sheets[file.source.stem].append(file.evidence.span)
    # Sheets that follow each other in time are one meter's; sheets side by side are several.
    apart = {
        stem
        for stem, spans in sheets.items()
        if any(
            2 * later[0] < earlier[0] + earlier[1]
            for earlier, later in zip(sorted(spans), sorted(spans)[1:], strict=False)
        )
    }
    namesakes = Counter(stem.name for stem in set(stems))
    root = PurePosixPath(os.path.commonpath([stem.parent for stem in stems] or ["."]))
    names = [s.name if namesakes[s.name] == 1 else str(s.relative_to(root)) for s in stems]
    return [
        f"{name}/{file.source.sheet}" if stem in apart else name
        for name, stem, file in zip(names, stems, files, strict=True)
    ]


def _settled(examined: list[_Examined], options: ReadingOptions) -> list[_Examined]:
    """Fill in what takes all files to decide: date order, stamps and the names of meters."""
    tabular = {n: each for n, each in enumerate(examined) if isinstance(each, _Tabular)}
    alike = defaultdict(list)
    for file in tabular.values():
        alike[file.layout.names].append((file.layout, file.evidence))
    pooled = {names: Pooled.of(files) for names, files in alike.items()}
    nameless = {
        n: file for n, file in tabular.items()
        if file.layout.meter is None and not file.layout.meter_id and file.layout.kind != "wide"
    }  # fmt: skip
    names = dict(zip(nameless, _file_names(list(nameless.values())), strict=True))
    for number, file in tabular.items():
        with _about(file.source.name):
            layout = settle(file.layout, file.evidence, pooled[file.layout.names], options)
        examined[number] = replace(
            file, layout=replace(layout, meter_id=names.get(number, layout.meter_id))
        )
    return examined


def _first_meters(file: _Examined) -> frozenset[str]:
    if not isinstance(file, _Tabular):
        return frozenset() if isinstance(file, _Skipped) else file.first_meters
    named = (each.meter or file.layout.meter_id for each in file.layout.measures)
    return file.evidence.meters or frozenset(filter(None, named))


def _pieces(examined: Sequence[_Examined], options: ReadingOptions) -> Iterator[tuple[Piece, bool]]:
    seen = Counter(meter for file in examined for meter in _first_meters(file))
    for number, file in enumerate(examined):
        scattered = any(seen[meter] > 1 for meter in _first_meters(file))
        if isinstance(file, _Tabular):
            per_row = sum(len(each.columns) for each in file.layout.measures)
            parts = file.table.parts(per_row)
            whole = len(parts) == 1 and parts[0].one_chunk
            convert = Converter(file.layout, options, number, file.table.separator, whole)
            scattered |= not whole and (file.evidence.interleaved or file.layout.meter is None)
            for part in parts:
                yield TablePiece(file.source.name, part, convert, part.rows * per_row), scattered
        elif not isinstance(file, _Skipped):
            yield replace(file, file=number), scattered


def make_plan(given: Sequence[Any], options: ReadingOptions) -> Plan:
    paths = [each for each in given if isinstance(each, str | os.PathLike)]
    frames = [each for each in given if not isinstance(each, str | os.PathLike)]
    if not given:
        raise InputError("no readings were given.")
    files = find_files(paths)
    tasks = [files[first : first + _FILES_A_TASK] for first in range(0, len(files), _FILES_A_TASK)]
    done = parallel_map(partial(_examine, options), tasks, "Looking at files") if tasks else []
    examined = [each for task in done for each in task]
    for number, frame in enumerate(frames, 1):
        name = f"frame{number}" if frames[1:] else "frame"
        with _about(name):
            examined.append(_examine_table(Source(name, Path(name).absolute()), options, frame))

    skipped = [each for each in examined if isinstance(each, _Skipped)]
    fatal = [each for each in skipped if each.source.asked_for or len(skipped) == len(examined)]
    if fatal:
        # Of a workbook's sheets, the one that came nearest to holding readings says most.
        raise InputError(max(fatal, key=lambda each: "no column holds dates" not in each.why).why)
    examined = _settled(examined, options)
    described = [
        {"file": each.source.name, "skipped": each.why.removeprefix(f"{each.source.name}: ")}
        if isinstance(each, _Skipped)
        else describe(each.source, each.table, each.layout, options)
        if isinstance(each, _Tabular)
        else each.describe()
        for each in examined
    ]
    name = some([*map(os.fspath, paths), *["the frame"] * bool(frames)], 3)
    return Plan(
        name,
        share_out(_pieces(examined, options)),
        described,
        findings.combine(findings_of(described)),
    )
