"""Where an f32 run stays within max(1e-4 ns, 2e-5 |v|) of the f64 result, and what it says outside that."""

import numpy as np

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.arrays import Array
from atlas_cli.core.timing.problem import codes

_LARGEST_NS = 100.0
# Each level rounds an arrival by up to 2^-24 of itself. Past this many, that alone can add up to the bound.
_DEEPEST = int(2e-5 * 2**24)
_HINT = "use --precision f64, which is the default"


def require_in_range(name: str, array: Array) -> None:
    """A number too large for f32 would become infinite, and so pass for an absent one."""
    if (np.isfinite(array) & (np.abs(array) > np.finfo(np.float32).max)).any():
        raise AtlasError(codes.OVERFLOW, f"a value in {name} overflows single precision", _HINT)


def warnings(largest_ns: float, levels: int) -> tuple[Notice, ...]:
    causes = []
    if largest_ns > _LARGEST_NS:
        causes.append(f"values reach {largest_ns:.6g} ns, and it holds up to {_LARGEST_NS:g} ns")
    if levels > _DEEPEST:
        causes.append(f"rounding adds up over {levels:,} levels, and it is certain up to {_DEEPEST}")
    return tuple(
        codes.SINGLE_PRECISION.notice(f"f32 may exceed its error bound: {cause}", _HINT) for cause in causes
    )
