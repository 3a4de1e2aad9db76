"""The native CPU engine over arrays that numpy owns."""

import os

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.engine import Checkpoint, Epoch, Scope, Work, portions
from atlas_cli.backends.packed_graph import LAYOUT_FIELDS, PackedGraph, host_addresses
from atlas_cli.core.errors import Notice
from atlas_cli.core.threads import starting_threads
from atlas_cli.core.timing.arrays import Array, Ints, aligned_zeros
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows
from atlas_cli.core.timing.problem.native import field_order

_PORTION_NODES = 1 << 19
_MOST_DEFAULT_THREADS = 16  # memory, not arithmetic, is the limit well before this


def default_threads() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, _MOST_DEFAULT_THREADS)


def instruction_sets() -> dict[str, _native.InstructionSet]:
    """The paths that this processor can run, the fastest last."""
    return {each.name: each for each in _native.instruction_sets()}


class CpuEngine:
    on_host = True

    def __init__(self, packed: PackedGraph, instruction_set: _native.InstructionSet, threads: int) -> None:
        outputs = {name: aligned_zeros(*form) for name, form in packed.outputs(np.float64).items()}
        self._arrays = packed.inputs | outputs
        self._level_start = packed.problem.graph.level_start
        addresses = host_addresses(self._arrays[name] for name in LAYOUT_FIELDS)
        levels, classes = packed.problem.graph.level_count, len(self._arrays["classes"])
        self._native = _native.CpuEngine(addresses, levels, classes, instruction_set, threads)
        self._last = Scope(), Epoch(0, fresh=True)
        self._threads = threads
        self._slacks: dict[str, Array] = {}  # kept, since fresh memory costs as much as the backward pass

    def run(self, scope: Scope, epoch: Epoch, checkpoint: Checkpoint) -> Work:
        native, nodes = self._native, max(int(self._level_start[-1]), 1)
        self._last = scope, epoch
        native.begin(epoch.changed, epoch.fresh)
        if scope.seeds is None:
            for first, last in portions(self._level_start, scope.first_level, _PORTION_NODES, _PORTION_NODES):
                checkpoint(int(self._level_start[first]) / nodes)
                with starting_threads():
                    native.run_levels(first, last)
        else:
            native.seed_cone(scope.seeds)
            while native.run_cone(_PORTION_NODES):
                checkpoint(native.work()[1] / nodes)
        levels, evaluated, changed, first_overflow = native.work()
        return Work(levels, evaluated, changed, 0, first_overflow)

    def pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks:
        slacks = self._slacks
        for name, count in ("fanout_slack", rows.count), ("node_slack", len(self._arrays["arrival"])):
            if name not in slacks or len(slacks[name]) != count:
                slacks[name] = aligned_zeros((count, 2, 2), np.float64)
        addresses = host_addresses(map((vars(rows) | slacks).__getitem__, field_order("Backward")))
        with starting_threads():
            endpoints(slacks["fanout_slack"], rows.endpoint_row, self._threads)
            for first, last in reversed(list(portions(self._level_start, 0, _PORTION_NODES, _PORTION_NODES))):
                self._native.run_backward(addresses, first, last)
        return BackwardSlacks(**slacks)

    def prepare_cones(self) -> None:
        self._native.prepare_cones()

    def changed_nodes(self) -> Ints:
        scope, epoch = self._last
        if scope.seeds is not None:
            return self._native.changed_in_cone()
        return np.flatnonzero(self._arrays["stamp"] == epoch.changed).astype(np.int32)

    def read(self, name: str, rows: Array | None) -> Array:
        return self._arrays[name] if rows is None else self._arrays[name].take(rows, axis=0)

    def write(self, name: str, rows: Array, values: Array) -> None:
        self._arrays[name][rows] = values

    def link(self, sources: Ints, targets: Ints) -> None:
        self._native.link(sources, targets)

    def extend_tables(self, packed: PackedGraph) -> bool:
        self._arrays |= packed.inputs
        addresses = host_addresses(self._arrays[name] for name in LAYOUT_FIELDS)
        self._native.extend_tables(addresses, len(self._arrays["classes"]))
        return True

    def warnings(self) -> tuple[Notice, ...]:
        return ()

    def close(self) -> None:
        """Memory and threads go with the last reference."""
