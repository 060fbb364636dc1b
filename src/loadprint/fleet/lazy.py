"""Readings that stay in their files until a job needs them, a batch of meters at a time."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

import polars as pl

from loadprint import findings
from loadprint.errors import InputError
from loadprint.fleet.build import Batch, build
from loadprint.fleet.fleet import Fleet
from loadprint.fleet.regroup import on_whole_meters
from loadprint.reading.block import Block
from loadprint.reading.meters import MeterTable
from loadprint.reading.options import ReadingOptions
from loadprint.reading.plan import Plan, make_plan
from loadprint.reading.sources import TOO_COARSE

R = TypeVar("R")


class _Done(NamedTuple, Generic[R]):
    result: R
    findings: pl.DataFrame
    meters: pl.DataFrame
    readings: int


def _work(job: Callable[[Batch], R], options: ReadingOptions, block: Block) -> _Done[R]:
    batch = build(block, options)
    meters = pl.concat(fleet.meters for fleet in batch.fleets)
    return _Done(job(batch), batch.findings, meters, len(batch.imports) + len(batch.exports))


def _each_fleet(job: Callable[[Fleet], R], batch: Batch) -> list[R]:
    return [job(fleet) for fleet in batch.fleets]


def _itself(fleet: Fleet) -> Fleet:
    return fleet


@dataclass(eq=False, repr=False)
class LazyFleet:
    """Files or frames of readings with the options to read them; see :func:`scan_fleet`."""

    sources: Sequence[Any]
    options: ReadingOptions
    _announced: bool = field(default=False, init=False)

    def __repr__(self) -> str:
        return f"LazyFleet({len(self.sources):,} sources)"

    @cached_property
    def plan(self) -> Plan:
        """How each file is understood, worked out on first use."""
        return make_plan(self.sources, self.options)

    def map(self, job: Callable[[Fleet], R], doing: str) -> list[R]:
        """Run ``job`` on Fleets that hold each meter once and whole, in no promised order."""
        return self._map(job, doing)[0]

    def _map(self, job: Callable[[Fleet], R], doing: str) -> tuple[list[R], pl.DataFrame]:
        results, found = self.map_batches(partial(_each_fleet, job), doing)
        if not self._announced:
            self._announced = True
            findings.announce(found)
        return [result for batch in results for result in batch], found

    def collect(self) -> Fleet:
        """All of the readings as one Fleet in memory."""
        fleets, found = self._map(_itself, "Reading")
        return replace(Fleet.concat(fleets), findings=found)

    def map_batches(self, job: Callable[[Batch], R], doing: str) -> tuple[list[R], pl.DataFrame]:
        """Like :meth:`map` for a job that needs the intervals too; returns the findings unsaid."""
        work = partial(_work, job, self.options)
        done = on_whole_meters(work, self.plan.shares, doing, self.options.scratch)
        found = findings.combine(part.findings for part in done).sort("code", "meter_id", "message")
        if not sum(part.readings for part in done):
            raise InputError(f"{self.plan.name}: {self._why_empty(found)}")
        meters = pl.concat(part.meters for part in done)
        if meters["meter_id"].n_unique() < meters.height:
            raise InputError("the workers run different versions of polars. Install the same.")
        overall = [self.plan.findings, self._fleet_findings(meters), found]
        return [part.result for part in done], findings.combine(overall)

    def _fleet_findings(self, meters: pl.DataFrame) -> pl.DataFrame:
        found = []
        if len(steps := meters.filter(pl.col("n_days") > 0)["minutes"].unique().sort()) > 1:
            listed = ", ".join(map(str, steps))
            found.append(findings.finding("mixed_steps", f"meters have steps of {listed} minutes"))
        if self.options.meters is not None:
            found.append(self.options.meters.unmatched(meters["meter_id"]))
        return findings.combine(found)

    def _why_empty(self, found: pl.DataFrame) -> str:
        if "coarse" in found["code"]:
            return TOO_COARSE
        if "left_out" in found["code"]:
            held = found.filter(code="left_out")["message"][0].removesuffix(", left out")
            return f"there is no electricity here, only {held}. Download electricity readings."
        if self.options.start or self.options.end or "excluded" in found["code"]:
            return "no reading lies in the chosen period. Check --from, --to and --meters."
        return "there are no readings, or none has a value."


#: What every workflow takes: a Fleet, a scanned one, paths, or a polars or pandas frame.
Readings: TypeAlias = Fleet | LazyFleet | str | os.PathLike[str] | Sequence[Any] | Any


def scan_fleet(source: Any, **options: Any) -> LazyFleet:
    """Point at readings without loading them, so that they may be larger than memory.

    ``source`` is a file, folder or glob, a polars or pandas frame, or a list of these. The
    options are those of the command line, with ``start`` and ``end`` for --from and --to.
    """
    known = [option.name for option in fields(ReadingOptions)]
    if unknown := sorted(options.keys() - known):
        raise InputError(f"there is no reading option {unknown[0]!r}, only {', '.join(known)}.")
    if options.get("meters") is not None:
        options["meters"] = MeterTable.read(options["meters"], options.get("date_order"))
    sources = list(source) if isinstance(source, list | tuple | set | Iterator) else [source]
    return LazyFleet(sources, ReadingOptions(**options))


def read_fleet(source: Any, **options: Any) -> Fleet:
    """Read files or frames of readings into memory; the arguments are :func:`scan_fleet`'s."""
    return scan_fleet(source, **options).collect()


def as_batches(readings: Readings) -> Fleet | LazyFleet:
    """Something with ``map``: a Fleet or LazyFleet as it is, anything else scanned."""
    return readings if isinstance(readings, Fleet | LazyFleet) else scan_fleet(readings)
