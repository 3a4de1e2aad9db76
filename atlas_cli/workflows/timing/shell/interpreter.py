"""A full Tcl interpreter in this process, in which the shell's commands are Python functions.

A script is the user's own program, so it may open files and start programs. Constraint files that are given
with `--sdc` run elsewhere, in the sandbox of `design/tcl_process.py`.
"""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.sdc.words import invalid
from atlas_cli.workflows.timing.design.tcl_process import require_tcl

_OK, _ERROR, _RETURN = range(3)
_SIGNALS = (signal.SIGINT, signal.SIGTERM)

Value = str | float | Sequence["Value"]  # a sequence becomes a Tcl list
Dispatch = Callable[[str, Sequence[str]], Value]


class ScriptError(Exception):
    """A Tcl error, which a script may catch. `trace` is Tcl's `errorInfo`, if Tcl raised it."""

    def __init__(self, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.message, self.trace = message, trace


@frozen
class Evaluation:
    result: str
    has_returned: bool  # `return` outside a procedure ends the file


def _encodable(text: str) -> str:
    """Tcl's strings may hold half of a surrogate pair, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()


class Interpreter:
    """`dispatch` runs a command. A `ScriptError` from it is a Tcl error; any other exception ends the script
    at once, past every `catch`, and is raised again by `evaluate`. That is also how `exit` works.
    """

    def __init__(self, dispatch: Dispatch, emit: Callable[[bytes], None]) -> None:
        require_tcl()
        import _tkinter

        # Unlike `tkinter.Tcl()`, this reads no profile of the user's. It has no Tk, and results are text.
        self._tcl: Any = _tkinter.create(None, "sta", "Tcl", False, False, False)
        self._dispatch, self._emit = dispatch, emit
        self._tcl_error = _tkinter.TclError
        self._ending: BaseException | None = None
        self._remembering = {"method"}  # the commands that look for an answer first
        self._has_answers = False
        self._python_handlers = [signal.getsignal(number) for number in _SIGNALS]
        self._tcl.createcommand("::atlas::call", self._called)
        self._tcl.createcommand("::atlas::emit", self._emitted)
        self._tcl.eval(Path(__file__).with_name("prelude.tcl").read_text(encoding="utf-8"))

    def call(self, *words: Value) -> str:
        """One Tcl command, whose words need no quoting."""
        try:
            return _encodable(str(self._tcl.call(*words)))
        except self._tcl_error as failure:
            raise self._ending or ScriptError(_encodable(str(failure))) from None

    def split(self, text: str) -> tuple[str, ...]:
        """The elements of a Tcl list."""
        try:
            # Python refuses to hand over a NUL, so it goes in the two bytes that Tcl keeps it in.
            return tuple(map(_encodable, self._tcl.splitlist(text.encode().replace(b"\0", b"\xc0\x80"))))
        except (self._tcl_error, ValueError) as failure:
            raise invalid(f"not a Tcl list: {failure}") from None

    def define(self, names: Iterable[str], *, is_global: bool) -> None:
        """Every command is in the namespace `sta`, and the documented ones are global too."""
        self.call("::atlas::define", tuple(names), int(is_global))

    def remember(self, command: str, questions: Iterable[str], answers: Iterable[str]) -> None:
        """Let Tcl answer a query by itself until `forget`. A question is its words, joined by spaces."""
        if command not in self._remembering:
            self._remembering.add(command)
            self.call("::atlas::answer_from_memory", command)
        pairs = tuple(chain.from_iterable(zip(questions, answers, strict=True)))
        self.call("array", "set", f"::atlas::known_{command}", pairs)
        self._has_answers = True

    def forget(self) -> None:
        if self._has_answers:
            self._has_answers = False
            self.call("::atlas::forget")

    def is_complete(self, script: str) -> bool:
        return self.call("info", "complete", script) == "1"

    def is_true(self, word: str) -> bool:
        """As Tcl reads a truth value."""
        try:
            return bool(self._tcl.getboolean(word))
        except (self._tcl_error, ValueError) as failure:
            raise invalid(str(failure)) from None

    def evaluate(self, script: str) -> Evaluation:
        """Run at the global level."""
        outcome = self.call("::atlas::evaluate", script)
        if self._ending:
            raise self._ending
        status, result, trace = self.split(outcome)
        if int(status) == _ERROR:
            raise ScriptError(result, trace)
        if int(status) not in (_OK, _RETURN):
            raise ScriptError("break or continue outside a loop")
        return Evaluation(result, int(status) == _RETURN)

    def sourced_place(self) -> str:
        """`file:line` of the running command if Tcl's `source` read it, and otherwise nothing."""
        return self.call("::atlas::place")

    def search(self, expression: str, ignore_case: bool, names: list[str]) -> list[int]:
        """The indices of the names that a regular expression of Tcl's dialect matches."""
        try:
            found = self.call("lsearch", "-all", "-regexp", *["-nocase"] * ignore_case, names, expression)
        except ScriptError as failure:
            raise invalid(failure.message) from None
        return list(map(int, found.split()))

    def resume(self) -> None:
        """Accept commands again after an exception has ended a script."""
        self._ending = None

    def close(self) -> None:
        """Write out the files that the script left open, as Tcl's own `exit` would."""
        self.resume()
        with suppress(ScriptError):
            self.call("::atlas::close_channels")
        for name in ("::atlas::call", "::atlas::emit"):
            self._tcl.deletecommand(name)
        # Tcl aborts the process if another thread frees an interpreter, as the garbage collector could.
        del self._tcl

    @contextmanager
    def signals_handled_by(self, *, python: bool) -> Iterator[None]:
        """Python's handlers remove half-written files, but never get their turn while Tcl loops.

        So they are in force during a long command, and otherwise a signal ends the process.
        """
        handlers = [h if python or h is signal.SIG_IGN else signal.SIG_DFL for h in self._python_handlers]
        before = list(map(signal.signal, _SIGNALS, handlers))
        try:
            yield
        finally:
            for number, handler in zip(_SIGNALS, before, strict=True):
                signal.signal(number, handler)

    def _called(self, name: str, *words: str) -> Sequence[Value]:
        """The arguments for Tcl's `return`."""
        try:
            return (self._dispatch(name, [*map(_encodable, words)]),)
        except ScriptError as failure:
            return "-code", "error", failure.message
        except BaseException as failure:
            return self._end(failure)

    def _emitted(self, data: str) -> str:
        try:
            self._emit(data.encode("latin-1"))  # Tcl hands over bytes as the characters 0 to 255
        except BaseException as failure:
            self._end(failure)
        return ""

    def _end(self, failure: BaseException) -> Sequence[Value]:
        self._ending = self._ending or failure
        with suppress(self._tcl_error):
            self._tcl.call("::atlas::unwind")
        return "-code", "error", "the script has ended"
