"""Find the files behind paths, folders, globs and archives, and open them as bytes."""

import glob
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from loadprint.errors import InputError, some

MAX_UNPACKED_BYTES = 100 << 30  # of one archive, which is read as a stream
MAX_PACKING = 500  # readings pack to a tenth or a fiftieth
MAX_WHOLE_BYTES = (
    1 << 30
)  # of a workbook, XML, side table or packed Parquet, which is held in memory
_TABLES = {
    ".csv", ".tsv", ".txt", ".dat", ".tab", ".psv", ".nem12", ".xml", ".parquet", ".pq",
    ".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".gz",
}  # fmt: skip
_DAMAGE = (OSError, EOFError, zipfile.BadZipFile, zlib.error, NotImplementedError)


TOO_COARSE = (
    "the readings are daily or monthly totals, or otherwise more than an hour apart. Download "
    "interval readings (hourly, half-hourly or 15-minute) instead."
)


class NoReadingsError(InputError):
    """A sound file that holds something else: gas, daily totals, labels."""


@contextmanager
def about(name: str) -> Iterator[None]:
    """Put a file's name before any refusal that lacks it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith((f"{name}:", f"{name},")):
            raise
        between = "," if str(error).startswith(("line ", "row ")) else ":"
        raise type(error)(f"{name}{between} {error}") from None


@dataclass(frozen=True)
class Source:
    """A file, a member of an archive, or a sheet of a workbook seen as CSV."""

    name: str  # as messages call it
    path: Path
    members: tuple[str | None, ...] = ()  # the way in through archives; None unpacks a gzip
    sheet: str | None = None
    asked_for: bool = True  # named by the user, not found in a folder or an archive

    @property
    def plain(self) -> bool:
        """Whether the bytes lie on disk as they are, so that a task can seek to its share."""
        return not self.members and self.sheet is None

    @property
    def stem(self) -> PurePosixPath:
        """The path without endings, which names a meter that has no id."""
        whole = PurePosixPath(self.path.as_posix(), *filter(None, self.members))
        while whole.suffix.lower() in _TABLES:
            whole = whole.with_suffix("")
        return whole

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(self.path.open("rb"))
                for member in self.members:
                    stream = stack.enter_context(self._enter(stream, member, stack))
                yield stream if self.sheet is None else io.BytesIO(self._sheets()[self.sheet])
        except _DAMAGE as error:
            cause = getattr(error, "strerror", None) or f"it is damaged: {error}"
            raise InputError(f"{self.name}: cannot be read ({cause}).") from None

    def _enter(self, stream: IO[bytes], member: str | None, stack: ExitStack) -> Any:
        if member is None:
            return gzip.open(stream)
        archive = stack.enter_context(zipfile.ZipFile(stream))
        if archive.getinfo(member).flag_bits & 1:
            raise InputError(f"{self.name}: the archive needs a password. Unpack it first.")
        return archive.open(member)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def whole(self) -> bytes:
        with self.open() as stream:
            blocks = []
            while block := stream.read(1 << 24):
                blocks.append(block)
                self.limit(len(blocks) << 24, MAX_WHOLE_BYTES)
            return b"".join(blocks)

    def limit(self, unpacked: int, most: int = MAX_UNPACKED_BYTES) -> None:
        """Refuse a packed file that has grown past all real use."""
        if unpacked > 64 << 20 and unpacked > min(most, MAX_PACKING * self.path.stat().st_size):
            raise InputError(
                f"{self.name}: unpacks to more than {most >> 30} GB, or {MAX_PACKING} times "
                "its size. If it holds readings, unpack it or save it as CSV."
            )

    def _sheets(self) -> dict[str, bytes]:
        book = replace(self, sheet=None, name=self.name.removesuffix(f" [{self.sheet}]"))
        return _workbook(book, self.path.stat().st_mtime_ns)


@lru_cache(maxsize=2)
def _workbook(source: Source, _changed: int) -> dict[str, bytes]:
    """Each sheet that has cells, as CSV whose lines are the sheet's rows."""
    import fastexcel

    try:
        book = fastexcel.read_excel(source.whole())
        sheets = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{source.name}: the workbook cannot be read ({cause}).") from None
    one_line = pl.all().str.replace_all(r"[\r\n]+", " ")
    return {
        name: cells.select(one_line).write_csv(include_header=False).encode()
        for name, cells in sheets.items()
        if cells.height
    }


def _is_table(name: str) -> bool:
    parts = PurePosixPath(name).parts
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in parts)
    return not hidden and PurePosixPath(name).suffix.lower() in _TABLES


def _files(given: str) -> list[Source]:
    path = Path(given).expanduser()
    if path.is_dir():
        inside = sorted(p for p in path.rglob("*") if _is_table(p.relative_to(path).as_posix()))
        found = [Source(str(p), p.absolute(), asked_for=False) for p in inside if p.is_file()]
        if not found:
            raise InputError(f"{given}: the folder holds no CSV, Parquet, XLSX, XML or zip file.")
        return found
    if path.is_file():
        return [Source(given, path.absolute())]
    if path.exists():
        raise InputError(f"{given}: a pipe or device cannot be read. Save it to a file first.")
    matches = sorted(glob.glob(str(path), recursive=True))  # noqa: PTH207
    if not matches:
        raise InputError(f"{given}: no such file.")
    return [source for match in matches for source in _files(match)]


def find_files(paths: Iterable[Any]) -> list[Source]:
    """The files behind paths, folders and globs, each once, in the order given."""
    found = [source for path in paths for source in _files(os.fspath(path))]
    return list({source.path.resolve(): source for source in found}.values())


def unpack(source: Source, sheet: str | None = None) -> list[Source]:
    """The tables in a file: itself, an archive's members or a workbook's sheets."""
    magic = source.start(8)
    if len(source.members) > 3:
        raise InputError(f"{source.name}: archives lie more than 3 deep. Unpack it first.")
    if magic.startswith(b"\x1f\x8b"):
        return unpack(replace(source, members=(*source.members, None)), sheet)
    if magic.startswith(b"PK") and magic[2:3] < b"\x09":
        with source.open() as stream, zipfile.ZipFile(stream) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        if not {"xl/workbook.xml", "content.xml"} & sizes.keys():
            source.limit(sum(sizes.values()))
            return _members(source, sorted(name for name in sizes if sizes[name]), sheet)
        source.limit(sum(sizes.values()), MAX_WHOLE_BYTES)
    elif not magic.startswith(b"\xd0\xcf\x11\xe0"):  # an old Excel file
        return [source]
    names = list(source._sheets())
    if not names or sheet not in (None, *names):
        wanted = "cells" if sheet is None else f"sheet {sheet!r}, only {some(names)}"
        raise InputError(f"{source.name}: the workbook has no {wanted}.")
    names = [sheet] if sheet else names
    alone = source.asked_for and len(names) == 1
    return [replace(source, name=f"{source.name} [{n}]", sheet=n, asked_for=alone) for n in names]


def _members(source: Source, names: list[str], sheet: str | None) -> list[Source]:
    inside = [
        Source(f"{source.name}/{name}", source.path, (*source.members, name), asked_for=False)
        for name in filter(_is_table, names)
    ]
    if not inside:
        raise InputError(f"{source.name}: the archive holds no CSV, Parquet, XLSX or XML.")
    return [table for member in inside for table in unpack(member, sheet)]
