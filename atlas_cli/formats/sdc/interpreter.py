"""The child process that evaluates constraint files. It is run by path and imports nothing of Atlas.

It knows no design. Each SDC command goes to the parent as a line of JSON, `[topic, file, line, name,
*words]`, and the parent answers the topics "query" and "source". A refusal stays on the parent's side,
so no `catch` in a constraint file can hide it.
"""

import json
import os
import resource
import signal
import sys
import threading
import time
import tkinter
from contextlib import suppress

TYPE_CHECKING = False  # importing `typing` or `pathlib` would add a quarter to this process's start
if TYPE_CHECKING:
    from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False)
_WALL_PER_CPU_SECOND = 20  # room for a busy machine
_PARENT_POLL_SECONDS = 0.1


def send(*message: object) -> None:
    # A Tcl string may hold a lone surrogate, which no name does.
    sys.stdout.buffer.write(_ENCODER.encode(message).encode(errors="replace") + b"\n")
    sys.stdout.buffer.flush()


def receive() -> "Any":
    line = sys.stdin.readline()
    if not line:
        os._exit(0)
    return json.loads(line)


def cap(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    with suppress(ValueError):  # macOS does not let a process cap its address space
        resource.setrlimit(limit, (value if hard == resource.RLIM_INFINITY else min(value, hard), hard))


def end_with_parent(parent: int) -> None:
    """A parent that is killed cannot end this process, and a busy Tcl would not notice the closed pipe."""
    while os.getppid() == parent:
        time.sleep(_PARENT_POLL_SECONDS)
    os._exit(0)


class Bridge:
    """The commands that `sandbox.tcl` calls."""

    def __init__(self, tcl: "Any") -> None:
        self._tcl = tcl

    def tell(self, *words: str) -> str:
        send(*words)
        return ""

    def ask(self, *words: str) -> str:
        send(*words)
        while True:
            match receive():
                case ["search", expression, ignore_case, names]:
                    send(*self._search(expression, ignore_case, names))
                case ["allow", seconds]:
                    cap(resource.RLIMIT_CPU, seconds)
                    signal.alarm(seconds * _WALL_PER_CPU_SECOND)
                case ["remember", answers]:
                    self._tcl.call("sdc", "eval", ("::atlas::remember", tuple(answers)))
                case ["result", result]:
                    return str(result)

    def _search(self, expression: str, ignore_case: bool, names: list[str]) -> list[str]:
        options = ["-all", "-regexp", *["-nocase"] * ignore_case]
        try:
            return ["found", self._tcl.call("lsearch", *options, tuple(names), expression)]
        except tkinter.TclError as failure:
            return ["failed", str(failure)]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    tkinter.wantobjects = 0
    # Python runs with -I, under which tkinter reads no ~/.Tk.py or other profile.
    tcl = tkinter.Tcl().tk
    bridge = Bridge(tcl)
    tcl.createcommand("tell", bridge.tell)
    tcl.createcommand("ask", bridge.ask)
    with open(__file__.removesuffix("interpreter.py") + "sandbox.tcl", encoding="utf-8") as sandbox:  # noqa: PTH123
        tcl.eval(sandbox.read())

    order = receive()
    threading.Thread(target=end_with_parent, args=[order["parent"]], daemon=True).start()
    cap(resource.RLIMIT_AS, order["memory"])
    # Nothing in the safe interpreter can write a file or start a program; these hold if Tcl has a flaw.
    for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE, resource.RLIMIT_NPROC):
        cap(limit, 0)
    tcl.call("evaluate", *(tuple(order[key]) for key in ("queries", "statements", "variables", "paths")))


if __name__ == "__main__":
    main()
