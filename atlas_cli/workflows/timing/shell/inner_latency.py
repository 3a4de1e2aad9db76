"""The clock trees inside macros, which `report_clock_skew -include_internal_latency` counts."""

from itertools import product

import numpy as np

from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.lowering.connecting.cells import clock_tree_of
from atlas_cli.core.timing.lowering.tables import value_at
from atlas_cli.core.timing.problem.record import FALL, RISE
from atlas_cli.workflows.timing.shell.pin_timing import slews
from atlas_cli.workflows.timing.timer import Timer


def inner_latencies(timer: Timer) -> Reals:
    """[pins, transition, min/max] the delay from a clock pin to the registers behind it."""
    design, pins = timer.compilation.source.design, timer.compilation.lowered.structure.register_pins
    is_hardened = np.array([cell.is_hardened for cell in design.cells], np.bool_)
    pins = pins[is_hardened[design.instance_cell[design.pin_instance[pins]]]]
    latency = np.zeros((design.pin_count, 2, 2))
    for (pin, slew), transition in product(zip(pins.tolist(), slews(timer, pins), strict=True), (RISE, FALL)):
        instance = design.pin_instance.item(pin)
        tree = clock_tree_of(design.cell_of(instance), pin - design.pin_start.item(instance), transition)
        latency[pin, transition] = [
            value_at(table, slew[transition, min_max]) if table else 0.0 for min_max, table in enumerate(tree)
        ]
    return latency
