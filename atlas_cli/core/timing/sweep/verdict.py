"""What a sweep warns of, and what `--check` fails on."""

import math
import shlex
from collections.abc import Iterator, Sequence

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.analysis.codes import VIOLATED
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, Signoff
from atlas_cli.core.timing.analysis.summary.verdict import Gate
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.problem.record import Graph
from atlas_cli.core.timing.spans import spanned
from atlas_cli.core.timing.sweep import codes
from atlas_cli.core.timing.sweep.endpoints import MergedEndpoints
from atlas_cli.core.timing.sweep.record import CornerResult, MonteCarlo, Sweep


def has_moving_clock(signoff: Signoff, graph: Graph) -> bool:
    """Whether CRPR or a latch window depends on a propagated clock path, whose delays a sample moves."""
    enables = signoff.checks.capture_node[signoff.relations.borrows[signoff.checks.relation]]
    enables = enables[enables != NONE]
    arcs = spanned(graph.arc_start[enables], graph.arc_start[enables + 1] - graph.arc_start[enables])
    return bool(
        signoff.relations.earns_credit.any() or (signoff.layout.arc_role[arcs] != ArcRole.IDEAL).any()
    )


def notices(merged: MergedEndpoints, sampled: MonteCarlo | None, *, same_cells: bool) -> Iterator[Notice]:
    timed = sorted({int((rows >= 0).sum()) for rows in merged.rows} | {len(merged.names)})
    if len(timed) > 1:
        message = f"the corners time {timed[-1]:,} endpoints between them, but one of them only {timed[0]:,}"
        yield codes.OTHER_DESIGN.notice(
            message, "check that they are of one design; endpoints are matched by name"
        )
    if sampled is None:
        return
    if not same_cells:
        message = "the corners differ in their cells or in their order, so a cell varies apart in each"
        yield codes.OTHER_DESIGN.notice(message, "import every corner from the same netlist")
    if sampled.approximated_pessimism:
        message = "CRPR is approximated: each sample keeps the nominal CRPR and latch windows"
        yield codes.APPROXIMATED.notice(message)
    if sampled.unsettled_samples:
        count = f"{sampled.unsettled_samples:,} of {sampled.samples:,} samples"
        message = f"in {count} a loop through latches gains time on every turn"
        yield codes.UNSETTLED.notice(message, "they count as failing, with the slack of their last pass")


def period_notices(corners: Sequence[CornerResult]) -> Iterator[Notice]:
    """Constraints are in the units of each corner's first library, be they ps in one and ns in another."""
    firsts: dict[object, tuple[str, float | None]] = {}
    for corner in corners:
        for clock in corner.clocks if corner.provenance else ():
            assert corner.provenance
            key = corner.provenance.files.sdc, clock.name
            name, period = firsts.setdefault(key, (corner.name, clock.period_ns))
            if period and clock.period_ns and not math.isclose(period, clock.period_ns):
                message = (
                    f"the same constraints give clock {clock.name} a period of {period:g} ns at {name}, "
                    f"but {clock.period_ns:g} ns at {corner.name}"
                )
                hint = "if the libraries differ in their units, begin the constraints with set_cmd_units"
                yield codes.OTHER_DESIGN.notice(message, hint)
                return


def verdict(sweep: Sweep, gate: Gate) -> AtlasError | None:
    """One error for all the corners that fail. Its code is that of a violation, if any corner has one."""
    failures = [(corner, error) for corner in sweep.corners if (error := gate.verdict(corner, corner.name))]
    if not failures:
        return None
    corner, first = min(failures, key=lambda failure: failure[1].code)
    message = "; ".join(error.message for _, error in failures)
    if first.cause is not VIOLATED:
        return AtlasError(first.cause, message, first.hint)
    return AtlasError(
        VIOLATED, message, f"`atlas timing run {shlex.join(_arguments(corner))} --paths 1` says more"
    )


def _arguments(corner: CornerResult) -> list[str]:
    """What `timing run` needs to time this corner alone."""
    if corner.file or corner.provenance is None:
        return [corner.file]
    files, wires = vars(corner.provenance.files), corner.provenance.wires
    given = [word for kind, names in files.items() for name in names for word in (f"--{kind}", name)]
    return [*given, "--top", corner.design or "", *(["--wires", "lumped"] if wires.model == "lumped" else [])]
