"""A session from its start to its exit status."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

from atlas_cli import __version__
from atlas_cli.backends.backend import Backend
from atlas_cli.commands.shell import (
    OPENSTA_VERSION,
    checks,
    clocks,
    edits,
    exports,
    loading,
    netlist,
    objects,
    paths,
    pin_values,
    prompt,
    session,
    slacks,
)
from atlas_cli.commands.shell.shell import Exit, Shell
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.render.timing.sta.messages import error_text
from atlas_cli.workflows.timing.shell.interpreter import ScriptError

_SUBJECTS = checks, clocks, edits, exports, loading, netlist, objects, paths, pin_values, session, slacks
TABLES = [module.COMMANDS for module in _SUBJECTS]
_INIT_FILE = "~/.sta"
_BANNER = f"Atlas {__version__}, with the commands of OpenSTA {OPENSTA_VERSION}. `help` lists them."


@frozen
class Ending:
    status: int
    error: str | None  # the first that no script caught


def run_session(
    script: Path | None,
    backend: Backend,
    *,
    banner: bool = False,
    init: bool = False,
    then_exit: bool = True,
    capture: BinaryIO | None = None,
) -> Ending:
    """Run the script, and then standard input unless `then_exit`. `capture` takes all the output."""
    shell = Shell(TABLES, backend, capture or sys.stdout.buffer, is_standard_output=capture is None)
    status = 0
    try:
        try:
            if banner:
                shell.print([_BANNER])
            init_file = Path(os.path.expanduser(_INIT_FILE))  # noqa: PTH111 (it needs no home folder)
            for path in filter(None, [init_file if init and init_file.is_file() else None, script]):
                _run_file(shell, path)
            is_typed = not (script and then_exit) and sys.stdin is not None and sys.stdin.isatty()
            if is_typed:
                prompt.run_typed(shell)
            elif not (script and then_exit) and sys.stdin is not None:
                prompt.run_piped(shell)
            status = int(shell.first_error is not None and not is_typed)
        except Exit as leaving:
            status = leaving.status
            shell.tcl.resume()
        shell.output.end_redirections()
        shell.print_timing_warnings()
    finally:
        shell.close()
    return Ending(status, shell.first_error)


def _run_file(shell: Shell, path: Path) -> None:
    try:
        shell.include(path)
    except (AtlasError, ScriptError) as failure:
        shell.output.end_redirections()
        shell.report_error(ScriptError(error_text(failure)) if isinstance(failure, AtlasError) else failure)
