"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input or usage. The message names the cause and what to do about it."""


def some(names: Iterable[object], most: int = 5) -> str:
    """List the first few names for a message, and count the rest."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + more
