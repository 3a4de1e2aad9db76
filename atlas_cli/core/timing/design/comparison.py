"""Whether two sets of constraints say the same."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def same_constraints(first: Any, second: Any) -> bool:
    """Of two `Constraints` or their parts: field by field, places included. Unset (NaN) equals unset."""
    if first is second:
        return True
    if isinstance(first, np.ndarray | float) and isinstance(second, np.ndarray | float):
        return np.array_equal(first, second, equal_nan=True)
    if type(first) is not type(second):
        return False
    if is_dataclass(first):
        return all(same_constraints(getattr(first, f.name), getattr(second, f.name)) for f in fields(first))
    if isinstance(first, dict):
        return same_constraints(tuple(first.items()), tuple(second.items()))
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(same_constraints, first, second))
    return bool(first == second)
