"""Run work on whole meters, in bounded memory, however the rows are ordered.

Each task reads its own share of the input. Meters that seem to lie wholly inside a block are
worked on at once. The rest are parked by a hash of their id, in memory if they are few and in
scratch files if not, and a second round of tasks joins each meter's parts. If a meter that seemed
whole turns up elsewhere, its share is read again and all of it is parked.
"""

import os
import pickle
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from loadprint.errors import InputError
from loadprint.parallel import parallel_map
from loadprint.reading.block import Block
from loadprint.reading.shares import Share

R = TypeVar("R")

GROUP_READINGS = 1_000_000  # joined in one task of the second round
MEMORY_BYTES = 128 << 20  # of parked readings, over all shares


class _Parcel(NamedTuple):
    """A pickled block: its bytes, or its place in a scratch file that this run wrote."""

    bucket: int
    readings: int
    content: bytes | tuple[str, int, int]

    def open(self) -> Block:
        if isinstance(self.content, bytes):
            return pickle.loads(self.content)
        path, start, size = self.content
        with _scratch_errors(Path(path).parent), Path(path).open("rb") as file:
            file.seek(start)
            return pickle.loads(file.read(size))


@dataclass
class _Outcome(Generic[R]):
    """What became of one share."""

    results: list[R | InputError] = field(default_factory=list)
    worked: list[pl.Series] = field(default_factory=list)
    parcels: list[_Parcel] = field(default_factory=list)
    parked: list[pl.Series] = field(default_factory=list)


@contextmanager
def _scratch_errors(folder: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"the scratch folder {folder} cannot be used ({error.strerror}). Name one with "
            "--scratch that has room for about 12 bytes a reading, and that all workers share."
        ) from None


def _reuse_memory() -> None:
    # glibc hands freed arrays back to the system, and each block then faults its pages in anew,
    # a quarter of the reading time. Once it has seen an array this large freed, it keeps them.
    np.empty(31 << 20, np.uint8)


@dataclass(frozen=True)
class _Round(Generic[R]):
    work: Callable[[Block], R]
    buckets: int
    folder: str
    allowance: int  # bytes that one share may park in memory

    def park(self, block: Block, outcome: _Outcome[R]) -> None:
        bucket = (block.series["meter_id"].hash().to_numpy() % self.buckets).astype(np.int32)
        order = np.argsort(bucket, kind="stable")
        block, bucket = block.take(order), bucket[order]
        edges = [0, *(np.flatnonzero(np.diff(bucket)) + 1).tolist(), len(bucket)]
        held = sum(len(p.content) for p in outcome.parcels if isinstance(p.content, bytes))
        parcels = []
        for first, stop in pairwise(edges):
            part = block.between(first, stop)
            parcels.append((int(bucket[first]), len(part), pickle.dumps(part, protocol=5)))
        if held + sum(len(data) for *_, data in parcels) <= self.allowance:
            outcome.parcels += map(_Parcel._make, parcels)
            return
        path = Path(self.folder, os.urandom(8).hex())
        with _scratch_errors(self.folder), path.open("wb") as file:
            for number, readings, data in parcels:
                place = (str(path), file.tell(), file.write(data))
                outcome.parcels.append(_Parcel(number, readings, place))

    def park_all(self, share: Share) -> _Outcome[R]:
        _reuse_memory()
        outcome = _Outcome[R]()
        for block in replace(share, scattered=True).blocks():
            self.park(block, outcome)
        return outcome

    def first(self, share: Share) -> _Outcome[R]:
        _reuse_memory()
        outcome = _Outcome[R]()
        for block in share.blocks():
            ids = block.series["meter_id"]
            inner = ((ids != ids[0]) & (ids != ids[-1])).to_numpy() & (not share.scattered)
            self.park(block.take(~inner), outcome)
            outcome.parked.append(ids.filter(~inner).unique())
            if inner.any():
                outcome.worked.append(ids.filter(inner).unique())
                try:
                    outcome.results.append(self.work(block.take(inner)))
                except InputError as error:
                    outcome.results.append(error)  # it stands only if the meters prove whole
        return outcome

    def second(self, parcels: list[_Parcel]) -> R:
        return self.work(Block.concat([parcel.open() for parcel in parcels]))


def _spoiled(outcomes: Sequence[_Outcome[R]]) -> list[int]:
    """The shares that worked on a meter of which there is more elsewhere."""
    none = pl.Series([], dtype=pl.String)
    worked = pl.concat([none, *(ids for outcome in outcomes for ids in outcome.worked)])
    parked = pl.concat([none, *(ids for outcome in outcomes for ids in outcome.parked)])
    hit = (worked.is_duplicated() | worked.is_in(parked.implode())).to_numpy()
    sizes = [sum(map(len, outcome.worked)) for outcome in outcomes]
    return np.unique(np.repeat(np.arange(len(outcomes)), sizes)[hit]).tolist()


def _groups(outcomes: Sequence[_Outcome[R]]) -> list[list[_Parcel]]:
    """Whole buckets, in the order of the input, gathered into tasks of a useful size."""
    buckets = defaultdict(list)
    for outcome in outcomes:
        for parcel in outcome.parcels:
            buckets[parcel.bucket].append(parcel)
    sizes = {number: sum(p.readings for p in buckets[number]) for number in sorted(buckets)}
    wanted = min(GROUP_READINGS, max(sum(sizes.values()) // 2, GROUP_READINGS // 10))
    groups: list[list[_Parcel]] = []
    held = wanted
    for number, size in sizes.items():
        if held >= wanted:
            groups.append([])
            held = 0
        groups[-1] += buckets[number]
        held += size
    return groups


def _work_on_all(work: Callable[[Block], R], share: Share) -> list[R]:
    blocks = list(share.blocks())
    return [work(Block.concat(blocks))] if blocks else []


def on_whole_meters(
    work: Callable[[Block], R], shares: Sequence[Share], doing: str, scratch: str | None
) -> list[R]:
    """``work`` applied to blocks that between them hold every meter once, and whole."""
    readings = sum(share.readings for share in shares)
    if len(shares) == 1 and readings <= 2 * GROUP_READINGS:
        return parallel_map(partial(_work_on_all, work), shares, doing)[0]
    with _scratch_errors(scratch or tempfile.gettempdir()):
        made = tempfile.TemporaryDirectory(prefix="loadprint-", dir=scratch)
    with made as folder:
        buckets = readings // (2 * GROUP_READINGS) + 2
        rounds = _Round(work, buckets, str(Path(folder).absolute()), MEMORY_BYTES // len(shares))
        if all(share.scattered for share in shares):
            outcomes = parallel_map(rounds.park_all, shares, "Reading")
        else:
            outcomes = parallel_map(rounds.first, shares, doing)
            spoiled = _spoiled(outcomes)
            again = parallel_map(rounds.park_all, [shares[number] for number in spoiled], "Reading")
            for number, outcome in zip(spoiled, again, strict=True):
                outcomes[number] = outcome
        results = []
        for result in (result for outcome in outcomes for result in outcome.results):
            if isinstance(result, InputError):
                raise result
            results.append(result)
        return results + parallel_map(rounds.second, _groups(outcomes), doing)
