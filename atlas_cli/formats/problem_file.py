"""`problem.npz` and `result.npz`."""

from collections.abc import Mapping
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.validation import validated_arrays
from atlas_cli.core.timing.problem.values import Values
from atlas_cli.formats.npz import NpzArrays, Opener, corrupt, write_arrays

FORMAT = 1


@frozen(eq=False)
class ProblemFile:
    problem: Problem  # validated
    arrays: NpzArrays  # everything in the file, the importer's own arrays included


def parse_problem(opener: Opener, label: str, left_out: tuple[str, ...] = ()) -> ProblemFile:
    arrays = NpzArrays(opener, label, left_out)
    _check_format(arrays, label)
    try:
        return ProblemFile(validated_arrays(arrays, arrays.header), arrays)
    except AtlasError as error:
        if error.cause is not codes.INVALID_PROBLEM:
            raise
        raise corrupt(label, error.message) from error


def _check_format(arrays: NpzArrays, label: str) -> None:
    if "format" not in arrays:
        raise corrupt(label, "the array format is missing, so this is not a timing problem")
    header = arrays.header("format")
    if header.shape or header.dtype.kind not in "iu":
        raise corrupt(label, "format must be an integer scalar")
    version = int(arrays["format"])
    if version != FORMAT:
        hint = "upgrade Atlas" if version > FORMAT else f"write format = {FORMAT}"
        message = f"{label}: format is {version}, but this version of Atlas reads format {FORMAT}"
        raise AtlasError(codes.CORRUPT_FILE, message, hint)


def write_problem(stream: BinaryIO, problem: Problem, extra: Mapping[str, ArrayLike]) -> None:
    write_arrays(stream, {"format": np.int32(FORMAT), **problem.arrays(), **extra})


def write_result(stream: BinaryIO, values: Values) -> None:
    names = ("slew", "row_node", "row_tag", "arrival", "from_node", "from_transition")
    write_arrays(stream, {name: getattr(values, name) for name in names})
