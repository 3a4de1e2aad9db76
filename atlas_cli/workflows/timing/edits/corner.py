"""One corner of a design in memory, timed when it is asked about."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from atlas_cli.backends.backend import Backend
from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.pin_slacks import PinSlacks
from atlas_cli.core.timing.analysis.rules.evaluate import Readings, rule_readings
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.analysis.totals import Totals
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.edits.cells import Catalogue
from atlas_cli.core.timing.edits.loads import with_net_loads
from atlas_cli.core.timing.edits.log import LogReader
from atlas_cli.core.timing.edits.netlist import EditedNetlist
from atlas_cli.core.timing.edits.parasitics import EditedWires
from atlas_cli.core.timing.edits.patching.patch import NoPatchError
from atlas_cli.core.timing.edits.patching.patcher import Patcher
from atlas_cli.workflows.timing.design.compiling import Compilation, compile_design
from atlas_cli.workflows.timing.design.sources import SourceDesign
from atlas_cli.workflows.timing.edits.constraints import EditedConstraints
from atlas_cli.workflows.timing.edits.live import LiveTiming
from atlas_cli.workflows.timing.timer import Timer


@frozen
class Update:
    """What it took to bring a design's timing up to date."""

    method: str  # "cone": a patch, and only what it reaches. "lowered": the problem was built again.
    nodes_evaluated: int


class StoredCorner:
    """A corner from a problem file. It has no netlist, and never changes."""

    def __init__(self, timer: Timer, progress: Progress) -> None:
        self._timer = timer
        self._update = Update("lowered", timer.propagate(progress).nodes_evaluated)

    def timer(self) -> Timer:
        return self._timer

    def live(self) -> Self:
        """It answers what `LiveTiming` does for an edited corner."""
        return self

    def update(self) -> Update:
        return self._update

    def warnings(self) -> tuple[Notice, ...]:
        return self._timer.warnings

    def worst_slack(self, hold: bool) -> float | None:
        return self._totals(hold).worst_slack_ns

    def total_negative_slack(self, hold: bool) -> float:
        return self._totals(hold).tns_ns

    def endpoint_slack(self, pin: int, hold: bool) -> float | None:
        return self._timer.inspection.endpoint_slack(pin, hold=hold)

    def pin_slacks(self, pins: Ints) -> PinSlacks:
        return self._timer.inspection.pin_slacks(pins)

    def readings(self, rules: Sequence[str]) -> tuple[PinNames, list[Readings]]:
        return _readings(self._timer, rules)

    def close(self) -> None:
        self._timer.close()

    def _totals(self, hold: bool) -> Totals:
        slacks = self._timer.inspection.slacks
        return Totals.of((slacks.hold if hold else slacks.setup).slack)


class EditedCorner:
    """It follows the edits of `netlist` from now on. `source` is that netlist under the corner's libraries.

    The constraint files of `source.sources` are read again where an edit may change what they select.
    """

    def __init__(
        self,
        netlist: EditedNetlist,
        source: SourceDesign,
        backend: Backend,
        progress: Progress = silent,
        name: str = "",
    ) -> None:
        self._netlist, self._source, self._backend, self._progress = netlist, source, backend, progress
        self.catalogue = Catalogue(source.design.libraries, name)
        self.wires = EditedWires(source.design, source.routing, netlist.log)
        self.constraints = EditedConstraints(netlist, source, self.catalogue)
        self._reader = LogReader(netlist.log)  # it is behind once `_made` and `_timer` are out of date
        self._made: Compilation | None = None
        self._timer: Timer | None = None
        self._live: LiveTiming | None = None
        self._live_constraints = source.constraints
        self._has_room = False  # whether the live problem has spare nodes
        self._method = "lowered"
        self._warnings: tuple[Notice, ...] = ()

    def constrain(self, constraints: Constraints) -> None:
        """Go on with other constraints, made for the netlist as it is now."""
        self.close()
        self.constraints.replace(constraints)

    def source(self) -> SourceDesign:
        """The corner as it is now, as lowering takes it."""
        design = self.catalogue.rebound(self._netlist.design)
        constraints, warnings = self.constraints.current()
        return replace(
            self._source,
            design=design,
            constraints=with_net_loads(constraints, self._netlist.loads),
            routing=self.wires.routing(design),
            constraint_warnings=warnings,
        )

    def timer(self) -> Timer:
        """It has a `compilation`, and answers every question. After an edit the design is lowered again."""
        made = self._compilation()
        if self._timer is None:
            self._timer = Timer(made.compiled, self._backend, made)
        return self._timer

    def live(self) -> LiveTiming:
        """For slacks, paths and the values at pins. Its timer has no `compilation` and no design rules."""
        if self._live and self._live.reader.is_behind:
            self._patch(self._live)
        if self._live is None:
            made, self._live_constraints = self._compilation(), self.constraints.current()[0]
            netlist = self._netlist
            patcher = Patcher(
                made.lowered, self._live_constraints, netlist, self.catalogue, self.wires, self._has_room
            )
            self._live, self._method = (
                LiveTiming(made.compiled, patcher, netlist, self._backend, self._progress),
                "lowered",
            )
        return self._live

    def update(self) -> Update:
        evaluated = self.live().nodes_evaluated
        return Update(self._method, evaluated)

    def warnings(self) -> tuple[Notice, ...]:
        """Of the latest lowering, and of the backend."""
        of_backend = self.live().warnings
        return (*self._warnings, *of_backend)

    def readings(self, rules: Sequence[str]) -> tuple[PinNames, list[Readings]]:
        """Of these design rules, with the names of their pins."""
        live = self.live()
        if self._made is None or self._reader.is_behind:
            design = self.catalogue.rebound(self._netlist.design)
            if (found := live.readings(rules, design)) is not None:
                return PinNames.from_design(design), found
        return _readings(self.timer(), rules)

    def close(self) -> None:
        """Frees the timing. The next question would make it again."""
        self._forget_compilation()
        live, self._live = self._live, None
        if live:
            live.close()

    def _compilation(self) -> Compilation:
        if self._reader.is_behind:
            self._forget_compilation()
            self._reader.catch_up()
        if self._made is None:
            self._made = compile_design(self.source(), self._progress)
            provenance = self._made.compiled.provenance
            self._warnings = provenance.warnings if provenance else ()
        return self._made

    def _forget_compilation(self) -> None:
        timer, self._timer, self._made = self._timer, None, None
        if timer:
            timer.close()

    def _patch(self, live: LiveTiming) -> None:
        """Where no patch will do, or one is interrupted, there is no live timing afterwards."""
        if self._reader.is_behind:
            self._forget_compilation()  # patches change the wires of the one that `live` was made from
        has_same_constraints = self.constraints.current()[0] is self._live_constraints
        self._live = None
        try:
            if has_same_constraints:
                live.follow()
                self._live, self._method = live, "cone"
        except NoPatchError:
            pass
        finally:
            if self._live is None:
                self._has_room |= live.wants_room
                live.close()


def _readings(timer: Timer, names: Sequence[str]) -> tuple[PinNames, list[Readings]]:
    inspection, signoff, rules = timer.inspection, timer.compiled.signoff, timer.compiled.rules
    assert signoff and rules
    return signoff.names, [
        rule_readings(name, rules, signoff, inspection.problem, inspection) for name in names
    ]


Corner = StoredCorner | EditedCorner
