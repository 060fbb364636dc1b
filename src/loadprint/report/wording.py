"""Numbers and dates as they are written in a sentence."""

from datetime import date
from typing import Any

import polars as pl


def count(number: Any, thing: str, things: str | None = None) -> str:
    """'1 meter', '1,200 meters'."""
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def percent(share: float) -> str:
    """A share in a sentence, which never rounds 'a few' to none or 'nearly all' to all."""
    if 0 < share < 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def energy(kwh: Any) -> str:
    size, unit = (1e6, "GWh") if kwh >= 1e7 else (1e3, "MWh") if kwh >= 1e4 else (1, "kWh")
    return f"{kwh / size:,.0f} {unit}"


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:].removesuffix(".") + "."


def in_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def period(first: pl.Series, last: pl.Series) -> str:
    """', read between 1 March 2024 and 2 May 2024', or nothing if there is no date."""
    start: Any = first.min()
    end: Any = last.max()
    return f", read between {in_words(start)} and {in_words(end)}" if start else ""
