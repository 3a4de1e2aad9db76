"""The boolean functions of cells as binary decision diagrams, packed for kernels/exports/functions.hpp."""

from collections.abc import Collection
from functools import cache, lru_cache

from atlas_cli import _native
from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import Cell
from atlas_cli.core.timing.design.liberty.logic import Function, Operator
from atlas_cli.core.timing.lowering.numbering import Numbered, ids
from atlas_cli.core.timing.spans import offsets_of

MOST_VARIABLES, MOST_DECISIONS = 256, 100_000
# The kernel's first three values. They are also the numbers of the first three functions.
NEVER, ALWAYS, HALF_THE_TIME = range(3)

_Decision = tuple[int, int, int]  # a variable, and the nodes to go on with if it is 0 and if it is 1
_Diagram = tuple[int, tuple[_Decision, ...]]  # the root, and the nodes from 3 on, each after those it names
_Inputs = tuple[tuple[int, int], ...]  # pins, each with the function that is true while that pin decides


class Functions:
    """Numbers the functions of cells. Those that differ only in their names share a number."""

    def __init__(self) -> None:
        constants = (((value, ()), ()) for value in (NEVER, ALWAYS, HALF_THE_TIME))
        self._all: Numbered[tuple[_Diagram, _Inputs]] = Numbered(*constants)
        self._known: dict[tuple[tuple[int, ...], tuple[int | None, ...], int | None], int] = {}

    def condition(self, cell: Cell, function: Function) -> int:
        """For its probability alone. A variable that is not a pin of the cell counts as 0."""
        return self._number(cell, function, None)

    def sensitivity(self, cell: Cell, function: Function, name: str) -> int:
        """The condition under which a change of this variable changes the function."""
        return self._number(cell, function, function.variables.index(name))

    def signal(self, cell: Cell, function: Function, steady: Collection[str] = ()) -> int:
        """For its transition density too, to which the variables in `steady` add nothing."""
        names = (name for name in function.variables if name in cell.pin_index and name not in steady)
        inputs = tuple((cell.pin_index[name], self.sensitivity(cell, function, name)) for name in names)
        return self._all.number((self._all[self.condition(cell, function)][0], inputs))

    def packed(self) -> _native.Functions:
        diagrams, inputs = zip(*self._all, strict=True)
        return _native.Functions(
            ids([root for root, _ in diagrams]),
            offsets_of(ids([len(decisions) for _, decisions in diagrams])),
            ids([decision for _, decisions in diagrams for decision in decisions]).ravel(),
            offsets_of(ids([*map(len, inputs)])),
            ids([pair for pairs in inputs for pair in pairs]).ravel(),
        )

    def _number(self, cell: Cell, function: Function, flipped: int | None) -> int:
        pins = tuple(map(cell.pin_index.get, function.variables))
        key = function.steps, pins, flipped
        if key not in self._known:
            try:
                root, decisions = _diagram(function.steps, tuple(pin is not None for pin in pins), flipped)
            except OverflowError as limit:
                message = f"{cell.file}:{cell.line}: a function of cell {cell.name} has more than {limit}"
                raise AtlasError(OVERSIZED, message, "split the function, or leave it out") from None
            by_pin = tuple((pins[variable] or 0, low, high) for variable, low, high in decisions)
            self._known[key] = self._all.number(((root, by_pin), ()))
        return self._known[key]


@lru_cache(maxsize=4096)
def _diagram(steps: tuple[int, ...], is_free: tuple[bool, ...], flipped: int | None) -> _Diagram:
    """Of the function, or with `flipped` of its boolean difference in that variable."""
    if len(is_free) > MOST_VARIABLES:
        raise OverflowError(f"the limit of {MOST_VARIABLES} variables")
    nodes = _Nodes()
    leaves = [nodes.make(variable, NEVER, ALWAYS) if free else NEVER for variable, free in enumerate(is_free)]
    if flipped is None:
        return nodes.under(nodes.evaluate(steps, leaves))
    before, after = (
        nodes.evaluate(steps, [*leaves[:flipped], value, *leaves[flipped + 1 :]]) for value in (NEVER, ALWAYS)
    )
    return nodes.under(nodes.choose(before, nodes.choose(after, NEVER, ALWAYS), after))


class _Nodes:
    """A reduced diagram whose variables are in increasing order from the root."""

    def __init__(self) -> None:
        self._all = Numbered[_Decision](*((MOST_VARIABLES, value, value) for value in range(3)))
        self.choose = cache(self._choose)

    def make(self, variable: int, low: int, high: int) -> int:
        return low if low == high else self._all.number((variable, low, high))

    def evaluate(self, steps: tuple[int, ...], leaves: list[int]) -> int:
        stack: list[int] = []
        for step in steps:
            if step >= Operator.TRUE:
                stack.append(leaves[step] if step >= 0 else ALWAYS if step == Operator.TRUE else NEVER)
            elif step == Operator.NOT:
                stack.append(self.choose(stack.pop(), NEVER, ALWAYS))
            elif step == Operator.AND:
                stack.append(self.choose(stack.pop(), stack.pop(), NEVER))
            elif step == Operator.OR:
                stack.append(self.choose(stack.pop(), ALWAYS, stack.pop()))
            else:
                right, left = stack.pop(), stack.pop()
                stack.append(self.choose(left, self.choose(right, NEVER, ALWAYS), right))
        return stack[0]

    def under(self, root: int) -> _Diagram:
        """Without the nodes that only served on the way to `root`."""
        kept = Numbered[_Decision](*(self._all[value] for value in range(3)))

        @cache
        def keep(node: int) -> int:
            variable, low, high = self._all[node]
            return node if low == high else kept.number((variable, keep(low), keep(high)))

        return keep(root), tuple(kept)[3:]

    def _choose(self, test: int, if_true: int, if_false: int) -> int:
        if test in (NEVER, ALWAYS) or if_true == if_false:
            return if_true if test == ALWAYS else if_false
        if self.choose.cache_info().currsize > MOST_DECISIONS:
            raise OverflowError(f"the limit of {MOST_DECISIONS:,} decisions")
        nodes = test, if_true, if_false
        first = min(self._all[node][0] for node in nodes)
        lows, highs = zip(
            *(self._all[node][1:] if self._all[node][0] == first else (node, node) for node in nodes),
            strict=True,
        )
        return self.make(first, self.choose(*lows), self.choose(*highs))
