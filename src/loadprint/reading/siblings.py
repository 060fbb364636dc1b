"""What takes all the files to decide: date order and stamps of like files, and meters' names."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from loadprint.errors import InputError
from loadprint.reading.date_order import ambiguity, possible_orders
from loadprint.reading.layout import Layout
from loadprint.reading.options import ReadingOptions
from loadprint.reading.sources import Source
from loadprint.reading.survey import Evidence
from loadprint.reading.tables import Table


@dataclass(frozen=True)
class TableFile:
    source: Source
    table: Table
    layout: Layout
    evidence: Evidence

    @property
    def first_meters(self) -> frozenset[str]:
        named = (each.meter or self.layout.meter_id for each in self.layout.measures)
        return self.evidence.meters or frozenset(filter(None, named))


def _shared_order(alike: Sequence[TableFile]) -> str | None:
    shown = [*{file.layout.date_order for file in alike if file.layout.date_order}]
    orders = shown or possible_orders(set[str]().union(*(f.evidence.open_dates for f in alike)))
    return None if orders[1:] else orders[0]


def _settled(file: TableFile, order: str | None, for_ends: int, options: ReadingOptions) -> Layout:
    layout, own = file.layout, file.evidence
    if own.open_dates:
        if order is None:
            raise InputError(
                f"{file.source.name}: {ambiguity(own.open_dates)}\n"
                "Pass --date-order dmy or --date-order mdy."
            )
        layout = replace(layout, spelling=replace(layout.spelling, order=order), date_order=order)
    if options.stamp is not None and not layout.numbered:
        return replace(layout, ends=options.stamp == "end")
    if layout.ends is None:
        return replace(layout, ends=(own.for_ends if abs(own.for_ends) > 1 else for_ends) > 0)
    return layout


def _meter_names(files: Sequence[TableFile]) -> list[str]:
    """Each file's name, with its folders if another has the same."""
    stems = [file.source.stem for file in files]
    namesakes = Counter(stem.name for stem in set(stems))
    root = os.path.commonpath([str(stem.parent) for stem in stems] or ["."])
    spans = defaultdict(list)
    for stem, file in zip(stems, files, strict=True):
        if file.source.sheet and not file.layout.context:
            spans[stem].append(file.evidence.span)
    # Sheets that follow each other in time are one meter's; sheets side by side are several.
    side_by_side = {
        stem
        for stem, sheets in spans.items()
        if any(2 * later[0] < sum(earlier) for earlier, later in pairwise(sorted(sheets)))
    }
    return [
        (stem.name if namesakes[stem.name] == 1 else str(stem.relative_to(root)))
        + (f"/{file.source.sheet}" if stem in side_by_side else "")
        for stem, file in zip(stems, files, strict=True)
    ]


def settle_together(files: Sequence[TableFile], options: ReadingOptions) -> list[TableFile]:
    """The files with nothing left open. Those with the same header help each other out."""
    alike = defaultdict(list)
    for file in files:
        alike[file.layout.names].append(file)
    pooled = {
        names: (_shared_order(group), sum(file.evidence.for_ends for file in group))
        for names, group in alike.items()
    }
    names = iter(_meter_names([file for file in files if not file.first_meters]))
    settled = []
    for file in files:
        layout = _settled(file, *pooled[file.layout.names], options)
        meter_id = layout.meter_id if file.first_meters else next(names)
        settled.append(replace(file, layout=replace(layout, meter_id=meter_id)))
    return settled
