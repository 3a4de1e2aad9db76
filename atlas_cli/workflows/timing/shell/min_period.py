"""The shortest period of a clock by OpenSTA's rule, which counts only the paths that last one whole cycle."""

import numpy as np

from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.signoff.record import CheckKind

_OF_REGISTERS = (CheckKind.SETUP, CheckKind.RECOVERY)


def min_period(inspection: Inspection, clock_name: str, *, with_ports: bool) -> float:
    """In ns: the period less the worst slack of those paths, or 0 if there is none."""
    signoff, details = inspection.signoff, inspection.compiled.details
    assert details
    clocks, relations = signoff.clocks, signoff.relations
    clock = clocks.names.find(clock_name)
    launched = clocks.edges[clock, relations.launch_edge] + relations.launch_shift
    counted = np.isin(relations.kind, [*_OF_REGISTERS, *[CheckKind.OUTPUT_SETUP] * with_ports])
    counted &= (relations.launch_clock == clock) & (relations.capture_clock == clock)
    counted &= np.isclose(relations.capture_time - launched, clocks.period[clock]) & ~relations.is_path_delay
    if not counted.any():
        return 0.0
    starts = None if with_ports else np.arange(len(signoff.names)) >= details.nets.port_count
    worst = inspection.check_slacks(starts, counted[signoff.checks.relation]).min(initial=np.inf)
    return max(float(clocks.period[clock] - worst), 0.0)
