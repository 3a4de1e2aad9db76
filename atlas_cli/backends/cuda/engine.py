"""A packed graph on a GPU. kernels/timing/cuda/propagate.cu is its other half."""

from collections.abc import Callable

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.cuda import backward, single_precision
from atlas_cli.backends.cuda.levels import LevelGraphs, level_launches, unpaired_classes
from atlas_cli.backends.cuda.mailbox import MAILBOX_FORM, NO_OVERFLOW, Mailbox
from atlas_cli.backends.cuda.modules import Module
from atlas_cli.backends.cuda.workspace import BLOCK, Form, Workspace
from atlas_cli.backends.engine import Checkpoint, Epoch, Scope, Work
from atlas_cli.backends.packed_graph import LAYOUT_FIELDS, PackedGraph, host_addresses
from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Array, Ints, no_ids
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows
from atlas_cli.core.timing.problem.native import field_order, struct_type

PAIRED_FIELDS = field_order("PairedTables")
_FANOUT_FIELDS = ("fanout_start", "fanout_targets")
_MOST_NEW_TARGETS = 256  # before the fan-out is listed again


@frozen
class Variant:
    """Which of the faster methods are in use. All give the same bits, and `make gpu` times each."""

    paired_tables: bool = True
    plain_kernel: bool = True
    worklist: bool = True


class CudaEngine:
    on_host = False

    def __init__(
        self,
        packed: PackedGraph,
        module: Module,
        precision: str,
        variant: Variant,
        load_backward: Callable[[], Module],
    ) -> None:
        self._load_backward = load_backward
        self._module, self._precision, self._variant = module, precision, variant
        self._inputs = packed.inputs | _paired_tables(packed, variant)
        self._level_start = packed.inputs["level_start"]
        self._level_count, self._node_count = len(self._level_start) - 1, len(packed.inputs["load"])
        self._epoch = Epoch(0, fresh=True)
        self._changed: Ints | int = 0  # the nodes, or only their number while the stamps alone tell which
        self._new_targets: Ints | None = None  # of arcs that the GPU's fan-out lacks; None if it has none
        self._is_idle = True
        for name, array in self._inputs.items():
            self._require_representable(name, array)
        with module.device.current():
            self._workspace = Workspace(module, self._forms(packed))
            try:
                self._set_up()
            except BaseException:
                self.close()
                raise

    def run(self, scope: Scope, epoch: Epoch, checkpoint: Checkpoint) -> Work:
        self._await_idle()
        first_level, launches = scope.first_level, 0
        if scope.seeds is None:
            self._send_writes()
            self._mail.begin(epoch, first_level, cone=False)
        else:
            first_level, launches = self._begin_cone(scope.seeds, epoch)
        if launches and first_level == self._level_count:
            self._changed = self._mail.changed_nodes()
        else:
            launches += self._run_levels(first_level, checkpoint)
            self._changed = int(self._mail.control["changed"][0])
        self._epoch = epoch
        levels, evaluated, changed, overflow = self._mail.control[
            ["levels", "evaluated", "changed", "first_overflow"]
        ].item()
        if scope.seeds is None:
            evaluated = self._node_count - int(self._level_start[first_level])
        levels += self._level_count - first_level
        return Work(levels, evaluated, changed, launches, None if overflow == NO_OVERFLOW else overflow)

    def pass_backward(self, rows: FanoutRows, endpoints: EndpointRowSlacks) -> BackwardSlacks:
        self._send_writes()
        kernel = self._load_backward().kernel(f"backward_{self._precision}")
        launches = level_launches(self._level_start, 0, self._level_count, backward.NODES_PER_BLOCK)
        layout, arrivals = self._workspace.addresses(LAYOUT_FIELDS), self._workspace.forms["arrival"]
        return backward.pass_backward(self._module, kernel, layout, arrivals, launches, rows, endpoints)

    def prepare_cones(self) -> None:
        """Without this, a cone replays the levels, in which a node with no changed source returns at once."""
        if self._variant.worklist:
            lists = _native.list_fanout(self._inputs["nodes"], self._inputs["arcs"])
            self._workspace.upload(dict(zip(_FANOUT_FIELDS, lists, strict=True)))
            self._new_targets = no_ids()

    def link(self, sources: Ints, targets: Ints) -> None:
        """Until the fan-out is listed again, the targets of new arcs are seeds of every cone."""
        if self._new_targets is not None:
            self._new_targets = np.union1d(self._new_targets, targets)

    def changed_nodes(self) -> Ints:
        if not isinstance(self._changed, int):
            return self._changed
        space, found = self._workspace, self._workspace.buffers["found"]
        space.stream.fill(found.span(0, 4))
        nodes, wanted = np.int32(self._node_count), np.uint32(self._epoch.changed)
        space.launch_over("list_stamped", self._node_count, space.buffers["stamp"], nodes, wanted, found)
        return np.sort(space.download("found", 1 + self._changed)[1:])

    def read(self, name: str, rows: Array | None) -> Array:
        with self._workspace.device.current():
            self._send_writes()
            return self._workspace.download(name) if rows is None else self._workspace.gather(name, rows)

    def write(self, name: str, rows: Array, values: Array) -> None:
        self._require_representable(name, values)
        self._await_idle()
        self._levels.note_write(name, values)
        if not self._mail.hold_write(name, rows, values):
            with self._workspace.device.current():
                self._send_writes()
                self._workspace.scatter(name, rows, values)

    def extend_tables(self, packed: PackedGraph) -> bool:
        """The captured launches hold the tables' addresses."""
        return False

    def warnings(self) -> tuple[Notice, ...]:
        notices = self._module.warnings + self._module.device.attributes.warnings
        if self._precision == "f32" and self._epoch.changed:
            notices += single_precision.warnings(self._largest_value(), self._level_count)
        return notices

    def close(self) -> None:
        self._workspace.close()

    def _forms(self, packed: PackedGraph) -> dict[str, Form]:
        real = np.float32 if self._precision == "f32" else np.float64
        forms = {
            name: Form(array.shape, np.dtype(real) if array.dtype.kind == "f" else array.dtype)
            for name, array in self._inputs.items()
        }
        forms |= {name: Form(shape, np.dtype(dtype)) for name, (shape, dtype) in packed.outputs(real).items()}
        per_node, per_arc = (
            Form((count,), np.dtype(np.int32)) for count in (self._node_count + 1, len(self._inputs["arcs"]))
        )
        return forms | {
            "mailbox": MAILBOX_FORM,
            "found": per_node,
            "fanout_start": per_node,
            "fanout_targets": per_arc,
        }

    def _require_representable(self, name: str, array: Array) -> None:
        if self._precision == "f32" and array.dtype.kind == "f":
            single_precision.require_in_range(name, array)

    def _set_up(self) -> None:
        space, stream = self._workspace, self._workspace.stream
        self._mail = mail = Mailbox(space)
        space.resources.callback(mail.close)
        stream.fill(space.buffers["stamp"])
        space.upload(self._inputs)
        arguments = space.addresses(LAYOUT_FIELDS), space.addresses(PAIRED_FIELDS), mail.on_device
        unpaired = unpaired_classes(self._inputs) if self._variant.plain_kernel else None
        self._levels = LevelGraphs(space, self._precision, arguments, unpaired)
        self._levels.portions(self._inputs)
        walk = space.kernel(f"walk_cone_{self._precision}")

        def queue_walk() -> None:
            mail.send(whole=True)
            stream.launch(
                walk, 1, BLOCK, *arguments, space.addresses(_FANOUT_FIELDS), np.int32(self._level_count)
            )
            mail.receive(whole=True)

        self._walk_graph = space.resources.enter_context(stream.capture(queue_walk))
        stream.synchronize()

    def _await_idle(self) -> None:
        """A cancelled run may still be reading the mailbox."""
        if not self._is_idle:
            self._workspace.stream.synchronize()
            self._is_idle = True

    def _walk(self, seeds: Array) -> None:
        """Apply the waiting writes, and propagate from the seeds for as long as the cone stays small."""
        self._mail.seal(seeds)
        self._is_idle = False
        with self._workspace.device.current():
            self._workspace.stream.replay(self._walk_graph)
            self._await_idle()
        self._mail.write_words = 0

    def _send_writes(self) -> None:
        if self._mail.write_words:
            self._await_idle()
            self._walk(no_ids())

    def _begin_cone(self, seeds: Ints, epoch: Epoch) -> tuple[int, int]:
        """The level from which the level kernels must go on, and the number of launches so far."""
        if self._new_targets is not None and len(self._new_targets) > _MOST_NEW_TARGETS:
            self.prepare_cones()
        if self._new_targets is not None:
            listed = np.concatenate([seeds, self._new_targets])
            if self._mail.has_room_for(listed):
                self._mail.begin(epoch, 0, cone=True)
                self._walk(listed)
                return int(self._mail.control["first_level"][0]), 1
        seeds = np.unique(seeds)
        self.write("stamp", seeds, np.full(len(seeds), epoch.changed - 1))
        self._send_writes()
        lowest = seeds[0] if len(seeds) else self._level_start[-1]
        first_level = int(np.searchsorted(self._level_start, lowest, side="right")) - 1
        self._mail.begin(epoch, first_level, cone=True)
        return first_level, 0

    def _run_levels(self, first_level: int, checkpoint: Checkpoint) -> int:
        """Gives the number of launches."""
        launches = 0
        for portion in self._levels.portions(self._inputs):
            if portion.last > first_level:
                checkpoint(int(self._level_start[portion.first]) / max(self._node_count, 1))
                self._is_idle = False
                with self._workspace.device.current():
                    self._mail.send(whole=False)
                    self._workspace.stream.replay(portion.graph)
                    self._mail.receive(whole=False)
                    self._await_idle()
                launches += portion.launches
        return launches

    def _largest_value(self) -> float:
        space, found = self._workspace, self._workspace.buffers["found"]
        space.stream.fill(found.span(0, 4))
        for values in (space.buffers["slew"], space.buffers["arrival"]):
            space.launch_over("largest_f32", values.nbytes // 4, values, np.int64(values.nbytes // 4), found)
        return float(space.download("found", 1).view(np.float32)[0])


def _paired_tables(packed: PackedGraph, variant: Variant) -> dict[str, Array]:
    layout = host_addresses(packed.inputs.get(name, no_ids()) for name in LAYOUT_FIELDS)
    tables: dict[str, Array] = dict(
        zip(PAIRED_FIELDS, _native.pair_tables(layout, len(packed.inputs["classes"])), strict=True)
    )
    if not variant.paired_tables:
        tables["paired_classes"].view(struct_type("PairedClass"))["thresholds"] = NONE
    return tables
