"""Measuring a whole process: its wall time, and its peak memory with that of its children."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_SAMPLE_SECONDS = 0.02


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_bytes: int
    status: int
    stdout: str
    stderr: str


def measure(command, *, cwd=None, address_space=None, cpu_seconds=None):
    """Run a command under optional caps. The caller must stay small: a child starts with its peak."""

    def cap():
        for limit, value in ((resource.RLIMIT_AS, address_space), (resource.RLIMIT_CPU, cpu_seconds)):
            if value:
                resource.setrlimit(limit, (value, value))

    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            preexec_fn=cap,
        )
        ended, samples = threading.Event(), []
        watcher = threading.Thread(target=_watch, args=(process.pid, ended, samples), daemon=True)
        watcher.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        ended.set()
        watcher.join()
        stdout.seek(0)
        stderr.seek(0)
        # The kernel keeps the exact peak of the largest process; only sampling sees the sum of several.
        peak = max([usage.ru_maxrss * 1024, *samples])
        return Measured(seconds, peak, process.returncode, stdout.read(), stderr.read())


def in_turns(commands, rounds):
    """Print and return the median seconds and the peak bytes of named commands, from runs that take turns."""
    turns = [[measure(command) for command in commands.values()] for _ in range(rounds)]
    figures = []
    for name, runs in zip(commands, zip(*turns, strict=True), strict=True):
        if failed := next((run for run in runs if run.status), None):
            sys.exit(f"{name} failed with status {failed.status}:\n{failed.stderr}")
        seconds, peak = statistics.median(run.seconds for run in runs), max(run.peak_bytes for run in runs)
        print(f"  {name:<30}{seconds:>7.2f} s{peak / 1e6:>7.0f} MB")
        figures.append((seconds, peak))
    return figures


def print_targets(targets):
    """`targets` maps the words of each to whether it was met."""
    for target, met in targets.items():
        print(f"  {'met' if met else 'MISSED':<8}{target}")


def _watch(pid, ended, samples):
    while not ended.wait(_SAMPLE_SECONDS):
        samples.append(_resident_bytes(pid))


def _resident_bytes(root):
    pages, pending = 0, [root]
    while pending:
        folder = Path(f"/proc/{pending.pop()}")
        with suppress(OSError):  # it has just ended
            pages += int((folder / "statm").read_text().split()[1])
            pending += [pid for path in folder.glob("task/*/children") for pid in path.read_text().split()]
    return pages * resource.getpagesize()
