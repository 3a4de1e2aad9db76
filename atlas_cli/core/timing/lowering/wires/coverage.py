"""How far the parasitics and the netlist agree."""

from collections.abc import Iterator, Sequence

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Flags, Ints
from atlas_cli.core.timing.design.netlist.design import NOT_CONSTANT, UNCONNECTED, Design
from atlas_cli.core.timing.design.parasitics import Oddity
from atlas_cli.core.timing.lowering.wires import codes
from atlas_cli.core.timing.lowering.wires.network import Network
from atlas_cli.core.timing.lowering.wires.terminals import ScopeTerminals
from atlas_cli.core.words import listed

_EXTRACT_BOTH = "extract both resistance and capacitance"
_ODDITIES = {
    Oddity.PINS_INCLUDED: (
        codes.PINS_INCLUDED,
        "PIN_CAP says that pins are included, so they may count twice",
        'extract with "PIN_CAP NONE"',
    ),
    Oddity.NEGATIVE_CAPACITOR: (
        codes.NEGATIVE_CAPACITANCE,
        "a capacitance is negative, which makes its net faster",
        "check the extraction",
    ),
    Oddity.NO_CAPACITORS: (
        codes.PARTIAL_NETS,
        "a net has no *CAP, so its first pin bears its total; OpenSTA drops it, and finds less hold slack",
        _EXTRACT_BOTH,
    ),
    Oddity.NO_RESISTORS: (
        codes.PARTIAL_NETS,
        "a net has no *RES, so its nodes are joined; OpenSTA leaves them open, and finds less hold slack",
        _EXTRACT_BOTH,
    ),
    Oddity.INDUCTOR: (
        codes.UNUSED_SPEF,
        "*INDUC is not used: wires are timed by their resistance and capacitance",
        "extract without inductance",
    ),
    Oddity.PORT_CONDITION: (
        codes.UNUSED_SPEF,
        "a port's *L, *S or *D is not used",
        "give it in the constraints, with set_load, set_input_transition or set_driving_cell",
    ),
}


@frozen(eq=False)
class Coverage:
    """Of the nets that carry a signal: those with a driver and a sink, and no tie."""

    net_count: int
    uncovered_nets: Ints  # no file describes them, or none describes some stretch of them
    unreached_pins: Ints  # their net's parasitics do not lead to them from the driver
    is_routed: Flags  # [N] of all nets: a file has the wire at its driver


def find_coverage(design: Design, network: Network, is_routed: Flags, pin_is_reached: Flags) -> Coverage:
    def count(pins: Flags) -> Ints:
        nets = design.pin_net[pins & (design.pin_net != UNCONNECTED)]
        return np.bincount(nets, minlength=design.net_count).astype(np.int32)

    drives, receives = design.drives(), design.receives()
    is_signal = (count(drives) > 0) & (count(receives) > 0) & (count(drives | receives) > 1)
    is_signal &= design.net_constant == NOT_CONSTANT
    uncovered = is_signal & (~is_routed | (count(network.pin_is_bare) > 0))
    unreached = (
        np.append(is_signal & is_routed, False)[design.pin_net] & (drives | receives) & ~pin_is_reached
    )
    nets, pins = (np.flatnonzero(each).astype(np.int32) for each in (uncovered, unreached))
    return Coverage(int(is_signal.sum()), nets, pins, is_routed)


def review(design: Design, blocks: Sequence[ScopeTerminals], coverage: Coverage) -> Iterator[Notice]:
    stale = "extract the parasitics again, from this netlist"
    by_file = {block.parasitics: block for block in sorted(blocks, key=lambda block: block.is_unknown.sum())}
    for parasitics, block in by_file.items():
        if len(unknown := np.flatnonzero(block.is_unknown).astype(np.int32)):
            place = parasitics.place_of(unknown.item(0))
            message = f"{place}: the netlist does not connect these pins as the file does"
            yield codes.UNKNOWN_TERMINALS.notice(
                f"{message}: {listed(unknown.tolist(), 4, parasitics.terminal_name)}", stale
            )
        for oddity, sighting in parasitics.oddities.items():
            code, message, hint = _ODDITIES[oddity]
            yield code.notice(f"{parasitics.file}:{sighting}: {message}", hint)
    if len(nets := coverage.uncovered_nets):
        yield codes.UNCOVERED_NETS.notice(
            f"parasitics are missing for {len(nets):,} of {coverage.net_count:,} nets, which are timed with"
            f" ideal wires: {listed(nets.tolist(), 4, design.net_name)}",
            "give each block's file with --spef INSTANCE=FILE, or " + stale,
        )
    if len(pins := coverage.unreached_pins):
        yield codes.UNREACHED_PINS.notice(
            "the parasitics do not reach these pins, which get no wire delay and add no load: "
            + listed(pins.tolist(), 4, design.pin_name),
            stale,
        )


def loop_notices(design: Design, network: Network) -> Iterator[Notice]:
    """A net with as many resistors as points has a loop."""
    points, resistors = network.net_extent[:, 1], network.net_extent[:, 3]
    if len(nets := np.flatnonzero((resistors >= points) & (points > 0))):
        yield codes.RESISTOR_LOOPS.notice(
            "the resistor loops of these nets are solved exactly; OpenSTA cuts them, and may find less setup"
            f" slack: {listed(nets.tolist(), 4, design.net_name)}"
        )
