"""In words: what holds a pin constant, what keeps a clock from a register, and what else ends a walk."""

from collections import deque
from collections.abc import Iterator
from itertools import islice

from atlas_cli.core.timing.analysis.explain.netlist import Connectivity
from atlas_cli.core.timing.analysis.explain.walk import Walk, walk_from
from atlas_cli.core.timing.analysis.summary.explanation import Cause, CauseKind
from atlas_cli.core.timing.arrays import NONE

MOST_ALIKE = 3  # of the causes of one kind, this many are put into words


def own_causes(netlist: Connectivity, pin: int) -> list[Cause]:
    """What takes a pin out of timing, wherever its paths would lead."""
    name = netlist.names[pin]
    if netlist.is_black_box(pin):
        text = f"{name} is a pin of a black box: no library has the cell {netlist.cell_of(pin)}"
        return [Cause(CauseKind.BLACK_BOX, text, name)]
    if netlist.constant[pin] != NONE:
        return [*_constant(netlist, pin, "")]
    if pin in netlist.disabled_pins:
        return [Cause(CauseKind.DISABLED, f"set_disable_timing turns {name} off", name)]
    return []


def no_clock_causes(netlist: Connectivity, clock_pin: int) -> Iterator[Cause]:
    names, name = netlist.names, netlist.names[clock_pin]
    causes = own_causes(netlist, clock_pin)
    source = ""
    if not causes:
        walk = walk_from(netlist, (clock_pin, 0), forward=False, into_clock=True)
        causes = [*walk_causes(netlist, walk, forward=False)]
        for pin, _ in walk.terminals[:1] if not causes else ():
            if pin in netlist.clock_roots:
                source = f": the clock that is defined at {names[pin]} is stopped on the way"
            elif netlist.is_port(pin):
                source = f": it comes from the input {names[pin]}, on which no clock is defined"
            else:
                register = names.instances[netlist.instance_of(pin)]
                source = f": it comes from the register {register}, whose output has no generated clock"
    yield Cause(CauseKind.NO_CLOCK, f"no clock reaches {name}{source}", name)
    yield from causes


def walk_causes(netlist: Connectivity, walk: Walk, *, forward: bool) -> Iterator[Cause]:
    """Of its obstacles and its dead ends."""
    names = netlist.names
    for kind in CauseKind:
        for _, pin, other in islice((each for each in walk.obstacles if each[0] is kind), MOST_ALIKE):
            first, second = (names[each] if each != NONE else "its net" for each in (pin, other))
            if kind is CauseKind.CONSTANT:
                for side in _constant_inputs(netlist, pin):
                    yield from _constant(netlist, side, f"nothing passes from {first} to {second}, since ")
            elif kind is CauseKind.CUT_LOOP:
                yield Cause(kind, f"a combinational loop is cut from {first} to {second}", first)
            elif kind is CauseKind.PATH_DELAY:
                text = f"set_max_delay or set_min_delay starts or ends at {first}, so no other path passes it"
                yield Cause(kind, text, first)
            else:
                yield Cause(kind, f"it leads to the clock pin {first}, where no data is checked", first)
    for pin in islice(walk.dead_ends, 10 * MOST_ALIKE):
        if (CauseKind.CLOCK_NETWORK, pin, NONE) not in walk.obstacles:
            yield from own_causes(netlist, pin) or _dead_end(netlist, pin, forward)


def _dead_end(netlist: Connectivity, pin: int, forward: bool) -> Iterator[Cause]:
    name, net = netlist.names[pin], netlist.net_of(pin)
    if netlist.drives(pin) == forward:  # a wire would come next
        others = [
            other
            for other in netlist.net_pins(pin)
            if forward or netlist.drives(other) or netlist.is_black_box(other)
        ]
        causes = [cause for other in others[: 10 * MOST_ALIKE] for cause in own_causes(netlist, other)]
        if net is None:
            text = f"{name} is not connected"
        else:
            text = (
                f"nothing reads {net}, the net of {name}"
                if forward
                else f"nothing drives {net}, the net of {name}"
            )
        yield from causes or [Cause(CauseKind.UNUSED if forward else CauseKind.UNDRIVEN, text, name)]
        return
    instance, way = netlist.instance_of(pin), "from" if forward else "to"
    if place := netlist.disabled_places.get(instance):
        text = f"set_disable_timing at {place} turns off the arcs {way} {name}"
        yield Cause(CauseKind.DISABLED, text, name, place)
        return
    others = [other for other in netlist.cell_pins(pin) if other != pin]
    outputs = [other for other in others if netlist.drives(other) == forward]
    for pins in outputs, others:  # the far end of the missing arc, or else such as the clock of a check
        if causes := [cause for other in pins for cause in own_causes(netlist, other)]:
            yield from causes
            return
    if any(next(netlist.steps(pin, transition, forward=forward), None) for transition in (0, 1)):
        return  # only one transition ends here, as the idle edge of a register's clock does
    text = f"the library has no arc {way} {name} that is timed"
    yield Cause(CauseKind.UNUSED if forward else CauseKind.UNDRIVEN, text, name)


def _constant_inputs(netlist: Connectivity, pin: int) -> list[int]:
    pins = netlist.cell_pins(pin)
    return [other for other in pins if netlist.constant[other] != NONE and not netlist.drives(other)]


def _constant(netlist: Connectivity, pin: int, consequence: str) -> Iterator[Cause]:
    name = netlist.names[pin]
    for origin, words, place in islice(_origins(netlist, pin), MOST_ALIKE):
        text = f"{consequence}{name} is constant {netlist.constant[pin]}, from {words}"
        yield Cause(CauseKind.CONSTANT, text, netlist.names[origin], place)


def _origins(netlist: Connectivity, first: int) -> Iterator[tuple[int, str, str | None]]:
    """The nearest first. Every constant input of a gate is taken to have a part in its output."""
    waiting, seen = deque([first]), {first}
    while waiting:
        pin = waiting.popleft()
        name, value = netlist.names[pin], netlist.constant[pin]
        if place := netlist.case_places.get(pin):
            yield pin, f"the {value} that {place} sets on {name}", place
            continue
        if netlist.drives(pin):
            before = _constant_inputs(netlist, pin)
            words = f"the tie cell {name.rpartition('/')[0]} ({netlist.cell_of(pin)})"
        else:
            before = [
                other
                for other in netlist.net_pins(pin)
                if netlist.constant[other] != NONE and netlist.drives(other)
            ]
            words = f"the netlist, which ties {name} to {value}"
        if not before:
            yield pin, words, None
        waiting += (other for other in before if other not in seen)
        seen.update(before)
