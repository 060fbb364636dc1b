"""The input cut into shares, each of which one task reads by itself."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Protocol

import polars as pl

from loadprint.errors import InputError
from loadprint.reading import tables
from loadprint.reading.block import Block
from loadprint.reading.cells import BadCellError
from loadprint.reading.convert import Converter
from loadprint.reading.sources import about


class Piece(Protocol):
    """A file, or a part of one."""

    @property
    def readings(self) -> int:
        """How many it holds, roughly."""

    def blocks(self) -> Iterator[Block]: ...


@dataclass(frozen=True)
class TablePiece:
    name: str
    table: tables.Table
    convert: Converter
    readings: int

    def blocks(self) -> Iterator[Block]:
        layout = self.convert.layout
        # The CSV reader would take 1.234 for a decimal even where it is not one.
        plain = layout.decimal == "."
        numeric = [place for each in layout.measures for place in each.columns] if plain else []
        with about(self.name):
            yield from starmap(self._block, self.table.chunks(numeric))

    def _block(self, frame: pl.DataFrame, place: tables.Place) -> Block:
        try:
            return self.convert(frame)
        except BadCellError as error:
            raise InputError(f"{place(error.row)}: {error.problem}") from None


@dataclass(frozen=True)
class Share:
    pieces: tuple[Piece, ...]
    #: Whether its meters are known to go on elsewhere, so that none is worth working on yet.
    scattered: bool
    quiet: bool = False

    @property
    def readings(self) -> int:
        return sum(piece.readings for piece in self.pieces)

    def blocks(self) -> Iterator[Block]:
        """Blocks that are not empty; those of small files come joined."""
        held: list[Block] = []
        for block in (block for piece in self.pieces for block in piece.blocks()):
            held += [block] if len(block.counts) else []
            if 2 * sum(map(len, held)) >= tables.PART_READINGS:
                yield Block.concat(held)
                held = []
        if held:
            yield Block.concat(held)


def share_out(pieces: Iterable[tuple[Piece, bool]]) -> list[Share]:
    """Gather pieces, each with whether it is scattered, into shares of a useful size."""
    shares: list[Share] = []
    held = 0
    for piece, scattered in pieces:
        held += piece.readings
        if shares and held <= tables.PART_READINGS and len(shares[-1].pieces) < 200:
            last = shares[-1]
            shares[-1] = replace(
                last, pieces=(*last.pieces, piece), scattered=last.scattered or scattered
            )
        else:
            shares.append(Share((piece,), scattered))
            held = piece.readings
    return shares
