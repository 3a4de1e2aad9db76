"""The estimated power of a design: of each instance, and its sums by kind of cell and by hierarchy."""

from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.arrays import Codes, Ints, Reals
from atlas_cli.core.timing.design.netlist.design import Design


class PowerGroup(IntEnum):
    SEQUENTIAL = 0
    COMBINATIONAL = 1
    CLOCK = 2
    MACRO = 3
    PAD = 4


class Power(NamedTuple):
    """In watts."""

    internal: float
    switching: float
    leakage: float
    total: float


class DesignPower:
    """`total`, `groups`, `instance`, `highest` and `warnings` are public."""

    def __init__(self, design: Design, parts: Reals, group: Codes, warnings: tuple[Notice, ...]) -> None:
        """`parts` is [instances, internal/switching/leakage] in watts, and `group` is by instance."""
        self._design, self._parts = design, parts
        self.warnings = warnings
        self.total = _powers([parts.sum(axis=0)])[0]
        sums = _powers(_sums(parts, group, len(PowerGroup)))
        self.groups = {each.name.lower(): sums[each] for each in PowerGroup}

    def instance(self, name: str) -> Power:
        """Of a leaf instance, or of all that is inside a hierarchical one."""
        if (leaf := self._design.instance_names.find(name)) >= 0:
            return _powers([self._parts[leaf]])[0]
        if (scope := self._design.hierarchy.scope_names.find(name)) > 0:
            return _powers([self._by_scope[scope]])[0]
        hint = "give the full path, with / between levels and no escapes"
        raise AtlasError(USAGE, f"{self._design.name} has no instance {name!r}", hint)

    def highest(self, count: int | None = None) -> dict[str, Power]:
        """The leaf instances that take the most, in falling order; with no count, all."""
        if count is not None and count < 0:
            raise AtlasError(USAGE, f"the count of instances is {count}, but must be at least 0")
        return self.of_leaves(np.argsort(-self._parts.sum(axis=1), kind="stable")[:count].astype(np.int32))

    def of_leaves(self, instances: Ints) -> dict[str, Power]:
        names = self._design.instance_names.take(instances).tolist()
        return dict(zip(names, _powers(self._parts[instances]), strict=True))

    def of_scopes(self, scopes: Ints) -> dict[str, Power]:
        names = self._design.hierarchy.scope_names.take(scopes).tolist()
        return dict(zip(names, _powers(self._by_scope[scopes]), strict=True))

    @cached_property
    def _by_scope(self) -> Reals:
        """Scopes are numbered depth first, so those inside one follow it."""
        names = self._design.hierarchy.scope_names.tolist()
        sums = _sums(self._parts, self._design.instance_scope, len(names))
        parents, above = [0], [0]
        for scope, name in enumerate(names[1:], 1):
            while above[-1] and not name.startswith(f"{names[above[-1]]}/"):
                above.pop()
            parents.append(above[-1])
            above.append(scope)
        for scope in range(len(names) - 1, 0, -1):
            sums[parents[scope]] += sums[scope]
        return sums


def _sums(parts: Reals, keys: Codes | Ints, count: int) -> Reals:
    return np.stack([np.bincount(keys, column, count) for column in parts.T], axis=1, dtype=np.float64)


def _powers(rows: Iterable[Reals]) -> list[Power]:
    return [Power(a, b, c, a + b + c) for a, b, c in np.asarray(rows).tolist()]
