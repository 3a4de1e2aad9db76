"""Problem files on disk."""

import os
import stat
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis import details
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.validation import validated
from atlas_cli.formats import problem_file
from atlas_cli.formats.npz import corrupt
from atlas_cli.formats.problem_file import ProblemFile
from atlas_cli.workflows.files import atomic_output, opened


def load_problem(path: Path, left_out: tuple[str, ...] = ()) -> ProblemFile:
    """Read and validate a problem file, without the arrays whose names begin with one of `left_out`."""
    with FileStamps([path]), opened(path) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            message = f"{path}: a problem must be a regular file, not a pipe or device"
            raise AtlasError(codes.UNREADABLE, message, "save it to a file first")
        if not status.st_size:
            raise corrupt(str(path), "the file is empty")
        return problem_file.parse_problem(partial(opened, path), str(path), left_out)


class FileStamps:
    """The size and time of problem files at the start of a job, which tell whether one has been replaced."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._stamps = {path: _stamp(path) for path in paths}

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        """A change also explains any error that the job met. It does not replace Ctrl-C or a signal."""
        if failure is None or isinstance(failure, Exception):
            self.require_unchanged()

    def require_unchanged(self) -> None:
        """A verdict must not pass for that of other contents under the same name."""
        for path, stamp in self._stamps.items():
            if _stamp(path) not in (stamp, None):
                hint = "run again, and give each job its own problem file"
                raise AtlasError(codes.CHANGED, f"{path}: the file was changed during the run", hint)


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def load_compiled(path: Path, *, with_details: bool = True) -> CompiledDesign:
    """The details are a third of the file, and no slack or design rule depends on them."""
    loaded = load_problem(path, () if with_details else (details.PREFIX,))
    return CompiledDesign.from_arrays(loaded.problem, loaded.arrays, str(path))


def save_design(path: Path, compiled: CompiledDesign) -> None:
    with atomic_output(path) as stream:
        problem_file.write_problem(stream, compiled.problem, compiled.design_arrays())


def read_problem(path: str | os.PathLike[str]) -> Problem:
    """The validated problem in a `problem.npz`. Its arrays are its own, so the file may change afterwards."""
    return validated(replace(load_problem(Path(path)).problem))


def write_problem(path: str | os.PathLike[str], problem: Problem) -> None:
    """Validate a problem and save it, whole or not at all."""
    save_design(Path(path), CompiledDesign(validated(problem)))
