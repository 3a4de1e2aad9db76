"""The drivers that the parasitics leave out, wholly or in part."""

import numpy as np

from atlas_cli.core.timing.design.netlist.design import UNCONNECTED
from atlas_cli.workflows.timing.design.compiling import Compilation
from atlas_cli.workflows.timing.shell.setup_checks import sorted_names


def unannotated_drivers(made: Compilation) -> tuple[list[str], dict[str, list[str]]]:
    """Those with no parasitics, and those whose parasitics miss some loads, with these loads."""
    design, coverage = made.source.design, made.wired.coverage
    drives = design.drives()
    is_routed = np.append(coverage.is_routed, False)[design.pin_net] if coverage else np.zeros_like(drives)
    missed: dict[int, list[int]] = {}
    for load in coverage.unreached_pins.tolist() if coverage else ():
        if not drives[load] and (net := int(design.pin_net[load])) != UNCONNECTED:
            missed.setdefault(net, []).append(load)
    partial = {
        design.pin_name(driver): sorted_names(made, np.array(loads, np.int32))
        for net, loads in missed.items()
        for driver in design.pins_on(net).tolist()
        if drives[driver]
    }
    return sorted_names(made, np.flatnonzero(drives & ~is_routed).astype(np.int32)), partial
