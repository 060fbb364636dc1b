"""Text files as UTF-8 chunks of whole lines, whatever their encoding and line ends."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from loadprint.errors import InputError
from loadprint.reading.sources import NoReadingsError, Source

CHUNK_BYTES = 28 << 20  # glibc maps fresh pages for anything over 32 MB, which is slow
MAX_LINE_BYTES = 16 << 20
MAX_COLUMNS = 100_000
TOO_WIDE = f"there are more than {MAX_COLUMNS:,} columns. Write a row per reading instead."
SAMPLE_BYTES = 1 << 15
_ENCODING_BYTES = 4 << 20
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252",
    "cp1251", "gb18030", "cp932",
)  # fmt: skip


@dataclass(frozen=True)
class Text:
    source: Source
    encoding: str
    #: Whether lines end in the byte 10, so that reading can start after any of them.
    cuttable: bool

    @classmethod
    def of(cls, source: Source, encoding: str | None = None) -> "Text":
        import chardet

        start = source.start(_ENCODING_BYTES)
        if not start:
            raise NoReadingsError(f"{source.name}: the file is empty.")
        if source.sheet is not None:
            encoding = "utf-8"
        elif encoding is None:
            found = chardet.detect(start, max_bytes=len(start) + 1, include_encodings=_ENCODINGS)
            if found["encoding"] is None:
                raise InputError(
                    f"{source.name}: this is not text, Parquet, a workbook or an archive. "
                    "Save the table as CSV."
                )
            encoding = found["encoding"].lower().replace("ascii", "utf-8")
        cuttable = "a\n".encode(encoding).endswith(b"a\n") and b"\n" in start
        return cls(source, encoding, cuttable and not re.search(rb"\r[^\n]", start[:SAMPLE_BYTES]))

    @property
    def seekable(self) -> bool:
        return self.cuttable and self.source.plain

    def chunks(self, start: int = 0, stop: int | None = None, size: int = 0) -> Iterator[bytes]:
        """The lines that begin from byte ``start`` up to ``stop``, which need ``seekable``."""
        size = size or CHUNK_BYTES
        try:
            with self.source.open() as stream:
                if not self.cuttable:
                    text = io.TextIOWrapper(stream, self.encoding)
                    while piece := text.read(size):
                        rest = self._checked(text.readline(MAX_LINE_BYTES).encode())
                        yield piece.removeprefix("\ufeff").encode() + rest
                    return
                if start:
                    stream.seek(start - 1)
                    self._checked(stream.readline(MAX_LINE_BYTES))
                while stop is None or stream.tell() < stop:
                    wanted = size if stop is None else min(size, stop - stream.tell())
                    if not (data := self._lines(stream, wanted)):
                        return
                    yield data if data.isascii() else data.decode(self.encoding).encode()
        except UnicodeError:
            raise InputError(
                f"{self.source.name}: not all of the text is {self.encoding}. Name its encoding "
                "with --encoding."
            ) from None

    def _lines(self, stream: IO[bytes], size: int) -> bytes:
        if not self.source.plain:
            data = stream.read(size)
            return (
                data
                if data.endswith(b"\n")
                else data + self._checked(stream.readline(MAX_LINE_BYTES))
            )
        # Find the end first: joining the rest of a line on would copy the whole chunk.
        here = stream.tell()
        stream.seek(here + size - 1)
        rest = self._checked(stream.readline(MAX_LINE_BYTES))
        stream.seek(here)
        return stream.read(size - 1 + max(len(rest), 1))

    def _checked(self, line: bytes) -> bytes:
        if len(line) >= MAX_LINE_BYTES:
            raise InputError(f"{self.source.name}: a line is over {MAX_LINE_BYTES >> 20} MB long.")
        return line

    def head(self, lines: int = 40) -> bytes:
        """The first lines: a sample's worth of bytes, and more if the lines are long."""
        data = b""
        for chunk in self.chunks(size=SAMPLE_BYTES):
            data += chunk
            if data.count(b"\n") >= lines or len(data) > MAX_LINE_BYTES:
                break
        return data

    def tail(self, size: int) -> tuple[bytes, int]:
        """The lines that begin in about the last ``size`` bytes, and the length of the text."""
        if self.seekable:
            length = self.source.path.stat().st_size
            return b"".join(self.chunks(max(length - size, 0))), length
        data, length = b"", 0
        for chunk in self.chunks():
            data, length = (data + chunk[-size:])[-size:], length + len(chunk)
            self.source.limit(length)
        return data if length <= size else data.partition(b"\n")[2], length


def cells(data: bytes, separator: str) -> list[tuple[int, list[str]]]:
    """Each row of a sample with the number of the line on which it ends."""
    reader = csv.reader(
        io.StringIO(data.decode().replace("\r", "")), delimiter=separator, skipinitialspace=True
    )
    rows = []
    try:
        for row in reader:
            if len(row) > MAX_COLUMNS:
                raise InputError(TOO_WIDE)
            rows.append((reader.line_num, list(map(str.strip, row))))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not CSV ({error}).") from None
    return rows


def find_separator(text: Text, head: bytes) -> str:
    """The separator that a ``sep=`` line names, or else the one that cuts most lines alike."""
    if text.source.sheet is not None:
        return ","
    if named := re.match(rb'"?sep=([,;|\t])', head, re.IGNORECASE):
        return named[1].decode()
    lines = [line for line in re.sub(rb'"[^"]*"', b"x", head).split(b"\n")[:120] if line.strip()]

    def fit(separator: str) -> float:
        counts = Counter(line.count(separator.encode()) for line in lines)
        del counts[0]
        share = (counts.total() + max(counts.values(), default=0)) / max(len(lines), 1)
        # Decimal commas cut lines alike too, so commas among digits must clearly win.
        decimal = separator == "," and lines and not re.search(rb"\D,|,\D", lines[len(lines) // 2])
        return share * (0.7 if decimal else 1)

    return max(";\t,|", key=fit) if any(map(fit, ";\t|")) else ","
