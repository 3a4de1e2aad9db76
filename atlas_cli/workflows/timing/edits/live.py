"""The timing of one corner, kept up to date by patches."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.backend import Backend
from atlas_cli.backends.rewriting import Rewriter
from atlas_cli.core.errors import Notice
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.pin_slacks import PinSlacks
from atlas_cli.core.timing.analysis.rules.evaluate import Readings, rule_readings
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.arrays import NONE, Ints, no_ids
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.log import LogReader, is_structural
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.patching.patch import NoPatchError, Patch
from atlas_cli.core.timing.edits.patching.patcher import Patcher
from atlas_cli.core.timing.lowering.details import nets_of
from atlas_cli.core.timing.lowering.numbering import ids
from atlas_cli.workflows.timing.timer import Timer

# Lowering costs about half as much for each instance as patching one swap, or a fifth of a connection.
_INSTANCES_PER_SWAP, _SWAPS_PER_CONNECTION, _ALWAYS_PATCHED = 2, 5, 1_000
_NODES_PER_SEED = 20  # with more seeds than this allows, a full propagation is faster than their cone


class LiveTiming:
    """`compiled` is `netlist` as it is now, and `patcher` was made from the same lowering."""

    def __init__(
        self,
        compiled: CompiledDesign,
        patcher: Patcher,
        netlist: EditedNetlist,
        backend: Backend,
        progress: Progress,
    ) -> None:
        self._compiled, self._patcher, self._netlist = compiled, patcher, netlist
        self._live = live = patcher.live
        self._cones: _native.ConeSlacks | None = None  # made when a pin's slack is first asked for
        self.reader = LogReader(netlist.log)
        self._timer = Timer(replace(compiled, problem=live.problem_to_open()), backend, incremental=True)
        try:
            self.nodes_evaluated = self._timer.propagate(progress).nodes_evaluated
            self._problem = live.problem()
            self._rewriter = Rewriter(self._timer.session._state, self._problem)
            live.take_rows(self._rewriter.values)
            self._open_checker()
            self._totals = _native.SlackTotals(self._checker)
        except BaseException:
            self.close()
            raise
        self._is_described, self._has_same_nets = False, True

    @property
    def warnings(self) -> tuple[Notice, ...]:
        return self._timer.session.warnings

    @property
    def wants_room(self) -> bool:
        return self._patcher.wants_room

    def close(self) -> None:
        self._timer.close()

    def follow(self) -> None:
        """Applies the edits since the last call. After any exception, NoPatchError too, it must be closed."""
        undone, done = self.reader.catch_up()
        connections = sum(map(is_structural, (*undone, *done)))
        if connections:
            self._patcher.wants_room, self._has_same_nets = True, False
        cost = len(undone) + len(done) + _SWAPS_PER_CONNECTION * connections
        if cost > max(_ALWAYS_PATCHED, len(self._netlist.instance_cell) // _INSTANCES_PER_SWAP):
            raise NoPatchError
        self._is_described = False
        patch = self._patcher.follow(undone, done)
        if patch.has_new_tables:
            self._problem = self._live.problem()
        self._rewriter.write(self._problem, patch)
        latches = self._patcher.latches
        self.nodes_evaluated, changed = 0, [patch.seeds]
        if latches and latches.are_reached(patch):

            def move_windows(records: Ints, outputs: Ints) -> None:
                self._rewriter.write_windows(self._problem, records)
                changed.extend([outputs, self._propagate(outputs, True)])

            changed.append(self._propagate(patch.seeds, True))
            latches.reopen(self._rewriter.values, move_windows)
        else:
            changed.append(self._propagate(patch.seeds, False))
        self._note(patch, np.concatenate(changed))

    def worst_slack(self, hold: bool) -> float | None:
        return _if_any(self._totals.worst(self._checker, hold))

    def total_negative_slack(self, hold: bool) -> float:
        return self._totals.total_negative(self._checker, hold)

    def endpoint_slack(self, pin: int, hold: bool) -> float | None:
        endpoints = self._live.endpoints_among(range(pin, pin + 1))
        return _if_any(self._checker.endpoint_slacks(ids(endpoints)).item(int(hold))) if endpoints else None

    def pin_slacks(self, pins: Ints) -> PinSlacks:
        self._cones = self._cones or _native.ConeSlacks(self._checker)
        slack, is_exact = self._cones.at(pins)
        return PinSlacks(slack.reshape(-1, 2, 2), is_exact.view(np.bool_))

    def readings(self, names: Sequence[str], design: Design) -> list[Readings] | None:
        """Of these design rules, or None if they need a lowering. `design` is the netlist as it is now."""
        assert self._compiled.rules
        found = self._patcher.rules(self._compiled.rules).find(names, design, self._patcher.loads.totals())
        if found is None:
            return None
        problem, rules = found
        return [
            rule_readings(name, rules, self._live.signoff(), problem, self._timer.session) for name in names
        ]

    def timer(self) -> Timer:
        """With the present names and nets. What else it says of the design may be out of date, or missing."""
        if not self._is_described:
            self._timer.redescribe(self._described())
            self._is_described = True
        return self._timer

    def _described(self) -> CompiledDesign:
        design, details = self._netlist.design, self._compiled.details
        assert details
        total = self._patcher.loads.totals() if len(details.nets.total_load) else details.nets.total_load
        if not self._has_same_nets:
            constants = np.full(design.pin_count, NONE, np.int8)
            constants[: len(details.pin_constant)] = details.pin_constant[: design.pin_count]
            details = replace(details, nets=nets_of(design, total), pin_constant=constants)
            self._compiled, self._has_same_nets = replace(self._compiled, details=details), True
        is_black_box = np.array([cell.is_black_box for cell in design.cells], np.bool_)
        details = replace(details, nets=replace(details.nets, total_load=total), is_black_box=is_black_box)
        signoff = replace(
            self._live.tables.with_exceptions(self._live.signoff()), names=PinNames.from_design(design)
        )
        return replace(self._compiled, problem=self._problem, signoff=signoff, details=details, rules=None)

    def _propagate(self, seeds: Ints, reaches_loops: bool) -> Ints:
        """Returns the nodes that have changed."""
        is_few = len(seeds) <= max(_ALWAYS_PATCHED, len(self._live.load) // _NODES_PER_SEED)
        self.nodes_evaluated += self._timer.session._follow(seeds if is_few else None, reaches_loops)
        return self._rewriter.read_back()

    def _note(self, patch: Patch, nodes: Ints) -> None:
        live, totals, moved = self._live, self._totals, patch.reshaping
        if patch.has_moved:
            self._open_checker()
        elif patch.moves_clocks or np.count_nonzero(live.node_is_clock.take(nodes)):
            self._checker.forget()
        else:
            self._checker.forget_data()
        if self._cones:
            arcs, targets = (moved.arcs, moved.targets) if moved else (no_ids(), no_ids())
            self._cones.follow(arcs, targets, patch.pins, patch.endpoints)
        if moved:
            totals.note_arcs(self._checker, live.arc_source[moved.arcs], moved.targets)
        if patch.endpoints:
            totals.note_endpoints(self._checker, ids(patch.endpoints))
        totals.note_nodes(self._checker, nodes)

    def _open_checker(self) -> None:
        live = self._live
        self._checker = open_checker(
            live.signoff(with_room=True), live.problem(with_room=True), self._rewriter.values
        )
        self._cones = None


def _if_any(slack: float) -> float | None:
    return slack if slack < inf else None
