"""`atlas timing shell`, which is also installed as `atlas-sta`."""

import sys
from io import BytesIO
from pathlib import Path
from typing import Annotated, Literal

import typer

from atlas_cli.core.errors import AtlasError
from atlas_cli.render.report import Report
from atlas_cli.workflows.timing.head_start import keep_freed_memory

EPILOG = """The options are those of OpenSTA's sta, so a link named sta to atlas-sta can replace it.

\b
Examples:
  atlas timing shell
  atlas-sta -no_splash -exit signoff.tcl
  ATLAS_STA_BACKEND=cuda atlas-sta -exit signoff.tcl

\b
Exit codes:
  0  the script is complete, whatever the slack
  1  an error ended the script, or the backend is unavailable
  2  an argument is wrong
  3  with --json, the script failed
  N  the script called `exit N`
"""


def _print_version(asked: bool) -> None:
    if asked:
        from atlas_cli.commands.shell import OPENSTA_VERSION

        typer.echo(OPENSTA_VERSION)
        raise typer.Exit


def shell(
    context: typer.Context,
    script: Annotated[Path | None, typer.Argument(metavar="SCRIPT", help="A Tcl file to run first.")] = None,
    then_exit: Annotated[
        bool, typer.Option("-exit", help="Leave after the script, instead of reading standard input.")
    ] = False,
    no_splash: Annotated[bool, typer.Option("-no_splash", help="Do not print the banner.")] = False,
    no_init: Annotated[bool, typer.Option("-no_init", help="Do not run ~/.sta first.")] = False,
    threads: Annotated[
        str, typer.Option("-threads", metavar="N", help="Threads on the CPU; max is one per core, up to 16.")
    ] = "max",
    backend: Annotated[
        Literal["cpu", "cuda", "gpu"],
        typer.Option(
            case_sensitive=False,
            envvar="ATLAS_STA_BACKEND",
            help="gpu is the first GPU backend that passes its self-test.",
        ),
    ] = "cpu",
    version: Annotated[
        bool,
        typer.Option(
            "-version",
            callback=_print_version,
            is_eager=True,
            help="Show the version of OpenSTA whose commands the shell follows.",
        ),
    ] = False,
) -> Report:
    """Run an OpenSTA script, or its commands at a prompt.

    The script gets a full Tcl: unlike a file given with --sdc, it can write files and start programs.
    """
    from atlas_cli.commands.shell.start import run_session
    from atlas_cli.workflows.timing.backends import start_backend
    from atlas_cli.workflows.timing.shell import codes

    if threads != "max" and not threads.isdecimal():
        context.fail(f"-threads is {threads!r}, but must be a number or max")
    keep_freed_memory(of_any_size=False)
    chosen = start_backend(backend, threads=None if threads == "max" else int(threads))
    if "--json" not in sys.argv:
        ending = run_session(script, chosen, banner=not no_splash, init=not no_init, then_exit=then_exit)
        raise typer.Exit(ending.status)
    if script is None:
        context.fail("--json needs a script")
    output = BytesIO()
    ending = run_session(script, chosen, init=not no_init, capture=output)
    fields = {"status": ending.status, "output": output.getvalue().decode(errors="replace")}
    failure = AtlasError(codes.SCRIPT_FAILED, ending.error or f"{script} called exit {ending.status}")
    return Report(lambda: fields, error=failure if ending.status else None)
