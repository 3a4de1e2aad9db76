"""What a sweep warns of, and what `--check` fails on."""

import shlex
from collections.abc import Iterator, Sequence

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.timing.analysis.codes import VIOLATED
from atlas_cli.core.timing.analysis.signoff.record import ArcRole, Signoff
from atlas_cli.core.timing.analysis.summary.verdict import violations
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.problem.record import Graph
from atlas_cli.core.timing.spans import spanned
from atlas_cli.core.timing.sweep import codes
from atlas_cli.core.timing.sweep.endpoints import MergedEndpoints
from atlas_cli.core.timing.sweep.record import MonteCarlo, Sweep


def has_moving_clock(signoff: Signoff, graph: Graph) -> bool:
    """Whether some credit or latch window rests on a propagated clock path, whose delays a sample moves."""
    enables = signoff.checks.capture_node[signoff.relations.borrows[signoff.checks.relation]]
    enables = enables[enables != NONE]
    arcs = spanned(graph.arc_start[enables], graph.arc_start[enables + 1] - graph.arc_start[enables])
    return bool(
        signoff.relations.earns_credit.any() or (signoff.layout.arc_role[arcs] != ArcRole.IDEAL).any()
    )


def notices(
    signoffs: Sequence[Signoff], merged: MergedEndpoints, sampled: MonteCarlo | None
) -> Iterator[Notice]:
    timed = sorted({int((rows >= 0).sum()) for rows in merged.rows} | {len(merged.names)})
    if len(timed) > 1:
        message = f"the corners time {timed[-1]:,} endpoints between them, but one of them only {timed[0]:,}"
        yield codes.OTHER_DESIGN.notice(
            message, "check that they are of one design; endpoints are matched by name"
        )
    if sampled is None:
        return
    if len({signoff.names.instances.blob.tobytes() for signoff in signoffs}) > 1:
        message = "the corners differ in their cells or in their order, so a cell varies apart in each"
        yield codes.OTHER_DESIGN.notice(message, "import every corner from the same netlist")
    if sampled.approximated_pessimism:
        message = "pessimism removal is approximated: each sample keeps the nominal credits and latch windows"
        yield codes.APPROXIMATED.notice(message)
    if sampled.unsettled_samples:
        count = f"{sampled.unsettled_samples:,} of {sampled.samples:,} samples"
        message = f"in {count} a loop through latches gains time on every turn"
        yield codes.UNSETTLED.notice(message, "they count as failing, with the slack of their last pass")


def verdict(sweep: Sweep) -> AtlasError | None:
    failing = [corner for corner in sweep.corners if violations(corner)]
    if not failing:
        return None
    message = "; ".join(f"{corner.name} fails {', '.join(violations(corner))}" for corner in failing)
    return AtlasError(
        VIOLATED, message, f"`atlas timing run {shlex.quote(failing[0].file)} --check` says more"
    )
