"""Commands from standard input: typed at a prompt with history and completion, or piped in."""

import glob
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from atlas_cli.commands.shell.session import usage_of
from atlas_cli.commands.shell.shell import Shell
from atlas_cli.workflows.timing.shell.interpreter import ScriptError
from atlas_cli.workflows.timing.shell.scripts import complete_commands

_HISTORY_FILE = "~/.atlas_sta_history"
_HISTORY_LINES = 1000


def run_piped(shell: Shell) -> None:
    lines = (line.decode(errors="replace").replace("\r\n", "\n") for line in sys.stdin.buffer)
    for _, command in complete_commands(lines, shell.tcl.is_complete):
        _run(shell, command)


def run_typed(shell: Shell) -> None:
    """Until Ctrl-D. Ctrl-C drops what has been typed, or cancels a report."""
    shell.tcl.call("set", "::tcl_interactive", 1)
    with _line_editing(shell):
        while True:
            shell.print_timing_warnings()
            try:
                command = input("% ") + "\n"
                while not shell.tcl.is_complete(command):
                    command += input("> ") + "\n"
                if result := _run(shell, command):
                    shell.print([result])
            except KeyboardInterrupt:
                shell.tcl.resume()
                shell.print([""])
            except EOFError:
                shell.print([""])
                return


def _run(shell: Shell, command: str) -> str:
    try:
        with shell.tcl.signals_handled_by(python=False):
            return shell.tcl.evaluate(command).result
    except ScriptError as failure:
        shell.report_error(shell.placed(failure))
        return ""


def completions(shell: Shell, before: str, word: str) -> list[str]:
    """Commands where one begins, its options after a dash, variables after a dollar, and otherwise files."""
    depth, words = 0, []
    for token in reversed(before.replace("[", " [ ").replace("]", " ] ").replace(";", " [ ").split()):
        depth += (token == "]") - (token == "[")
        if depth < 0:
            break
        words.append(token)
    if word.startswith("$"):
        offered = [f"${name}" for name in shell.tcl.split(shell.tcl.call("info", "globals"))]
    elif not words:
        offered = list(shell.tcl.split(shell.tcl.call("info", "commands")))
    elif word.startswith("-"):
        offered = [option.partition("=")[0] for option in usage_of(shell, words[-1]).split()]
    else:
        paths = glob.glob(f"{glob.escape(word)}*")  # noqa: PTH207 (it keeps the folder as it was typed)
        return sorted(path + ("/" if Path(path).is_dir() else " ") for path in paths)
    return sorted(f"{each} " for each in offered if each.startswith(word))


@contextmanager
def _line_editing(shell: Shell) -> Iterator[None]:
    try:
        import readline
    except ImportError:  # a Python built without it still reads plain lines
        yield
        return
    matches: list[str] = []

    def complete(word: str, index: int) -> str | None:
        if index == 0:
            matches[:] = completions(shell, readline.get_line_buffer()[: readline.get_begidx()], word)
        return matches[index] if index < len(matches) else None

    history = Path(_HISTORY_FILE).expanduser()
    readline.set_completer(complete)
    readline.set_completer_delims(' \t[]{};"')
    readline.parse_and_bind("bind ^I rl_complete" if "libedit" in str(readline.__doc__) else "tab: complete")
    readline.set_history_length(_HISTORY_LINES)
    with suppress(OSError):
        readline.read_history_file(history)
    try:
        yield
    finally:
        with suppress(OSError):
            readline.write_history_file(history)
