"""The native evaluation of checks, over one propagation's values."""

from typing import Protocol

import numpy as np

from atlas_cli import _native
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.problem.native import native_arrays
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values


class ValueSource(Protocol):
    """A session that has propagated."""

    @property
    def view_is_free(self) -> bool: ...

    def read(self, nodes: Ints) -> Values: ...

    def view(self) -> Values: ...


def open_checker(signoff: Signoff, problem: Problem, values: Values) -> _native.Checker:
    """`problem` must hold the loads and classes that gave `values`, patches included."""
    arrays = native_arrays(problem) | vars(signoff.layout)
    arrays |= {"endpoint_pin": signoff.endpoint_pin, "endpoint_node": signoff.endpoint_node}
    for prefix, record in ("check", signoff.checks), ("relation", signoff.relations), ("value", values):
        arrays |= {f"{prefix}_{name}": array for name, array in vars(record).items()}
    return _native.Checker(arrays)


def checker_for_slacks(signoff: Signoff, problem: Problem, source: ValueSource) -> _native.Checker:
    """Reads only the nodes that checks touch, unless CRPR must be traced through the others."""
    if source.view_is_free:
        return open_checker(signoff, problem, source.view())
    touched = np.zeros(problem.graph.node_count + 1, np.bool_)  # the last stands for no node
    touched[signoff.endpoint_node] = True
    touched[signoff.checks.capture_node] = True
    checker = open_checker(signoff, problem, source.read(np.flatnonzero(touched[:-1]).astype(np.int32)))
    return open_checker(signoff, problem, source.view()) if checker.has_pessimism() else checker
