"""A packed graph together with the engine that holds it: passes, reads and writes, with no checks."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from atlas_cli.backends.engine import Checkpoint, Engine, Epoch, Scope, Work
from atlas_cli.backends.packed_graph import PackedGraph
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem import codes
from atlas_cli.core.timing.problem.record import ABSENT
from atlas_cli.core.timing.problem.values import NO_PREDECESSOR, Values
from atlas_cli.core.timing.spans import offsets_of

_LAST_EPOCH = 2**32 - 2


class EngineState:
    def __init__(self, packed: PackedGraph, make_engine: Callable[[PackedGraph], Engine]) -> None:
        self.packed = packed
        self._make_engine = make_engine
        began = perf_counter()
        self.engine = make_engine(packed)
        self.upload_seconds = perf_counter() - began
        self.changed: Ints | None = None  # by the last propagation; None while only the engine knows
        self._epoch = 0
        self._written = False  # whether the outputs come from a whole pass

    def run(self, scope: Scope, checkpoint: Checkpoint) -> Work:
        if self._epoch == _LAST_EPOCH:
            nodes = self._all_nodes()
            self.engine.write("stamp", nodes, np.zeros(len(nodes), np.uint32))
            self._epoch = 0
        self._epoch += 2
        self.changed = None
        # Nobody has seen what a failed pass wrote, so the next one must count every node as changed.
        epoch, self._written = Epoch(self._epoch, fresh=not self._written), False
        work = self.engine.run(scope, epoch, checkpoint)
        if work.first_overflow is not None:
            message = f"a delay, slew or arrival overflowed at node {work.first_overflow}"
            raise AtlasError(codes.OVERFLOW, message, "check the units of the tables, loads and start values")
        self._written = True
        return work

    def changed_nodes(self) -> Ints:
        if self.changed is None:
            self.changed = self.engine.changed_nodes()
        return self.changed.copy()

    def read(self, nodes: Ints) -> Values:
        """A copy of the values of these increasing nodes."""
        packed, read = self.packed, self.engine.read
        rows = packed.rows_of(nodes)
        row_start, row_tag = offsets_of(packed.row_counts(nodes)), packed.row_tag[rows]
        return Values(
            nodes, read("slew", nodes), row_start, row_tag, read("arrival", rows), read("predecessor", rows)
        )

    def view(self) -> Values:
        """All values, in the engine's own memory where that is this process's."""
        slew, arrival, predecessor = (
            self.engine.read(name, None).view() for name in ("slew", "arrival", "predecessor")
        )
        row_tag = self.packed.row_tag.view()
        for array in (slew, row_tag, arrival, predecessor):
            array.flags.writeable = False
        return Values(self._all_nodes(), slew, self.packed.row_start.copy(), row_tag, arrival, predecessor)

    def write(self, name: str, rows: Array, values: Array) -> None:
        """Replace rows of an input, in the engine and in the host's copy."""
        began = perf_counter()
        self.engine.write(name, rows, values)
        if not self.engine.on_host:
            self.packed.inputs[name][rows] = values
        self.upload_seconds += perf_counter() - began

    def move_to(self, grown: PackedGraph) -> None:
        """Carry the values over to a packed graph with more rows. If that fails, this one is still whole."""
        began = perf_counter()
        engine = self._make_engine(grown)
        try:
            if self._written:
                old, self.changed = self.view(), self.changed_nodes()
                kept = grown.find_rows(old.row_node, old.row_tag)
                rows = np.arange(len(grown.row_tag), dtype=np.int32)
                engine.write("slew", old.nodes, old.slew)
                for name, absent in (("arrival", ABSENT), ("predecessor", np.full((2, 2), NO_PREDECESSOR))):
                    values = np.tile(absent, (len(rows), 1, 1))
                    values[kept] = getattr(old, name)
                    engine.write(name, rows, values)
        except BaseException:
            engine.close()
            raise
        self.engine.close()
        self.packed, self.engine = grown, engine
        self.upload_seconds += perf_counter() - began

    def _all_nodes(self) -> Ints:
        return np.arange(self.packed.problem.graph.node_count, dtype=np.int32)
