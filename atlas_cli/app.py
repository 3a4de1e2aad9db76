"""The one typer app, and the one place where a failure becomes a message, JSON and an exit code."""

# ruff: noqa: E402
import gc

# Large data lives in arrays, so the collector would only walk the modules as they load, many times over.
gc.set_threshold(100_000)

import atexit
import copy
import os
import signal
import sys
import traceback
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Annotated, NoReturn

import typer
from typer._click import Command
from typer._click.exceptions import UsageError
from typer.core import TyperGroup

from atlas_cli import __version__
from atlas_cli.commands import (
    doctor,
    plan,
    timing_exports,
    timing_import,
    timing_run,
    timing_shell,
    timing_sweep,
)
from atlas_cli.commands.base import AtlasCommand
from atlas_cli.commands.kernels import kernels
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.threads import thread_failure
from atlas_cli.render.report import Report
from atlas_cli.render.streams import prepare_streams, silence
from atlas_cli.render.terminal import deliver
from atlas_cli.workflows.files import standard_output

_EPILOG = """\b
Examples:
  atlas doctor --target hopper
  atlas plan model.gguf --card 16GiB
  atlas timing run --liberty cells.lib --verilog a.v --sdc a.sdc --paths 1

\b
Exit codes:
  0    fine, with or without warnings
  1    the code cannot run on this GPU, or a check of the machine failed
  2    wrong usage
  3    an input is unreadable, unsupported, too large or corrupt
  4    no rung fits the card
  5    the model has tensors of unknown role
  6    timing is violated, under --check
  70   a fault in Atlas or the device
  130  cancelled
"""
_TIMING_EPILOG = """\b
Examples:
  atlas timing run --liberty cells.lib --verilog a.v --sdc a.sdc
  atlas timing import --liberty cells.lib --verilog a.v --sdc a.sdc -o a.npz
  atlas timing run a.npz --check
  atlas timing sweep slow.npz fast.npz --samples 1000

\b
Exit codes:
  0  fine, with or without warnings
  6  timing is violated, under --check
  Each command's help lists its others.
"""

app = typer.Typer(
    name="atlas",
    epilog=_EPILOG,
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
timing = typer.Typer(
    help="Static timing of a chip, on CPU or GPU, with identical bits.", epilog=_TIMING_EPILOG
)
app.command("doctor", cls=AtlasCommand, epilog=doctor.EPILOG)(doctor.doctor)
app.command("plan", cls=AtlasCommand, epilog=plan.EPILOG)(plan.plan)
timing.command("import", cls=AtlasCommand, epilog=timing_import.EPILOG)(timing_import.import_design)
timing.command("run", cls=AtlasCommand, epilog=timing_run.EPILOG)(timing_run.run)
timing.command("sweep", cls=AtlasCommand, epilog=timing_sweep.EPILOG)(timing_sweep.sweep)
timing.command("power", cls=AtlasCommand, epilog=timing_exports.POWER_EPILOG)(timing_exports.power)
timing.command("sdf", cls=AtlasCommand, epilog=timing_exports.SDF_EPILOG)(timing_exports.sdf)
timing.command("model", cls=AtlasCommand, epilog=timing_exports.MODEL_EPILOG)(timing_exports.model)
timing.command(
    "shell",
    cls=AtlasCommand,
    epilog=timing_shell.EPILOG,
    context_settings={"help_option_names": ["-h", "-help", "--help"]},
)(timing_shell.shell)
app.add_typer(timing, name="timing")
app.add_typer(kernels, name="kernels")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"atlas {__version__}", flush=True)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A toolkit for people who run accelerators."""


def main(shell_program: str | None = None) -> NoReturn:
    """With `shell_program`, the process is `timing shell` alone, under that name."""
    _prepare_process()
    ending: list[int] = []
    atexit.register(_leave, ending)  # first, so that it runs after every other handler
    try:
        status = _run(sys.argv[1:], shell_program)
    except BrokenPipeError:  # the reader has gone, as `| head` does
        silence(sys.stdout)
        silence(sys.stderr)
        status = 128 + signal.SIGPIPE
    ending.append(status)
    sys.exit(status)


def _leave(ending: list[int]) -> None:
    """Python would now free every module and array one by one, which is a tenth of a short run."""
    for status in ending:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)


def sta_main() -> NoReturn:
    """`atlas-sta`, which a flow can start in place of OpenSTA's `sta`."""
    main(Path(sys.argv[0]).name)


def _prepare_process() -> None:
    # Atlas does no linear algebra, and numpy would start a spinning thread per core for it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Unwinding, unlike dying, removes half-written outputs and ends child processes.
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    prepare_streams()


def _run(arguments: list[str], shell_program: str | None) -> int:
    flags = set(takewhile(lambda word: word != "--", arguments))
    as_json = standard_output.holds_json = "--json" in flags
    words = ["timing", "shell"] if shell_program else arguments
    root = typer.main.get_command(_narrowed(app, words))
    name, command = _named_command(root, words)
    program = command if shell_program else root
    if arguments == name.split() and isinstance(command, TyperGroup) and not command.invoke_without_command:
        arguments = [*arguments, "--help"]
    try:
        with program.make_context(shell_program or "atlas", arguments) as context:
            report = program.invoke(context)
        return deliver(
            replace(report, text=tuple) if standard_output.is_taken else report, name, as_json=as_json
        )
    except typer.Exit as stop:
        return stop.exit_code
    except BrokenPipeError:
        raise
    except (Exception, KeyboardInterrupt) as failure:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a second Ctrl-C ends the process, with no traceback
        if "--debug" in flags:
            traceback.print_exc()
        error = _coded(failure, shell_program or f"atlas {name}".rstrip())
        return deliver(Report(error=error), name, as_json=as_json)


def _narrowed(group: typer.Typer, words: list[str]) -> typer.Typer:
    """The group with only the command that `words` begin with, since each takes a millisecond to build."""
    narrow = copy.copy(group)
    narrow.registered_commands = [each for each in group.registered_commands if [each.name] == words[:1]]
    narrow.registered_groups = [
        copy.copy(each) for each in group.registered_groups if [each.name] == words[:1]
    ]
    for each in narrow.registered_groups:
        each.typer_instance = each.typer_instance and _narrowed(each.typer_instance, words[1:])
    return narrow if narrow.registered_commands or narrow.registered_groups else group


def _named_command(command: Command, arguments: list[str]) -> tuple[str, Command]:
    words = []
    for word in arguments:
        if subcommand := getattr(command, "commands", {}).get(word):
            command = subcommand
            words.append(word)
    return " ".join(words), command


def _coded(failure: BaseException, command: str) -> AtlasError:
    match failure:
        case AtlasError():
            return failure
        case UsageError():
            return AtlasError(codes.USAGE, failure.format_message(), f"see `{command} --help`")
        case KeyboardInterrupt():
            return AtlasError(codes.CANCELLED, "cancelled")
        case RuntimeError() if coded := thread_failure(failure):
            return coded
        case MemoryError():
            return AtlasError(codes.OVERSIZED, "memory ran out", "use a machine or container with more")
        case _:
            message = f"unexpected {type(failure).__name__}: {failure}"
            return AtlasError(codes.BUG, message, "run again with --debug and report the traceback")
