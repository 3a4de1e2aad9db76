"""The one typer app, and the one place where a failure becomes a message, JSON and an exit code."""

import os
import signal
import sys
import traceback
from itertools import takewhile
from typing import Annotated, NoReturn

import typer
from typer._click.exceptions import UsageError

from atlas_cli import __version__
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.render.report import Report
from atlas_cli.render.terminal import deliver

app = typer.Typer(name="atlas", add_completion=False, rich_markup_mode=None)
timing = typer.Typer(help="Static timing of a chip, on CPU or GPU, with identical bits.")
app.add_typer(timing, name="timing")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"atlas {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A toolkit for people who run accelerators."""


def main() -> NoReturn:
    arguments = sys.argv[1:]
    flags = set(takewhile(lambda word: word != "--", arguments))
    command = typer.main.get_command(app)
    name = _command_name(command, arguments)
    try:
        try:
            with command.make_context("atlas", arguments or ["--help"]) as context:
                status = deliver(command.invoke(context), name, as_json="--json" in flags)
        except typer.Exit as stop:
            status = stop.exit_code
        except BrokenPipeError:
            raise
        except (Exception, KeyboardInterrupt) as failure:
            if "--debug" in flags:
                traceback.print_exc()
            status = deliver(Report(error=_coded(failure, name)), name, as_json="--json" in flags)
    except BrokenPipeError:
        # The reader has gone, as `| head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    sys.exit(status)


def _command_name(command: object, arguments: list[str]) -> str:
    words = []
    for word in arguments:
        if subcommand := getattr(command, "commands", {}).get(word):
            command = subcommand
            words.append(word)
    return " ".join(words)


def _coded(failure: BaseException, command: str) -> AtlasError:
    match failure:
        case AtlasError():
            return failure
        case UsageError():
            help_command = " ".join(["atlas", *command.split(), "--help"])
            return AtlasError(codes.USAGE, failure.format_message(), f"see `{help_command}`")
        case KeyboardInterrupt():
            return AtlasError(codes.CANCELLED, "cancelled")
        case MemoryError():
            return AtlasError(codes.OVERSIZED, "memory ran out", "use a machine or container with more")
        case _:
            message = f"unexpected {type(failure).__name__}: {failure}"
            return AtlasError(codes.BUG, message, "run again with --debug and report the traceback")
