"""From SDC files to the constraints of a design."""

import math
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from atlas_cli.core import codes as general
from atlas_cli.core.errors import MOST_COMBINED, AtlasError, Notice, combined
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc import codes, evaluator
from atlas_cli.core.timing.sdc.commands.context import VARIABLES
from atlas_cli.workflows.files import read_input
from atlas_cli.workflows.timing.design.netlists import label
from atlas_cli.workflows.timing.design.shared_files import SharedFiles
from atlas_cli.workflows.timing.design.tcl_process import (
    OutOfTimeError,
    TclProcess,
    TclStoppedError,
    tcl_process,
)

MAX_BYTES = 1 << 28  # of all the files together
MAX_SOURCE_DEPTH = 64
MAX_REPEATS = 10_000  # of refusals in loops, which an empty result may have made endless
MAX_MEMORY = 2 << 30
SECONDS_VARIABLE = "ATLAS_SDC_SECONDS"


def read_constraints(
    paths: Sequence[Path],
    design: Design,
    shared: SharedFiles | None = None,
    started: TclProcess | None = None,
) -> tuple[Constraints, tuple[Notice, ...]]:
    """Evaluate the files in order, in one interpreter: a new one, or an unused one that has `started`."""
    if not paths:
        return Constraints(), ()
    try:
        with (
            nullcontext(started) if started else tcl_process() as tcl,
            TemporaryDirectory(prefix="atlas-sdc-") as scratch,
        ):
            return _Reading(tcl, Path(scratch), design, shared or SharedFiles()).run(paths)
    except OSError as failure:
        message = f"cannot prepare the constraint files for Tcl: {failure}"
        raise AtlasError(general.UNWRITABLE, message, "set TMPDIR to a writable place with room") from failure


class _Reading:
    def __init__(self, tcl: TclProcess, scratch: Path, design: Design, shared: SharedFiles) -> None:
        self._shared = shared
        self._tcl = tcl
        self._scratch = scratch
        self._evaluator = evaluator.Evaluator(design, tcl.search, self._check_time)
        self._pin_count = design.pin_count
        self._copies: dict[Path, Path] = {}  # by the original
        self._waiting: Iterator[Path] = iter(())
        self._originals: dict[str, str] = {}  # by the copy's name
        self._refusals: dict[tuple[str, str], AtlasError] = {}  # by place and command
        self._repeats = 0
        self._bytes = 0
        self._open: list[tuple[Path, int]] = []  # the copies being sourced, and the last line seen of each
        self._place = ""
        self._started = time.monotonic(), time.thread_time()
        self._seconds = self._allowance()

    def run(self, paths: Sequence[Path]) -> tuple[Constraints, tuple[Notice, ...]]:
        self._place, self._waiting = label(paths[0]), iter(paths)
        order = {
            "queries": evaluator.QUERIES,
            "statements": evaluator.STATEMENTS,
            "parent": os.getpid(),
            "variables": [word for setting in VARIABLES.items() for word in setting],
        }
        try:
            self._tcl.send(order | {"paths": list(map(label, paths)), "memory": MAX_MEMORY})
            while self._serve() and len(self._refusals) < MOST_COMBINED:
                self._check_time()
        except AtlasError as error:
            if not self._refusals:
                raise
            self._refusals[self._place, ""] = error
        except OutOfTimeError:
            self._refusals[self._place, ""] = self._out_of_time()
        except TclStoppedError:
            message = f"{self._place}: Tcl stopped here or soon after, most likely at its limit on memory"
            hint = "look for a value that keeps growing"
            self._refusals[self._place, ""] = AtlasError(codes.EXHAUSTED, message, hint)
        if self._refusals:
            raise combined(list(self._refusals.values()))
        return self._evaluator.finish()

    def _serve(self) -> bool:
        """Handle one message; false after the last."""
        topic, copy, line, name, *words = self._tcl.receive()
        original = self._originals.get(copy.rpartition("/")[2])
        if original:
            self._place = original if line == "0" else f"{original}:{line}"
            if self._open and self._open[-1][0].name == copy.rpartition("/")[2] and line[:9].isdecimal():
                self._open[-1] = self._open[-1][0], int(line[:9])
        match topic:
            case "statement":
                self._attempt(name, lambda: self._evaluator.run(self._place, name, words))
            case "variable" if name in VARIABLES and self._open:
                self._place = self._where_set(name)
                self._attempt(name, lambda: self._evaluator.set_variable(self._place, name, "".join(words)))
            case "query":
                self._tcl.send(
                    ["result", self._attempt(name, lambda: self._evaluator.run(self._place, name, words))]
                )
            case "source":
                self._tcl.send(["result", self._enter(name)])
            case "sourced":
                del self._open[-1:]
            case "failed":
                raise AtlasError(codes.TCL_ERROR, f"{self._place}: {name[:500]}", _advice(name))
            case "forbidden":
                hint = "a constraint file cannot run programs, open files or sockets, or end the process"
                raise AtlasError(codes.FORBIDDEN, f"{self._place}: {name[:100]} is not allowed", hint)
        return topic != "done"

    def _where_set(self, variable: str) -> str:
        """Tcl keeps no line for a `set`, so this is the variable's first mention since the last command."""
        copy, last = self._open[-1]
        with copy.open(encoding="utf-8", newline="\n") as lines:
            found = (n for n, text in enumerate(lines, 1) if n >= last and variable in text.partition("#")[0])
            return f"{self._originals[copy.name]}:{next(found, last)}"

    def _attempt(self, name: str, command: Callable[[], str | None]) -> str:
        """A refused command gives an empty result, so that the file goes on to show its other faults."""
        try:
            return command() or ""
        except AtlasError as error:
            if error.cause not in (codes.UNSUPPORTED, codes.BAD_ARGUMENT):
                raise
            self._repeats += (self._place, name) in self._refusals
            if self._repeats > MAX_REPEATS:
                raise
            self._refusals.setdefault((self._place, name), error)
            return ""

    def _enter(self, name: str) -> str:
        """The path of the plain copy of a file that is about to be sourced."""
        depth = len(self._open) + 1
        if depth > MAX_SOURCE_DEPTH:
            message = f"{self._place}: source is nested more than {MAX_SOURCE_DEPTH} deep"
            raise AtlasError(codes.EXHAUSTED, message, "does a file source itself?")
        # Tcl knows a path as text, which the bytes of one that was given to Atlas need not be.
        path = next(self._waiting) if depth == 1 else Path(os.fsdecode(name.encode()))
        if path not in self._copies:
            if depth > 1 and not os.path.isfile(path):  # noqa: PTH113 (it is false for any bad name)
                hint = "a relative path starts at the working folder; try [file dirname [info script]]"
                raise AtlasError(general.UNREADABLE, f"{self._place}: source: {name} is not a file", hint)
            content = self._shared.read(("sdc", path), [], lambda: read_input(path, MAX_BYTES - self._bytes))
            self._bytes += len(content)
            copy = self._copies[path] = self._scratch / f"{len(self._copies)}.tcl"
            self._originals[copy.name] = name
            script = _as_script(name, content)
            copy.write_text(script, encoding="utf-8")
            self._seconds = self._allowance()
            self._tcl.send(["allow", self._seconds])
            self._tcl.send(["remember", self._evaluator.foresee(script)])
        if depth == 1:
            self._place = name
        self._open.append((self._copies[path], 1))
        return str(self._copies[path])

    def _allowance(self) -> int:
        """CPU seconds for either process, many times what honest files of this size need."""
        if chosen := os.environ.get(SECONDS_VARIABLE):
            if not re.fullmatch(r"[1-9][0-9]{0,6}", chosen):
                raise AtlasError(general.USAGE, f"{SECONDS_VARIABLE} must be a whole number of seconds")
            return int(chosen)
        return math.floor(10 + self._bytes / 1e5 + self._pin_count / 2e4)

    def _check_time(self) -> None:
        """The wall clock goes first because it is far cheaper to read."""
        wall, cpu = self._started
        if time.monotonic() - wall > self._seconds and time.thread_time() - cpu > self._seconds:
            raise OutOfTimeError

    def _out_of_time(self) -> AtlasError:
        message = (
            f"{self._place}: still running, here or soon after, at the limit of {self._seconds} CPU seconds"
        )
        return AtlasError(codes.EXHAUSTED, message, f"look for an endless loop, or raise {SECONDS_VARIABLE}")


def _as_script(name: str, content: bytes | bytearray) -> str:
    """The text with its lines kept, in which `info script` is the file's own name."""
    escaped = "".join(f"\\u{ord(mark):04x}" if mark.isascii() else mark for mark in name)
    return f"info script {escaped};{script_text(name, content)}"


def script_text(name: str, content: bytes | bytearray) -> str:
    # Tcl would stop quietly at a Ctrl-Z, and does not take a backslash followed by blanks to continue a line.
    text = content.decode("utf-8-sig", errors="replace").replace("\x1a", " ")
    text = (
        re.sub(r"(?m)^(?![ \t]*#)(.*\\)[ \t]+(?=\r?$)", r"\1", text) if re.search(r"\\[ \t]", text) else text
    )
    if "\0" in text:
        raise AtlasError(codes.TCL_ERROR, f"{name}: not a text file", "save it as UTF-8, not UTF-16")
    return text


def _advice(tcl_message: str) -> str | None:
    variable = re.search(r'can\'t read "(?:::)?env\((\w+)\)"', tcl_message)
    return f"set {variable[1]} in the environment" if variable else None
