"""Day first or month first: the order that reads all dates, and makes them follow each other."""

from collections.abc import Set

from loadprint.errors import some
from loadprint.reading.dates import ORDERS, parse_date


def _readings(dates: Set[str]) -> dict[str, list[int | None]]:
    return {order: [parse_date(text, order) for text in dates] for order in ORDERS}


def depends_on_order(dates: Set[str]) -> bool:
    return any(parse_date(text, "dmy") != parse_date(text, "mdy") for text in dates)


def proven(dates: Set[str]) -> bool:
    """Whether more dates could not change the order, as after 31/01/2024 or 2024-01-01."""
    if any(text[:4].isdigit() or any(map(str.isalpha, text)) for text in dates):
        return not depends_on_order(dates)
    unread = sorted(days.count(None) for days in _readings(dates).values())
    return unread[0] < unread[1]


def possible_orders(dates: Set[str]) -> list[str]:
    """The orders that fit best, or only one of them if they all give the same days."""
    read = _readings(dates)

    def merit(order: str) -> tuple[int, int, bool, bool]:
        days = {day for day in read[order] if day is not None}
        following = sum(day + 1 in days for day in days)
        # Two-digit years rarely lead, and nobody puts the month first with dots.
        usual = order != "mdy" or not all("." in text for text in dates)
        return -read[order].count(None), following, order != "ymd", usual

    merits = {order: merit(order) for order in ORDERS}
    best = [order for order in ORDERS if merits[order] == max(merits.values())]
    return best[:1] if all(read[order] == read[best[0]] for order in best) else best


def ambiguity(dates: Set[str]) -> str:
    only = " is the only one" if len(dates) == 1 else ""
    return f"the dates could be day-first or month-first ({some(sorted(dates), 3)}{only})."
