"""How arrays and structs reach the native code: always by name."""

from functools import cache

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.schema import EMPTY_OPTIONALS

_STRUCTS = _native.describe_structs()  # by name: the size, and each field's name, format and offset


def native_arrays(problem: Problem) -> dict[str, Array]:
    """The problem's arrays by name. Native code refuses a missing name, so optional ones are there, empty."""
    return EMPTY_OPTIONALS | problem.arrays()


@cache
def struct_type(struct: str) -> np.dtype[np.void]:
    """A C++ struct that kernels/binding/structs.cpp describes, with its fields' own names and offsets."""
    size, fields = _STRUCTS[struct]
    names, formats, offsets = map(list, zip(*fields, strict=True))
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def field_order(struct: str) -> tuple[str, ...]:
    """The names of a struct's fields, which must all be of one size, in the order of their addresses."""
    size, fields = _STRUCTS[struct]
    by_offset = {offset: name for name, _, offset in fields}
    return tuple(by_offset[offset] for offset in range(0, size, size // len(fields)))
