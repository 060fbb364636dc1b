"""The input cut into shares, each of which one task reads by itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Protocol

import polars as pl

from loadprint.errors import InputError
from loadprint.reading import tables
from loadprint.reading.block import Block
from loadprint.reading.cells import BadCellError
from loadprint.reading.convert import Converter
from loadprint.reading.sources import about

_SCATTERED_PARTS, _FILES_A_SHARE = 2, 200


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

    @property
    def readings(self) -> int:
        return sum(piece.readings for piece in self.pieces)

    def blocks(self) -> Iterator[Block]:
        """Blocks that are not empty; small ones come joined."""
        enough = tables.PART_READINGS * (_SCATTERED_PARTS if self.scattered else 0.25)
        held: list[Block] = []
        for block in (block for piece in self.pieces for block in piece.blocks()):
            held += [block] if len(block.counts) else []
            if sum(map(len, held)) >= enough:
                yield Block.concat(held)
                held = []
        if held:
            yield Block.concat(held)


def share_out(pieces: Sequence[tuple[Piece, bool]]) -> list[Share]:
    """Gather pieces, each with whether it is scattered, into shares of a useful size."""
    # Every scattered share is cut up for every task of the second round, so let there be few.
    total = sum(piece.readings for piece, _ in pieces)
    large = min(_SCATTERED_PARTS * tables.PART_READINGS, total // 16)
    shares: list[Share] = []
    held = 0
    for piece, scattered in pieces:
        held += piece.readings
        fits = held <= max(tables.PART_READINGS, large * scattered)
        if shares and fits and len(shares[-1].pieces) < _FILES_A_SHARE:
            last = shares[-1]
            shares[-1] = Share((*last.pieces, piece), last.scattered or scattered)
        else:
            shares.append(Share((piece,), scattered))
            held = piece.readings
    return shares
