"""The timing graph while it is being built: nodes, and arcs in any order."""

from dataclasses import fields

import numpy as np
from numpy.typing import ArrayLike, NDArray

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.lowering.connecting.kinds import Action, ArcKind
from atlas_cli.core.timing.lowering.numbering import Numbered, ids, take


@frozen(eq=False)
class Arcs:
    source: Ints  # nodes
    target: Ints
    kind: Ints
    pin: Ints  # the cell's pin that it leaves; NONE if it is not a cell's

    def __getitem__(self, chosen: Flags | Ints) -> "Arcs":
        rows = ids(np.flatnonzero(chosen) if chosen.dtype == np.bool_ else chosen)
        return Arcs(*(take(getattr(self, field.name), rows) for field in fields(self)))

    def __len__(self) -> int:
        return len(self.source)


class TimingGraph:
    """Each stage adds to it or rewires it. Node 0 stands for every pin that nothing drives."""

    def __init__(self, pin_count: int, kinds: Numbered[ArcKind]) -> None:
        self.kinds = kinds
        self.pin_node = np.zeros(pin_count, np.int32)  # where a pin's values are read
        self.drive_node = np.zeros(pin_count, np.int32)  # where what a pin sends sets out
        self.node_pin = ids([NONE])
        self.node_driver = ids([NONE])  # the pin whose net's load the node bears
        self.node_sink = ids([NONE])  # the pin whose RC wire ends at the node
        self.feedback = np.empty((2, 0), np.int32)  # sources, and the nodes that repeat them a pass later
        self._batches = [Arcs(ids([]), ids([]), ids([]), ids([]))]

    @property
    def node_count(self) -> int:
        return len(self.node_pin)

    def join_arcs(self) -> None:
        """After this, and until more are added, several threads may read the arcs."""
        if len(self._batches) > 1:
            columns = ([getattr(batch, field.name) for batch in self._batches] for field in fields(Arcs))
            self._batches = [Arcs(*map(np.concatenate, columns))]

    @property
    def arcs(self) -> Arcs:
        self.join_arcs()
        return self._batches[0]

    @arcs.setter
    def arcs(self, arcs: Arcs) -> None:
        self._batches = [arcs]

    def add_nodes(
        self, count: int, pin: ArrayLike = NONE, driver: ArrayLike = NONE, sink: ArrayLike = NONE
    ) -> Ints:
        nodes = np.arange(self.node_count, self.node_count + count, dtype=np.int32)
        if count:
            self.node_pin = np.append(self.node_pin, _column(pin, count))
            self.node_driver = np.append(self.node_driver, _column(driver, count))
            self.node_sink = np.append(self.node_sink, _column(sink, count))
        return nodes

    def add_arcs(self, source: ArrayLike, target: Ints, kind: ArcKind | Ints, pin: ArrayLike = NONE) -> None:
        if len(target):
            kinds = self.kinds.number(kind) if isinstance(kind, ArcKind) else kind
            self._batches.append(Arcs(*(_column(each, len(target)) for each in (source, target, kinds, pin))))

    def doing(self, *actions: Action, among: Arcs | None = None) -> Flags:
        """[arcs]"""
        by_kind = np.array([kind.behaviour.action in actions for kind in self.kinds], np.bool_)
        return take(by_kind, (self.arcs if among is None else among).kind)

    def passes(self) -> NDArray[np.uint8]:
        """[arcs] the transitions that carry arrivals."""
        return take(np.array([kind.passes for kind in self.kinds], np.uint8), self.arcs.kind)

    def reached(self, seeds: Ints, arcs: Arcs, *, backwards: bool = False) -> Flags:
        """[nodes]"""
        ends = (arcs.target, arcs.source) if backwards else (arcs.source, arcs.target)
        return _native.reachable_nodes(self.node_count, *ends, seeds).view(np.bool_)

    def sort(self, level: Ints) -> tuple[Ints, Ints]:
        """Numbers nodes by level and sorts arcs by target. Returns each old node's number, and the levels."""
        order, level_start = _native.group_by_key(level, int(level.max()) + 1)
        renumbered = np.empty_like(order)
        renumbered[order] = np.arange(len(order), dtype=np.int32)
        self.node_pin, self.node_driver = take(self.node_pin, order), take(self.node_driver, order)
        self.node_sink = take(self.node_sink, order)
        self.pin_node, self.drive_node = take(renumbered, self.pin_node), take(renumbered, self.drive_node)
        self.feedback = renumbered[self.feedback]
        arcs = self.arcs
        arcs = Arcs(take(renumbered, arcs.source), take(renumbered, arcs.target), arcs.kind, arcs.pin)
        self.arcs = arcs[_native.group_by_key(arcs.target, len(order))[0]]
        return renumbered, level_start


def _column(values: ArrayLike, count: int) -> Ints:
    return ids(np.broadcast_to(values, count))
