"""Liberty's boolean expressions."""

import re
from collections.abc import Iterator
from functools import lru_cache

from atlas_cli.core.timing.design.liberty.logic import Function, Operator

_TOKEN = re.compile(r"""\\"([^"]+?)\\"|([^\s()!'^&*|+~"]+)|(&&|\|\||\S)""")
_BINARY = {"|": Operator.OR, "+": Operator.OR, "&": Operator.AND, "*": Operator.AND, "^": Operator.XOR}
_CONSTANTS = {"0": Operator.FALSE, "1": Operator.TRUE}
# Unlike in C and Verilog, exclusive or binds tighter than and. None is an open parenthesis.
_BINDING = {None: 0, Operator.OR: 1, Operator.AND: 2, Operator.XOR: 3, Operator.NOT: 4}


@lru_cache(maxsize=4096)
def parse_function(text: str) -> Function:
    """Raises ValueError, saying why, for text that is not an expression."""
    variables: dict[str, int] = {}
    steps: list[int] = []
    waiting: list[Operator | None] = []

    def release(binding: int) -> None:
        while waiting and (operator := waiting[-1]) is not None and _BINDING[operator] >= binding:
            steps.append(operator)
            waiting.pop()

    for name, mark in _checked_tokens(text):
        if name:
            steps.append(_CONSTANTS.get(name) or variables.setdefault(name, len(variables)))
        elif mark in "(!~":
            waiting.append(None if mark == "(" else Operator.NOT)
        elif mark == "'":
            steps.append(Operator.NOT)
        elif mark == ")":
            release(0)
            waiting.pop()
        else:
            release(_BINDING[_BINARY[mark]])
            waiting.append(_BINARY[mark])
    release(0)
    return Function(tuple(variables), tuple(map(int, steps)))


def _checked_tokens(text: str) -> Iterator[tuple[str, str]]:
    """Names and marks in a well-formed order, with the `and` that a space stands for written out."""
    depth, after_operand = 0, False
    for quoted, plain, marks in _TOKEN.findall(text):
        name, mark = quoted or plain, marks[:1]
        if name or mark in "(!~":
            if after_operand:
                yield "", "&"
        elif not after_operand or mark == '"' or (mark == ")" and depth == 0):
            raise ValueError(f"{mark!r} is out of place")
        depth += (mark == "(") - (mark == ")")
        after_operand = bool(name) or mark in ")'"
        yield name, mark
    if depth or not after_operand:
        raise ValueError("it ends too soon")
