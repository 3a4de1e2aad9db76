"""The child process in which constraint files run, seen from its parent."""

import json
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.words import invalid
from atlas_cli.formats import sdc

MAX_COMMAND_BYTES = 1 << 28


def tcl_available() -> bool:
    try:
        import_module("tkinter")
    except ImportError:
        return False
    return True


class TclStoppedError(Exception):
    """The child ended before its work did."""


class OutOfTimeError(Exception):
    """The child, or its parent, has used the time allowed."""


class TclProcess:
    def __init__(self, child: subprocess.Popen[bytes]) -> None:
        assert child.stdin and child.stdout
        self._child, self._to_child, self._from_child = child, child.stdin, child.stdout

    def send(self, message: object) -> None:
        try:
            self._to_child.write(json.dumps(message).encode() + b"\n")
            self._to_child.flush()
        except BrokenPipeError:
            raise self._ending() from None

    def receive(self) -> list[str]:
        line = self._from_child.readline(MAX_COMMAND_BYTES)
        if len(line) == MAX_COMMAND_BYTES:
            raise TclStoppedError
        if not line.endswith(b"\n"):
            raise self._ending()
        words: list[str] = json.loads(line.decode())
        return words

    def _ending(self) -> BaseException:
        signal_number = -self._child.wait()
        if signal_number == signal.SIGINT:
            return KeyboardInterrupt()
        require_tcl()  # tkinter may be there without its libraries
        return OutOfTimeError() if signal_number in (signal.SIGXCPU, signal.SIGALRM) else TclStoppedError()

    def search(self, expression: str, ignore_case: bool, names: list[str]) -> list[int]:
        """Tcl's `lsearch -regexp`, to be used only while the child waits for an answer."""
        self.send(["search", expression, ignore_case, names])
        outcome, result = self.receive()
        if outcome == "failed":
            raise invalid(result)
        return list(map(int, result.split()))


def require_tcl() -> None:
    if not tcl_available():
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        raise AtlasError(
            codes.NO_TCL,
            "constraint files run in the Tcl of Python's tkinter, which this Python lacks",
            f"install python3-tk (Debian, Ubuntu), python3-tkinter (Fedora), python-tk@{version} (Homebrew) "
            "or tk (conda); a Python built from source needs tk-dev and a rebuild",
        )


@contextmanager
def tcl_process() -> Iterator[TclProcess]:
    if not find_spec("tkinter"):  # importing it takes time, and only the child needs it
        require_tcl()
    program = [sys.executable, "-I", "-S", str(Path(sdc.__file__).with_name("interpreter.py"))]
    try:
        child = subprocess.Popen(
            program, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as failure:
        hint = "raise the limits on processes and open files (ulimit -u and -n)"
        raise AtlasError(codes.EXHAUSTED, f"cannot start Tcl: {failure}", hint) from failure
    # Leaving the block closes the pipes, which fails if the child never took what was last sent.
    with suppress(BrokenPipeError), child:
        try:
            yield TclProcess(child)
        finally:
            child.kill()
