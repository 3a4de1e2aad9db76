"""One session of the shell: it hands each Tcl command to its handler, and words the errors and warnings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

from atlas_cli.backends.backend import Backend
from atlas_cli.commands.shell.lacking import LACKING
from atlas_cli.commands.shell.table import Command, Commands
from atlas_cli.core.errors import AtlasError, Notice, WarningCode
from atlas_cli.core.timing.sdc import evaluator
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.commands.context import REFUSED, VARIABLES
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import ObjectKind, Objects
from atlas_cli.core.timing.sdc.queries.foresight import foreseen
from atlas_cli.core.timing.sdc.words import integer, invalid, quoted
from atlas_cli.render.timing.sta.messages import error_text, warning_text
from atlas_cli.render.timing.sta.numbers import Numbers
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.constraints import MAX_BYTES, MAX_SOURCE_DEPTH, script_text
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.shell import codes
from atlas_cli.workflows.timing.shell.corners import Corner
from atlas_cli.workflows.timing.shell.interpreter import Interpreter, ScriptError, Value
from atlas_cli.workflows.timing.shell.output import Output, report_file
from atlas_cli.workflows.timing.shell.path_handles import PathHandles
from atlas_cli.workflows.timing.shell.scripts import complete_commands
from atlas_cli.workflows.timing.shell.workspace import ShellWorkspace

MAX_DIGITS = 20
# The sandbox of `--sdc` skips these. Here they would print nothing, so they are left undefined, or to Tcl.
_NOT_FORWARDED = {"check_timing", "echo", "puts", "report_clock", "report_clocks", "suppress_message"}
_BEFORE_LINKING = {"get_libs", "get_lib_cells", "get_lib_pins", "get_property", "get_name", "get_full_name"}
_BEFORE_LINKING |= {"set_cmd_units", "set_units", "set_hierarchy_separator"}
# After these and after an edit, the answers that Tcl remembers may be wrong.
_CHANGE_ANSWERS = {
    "link_design",
    "read_liberty",
    "set_hierarchy_separator",
    "current_instance",
    "set_units",
    "set_cmd_units",
}
# The pin of a port, which a path starts or ends at. Unlike the port, it is on no net; flows test for that.
PORT_PIN = "portpin@"


class Exit(BaseException):
    """The script has called `exit`."""

    def __init__(self, status: int) -> None:
        self.status = status


class Shell:
    def __init__(
        self, tables: Sequence[Commands], backend: Backend, console: BinaryIO, *, is_standard_output: bool
    ) -> None:
        self.commands = {name: command for table in tables for name, command in table.items()}
        self._quick = {name: handler for table in tables for name, handler in table.quick.items()}
        self._edits = {name for table in tables if table.are_edits for name in table}
        self.tcl = Interpreter(self._dispatch, lambda data: self.output.emit(data))
        self.output = Output(console, self.tcl.call, is_standard_output=is_standard_output)
        self.workspace = ShellWorkspace(backend, self.tcl.search, self.warn)
        self.path_handles = PathHandles(self.workspace)
        self.command = ""  # the one that is running
        self.suppressed: set[str] = set()
        self.first_error: str | None = None  # of those that no script caught
        self._includes: list[str] = []  # `file:line` in each file that is being read, the innermost last
        sdc_names = {*evaluator.QUERIES, *evaluator.STATEMENTS} - _NOT_FORWARDED - self.commands.keys()
        self.global_names = sorted(sdc_names | {name for name, c in self.commands.items() if c.is_global})
        self.tcl.define(self.global_names, is_global=True)
        self.tcl.define(self.commands.keys() - set(self.global_names), is_global=False)
        self.tcl.call("set", "::atlas::refused", [*LACKING, *REFUSED])
        for name, default in VARIABLES.items():
            self.tcl.call("::atlas::watch_variable", name, default)

    def close(self) -> None:
        self.tcl.resume()
        try:
            self.output.close()
        finally:
            self.tcl.close()
            self.workspace.close()

    @property
    def place(self) -> str:
        """`file:line` of the running command; empty at the prompt."""
        return self.tcl.sourced_place() or (self._includes[-1] if self._includes else "")

    def print(self, lines: Iterable[str]) -> None:
        self.output.write("".join(f"{line}\n" for line in lines))

    def warn(self, notice: Notice) -> None:
        if notice.code not in self.suppressed:
            self.print([warning_text(notice)])

    def warn_here(self, code: WarningCode, message: str) -> None:
        self.warn(code.notice(": ".join(filter(None, [self.place, self.command, message]))))

    def print_timing_warnings(self) -> None:
        for notice in self.workspace.take_timing_warnings():
            self.warn(notice)

    def report_error(self, failure: ScriptError) -> None:
        """An error that nothing has caught."""
        self.first_error = self.first_error or failure.message
        self.print([failure.message])

    def numbers(self, call: Call | None = None) -> Numbers:
        """The present units, with the digits of `-digits` or else of the variable."""
        given = call.options.get("-digits") if call else None
        word = self.tcl.call("set", "::sta_report_default_digits") if given is None else given
        if (digits := integer(word, "the number of digits", least=0)) > MAX_DIGITS:
            raise invalid(f"the number of digits may be at most {MAX_DIGITS}")
        return Numbers(self.workspace.units, digits)

    def corners(self, call: Call) -> list[Corner]:
        """Those that the call names; otherwise all."""
        option = call.one_of("-corner", "-scene", "-scenes")
        if option is None:
            return list(self.workspace.corners.values())
        if not (names := self.tcl.split(call.options[option])):
            raise invalid(f"{option} names no corner")
        return list(dict.fromkeys(map(self.workspace.corner_named, names)))

    def corner(self, call: Call) -> Corner:
        """The one that the call names; otherwise the current one."""
        if not call.one_of("-corner", "-scene", "-scenes"):
            return self.workspace.corner
        first, *others = self.corners(call)
        if others:
            raise invalid("it takes one corner")
        return first

    @contextmanager
    def draft(self) -> Iterator[Draft]:
        """For looking objects up as SDC commands do. Its warnings name the running command."""
        self.workspace.follow_edits()
        mode = self.workspace.mode
        mode.draft.place, mode.draft.command = self.place or "stdin", self.command
        try:
            yield mode.draft
        finally:
            mode.pass_on_warnings()

    def objects(self, text: str, *kinds: ObjectKind) -> Objects:
        """Those of a list of handles and patterns. A pattern takes the first kind that it matches."""
        with self.draft() as draft:
            return draft.objects(text, *kinds)

    def one_object(self, text: str, *kinds: ObjectKind) -> tuple[ObjectKind, int]:
        if kinds != (ObjectKind.LIBRARY_CELL,):
            self.workspace.require_link()
        with self.draft() as draft:
            found = draft.objects(text, *kinds, quiet=True)
        if len(found) != 1:
            message = f"{quoted(text)} must name one {kinds[0].noun}, but names {len(found) or 'none'}"
            raise AtlasError(codes.UNKNOWN_NAME, message)
        ((kind, ids),) = found.ids.items()
        return kind, int(ids[0])

    def run_sdc(self, name: str, words: Sequence[str]) -> str:
        """An SDC command or query, by the evaluator that `--sdc` uses too."""
        try:
            if name not in _BEFORE_LINKING:
                self.workspace.require_link()
        except AtlasError as error:
            raise self._script_error(name, error) from None
        words = [word.replace(PORT_PIN, "port@") for word in words]
        try:
            return self.workspace.mode.run(self.place or "stdin", name, words)
        except AtlasError as error:
            raise ScriptError(error_text(error)) from None

    def include(self, path: Path, *, echo: bool = False, verbose: bool = False) -> None:
        """Run a file at the global level, command by command. It may be gzipped."""
        if len(self._includes) >= MAX_SOURCE_DEPTH:
            raise invalid(f"files are nested more than {MAX_SOURCE_DEPTH} deep", "does a file read itself?")
        name = label(path)
        text = script_text(name, read_input(path, MAX_BYTES))
        lines = (f"{line}\n" for line in re.split(r"\r\n?|\n", text.removesuffix("\n")))
        self._foresee(text)
        outer = self.tcl.call("info", "script")
        self._includes.append(name)
        try:
            self.tcl.call("info", "script", name)
            with self.tcl.signals_handled_by(python=False):
                for line, command in complete_commands(lines, self.tcl.is_complete):
                    self._includes[-1] = f"{name}:{line}"
                    if echo:
                        self.output.write(command)
                    if not self._run_piece(command, verbose):
                        break
        except ScriptError:
            self.tcl.call("info", "script", outer)
            raise
        finally:
            self._includes.pop()
        self.tcl.call("info", "script", outer)

    def _foresee(self, text: str) -> None:
        """Answer at once all of a file's queries for one exact name."""
        for query, found in groupby(foreseen(self.workspace.mode.draft, text), key=lambda each: each[0]):
            _, names, handles = zip(*found, strict=True)
            self.tcl.remember(query, names, handles)

    def _run_piece(self, command: str, verbose: bool) -> bool:
        """Whether the file goes on."""
        try:
            evaluation = self.tcl.evaluate(command)
        except ScriptError as failure:
            placed = self.placed(failure)
            if self.tcl.call("::atlas::continues_on_error") == "0":
                raise placed from None
            self.report_error(placed)
            return True
        if verbose and evaluation.result:
            self.print([evaluation.result])
        return not evaluation.has_returned

    def placed(self, failure: ScriptError) -> ScriptError:
        """One of Tcl's own errors, worded like ours: the word Error, the file and line, and the cause."""
        if failure.message.startswith("Error"):
            return failure
        sourced = re.search(r'\(file "(.*)" line (\d+)\)', failure.trace)
        place = f"{sourced[1]}:{sourced[2]}" if sourced else "".join(self._includes[-1:])
        return ScriptError(": ".join(filter(None, ["Error", place, failure.message])))

    def _dispatch(self, name: str, words: Sequence[str]) -> Value:
        try:
            if name in self._edits or name in _CHANGE_ANSWERS:
                self.tcl.forget()
            if name not in self._edits:
                self.workspace.follow_edits()
            if quick := self._quick.get(name):
                return quick(self, words)
            if command := self.commands.get(name):
                self.command = name
                with self.tcl.signals_handled_by(python=True):
                    result = self._run_redirected(command, words)
                return "" if result is None else result
        except AtlasError as error:
            raise self._script_error(name if name in self.commands else "", error) from None
        return self.run_sdc(name, words)

    def _run_redirected(self, command: Command, words: Sequence[str]) -> Value | None:
        """`> FILE` or `>> FILE` at the end, with or without the space, takes what the command prints."""
        words = [word.replace(PORT_PIN, "port@") for word in words]
        if len(words) >= 2 and words[-2] in (">", ">>"):
            words[-2:] = [words[-2] + words[-1]]
        if not (target := re.fullmatch(r"(>>?)(.+)", words[-1]) if words else None):
            return command.run(self, command.parse(words))
        call = command.parse(words[:-1])
        with self.output.redirected(report_file(self.path(target[2]), append=target[1] == ">>")):
            return command.run(self, call)

    def path(self, word: str) -> Path:
        """A file name as Tcl reads it, where `~` is the home folder."""
        if not word or "\0" in word:
            raise invalid(f"{word!r} is not a file name")
        return Path(self.tcl.call("file", "nativename", word) if word.startswith("~") else word)

    def _script_error(self, name: str, error: AtlasError) -> ScriptError:
        message = ": ".join(filter(None, [self.place, name, error.message]))
        return ScriptError(error_text(AtlasError(error.cause, message, error.hint)))
