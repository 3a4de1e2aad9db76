"""Constants, and the arcs and checks that they and the constraints leave on each instance."""

from collections.abc import Sequence

import numpy as np

from atlas_cli import _native
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Codes, Flags, Ints
from atlas_cli.core.timing.design.constraints import Constraints, DisabledArcs
from atlas_cli.core.timing.design.liberty.cell import Cell, Pin
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.connecting.cells import CellChecks, cell_timing
from atlas_cli.core.timing.lowering.connecting.kinds import ArcKind
from atlas_cli.core.timing.lowering.numbering import Numbered, expand, ids, marked, take
from atlas_cli.core.timing.spans import spanned

_UNKNOWN = -1


@frozen(eq=False)
class PinArcs:
    source: Ints  # pins
    target: Ints
    kind: Ints


@frozen(eq=False)
class PinChecks:
    data: Ints  # pins
    clock: Ints
    load: Ints
    group: Ints
    groups: list[CellChecks]


@frozen(eq=False)
class Instances:
    value: Codes  # [pins] 0 or 1 where ties and case analysis hold the pin constant, else -1
    is_constant: Flags  # [pins]
    kinds: Numbered[ArcKind]  # of the arcs. The timing graph adds its own
    arcs: PinArcs
    checks: PinChecks
    pattern: Ints  # [instances] the same for those of one cell with the same constants


def instantiate(design: Design, constraints: Constraints) -> Instances:
    """Instances of one cell with the same constants share a pattern, which is worked out once."""
    values, pattern_of, patterns = _spread_constants(design, constraints)
    timings = [
        cell_timing(design.cells[cell], constants_by_name(design.cells[cell], known))
        for cell, *known in patterns
    ]

    instance, entry = expand([len(timing.arcs) for timing in timings], pattern_of)
    listed = [arc for timing in timings for arc in timing.arcs]
    first = take(design.pin_start, instance)
    source = first + take(ids([arc.source for arc in listed]), entry)
    target = first + take(ids([arc.target for arc in listed]), entry)
    kinds: Numbered[ArcKind] = Numbered()
    kind = take(ids([kinds.number(arc.kind) for arc in listed]), entry)
    kept = _enabled(design, constraints.disabled_pins, constraints.disabled_arcs, source, target)
    arcs = PinArcs(source[kept], target[kept], kind[kept])

    instance, entry = expand([len(timing.checks) for timing in timings], pattern_of)
    groups = [group for timing in timings for group in timing.checks]
    offsets = ids([(group.data, group.clock, group.load) for group in groups]).reshape(-1, 3)
    data, clock, load = design.pin_start[instance] + offsets[entry].T
    # As in OpenSTA, a check stays on when its whole cell, or its data pin, is disabled.
    by_name = [each for each in constraints.disabled_arcs if each.from_pin or each.to_pin]
    disabled = constraints.disabled_pins
    kept = _enabled(design, disabled[marked(clock, design.pin_count)[disabled]], by_name, clock, data)
    checks = PinChecks(data[kept], clock[kept], load[kept], entry[kept], groups)
    return Instances(values, values != _UNKNOWN, kinds, arcs, checks, pattern_of)


def _spread_constants(design: Design, constraints: Constraints) -> tuple[Codes, Ints, list[list[int]]]:
    """Every pin's value, each instance's pattern, and for each pattern its cell and its pins' values."""

    def evaluate(cell: int, values: Sequence[int]) -> list[int]:
        constants = constants_by_name(design.cells[cell], values)
        outputs = (_output_value(design.cells[cell], pin, constants) for pin in design.cells[cell].pins)
        return [_UNKNOWN if value is None else int(value) for value in outputs]

    ties = [value for index, cell in enumerate(design.cells) for value in evaluate(index, [])]
    known = np.array([*ties, _UNKNOWN], np.int8)[design.pin_cell_pin]
    drives, receives = design.drives(), design.receives()
    if np.any(design.net_constant != _UNKNOWN):
        tied = np.append(design.net_constant, np.int8(_UNKNOWN))[design.pin_net]
        known = np.where(receives & (tied != _UNKNOWN), tied, known)
    known[constraints.constants.ids] = constraints.constants.value
    if np.all(known == _UNKNOWN):
        patterns = [[cell] for cell in range(len(design.cells))]
        return known, design.instance_cell, patterns
    netlist = (design.pin_start, design.instance_cell, design.pin_instance, design.pin_net)
    return _native.spread_constants(*netlist, drives, receives, design.net_count, known, evaluate)


def constants_by_name(cell: Cell, values: Sequence[int]) -> dict[str, bool]:
    return {pin.name: bool(value) for pin, value in zip(cell.pins, values, strict=False) if value != _UNKNOWN}


def _output_value(cell: Cell, pin: Pin, constants: dict[str, bool]) -> bool | None:
    """A register's output depends on its state, which is never known, so constants stop there."""
    if pin.three_state and pin.three_state.value(constants) is not False:
        return None
    if pin.function:
        return pin.function.value(constants)
    if pin.clock_gate_role == "out" and "negedge" not in (cell.clock_gating or ""):
        low = {other.clock_gate_role for other in cell.pins if constants.get(other.name) is False}
        has_test = any(other.clock_gate_role == "test" for other in cell.pins)
        if "clock" in low or ("enable" in low and ("test" in low or not has_test)):
            return False
    return None


def _enabled(
    design: Design, disabled_pins: Ints, disabled_arcs: Sequence[DisabledArcs], source: Ints, target: Ints
) -> Flags | slice:
    if not (len(disabled_pins) or disabled_arcs):
        return slice(None)
    is_disabled = marked(disabled_pins, design.pin_count)
    kept: Flags = ~(is_disabled[source] | is_disabled[target])
    names = np.array([pin.name for cell in design.cells for pin in cell.pins])
    instance = design.pin_instance[source]  # never decreasing
    for disabled in disabled_arcs:
        begin, end = (np.searchsorted(instance, disabled.instances, side) for side in ("left", "right"))
        arcs = spanned(begin, end - begin)
        for name, pins in (disabled.from_pin, source), (disabled.to_pin, target):
            arcs = arcs if name is None else arcs[names[design.pin_cell_pin[pins[arcs]]] == name]
        kept[arcs] = False
    return kept
