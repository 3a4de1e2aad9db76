"""The table of instructions. A rule's pattern must match the whole opcode, modifiers and all."""

import re
from functools import cache

from tests.standin.ptx.frame import c_type
from tests.standin.ptx.syntax import UnsupportedError

INTEGER = r"([su](?:16|32|64))"
BITS = r"(b(?:16|32|64))"
FLOAT = r"(f32|f64)"
ANY = r"([bsu](?:8|16|32|64)|f32|f64)"

_rules = []


def rule(pattern):
    """Registers `function(frame, instruction, *groups of the pattern)`, which returns C++ statements."""

    def register(function):
        _rules.append((re.compile(pattern), function))
        return function

    return register


def formula(pattern, expression, *, result=None, sources=()):
    """Registers an instruction that is one C++ expression in {a}, {b}, {c} and {d}, its sources.

    The pattern's one group is the type {T}, of {N} bits. The result and the sources are of that type too,
    unless `result` or an entry of `sources` names another. "wide" is the type of twice the width.
    """

    def translate(frame, instruction, type_):
        def named(other):
            return f"{type_[0]}{2 * int(type_[1:])}" if other == "wide" else other or type_

        target, *operands = instruction.operands
        types = [*sources, *[None] * len(operands)]
        values = {n: frame.read(o, named(t)) for n, o, t in zip("abcd", operands, types, strict=False)}
        return frame.write(target, named(result), expression.format(T=c_type(type_), N=type_[1:], **values))

    rule(pattern)(translate)


@cache
def find_rule(opcode):
    for pattern, function in _rules:
        if match := pattern.fullmatch(opcode):
            return function, match.groups()
    raise UnsupportedError(f"the instruction {opcode}")
