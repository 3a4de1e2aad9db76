"""`-filter` expressions: comparisons of properties, joined by `&&`, `||`, `!` and parentheses."""

import operator
import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.sdc.draft import Draft
from atlas_cli.core.timing.sdc.objects import ObjectKind, Objects
from atlas_cli.core.timing.sdc.queries.properties import DIRECTIONS, OF_CELL, PropertyValues, Value, column
from atlas_cli.core.timing.sdc.words import invalid, number, quoted, unescaped, wildcard

MAX_TERMS = 1000
_TOKEN = re.compile(
    r"""\s*+(?:(?P<mark>&&|\|\||[()!]|(?i:and|or|not)\b)
    |@?(?P<property>\w++)(?:\s*+(?P<relation>==|!=|=~|!~|<=|>=|<|>)\s*+
        (?P<operand>"[^"]*+"|\{[^}]*+\}|[^\s()&|]++))?)""",
    re.VERBOSE,
)
_MARKS = {"and": "&&", "or": "||", "not": "!"}
_BINDING = {"(": 0, "||": 1, "&&": 2, "!": 3}
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DIRECTION_WORDS = {"in": "input", "out": "output", "inout": "bidirect"}
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


@frozen
class _Comparison:
    name: str
    relation: str
    operand: str

    def test(self, sample: Value) -> Callable[[Value], object]:
        """The test for values of the type of `sample`; a negated relation is the caller's to invert."""
        if isinstance(sample, bool):
            if self.operand.lower() not in _TRUTH or self.relation in _ORDERINGS:
                raise invalid(f"{self.name} is true or false, not {self.relation} {quoted(self.operand)}")
            return lambda value: value == _TRUTH[self.operand.lower()]
        if isinstance(sample, float):
            bound = number(self.operand, self.name)
            compare = _ORDERINGS.get(self.relation, np.isclose)
            return lambda value: compare(float(value), bound)
        if self.relation in _ORDERINGS:
            raise invalid(f"{self.name} is not a number, so {self.relation} does not apply")
        text = _DIRECTION_WORDS.get(self.operand, self.operand) if self.name in DIRECTIONS else self.operand
        matches = wildcard(text) if "~" in self.relation else text.__eq__
        return lambda value: matches(str(value))


def filtered(draft: Draft, objects: Objects, expression: str) -> Objects:
    steps, design = _postfix(expression), draft.design
    asks_only_of_cells = all(step.name in OF_CELL for step in steps if isinstance(step, _Comparison))
    kept: dict[ObjectKind, Ints] = {}
    for kind, ids in objects.ids.items():
        if kind == ObjectKind.INSTANCE and asks_only_of_cells:
            # An edit need not run the files again unless this expression tells its cells apart.
            draft.cell_filters[expression] = None
            kept[kind] = ids[cells_passing(design.cells, expression)[design.instance_cell[ids]]]
        else:
            kept[kind] = ids[_passes(steps, partial(column, draft, kind, ids))]
    return Objects(kept)


def cells_passing(cells: Sequence[Cell], expression: str) -> Flags:
    """For a filter whose properties are all those of a library cell."""
    return _passes(_postfix(expression), lambda name: PropertyValues.of([*map(OF_CELL[name], cells)]))


def _postfix(expression: str) -> list[_Comparison | str]:
    malformed = invalid(f"cannot read the filter {quoted(expression)}", "write it as in: ref_name =~ DFF*")
    steps: list[_Comparison | str] = []
    waiting = ["("]
    text, at, wants_operand = f"{expression})", 0, True
    while waiting:
        token = _TOKEN.match(text, at)
        if not token or len(steps) + len(waiting) > MAX_TERMS:
            raise malformed
        at, mark = token.end(), _MARKS.get((token["mark"] or "").lower(), token["mark"])
        if wants_operand != (mark in (None, "(", "!")):
            raise malformed
        wants_operand = mark not in (None, ")")
        if mark is None:
            operand = unescaped((token["operand"] or "true").strip('"{}'))
            steps.append(_Comparison(token["property"], token["relation"] or "==", operand))
        elif mark in ("(", "!"):
            waiting.append(mark)
        else:
            while _BINDING[waiting[-1]] >= _BINDING.get(mark, 1):
                steps.append(waiting.pop())
            waiting = waiting[:-1] if mark == ")" else [*waiting, mark]
    if at < len(text):
        raise malformed
    return steps


def _passes(steps: list[_Comparison | str], values_of: Callable[[str], PropertyValues]) -> Flags:
    stack: list[Flags] = []
    for step in steps:
        if isinstance(step, _Comparison):
            found = values_of(step.name)
            passes = np.array(list(map(bool, map(step.test(found.values[0]), found.values))), np.bool_)
            stack.append(passes[found.rows] ^ step.relation.startswith("!"))
        elif step == "!":
            stack.append(~stack.pop())
        else:
            stack.append((operator.and_ if step == "&&" else operator.or_)(stack.pop(), stack.pop()))
    return stack[0]
