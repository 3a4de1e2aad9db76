"""A design on an open session, kept in step with its edits."""

from dataclasses import dataclass, replace

import numpy as np

from atlas_cli.core.progress import Progress
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.comparison import same_constraints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.edits.cells import with_cell
from atlas_cli.core.timing.edits.loads import ideal_load, with_net_loads
from atlas_cli.core.timing.edits.patches import Patched
from atlas_cli.core.timing.lowering.wires.routing import wire_design
from atlas_cli.workflows.timing.design.compiling import compile_design
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.timer import Timer


@dataclass(frozen=True)
class Update:
    """What it took to bring a design's timing up to date."""

    # "cone": a patch, and only what it reaches. "full": a patch that brought tables new to the session,
    # and every node. "lowered": the problem was built again.
    method: str
    nodes_evaluated: int


class Editor:
    """Edits only take note. `update` then applies all of them together."""

    def __init__(self, timer: Timer, progress: Progress) -> None:
        assert timer.compilation
        self._source = source = timer.compilation.source
        self._sdc = [path.absolute() for path in source.sources.sdc]  # a swap can have them read again
        self.design = source.design
        self._linked = self.design  # keeps its indexes of connections, which no edit changes
        self._net_loads: dict[int, float] = {}
        self._edited_nets: set[int] = set()
        self._edited_instances: set[int] = set()
        self.last_update = self._adopt(timer, progress)
        self._timed: Design | None = self.design  # what the session holds; None while that is in doubt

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
        unchanged = self._reread_constraints()
        constraints = with_net_loads(self._source.constraints, self._net_loads)
        if timed and unchanged and self._patch(timed, constraints):
            self.last_update = self._propagate_patches()
        else:
            self.timer.close()
            self.last_update = self._lower(constraints, progress)
        self._edited_nets, self._edited_instances, self._timed = set(), set(), self.design

    def compiled_timer(self, progress: Progress) -> Timer:
        """Up to date, and so is its `compilation`, which a patch leaves behind and exports read."""
        self.update(progress)
        if self.last_update.method != "lowered":
            self._timed = None
            self.update(progress)
        return self.timer

    def _reread_constraints(self) -> bool:
        """A file that selects by kind of cell may mean something else after a swap. True if it does not."""
        before = self._source.constraints
        if not (self._edited_instances and before.depends_on_cells):
            return True
        constraints, warnings = read_constraints(self._sdc, self.design)
        self._source = replace(self._source, constraints=constraints, constraint_warnings=warnings)
        return same_constraints(before, constraints)

    def _lower(self, constraints: Constraints, progress: Progress) -> Update:
        made = compile_design(replace(self._source, design=self.design, constraints=constraints), progress)
        return self._adopt(Timer(made.compiled, self.timer.backend, made, incremental=True), progress)

    def _adopt(self, timer: Timer, progress: Progress) -> Update:
        assert timer.compilation
        self.timer, lowered = timer, timer.compilation.lowered
        self.patched = Patched(replace(lowered, problem=timer.compiled.problem), self._linked)
        self._wire_model = timer.compilation.wired.summary.model
        # Effective capacitances depend on slews, and latch windows on arrivals, anywhere upstream.
        self._can_patch = self._wire_model != WireModel.RC and not lowered.has_latch_windows
        return Update("lowered", timer.propagate(progress).nodes_evaluated)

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
            wired = wire_design(self.design, constraints, self._source.routing)
            return list(wired.wiring.total_load[nets])
        return [ideal_load(self.design, constraints, net, self._linked.pins_on(net)) for net in nets]

    def _propagate_patches(self) -> Update:
        patched = self.patched
        nodes, arcs = (np.unique(np.array(ids, np.int32)) for ids in (patched.nodes, patched.arcs))
        patched.nodes, patched.arcs = [], []
        has_new_classes = bool(self._edited_instances) and patched.adopt(self.design)
        timer = self.timer
        compiled = replace(timer.compiled, problem=patched.problem, signoff=patched.signoff)
        if has_new_classes:
            timer.close()
            self.timer = Timer(compiled, timer.backend, timer.compilation, incremental=True)
            return Update("full", self.timer.propagate().nodes_evaluated)
        timer.session.patch_loads(nodes, patched.problem.state.load[nodes])
        timer.session.patch_arc_classes(arcs, patched.problem.graph.arc_class[arcs])
        return Update("cone", timer.follow_patches(compiled).nodes_evaluated)
