"""Classes within broader classes, such as code, sector and tariff."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from loadprint import findings
from loadprint.arrays import Floats
from loadprint.errors import InputError, some
from loadprint.reading.classes import read_classes
from loadprint.stored import require

ENOUGH_METERS = 3


@dataclass(frozen=True, eq=False)
class Levels:
    """``paths[c][l]`` is the group of class ``c`` at level ``l``, or None if it has none."""

    names: tuple[str, ...]  # from fine to coarse
    paths: tuple[tuple[str | None, ...], ...]

    def __post_init__(self) -> None:
        require(all(len(path) == len(self.names) for path in self.paths), "a group at each level")
        words = [*self.names, *(group or "" for path in self.paths for group in path)]
        require(all(isinstance(word, str) for word in words), "levels named by text")

    def with_classes(self, added: list[str]) -> Levels:
        rest = (None,) * (len(self.names) - 1)
        return Levels(self.names, (*self.paths, *((name, *rest) for name in added)))

    def answers(self, probabilities: Floats, bars: Floats) -> pl.DataFrame:
        """For each meter, the finest group that is sure. ``bars`` are by meter and class."""
        found, rows = [], np.arange(len(bars))
        for level, name in enumerate(self.names):
            own = [path[level] for path in self.paths]
            if groups := sorted({group for group in own if group is not None}):
                inside = np.array(own)[:, None] == np.array(groups)
                summed = probabilities @ inside
                picked = summed.argmax(axis=1)
                # Mistaking one of its classes for another does not count against a group.
                alone = inside.sum(axis=0)[picked] == 1
                bar = np.where(alone, bars[rows, inside.argmax(axis=0)[picked]], bars.min(axis=1))
                best = pl.DataFrame(
                    {
                        "answer": pl.Series(groups).gather(picked),
                        "level": pl.repeat(name, len(bars), eager=True),
                        "answer_probability": summed.max(axis=1).round(6),
                    }
                ).to_struct()
                found.append(pl.when(pl.Series(summed.max(axis=1) >= bar)).then(best))
        return pl.select(pl.coalesce(found)).to_series().struct.unnest()


def pool_rare(labels: pl.Series, classes: Any) -> tuple[pl.Series, tuple[str, ...], dict[str, Any]]:
    """Move meters of rare codes up to the finest level at which there are enough of them.

    Returns each meter's class (null if even its top level has too few), the levels' names, and
    each class's path through them.
    """
    table = read_classes(classes).drop("price", strict=False)
    known: dict[str, tuple[str | None, ...]] = {}
    for level in reversed(range(table.width)):  # a register may hold a sector in place of a code
        rows = (row[level:] for row in table.iter_rows() if row[level] is not None)
        known |= {row[0].casefold(): (*(None,) * level, *row) for row in rows}
    counts = dict(labels.value_counts().sort(labels.name).iter_rows())
    alone = (None,) * (table.width - 1)
    waiting = {label: known.get(label.casefold(), (label, *alone)) for label in counts}
    if absent := [label for label in counts if label.casefold() not in known]:
        _tell("label_without_class", f"the classes table lacks {some(absent)}", len(absent))

    renamed: dict[str, str] = {}
    paths: dict[str, Any] = {}
    for level in range(table.width):
        groups: dict[str, list[str]] = {}
        for label, path in waiting.items():
            if (group := path[level]) is not None:
                groups.setdefault(group, []).append(label)
        for group, members in groups.items():
            if sum(counts[label] for label in members) >= ENOUGH_METERS:
                split = group in paths or any(path[level] == group for path in paths.values())
                name = f"{group} (other)" if split else members[0] if level == 0 else group
                paths[name] = (*(None,) * level, *waiting[members[0]][level:])
                renamed |= dict.fromkeys(members, name)
                waiting = {label: path for label, path in waiting.items() if label not in members}
    if len(paths) < 2:
        raise InputError(f"two classes need {ENOUGH_METERS} labelled meters each, at some level.")
    if pooled := [label for label, name in renamed.items() if name != label]:
        message = f"codes with under {ENOUGH_METERS} meters joined a broader class: {some(pooled)}"
        _tell("classes_pooled", message, len(pooled))
    if waiting:
        _tell("class_left_out", f"too few meters at any level: {some(waiting)}", len(waiting))
    return (
        labels.replace_strict(renamed, default=None, return_dtype=pl.String),
        tuple(table.columns),
        paths,
    )


def _tell(code: str, message: str, count: int) -> None:
    findings.announce(findings.finding(code, message, count))
