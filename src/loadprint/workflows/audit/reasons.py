"""Why a meter looks like another class: the one or two habits that best tell the two apart."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from loadprint.arrays import Bools, Floats, Ints

LEAST_CONTRAST = 0.15  # between the shares of the two classes that have the habits
_SIZES = (3, 10, 30, 100, 300, 1000, 3000, 10_000)  # kWh a day


class _Trait(NamedTuple):
    family: str  # a reason takes one trait of a family at most
    holds: pl.Expr
    words: pl.Expr


def _clock(name: str) -> pl.Expr:
    return (pl.col(name) % 24).cast(pl.String).str.zfill(2) + ":00"


def _whole(figure: pl.Expr) -> pl.Expr:
    return figure.round().cast(pl.Int64, strict=False)


def _hour_traits() -> Iterator[_Trait]:
    start, end, peak = pl.col("start"), pl.col("end"), pl.col("peak_hour")
    rhythmic = pl.col("base") < 0.85
    spell = rhythmic & pl.col("unbroken")
    hours = pl.format("{} to {}", _clock("start"), _clock("end"))
    for holds, words in (
        (spell & (start >= 5) & (end <= 17), "runs {}, ending by 17:00"),
        (spell & (start >= 5) & (end <= 19), "runs daytime hours ({})"),
        (spell & (start >= 5) & end.is_between(20, 22), "runs into the evening ({})"),
        (spell & (end >= 22), "runs late ({})"),
        (spell & (start <= 5), "starts before dawn ({})"),
        (spell & (start >= 10), "starts late ({})"),
    ):
        yield _Trait("hours", holds, pl.format(words, hours))
    for first, last, part in (3, 10, "morning"), (11, 16, "middle of the day"), (17, 23, "evening"):
        peaks = pl.format(f"peaks in the {part} (at {{}})", _clock("peak_hour"))
        yield _Trait("hours", rhythmic & peak.is_between(first, last), peaks)
    twice = rhythmic & (pl.col("midday_dip") > 0.2)
    yield _Trait("hours", twice, pl.lit("has a morning and an evening peak"))


def _week_traits() -> Iterator[_Trait]:
    sixth, last, rhythmic = pl.col("sixth_day"), pl.col("last_day"), pl.col("base") < 0.85
    for holds, words, names in (
        (last < 0.25, "is shut on {}s", ["last_name"]),
        ((sixth < 0.25) & (last < 0.25), "is shut at weekends", []),
        ((sixth > 0.5) & (last < 0.25), "works {}s but not {}s", ["sixth_name", "last_name"]),
        ((sixth > 0.25) & (last > 0.25), "stays in use at weekends", []),
        ((sixth > 0.7) & (last > 0.7), "is about as busy at weekends as on weekdays", []),
    ):
        yield _Trait("week", rhythmic & holds, pl.format(words, *names))
    quiet = pl.col("quiet_share")
    breaks = pl.format("takes long breaks ({}% of weekdays are quiet)", _whole(100 * quiet))
    yield _Trait("year", quiet > 0.12, breaks)
    yield _Trait("year", quiet < 0.07, pl.lit("takes no long breaks"))


def _level_traits() -> Iterator[_Trait]:
    base, size = pl.col("base"), pl.col("daily_kwh")
    for percent in (30, 50):
        words = pl.lit(f"falls below {percent}% of its peak each day")
        yield _Trait("base", base < percent / 100, words)
    for percent in (50, 70, 85):
        words = pl.lit(f"stays above {percent}% of its peak round the clock")
        yield _Trait("base", base > percent / 100, words)
    for limit in _SIZES:
        yield _Trait("size", size > limit, pl.lit(f"uses over {limit:,} kWh a day"))
        yield _Trait("size", size < limit, pl.lit(f"uses under {limit:,} kWh a day"))


def _contrast(likely: Floats, recorded: Floats) -> Floats:
    """High for habits that are common in the likely class and rare in the recorded one."""
    telling = likely * np.log((likely + 0.05) / (recorded + 0.05))
    return np.where(likely - recorded >= LEAST_CONTRAST, telling, 0)


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def reasons(
    habits: pl.DataFrame, recorded: Ints, likely: Ints, names: Sequence[str], flagged: Bools
) -> list[str]:
    """A reason for each meter whose two classes differ. Shares are of the unflagged meters."""
    explained = recorded != likely
    traits = [*_hour_traits(), *_week_traits(), *_level_traits()]
    has = habits.select(t.holds.fill_null(False).alias(str(n)) for n, t in enumerate(traits))
    held = has.to_numpy().astype(np.float32)
    words = habits.filter(explained).with_columns(
        t.words.alias(str(n)) for n, t in enumerate(traits)
    )[has.columns]
    members = [held[(recorded == number) & ~flagged] for number in range(len(names))]
    together = [own.T @ own / max(len(own), 1) for own in members]
    families = np.array([trait.family for trait in traits])
    # The diagonal holds single habits. Two must tell clearly more than one to be worth the words.
    allowed = np.eye(len(traits)) + 0.9 * np.triu(families[:, None] != families)

    found = []
    for meter, phrases in zip(np.flatnonzero(explained), words.iter_rows(), strict=True):
        own, other = recorded[meter], likely[meter]
        shares = together[other], together[own]
        merit = _contrast(*shares) * allowed * np.outer(held[meter], held[meter])
        if not merit.any():
            found.append(f"fits {names[other]} better overall, though no one habit stands out")
            continue
        best = np.unravel_index(merit.argmax(), merit.shape)
        habit = " and ".join(phrases[place] for place in sorted(set(best)))
        theirs, ours = (_percent(share[best]) for share in shares)
        compared = f"{ours} of unflagged {names[own]} meters do, against {theirs} of {names[other]}"
        if not len(members[own]):  # a default code may have no sound meter at all
            compared = f"{theirs} of unflagged {names[other]} meters do"
        found.append(f"{habit}; {compared}")
    return found
