"""Boolean functions of a cell's pins, and what constants on some pins make of them."""

from collections.abc import Mapping
from enum import IntEnum, StrEnum
from functools import cache, lru_cache

from atlas_cli.core.frozen import frozen

# Unknown variables are tried in every combination, one per bit of an integer. Those past this
# count stay unknown instead, which can only make an answer more cautious.
_ENUMERATED = 14


class Sense(StrEnum):
    """Which way an output may move when an input rises."""

    POSITIVE = "positive_unate"
    NEGATIVE = "negative_unate"
    NON_UNATE = "non_unate"


class Operator(IntEnum):
    """The steps of a `Function` that are not variables."""

    FALSE = -1
    TRUE = -2
    NOT = -3
    AND = -4
    OR = -5
    XOR = -6


@frozen
class Function:
    """A boolean expression. Its variables are pin names, or the state variables of a register."""

    variables: tuple[str, ...]
    steps: tuple[int, ...]  # postfix: an index into `variables`, or an Operator

    def value(self, constants: Mapping[str, bool]) -> bool | None:
        """The value that `constants` force, or None if it still depends on another variable."""
        may_be_false, may_be_true = self._outcomes(constants)
        return None if may_be_false and may_be_true else bool(may_be_true)

    def sense(self, variable: str, constants: Mapping[str, bool]) -> Sense | None:
        """How the function follows `variable` under `constants`; None if it does not depend on it."""
        if variable not in self.variables:
            return None
        false_before, true_before = self._outcomes({**constants, variable: False})
        false_after, true_after = self._outcomes({**constants, variable: True})
        rises, falls = false_before & true_after, true_before & false_after
        if rises and falls:
            return Sense.NON_UNATE
        return Sense.POSITIVE if rises else Sense.NEGATIVE if falls else None

    def _outcomes(self, constants: Mapping[str, bool]) -> tuple[int, int]:
        return _outcomes(self.variables, self.steps, tuple(map(constants.get, self.variables)))


@lru_cache(maxsize=4096)  # the cells of a library share few conditions
def _outcomes(
    variables: tuple[str, ...], steps: tuple[int, ...], values: tuple[bool | None, ...]
) -> tuple[int, int]:
    """The combinations of unknown variables in which the function may be false, and may be true."""
    constants = {name: value for name, value in zip(variables, values, strict=True) if value is not None}
    unknown = [name for name in variables if name not in constants][:_ENUMERATED]
    every, columns = _truth_columns(len(unknown))
    known = {name: (every ^ column, column) for name, column in zip(unknown, columns, strict=True)}
    known |= {name: (0, every) if value else (every, 0) for name, value in constants.items()}
    stack: list[tuple[int, int]] = []
    for step in steps:
        if step >= 0:
            stack.append(known.get(variables[step], (every, every)))
        elif step >= Operator.TRUE:
            stack.append((0, every) if step == Operator.TRUE else (every, 0))
        elif step == Operator.NOT:
            stack.append(stack.pop()[::-1])
        else:
            stack.append(_combine(step, stack.pop(), stack.pop()))
    return stack[0]


def _combine(operator: int, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    (left_false, left_true), (right_false, right_true) = left, right
    if operator == Operator.AND:
        return left_false | right_false, left_true & right_true
    if operator == Operator.OR:
        return left_false & right_false, left_true | right_true
    same = (left_false & right_false) | (left_true & right_true)
    return same, (left_false & right_true) | (left_true & right_false)


@cache
def _truth_columns(count: int) -> tuple[int, tuple[int, ...]]:
    """A bit for each row of a truth table over `count` variables, and the rows in which each is true."""
    every = (1 << (1 << count)) - 1
    return every, tuple(every // ((1 << (1 << index)) + 1) for index in range(count))
