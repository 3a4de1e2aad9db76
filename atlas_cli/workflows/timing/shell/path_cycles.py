"""The clock cycle in which OpenSTA shows a hold check.

Atlas checks the first launch against the edge before it, which may lie before time 0. OpenSTA shows the
same two edges a cycle later. The slack is the same.
"""

from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.signoff.record import CheckKind
from atlas_cli.core.timing.arrays import NONE
from atlas_cli.core.timing.lowering.clocking.cycles import Pairing, closest, common_cycles
from atlas_cli.workflows.timing.design.compiling import Compilation

_PAIRINGS: dict[int, Pairing] = {
    **dict.fromkeys((CheckKind.HOLD, CheckKind.REMOVAL, CheckKind.OUTPUT_HOLD), Pairing.HOLD),
    CheckKind.CLOCK_GATING_HOLD: Pairing.GATING_HOLD,
}


def in_shown_cycles(made: Compilation) -> CompiledDesign:
    signoff, book = made.lowered.signoff, made.lowered.structure.book
    relations = signoff.relations
    is_clocked = (
        (relations.launch_clock != NONE) & (relations.capture_clock != NONE) & ~relations.is_path_delay
    )
    shift = np.zeros(len(is_clocked))
    for row in np.flatnonzero(is_clocked & np.isin(relations.kind, list(_PAIRINGS))).tolist():
        launch = book.edge(relations.launch_clock.item(row), relations.launch_edge.item(row))
        capture = book.edge(relations.capture_clock.item(row), relations.capture_edge.item(row))
        if closest(launch, capture, _PAIRINGS[relations.kind.item(row)]).capture_time < 0:
            shift[row] = launch.period * (common_cycles(launch.period, capture.period) or 0)
    moved = replace(
        relations,
        launch_shift=relations.launch_shift + shift,
        capture_shift=relations.capture_shift + shift,
        capture_time=relations.capture_time + shift,
    )
    return replace(made.compiled, signoff=replace(signoff, relations=moved))
