"""Delay calculation with RC wires, for a whole problem or for the cone of an edit.

A driver's slew is that of a modelled waveform, which no table gives. So in a problem with RC wires the cell
arcs give no slews, and each node that they enter has its slew as a start row. The calculator finds those
slews, each driver's effective capacitance, and the delay and slew degradation of each wire arc.
"""

from dataclasses import replace
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Thresholds
from atlas_cli.core.timing.lowering.wires.nets import RoutedNets, flat
from atlas_cli.core.timing.problem.native import native_arrays
from atlas_cli.core.timing.problem.record import NO_SLEW, LutBank, Problem

# The steps allowed for resistor meshes, and for nets that are solved once for each of several drivers.
_WORK, _WORK_PER_RESISTOR = 30_000_000, 50


class Role(IntEnum):
    """What a node of the problem is to the wire of its net."""

    NONE = 0
    DRIVER = 1  # a cell's output
    IDEAL_PORT = 2  # an input port with no driving cell
    DRIVEN_PORT = 3  # one with a driving cell, whose delay is on the arc to the relay after it
    RELAY = 4  # wires leave from it for the drivers before it: after a driven port, or where several meet
    SINK = 5


@frozen(eq=False)
class Annotation:
    """What ties the N nodes and A arcs of a problem to the wires. Calculators use the arrays in place."""

    nets: RoutedNets
    node_role: Codes  # [N]
    node_pin: Ints  # [N] of a driver or a sink
    node_thresholds: Ints  # [N] of a driver, in `thresholds`
    thresholds: tuple[Thresholds, ...]
    arc_derate: Ints  # [A] in `derate_factors`: that of a wire, or the one in a cell arc's delay tables
    derate_factors: Reals  # [., 2, 2]
    given_node: Ints  # the start rows that the problem would have with ideal wires
    given_slew: Reals
    slew: Reals  # [N, 2, 2] as a propagation will find them


class TooDenseError(Exception):
    """The net `args[0]` is past the limit on work."""


class DelayCalculator:
    """It reads the problem's graph and writes its loads and wire records, all in place.

    `bank` has the library's slew tables, which the problem's own has lost.
    """

    def __init__(self, problem: Problem, bank: LutBank, annotation: Annotation) -> None:
        assert problem.graph.wires
        self._problem, self._annotation = problem, annotation
        self._arrays = self._arrays_with(bank)
        limit = _WORK + _WORK_PER_RESISTOR * annotation.nets.resistor_count
        self._native = _native.DelayCalculator(self._arrays, annotation.nets.native, limit)
        for at in annotation.thresholds:
            levels = at.input, at.output, at.slew_lower, at.slew_upper, (at.slew_derate,) * 2
            self._native.add_thresholds(flat(np.transpose(levels), np.float64))
        self.set_given_slews(annotation.given_node, annotation.given_slew)

    def run(self) -> tuple[Ints, Reals]:
        """Times every net. Returns the problem's `start_node` and `start_slew`."""
        found = self._native.run(self._problem.graph.level_start, self._annotation.nets.threads)
        if found["too_dense"] != NONE:
            raise TooDenseError(found["too_dense"])
        return found["nodes"], found["start_slew"].reshape(-1, 2, 2)

    def set_node(self, node: int, pin: int, role: Role, thresholds: Thresholds | None = None) -> None:
        """`thresholds`, a driver's, must be among those of the annotation."""
        notes = self._annotation
        notes.node_pin[node], notes.node_role[node] = pin, role
        if thresholds:
            notes.node_thresholds[node] = notes.thresholds.index(thresholds)

    def set_given_slews(self, nodes: ArrayLike, slews: ArrayLike) -> None:
        """[nodes, 2, 2] what their start rows would be with ideal wires: absent where arcs give the slew."""
        self._native.set_given_slews(flat(nodes, np.int32), flat(slews, np.float64))

    def set_arcs(self, arcs: ArrayLike) -> None:
        """To be called for the arcs whose source or target has changed. A new class needs no call."""
        self._native.reconnect(flat(arcs, np.int32))

    def set_bank(self, bank: LutBank) -> None:
        arrays = self._arrays_with(bank)
        self._native.set_model(arrays)
        self._arrays.update(arrays)  # keeps them alive

    def _arrays_with(self, bank: LutBank) -> dict[str, Array]:
        names = "node_role node_pin node_thresholds arc_derate derate_factors slew"
        notes = {name: getattr(self._annotation, name) for name in names.split()}
        return native_arrays(replace(self._problem, lut_bank=bank)) | notes


def without_cell_slews(bank: LutBank) -> LutBank:
    return replace(bank, class_slew=np.where(bank.class_wire[:, None, None], bank.class_slew, NO_SLEW))
