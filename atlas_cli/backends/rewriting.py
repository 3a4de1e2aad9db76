"""Writing the patches of netlist edits into an open problem. Unlike a user's, they are not checked."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from atlas_cli.backends.engine_state import EngineState
from atlas_cli.backends.packed_graph import (
    ARC_CLASS,
    FIRST_ARC,
    FIRST_ROW,
    ROUTED,
    START,
    aligned,
    class_records,
    kept_records,
    map_records,
)
from atlas_cli.backends.routes import SpareRoutes
from atlas_cli.core.timing.arrays import NONE, Array, Ints, quads
from atlas_cli.core.timing.edits.columns import Column
from atlas_cli.core.timing.edits.patching.patch import Patch, Reshaping
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.core.timing.problem.native import field_order
from atlas_cli.core.timing.problem.record import ABSENT, NO_MAP, Graph, Problem

_SOURCE, _SOURCE_ROW, _ROUTE = map(field_order("Arc").index, ("source", "source_row", "route"))
_TABLES = ("table_shape", "table_argument", "table_start", "table_data")


class Rewriter:
    """Made once the problem has been propagated. `values` then follow the engine's, in the same arrays."""

    def __init__(self, state: EngineState, problem: Problem) -> None:
        self._state = state
        self._spare_routes = SpareRoutes(state)
        self._mapped_routes: dict[int, int] = {}  # of arcs with a map, which may lose their source for a time
        self._classes = Column(state.packed.inputs["classes"])
        wires = vars(problem.graph.wires) if problem.graph.wires else {}
        self._edited = {name: quads(array) for name, array in ({"load": problem.state.load} | wires).items()}
        for name in wires:
            state.packed.inputs[name].flags.writeable = True  # they are the session's own copies
        self._inputs = {name: quads(state.packed.inputs[name]) for name in (*self._edited, "starts")}
        self._start_of = state.packed.start_of
        self.values = replace(state.view(), row_tag=state.packed.row_tag)
        if not state.engine.on_host:
            self.values = replace(
                self.values, slew=self.values.slew.copy(), arrival=self.values.arrival.copy()
            )

    def write(self, problem: Problem, patch: Patch) -> None:
        """`problem` has the changes already, and `patch` says where they are."""
        if patch.has_new_tables:
            self._extend_tables(problem)
        if patch.reshaping:
            self._reshape(problem, patch.reshaping)
        if patch.arcs:
            self._write_classes(problem.graph, patch.arcs)
        if patch.loads:
            self._copy("load", ids(patch.loads))
        if retimed := patch.retimed:
            if len(retimed.nodes):
                self._copy("load", retimed.nodes)
                self._write_quads("starts", self._start_of[retimed.nodes], quads(retimed.start_slew))
            if len(retimed.arcs):
                self._copy("wire_delay", retimed.arcs)
                self._copy("wire_slew", retimed.arcs)

    def read_back(self) -> Ints:
        """Brings `values` up to date after a propagation. Returns the nodes that it changed."""
        state = self._state
        changed = state.changed_nodes()
        if not state.engine.on_host and len(changed):
            rows = state.packed.rows_of(changed)
            self.values.slew[changed] = state.engine.read("slew", changed)
            self.values.arrival[rows] = state.engine.read("arrival", rows)
        return changed

    def write_windows(self, problem: Problem, records: Ints) -> None:
        """These records of its maps have other bounds. A latch's is never open for min, and so is kept."""
        assert problem.graph.maps
        rows = ids(self._kept_records.searchsorted(records))
        self._state.write("records", rows, map_records(problem.graph.maps, records))

    @cached_property
    def _kept_records(self) -> Array:
        maps = self._state.packed.problem.graph.maps
        assert maps
        return kept_records(maps)

    def _route(self, graph: Graph, arc: int, target: int) -> int:
        source, start, tags = graph.arc_source.item(arc), self.values.row_start, self.values.row_tag
        if graph.maps and graph.maps.arc_map.item(arc) != NO_MAP:
            route = self._mapped_routes.setdefault(arc, self._state.packed.inputs["arcs"].item(arc, _ROUTE))
            return route if source else self._spare_routes.to_rows(())
        if not source:
            return self._spare_routes.to_rows(())
        return self._spare_routes.between(
            *(tags[start[node] : start[node + 1]].tolist() for node in (source, target))
        )

    def _write_classes(self, graph: Graph, arcs: list[int]) -> None:
        records = self._state.packed.inputs["arcs"]
        for arc in arcs:
            records[arc, ARC_CLASS] = graph.arc_class.item(arc)
        if not self._state.engine.on_host:
            self._state.write("arcs", ids(arcs), records[arcs])

    def _copy(self, name: str, rows: Ints) -> None:
        self._write_quads(name, rows, self._edited[name].take(rows))

    def _write_quads(self, name: str, rows: Ints, values: Array) -> None:
        if self._state.engine.on_host:
            self._inputs[name].put(rows, values)  # a third of the cost of `write`, which counts in a trial
        else:
            self._state.write(name, rows, values.view(np.float64).reshape(-1, 2, 2))

    def _extend_tables(self, problem: Problem) -> None:
        state = self._state
        self._classes.extend(class_records(problem, first=len(self._classes)))
        tables = {name: getattr(problem.lut_bank, name) for name in _TABLES}
        grown = replace(
            state.packed, inputs=state.packed.inputs | tables | {"classes": aligned(self._classes.values)}
        )
        if state.engine.extend_tables(grown):
            state.packed = grown
        else:
            state.move_to(grown)

    def _reshape(self, problem: Problem, change: Reshaping) -> None:
        state, graph, row_start = self._state, problem.graph, self.values.row_start
        inputs = state.packed.inputs
        if len(change.freed):
            state.write(
                "starts", state.packed.start_of[change.freed], np.tile(ABSENT, (len(change.freed), 1, 1))
            )
        if len(nodes := change.shifted):
            # Spare nodes lie together in `starts`, each with its slew and then its rows.
            records = inputs["nodes"][nodes]
            records[:, START] += row_start[nodes] - records[:, FIRST_ROW]
            records[:, FIRST_ARC], records[:, FIRST_ROW] = graph.arc_start[nodes], row_start[nodes]
            state.write("nodes", nodes, records)
        if len(arcs := change.arcs):
            records, sources = inputs["arcs"][arcs], graph.arc_source[arcs]
            records[:, _SOURCE], records[:, _SOURCE_ROW] = sources, row_start[sources]
            records[:, _ROUTE] = [
                self._route(graph, *ends) for ends in zip(arcs.tolist(), change.targets.tolist(), strict=True)
            ]
            state.write("arcs", arcs, records)
            if len(
                nodes := change.targets[
                    (records[:, _ROUTE] != NONE) & (inputs["nodes"][change.targets, ROUTED] == 0)
                ]
            ):
                records = inputs["nodes"][nodes]
                records[:, ROUTED] = 1
                state.write("nodes", nodes, records)
            state.engine.link(sources, change.targets)
