"""Where the shell's text goes. Reports, messages and Tcl's `puts` share one stream, in order."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.workflows.files import atomic_output
from atlas_cli.workflows.timing.shell import codes as shell_codes
from atlas_cli.workflows.timing.shell.interpreter import ScriptError


class Output:
    """`tcl` runs a Tcl command. Tcl writes to the process's standard output by itself, and passes its text to
    `emit` instead while that has to go elsewhere.
    """

    def __init__(self, console: BinaryIO, tcl: Callable[..., str], *, is_standard_output: bool) -> None:
        self._console, self._tcl = console, tcl
        self._is_standard_output = is_standard_output
        self._redirections: list[BinaryIO] = []
        self._begun: list[tuple[BinaryIO, ExitStack]] = []
        self._log: BinaryIO | None = None
        self._is_tapped = False
        self._route_puts()

    def write(self, text: str) -> None:
        self._flush_puts()
        self.emit(text.encode(errors="backslashreplace"))

    def emit(self, data: bytes) -> None:
        streams = self._redirections[-1:] or [self._console, *filter(None, [self._log])]
        try:
            for stream in streams:
                stream.write(data)
                stream.flush()
        except BrokenPipeError:
            raise
        except OSError as failure:
            raise _unwritable("the output", failure) from failure

    @contextmanager
    def redirected(self, target: AbstractContextManager[BinaryIO]) -> Iterator[BinaryIO]:
        """Redirections nest. If the block fails, a file that was to be replaced keeps its content."""
        self._flush_puts()
        with target as stream:
            self._redirections.append(stream)
            self._route_puts()
            try:
                yield stream
            finally:
                self._flush_puts()
                self._redirections.remove(stream)
                self._route_puts()

    def begin_redirection(self, target: AbstractContextManager[BinaryIO]) -> None:
        """One that lasts over several commands."""
        ending = ExitStack()
        self._begun.append((ending.enter_context(self.redirected(target)), ending))

    def end_redirection(self) -> BinaryIO:
        if not self._begun:
            raise AtlasError(shell_codes.OUT_OF_ORDER, "the output is not redirected")
        stream, ending = self._begun.pop()
        ending.close()
        return stream

    def log_to(self, path: Path | None) -> None:
        """A log is a copy of the console, which can be read while it grows."""
        self._flush_puts()
        if self._log:
            self._log.close()
            self._log = None
        self._log = _opened(path, append=False) if path else None
        self._route_puts()

    def end_redirections(self) -> None:
        while self._begun:
            self.end_redirection()

    def close(self) -> None:
        self.end_redirections()
        self._is_standard_output = True  # Tcl's channel outlives this interpreter
        self.log_to(None)

    def _flush_puts(self) -> None:
        with suppress(ScriptError):  # the script may have closed the channel
            self._tcl("flush", "stdout")

    def _route_puts(self) -> None:
        needs_tap = bool(self._redirections or self._log or not self._is_standard_output)
        if needs_tap != self._is_tapped:
            with suppress(ScriptError):
                self._tcl("chan", *(("push", "stdout", "::atlas::tap") if needs_tap else ("pop", "stdout")))
            self._is_tapped = needs_tap


def report_file(path: Path, *, append: bool) -> AbstractContextManager[BinaryIO]:
    return _opened(path, append=True) if append else atomic_output(path)


def _opened(path: Path, *, append: bool) -> BinaryIO:
    try:
        return path.open("ab") if append else path.open("wb")
    except OSError as failure:
        raise _unwritable(str(path), failure) from failure


def _unwritable(name: str, failure: OSError) -> AtlasError:
    return AtlasError(codes.UNWRITABLE, f"{name}: {failure.strerror}", "choose a writable place with room")
