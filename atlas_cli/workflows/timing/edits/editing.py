"""A design on an open session, kept in step with its edits."""

import pickle
from dataclasses import dataclass

import numpy as np

from atlas_cli.backends.backend import Backend
from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.edits.cells import with_cell
from atlas_cli.core.timing.edits.loads import ideal_load, with_net_loads
from atlas_cli.core.timing.edits.patches import Patched
from atlas_cli.core.timing.lowering.wires.routing import wire_design
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.importing import Sources, lower_design, propagate_on_cpu
from atlas_cli.workflows.timing.design.netlists import load_design
from atlas_cli.workflows.timing.design.parasitics import load_routing


@dataclass(frozen=True)
class Update:
    """What it took to bring a design's timing up to date."""

    # "cone": a patch, and only what it reaches. "full": a patch that brought tables new to the session,
    # and every node. "lowered": the problem was built again.
    method: str
    nodes_evaluated: int


class Editor:
    """Edits only take note. `update` then applies all of them together."""

    def __init__(self, sources: Sources, backend: Backend, progress: Progress) -> None:
        self._sdc, self._backend = sources.sdc, backend
        self.design, self._on_design = load_design(sources.liberty, sources.verilog, sources.top, progress)
        self._routing = load_routing(self.design, sources.spef, sources.wires, progress)
        self._linked = self.design  # keeps its indexes of connections, which no edit changes
        self._from_files, self._on_constraints = read_constraints(sources.sdc, self.design)
        self._net_loads: dict[int, float] = {}
        self._edited_nets: set[int] = set()
        self._edited_instances: set[int] = set()
        self._timed: Design | None = None  # what the session holds; None while that is in doubt
        self.last_update = self._lower(self._from_files, progress)
        self._timed = self.design

    def set_load(self, net: int, capacitance: float) -> None:
        self._net_loads[net] = capacitance
        self._edited_nets.add(net)

    def swap_cell(self, instance: int, cell: str) -> None:
        self.design = with_cell(self.design, instance, cell)
        self._edited_instances.add(instance)

    def update(self, progress: Progress) -> None:
        timed = self._timed
        if timed and not (self._edited_nets or self._edited_instances):
            return
        self._timed = None  # so that after an error or Ctrl-C no half-made patch is trusted
        same_constraints = self._reread_constraints()
        constraints = with_net_loads(self._from_files, self._net_loads)
        if timed and same_constraints and self._patch(timed, constraints):
            self.last_update = self._propagate_patches()
        else:
            self.session.close()
            self.last_update = self._lower(constraints, progress)
        self._edited_nets, self._edited_instances, self._timed = set(), set(), self.design

    def _reread_constraints(self) -> bool:
        """A file that selects by kind of cell may mean something else after a swap. True if it does not."""
        if not (self._edited_instances and self._from_files.depends_on_cells):
            return True
        before = self._from_files
        self._from_files, self._on_constraints = read_constraints(self._sdc, self.design)
        return pickle.dumps(before) == pickle.dumps(self._from_files)

    def _lower(self, constraints: Constraints, progress: Progress) -> Update:
        lowered, wired = lower_design(self.design, constraints, self._routing, progress)
        self.warnings = (*self._on_design, *self._on_constraints, *wired.notices, *lowered.notices)
        self.patched = Patched(lowered, self._linked)
        self._wire_model = wired.summary.model
        # Effective capacitances depend on slews, and latch windows on arrivals, anywhere upstream.
        self._can_patch = self._wire_model != WireModel.RC and not lowered.has_latch_windows
        self.session = self._backend.open(lowered.problem)
        return Update("lowered", self.session.propagate(progress=progress).nodes_evaluated)

    def _patch(self, timed: Design, constraints: Constraints) -> bool:
        design, nets = self.design, set(self._edited_nets)
        if not self._can_patch:
            return False
        for instance in sorted(self._edited_instances):
            if not self.patched.swap_cell(instance, timed.cell_of(instance), design.cell_of(instance)):
                return False
            nets.update(design.pin_net[design.pin_start[instance] : design.pin_start[instance + 1]].tolist())
        changed = sorted(nets - {UNCONNECTED})
        for net, load in zip(changed, self._loads(changed, constraints), strict=True):
            self.patched.set_load(net, load)
        return True

    def _loads(self, nets: list[int], constraints: Constraints) -> list[Reals]:
        if self._wire_model == WireModel.LUMPED:
            wired = wire_design(self.design, constraints, self._routing, propagate_on_cpu)
            return list(wired.wiring.net_load[nets])
        return [ideal_load(self.design, constraints, net, self._linked.pins_on(net)) for net in nets]

    def _propagate_patches(self) -> Update:
        patched = self.patched
        nodes, arcs = (np.unique(np.array(ids, np.int32)) for ids in (patched.nodes, patched.arcs))
        patched.nodes, patched.arcs = [], []
        if self._edited_instances and patched.adopt(self.design):
            self.session.close()
            self.session = self._backend.open(patched.problem)
            return Update("full", self.session.propagate().nodes_evaluated)
        self.session.patch_loads(nodes, patched.problem.state.load[nodes])
        self.session.patch_arc_classes(arcs, patched.problem.graph.arc_class[arcs])
        return Update("cone", self.session.propagate_cone().nodes_evaluated)
