"""READINGS... and the options that say how to read them, the same on every command."""

from functools import wraps
from typing import Any

import click

from loadprint.cli.options import FILE, Command


def _one_of(*choices: str) -> dict[str, Any]:
    return {"type": click.Choice(choices)}


def _between(low: int, high: int | None) -> dict[str, Any]:
    return {"type": click.IntRange(low, high), "metavar": "N"}


_NAME: dict[str, Any] = {"metavar": "NAME"}
_NAMES: dict[str, Any] = {"metavar": "NAME", "multiple": True}
_DATE: dict[str, Any] = {"metavar": "YYYY-MM-DD"}
# The keyword in Python, the help, and the rest of the option.
_OPTIONS: tuple[tuple[str, str, dict[str, Any]], ...] = (
    ("unit", "Unit of the values: kWh, Wh, MWh, kW, W, MW or J.", {"metavar": "UNIT"}),
    ("timezone", "Local zone, such as Europe/Paris. Stamps in UTC need it.", {"metavar": "ZONE"}),
    ("stamp", "Which end of its interval a stamp marks.", _one_of("start", "end")),
    ("date_order", "How to read a date such as 03/04/2024.", _one_of("dmy", "mdy", "ymd")),
    ("start", "First day to use.  [default: a meter's latest 12 months]", _DATE),
    ("end", "Last day to use.", _DATE),
    ("weekend", "The days off.  [default: sat,sun]", {"metavar": "DAYS", "default": "sat,sun"}),
    ("meters", "A table of zones, clock corrections and excluded periods.", {"type": FILE}),
    ("layout", "How the table is laid out.", _one_of("long", "day-rows", "wide")),
    ("meter_column", "The column of meter ids.", _NAME),
    ("meter_id", "The id of the one meter that all the files belong to.", {"metavar": "ID"}),
    ("time_column", "The column of stamps; repeat for a date and a time.", _NAMES),
    ("value_column", "The column of imported energy; repeat to add several.", _NAMES),
    ("export_column", "The column of exported energy.", _NAMES),
    ("channel_column", "The column that says what each row measures.", _NAME),
    ("import_channel", "The channel that is import; repeat to add several.", _NAMES),
    ("export_channel", "The channel that is export.", _NAMES),
    ("quality_column", "The column that flags estimated readings.", _NAME),
    ("timezone_column", "The column of each meter's zone.", _NAME),
    ("values", "Per interval, or a running count.", _one_of("intervals", "register")),
    ("minutes", "The length of every interval.", _between(1, 60)),
    ("year", "The year of stamps that have none.", _between(1950, 2099)),
    ("sheet", "The one sheet of a workbook to read.", _NAME),
    ("header_line", "The line of the header; 0 if there is none.", _between(0, None)),
    ("separator", "The character between columns, or tab.", {"metavar": "CHAR"}),
    ("decimal", "The decimal mark.", _one_of(".", ",")),
    ("encoding", "The encoding of text files, such as cp1250.", _NAME),
    ("scratch", "A folder for scratch files, which all workers must see.", {"metavar": "DIR"}),
)  # fmt: skip
_FLAGS = {"start": "from", "end": "to"}


def reads_readings(command: Command) -> Command:
    """Add READINGS... and the reading options, and pass the command ``readings: LazyFleet``."""

    @wraps(command)
    def run(readings: tuple[str, ...], **options: Any) -> None:
        from loadprint.fleet.lazy import scan_fleet

        given = {name: options.pop(f"reading_{name}") for name, _, _ in _OPTIONS}
        command(readings=scan_fleet(readings, **given), **options)

    # Added first, so that help lists them after the command's own options.
    own = run.__dict__.pop("__click_params__", [])
    for name, text, rest in reversed(_OPTIONS):
        flag = "--" + _FLAGS.get(name, name).replace("_", "-")
        click.option(flag, f"reading_{name}", help=text, **rest)(run)
    run.__dict__["__click_params__"] += own
    return click.argument("readings", nargs=-1, required=True)(run)
