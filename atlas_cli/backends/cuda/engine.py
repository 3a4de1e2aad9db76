"""A packed graph on a GPU. kernels/timing/cuda/propagate.cu is its other half."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from atlas_cli.backends.cuda import backward, single_precision
from atlas_cli.backends.cuda.memory import Staging
from atlas_cli.backends.cuda.modules import Module
from atlas_cli.backends.cuda.stream import Graph
from atlas_cli.backends.cuda.workspace import BLOCK, Form, Workspace
from atlas_cli.backends.engine import Checkpoint, Epoch, Scope, Work, portions
from atlas_cli.backends.packed_graph import LAYOUT_FIELDS, PackedGraph
from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Array, Ints
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows
from atlas_cli.core.timing.problem.native import struct_type

_NODES_PER_BLOCK = BLOCK // 4
_PORTION_NODES, _PORTION_LEVELS = 1 << 25, 1 << 13  # one graph; some tens of milliseconds at most
_NO_OVERFLOW = 2**31 - 1
_CONTROL = struct_type("Control")


@dataclass(frozen=True)
class _Portion:
    first: int
    last: int
    launches: int
    graph: Graph


def level_launches(level_start: Ints, first: int, last: int, most: int) -> Iterator[tuple[int, int, int]]:
    """(first, last, widest) of each launch: one wide level, or a run with up to `most` nodes each."""
    widths = np.diff(level_start[first : last + 1])
    wide = widths > most
    cuts = np.flatnonzero(wide[1:] | wide[:-1]) + 1
    for begin, end in pairwise([0, *cuts.tolist(), last - first]):
        if widest := int(widths[begin:end].max()):
            yield first + begin, first + end, widest


class CudaEngine:
    on_host = False

    def __init__(
        self, packed: PackedGraph, module: Module, precision: str, load_backward: Callable[[], Module]
    ) -> None:
        self._module, self._precision, self._load_backward = module, precision, load_backward
        self._level_start = packed.problem.graph.level_start
        self._node_count = packed.problem.graph.node_count
        self._epoch = Epoch(0, fresh=True)
        self._changed = 0
        for name, array in packed.inputs.items():
            self._require_representable(name, array)
        self._arrivals = self._forms(packed)["arrival"]
        self._workspace = space = Workspace(module, self._forms(packed))
        try:
            self._control = space.resources.enter_context(Staging(space.device, _CONTROL.itemsize))
            space.stream.fill(space.buffers["stamp"])
            space.upload(packed.inputs)
            spans = portions(self._level_start, 0, _PORTION_NODES, _PORTION_LEVELS)
            self._portions = [self._capture(first, last) for first, last in spans]
            space.stream.synchronize()
        except BaseException:
            space.close()
            raise

    def run(self, scope: Scope, epoch: Epoch, checkpoint: Checkpoint) -> Work:
        space, stream, first_level = self._workspace, self._workspace.stream, scope.first_level
        stream.synchronize()  # a cancelled run may still be reading the control block
        if scope.seeds is not None:
            seeds = np.unique(scope.seeds)
            space.scatter("stamp", seeds, np.full(len(seeds), epoch.changed - 1))
            lowest = seeds[0] if len(seeds) else self._level_start[-1]
            first_level = int(np.searchsorted(self._level_start, lowest, side="right")) - 1
        control = self._control.array(_CONTROL)
        control["epoch"], control["fresh"], control["first_level"] = epoch.changed, epoch.fresh, first_level
        control["cone"], control["first_overflow"] = scope.seeds is not None, _NO_OVERFLOW
        control["evaluated"] = control["changed"] = 0
        stream.upload(space.buffers["control"], control)
        launches = self._replay_from(first_level, checkpoint)
        nodes = np.int32(self._node_count)
        space.launch_over(
            "count_stamps", self._node_count, space.buffers["stamp"], nodes, space.buffers["control"]
        )
        stream.download(control, space.buffers["control"])
        stream.synchronize()

        overflow, evaluated, self._changed = control[["first_overflow", "evaluated", "changed"]].item()
        self._epoch = epoch
        levels = len(self._level_start) - 1 - first_level
        return Work(
            levels, evaluated, self._changed, launches + 1, None if overflow == _NO_OVERFLOW else overflow
        )

    def pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks:
        kernel, levels = self._load_backward().kernel(f"backward_{self._precision}"), self._level_start
        launches = level_launches(levels, 0, len(levels) - 1, backward.NODES_PER_BLOCK)
        layout = self._workspace.addresses(LAYOUT_FIELDS)
        return backward.pass_backward(
            self._module, kernel, layout, self._arrivals, launches, rows, endpoints(1)
        )

    def prepare_cones(self) -> None:
        """A cone replays the same graphs, in which a node with no changed source returns at once."""

    def changed_nodes(self) -> Ints:
        space, found = self._workspace, self._workspace.buffers["found"]
        space.stream.fill(found.span(0, 4))
        nodes, wanted = np.int32(self._node_count), np.uint32(self._epoch.changed)
        space.launch_over("list_stamped", self._node_count, space.buffers["stamp"], nodes, wanted, found)
        return np.sort(space.download("found", 1 + self._changed)[1:])

    def read(self, name: str, rows: Array | None) -> Array:
        return self._workspace.download(name) if rows is None else self._workspace.gather(name, rows)

    def write(self, name: str, rows: Array, values: Array) -> None:
        self._require_representable(name, values)
        self._workspace.scatter(name, rows, values)

    def warnings(self) -> tuple[Notice, ...]:
        notices = self._module.warnings + self._module.device.attributes.warnings
        if self._precision == "f32" and self._epoch.changed:
            notices += single_precision.warnings(self._largest_value(), len(self._level_start) - 1)
        return notices

    def close(self) -> None:
        self._workspace.close()

    def _forms(self, packed: PackedGraph) -> dict[str, Form]:
        real = np.float32 if self._precision == "f32" else np.float64
        forms = {
            name: Form(array.shape, np.dtype(real) if array.dtype.kind == "f" else array.dtype)
            for name, array in packed.inputs.items()
        }
        forms |= {name: Form(shape, np.dtype(dtype)) for name, (shape, dtype) in packed.outputs(real).items()}
        return forms | {
            "control": Form((1,), _CONTROL),
            "found": Form((self._node_count + 1,), np.dtype(np.int32)),
        }

    def _require_representable(self, name: str, array: Array) -> None:
        if self._precision == "f32" and array.dtype.kind == "f":
            single_precision.require_in_range(name, array)

    def _capture(self, first: int, last: int) -> _Portion:
        space = self._workspace
        kernel = space.kernel(f"propagate_{self._precision}")
        arguments = space.addresses(LAYOUT_FIELDS), space.buffers["control"]
        launches = list(level_launches(self._level_start, first, last, _NODES_PER_BLOCK))

        def queue_levels() -> None:
            for begin, end, nodes in launches:
                blocks = -(-nodes // _NODES_PER_BLOCK)
                space.stream.launch(kernel, blocks, BLOCK, *arguments, np.int32(begin), np.int32(end))

        return _Portion(
            first, last, len(launches), space.resources.enter_context(space.stream.capture(queue_levels))
        )

    def _replay_from(self, first_level: int, checkpoint: Checkpoint) -> int:
        launches = 0
        for portion in self._portions:
            if portion.last > first_level:
                if launches:
                    self._workspace.stream.synchronize()
                checkpoint(int(self._level_start[portion.first]) / max(self._node_count, 1))
                self._workspace.stream.replay(portion.graph)
                launches += portion.launches
        return launches

    def _largest_value(self) -> float:
        space, found = self._workspace, self._workspace.buffers["found"]
        space.stream.fill(found.span(0, 4))
        for values in (space.buffers["slew"], space.buffers["arrival"]):
            space.launch_over("largest_f32", values.nbytes // 4, values, np.int64(values.nbytes // 4), found)
        return float(space.download("found", 1).view(np.float32)[0])
