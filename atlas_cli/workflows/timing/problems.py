"""Problem files on disk."""

import mmap
import os
import stat
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from numpy.typing import ArrayLike

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.validation import validated
from atlas_cli.formats import problem_file
from atlas_cli.formats.npz import corrupt
from atlas_cli.formats.problem_file import ProblemFile
from atlas_cli.workflows.files import atomic_output, opened


def load_problem(path: Path) -> ProblemFile:
    """Map and validate a problem file."""
    with opened(path) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode):
            message = f"{path}: a problem is read in place, which a pipe or device does not allow"
            raise AtlasError(codes.UNREADABLE, message, "save it to a file first")
        if not status.st_size:
            raise corrupt(str(path), "the file is empty")
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return problem_file.read_problem(content, str(path))


def load_compiled(path: Path) -> CompiledDesign:
    loaded = load_problem(path)
    return CompiledDesign.from_arrays(loaded.problem, loaded.arrays, str(path))


def save_design(path: Path, compiled: CompiledDesign) -> None:
    save_problem(path, compiled.problem, compiled.design_arrays())


def save_problem(path: Path, problem: Problem, extra: Mapping[str, ArrayLike] | None = None) -> None:
    with atomic_output(path) as stream:
        problem_file.write_problem(stream, problem, extra or {})


def read_problem(path: str | os.PathLike[str]) -> Problem:
    """The validated problem in a `problem.npz`. Its arrays are its own, so the file may change afterwards."""
    return validated(replace(load_problem(Path(path)).problem))


def write_problem(path: str | os.PathLike[str], problem: Problem) -> None:
    """Validate a problem and save it, whole or not at all."""
    save_problem(Path(path), validated(problem))
