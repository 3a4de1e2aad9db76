"""From Liberty, Verilog and SDC files to a problem file."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.rules.arrays import rule_arrays
from atlas_cli.core.timing.analysis.signoff.arrays import signoff_arrays
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.wire_model import WireModel
from atlas_cli.core.timing.lowering.lower import Lowered, lower
from atlas_cli.core.timing.lowering.rules.lower import lower_rules
from atlas_cli.core.timing.lowering.summary import ImportSummary, summarize
from atlas_cli.core.timing.lowering.wires.routing import Routing, Wired, wire_design
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values
from atlas_cli.workflows.files import require_distinct
from atlas_cli.workflows.timing.backends import open_backend
from atlas_cli.workflows.timing.design.constraints import read_constraints
from atlas_cli.workflows.timing.design.netlists import label, load_design
from atlas_cli.workflows.timing.design.parasitics import SpefFile, load_routing
from atlas_cli.workflows.timing.problems import save_problem


@dataclass(frozen=True)
class Sources:
    liberty: Sequence[Path]
    verilog: Sequence[Path]
    sdc: Sequence[Path] = ()
    top: str | None = None
    spef: Sequence[SpefFile] = ()
    wires: WireModel = WireModel.RC

    @property
    def files(self) -> list[Path]:
        return [*self.liberty, *self.verilog, *self.sdc, *(file.path for file in self.spef)]


def import_to_file(sources: Sources, out: Path, progress: Progress = silent) -> ImportSummary:
    require_distinct(sources.files, [out])
    laps = _Laps()
    design, on_design = load_design(sources.liberty, sources.verilog, sources.top, progress)
    routing = load_routing(design, sources.spef, sources.wires, progress)
    laps.end("read")
    progress("reading the constraints", None)
    constraints, on_constraints = read_constraints(sources.sdc, design)
    laps.end("constrain")
    lowered, wired = lower_design(design, constraints, routing, progress)
    problem, rules = lower_rules(design, constraints, lowered)
    laps.end("lower")
    progress("writing the problem", None)
    save_problem(out, problem, signoff_arrays(lowered.signoff) | rule_arrays(rules))
    laps.end("write")
    warnings = (*on_design, *on_constraints, *wired.notices, *lowered.notices)
    return summarize(design, constraints, lowered, wired.summary, label(out), laps.seconds, warnings)


def lower_design(
    design: Design, constraints: Constraints, routing: Routing, progress: Progress = silent
) -> tuple[Lowered, Wired]:
    progress("modelling the wires", None)
    wired = wire_design(design, constraints, routing, propagate_on_cpu)
    return lower(
        design, constraints, propagate=propagate_on_cpu, wiring=wired.wiring, progress=progress
    ), wired


def propagate_on_cpu(problem: Problem) -> Values:
    with open_backend().open(problem, incremental=False) as session:
        session.propagate()
        return session.read()


class _Laps:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def end(self, phase: str) -> None:
        now = time.perf_counter()
        self.seconds[phase], self._last = now - self._last, now
