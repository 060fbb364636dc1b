"""The command line: options in, one call, result out."""

import signal
from importlib import import_module
from typing import Any

import click

from loadprint.errors import InputError

_COMMANDS = (
    "demo", "inspect", "train", "update", "classify", "evaluate", "audit", "changes", "patterns",
)  # fmt: skip


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Each command is ``command`` in the module of its name, and imports its work when it runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"loadprint.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        # A polite kill unwinds as Ctrl-C does, so that scratch files are removed.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise _Refusal(str(error)) from None
        finally:
            signal.signal(signal.SIGTERM, before)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="loadprint")
def main() -> None:
    """Tell what kind of consumer is behind an electricity meter, from its interval readings.

    New here? Run "loadprint demo", then "loadprint inspect" on a file of your own.
    """
