"""Whether two sets of constraints say the same."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from atlas_cli.core.timing.design.constraints import Constraints


def same_constraints(first: Constraints, second: Constraints) -> bool:
    """Field by field, places included. Two values that are both unset (NaN) are the same."""
    return _same(first, second)


def _same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        return np.array_equal(first, second, equal_nan=True)
    if type(first) is not type(second):
        return False
    if is_dataclass(first):
        return all(_same(getattr(first, field.name), getattr(second, field.name)) for field in fields(first))
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    return bool(first == second)
