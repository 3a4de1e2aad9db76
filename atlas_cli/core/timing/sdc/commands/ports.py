"""The world outside the design: delays, drivers and loads at its ports."""

import math

import numpy as np

from atlas_cli.core.timing.arrays import NONE, Ints, no_ids
from atlas_cli.core.timing.design.constraints import NO_CLOCK, DrivingCell
from atlas_cli.core.timing.design.liberty.cell import Cell, Direction
from atlas_cli.core.timing.design.liberty.library import Library
from atlas_cli.core.timing.design.netlist.codes import REPEATED_CELL
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call, outer
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.objects import PINS, ObjectKind
from atlas_cli.core.timing.sdc.overlays import DelayCommand, as_ids
from atlas_cli.core.timing.sdc.words import integer, invalid, number, quoted, unsupported

_LANES = "-rise -fall -min -max"
_DELAY = f"{_LANES} -clock= -clock_fall"
# For each way, whether a port of each direction can face it.
_FITTING = {way: np.isin(list(Direction), (way, Direction.INOUT)) for way in Direction}

COMMANDS = SdcCommands()


def _ports(draft: Draft, text: str, direction: Direction) -> Ints:
    found = draft.objects(text, ObjectKind.PORT, *PINS)
    for kind in PINS:
        if kind in found.ids:
            name = draft.finder.full_names(kind, found[kind][:1])[0]
            raise unsupported(f"{name} is inside the design, and only ports are supported")
    ports = found[ObjectKind.PORT]
    directions = draft.design.port_direction[ports]
    fits = _FITTING[direction][directions]
    if fits.all():
        return ports
    draft.skip(ObjectKind.PORT, ports[~fits], f"not an {direction.name.lower()}")
    return as_ids(ports[fits])


@COMMANDS.add(
    "set_input_delay set_output_delay",
    f"{_DELAY} -add_delay -source_latency_included -network_latency_included -reference_pin= delay ports",
)
@COMMANDS.add("unset_input_delay unset_output_delay", f"{_DELAY} ports")
def set_port_delay(draft: Draft, call: Call) -> None:
    delay = draft.time_or_unset(call, "the delay", signed=True)
    is_input = "input" in draft.command
    ports = _ports(draft, call.arguments[-1], Direction.INPUT if is_input else Direction.OUTPUT)
    clock = draft.one_clock(call.options["-clock"], "-clock") if "-clock" in call else NO_CLOCK
    if clock is None:
        draft.warn(codes.NOT_APPLIED, "ignored, because -clock names no clock")
        return
    reference = call.options.get("-reference_pin")
    if clock == NO_CLOCK and "-clock_fall" in call:
        raise invalid("-clock_fall needs -clock")
    if clock != NO_CLOCK and is_input:
        # `[all_inputs]` takes in the clock's own port so often that this is not worth a warning.
        sources = draft.clock(clock).pins
        ports = ports[ports != sources[0]] if len(sources) == 1 else ports[~np.isin(ports, sources)]
    if not len(ports):
        return
    command = DelayCommand(
        pins=ports,
        clock=clock,
        clock_edge=int("-clock_fall" in call),
        lanes=call.lanes,
        delay=delay,
        merges="-add_delay" in call,
        displaces="-add_delay" not in call and not math.isnan(delay),
        source_latency_included="-source_latency_included" in call,
        network_latency_included="-network_latency_included" in call,
        place=draft.here,
        reference_pin=NONE if reference is None else draft.one_pin(reference, "-reference_pin"),
    )
    (draft.input_delays if is_input else draft.output_delays).append(command)


@COMMANDS.add("set_input_transition", f"{_DELAY} transition ports")
def set_input_transition(draft: Draft, call: Call) -> None:
    """A pin has one slew for all its clocks, so -clock and -clock_fall change nothing, as in OpenSTA."""
    slew = draft.time(call.arguments[0], "the transition")
    draft.input_slews.assign(_ports(draft, call.arguments[1], Direction.INPUT), slew, draft.here, call.lanes)


@COMMANDS.add("set_drive", f"{_LANES} resistance ports")
def set_drive(draft: Draft, call: Call) -> None:
    resistance = number(call.arguments[0], "the resistance", least=0) * draft.units.resistance_kohm
    ports = _ports(draft, call.arguments[1], Direction.INPUT)
    # No resistance is what a port has anyway.
    draft.drive_resistances.assign(ports, resistance or math.nan, draft.here, call.lanes)


@COMMANDS.add(
    "set_driving_cell",
    f"{_LANES} -lib_cell= -cell= -library= -pin= -from_pin= -input_transition_rise= -input_transition_fall= "
    "-multiply_by= -dont_scale -no_design_rule ports",
)
def set_driving_cell(draft: Draft, call: Call) -> None:
    if number(call.options.get("-multiply_by", "1"), "-multiply_by") != 1:
        raise unsupported("-multiply_by is supported only as 1")
    cell = _driving_cell(draft, call)
    if sum(cell.name in library.cells for library in draft.design.libraries) > 1:
        used = f"{cell.file}:{cell.line} is used, where OpenSTA would use the last"
        draft.warn(REPEATED_CELL, f"several libraries describe {quoted(cell.name)}; {used}")
    from_pin, to_pin = _driving_pins(cell, call)
    rise, fall = (
        draft.time(call.options.get(option, "0"), option)
        for option in ("-input_transition_rise", "-input_transition_fall")
    )
    ports = _ports(draft, call.arguments[0], Direction.INPUT)
    draft.port_drivers.assign(ports, len(draft.drivers), draft.here, call.lanes)
    library = cell.library if "-library" in call else None
    draft.drivers.append(
        DrivingCell(no_ids(), call.lanes, cell.name, library, from_pin, to_pin, (rise, fall), draft.place)
    )


def _driving_cell(draft: Draft, call: Call) -> Cell:
    name = call.required(call.one_of("-lib_cell", "-cell") or "-lib_cell")
    found = draft.objects(name, ObjectKind.LIBRARY_CELL, quiet=True)[ObjectKind.LIBRARY_CELL]
    cells = (draft.finder.library_cell(cell) for cell in found.tolist())
    if "-library" in call:
        names = [library.name for library in _libraries(draft, call)]
        cells = (cell for cell in cells if cell.library in names)
    if cell := next(cells, None):
        return cell
    raise invalid(f"no library has a cell {quoted(name)}", "add its library with --liberty")


def _driving_pins(cell: Cell, call: Call) -> tuple[str | None, str]:
    outputs = [pin.name for pin in cell.pins if pin.direction in (Direction.OUTPUT, Direction.INOUT)]
    to_pin = call.options.get("-pin", outputs[0] if len(outputs) == 1 else None)
    if to_pin is None or to_pin not in outputs:
        raise invalid(f"-pin must name an output of {cell.name}: {', '.join(outputs) or 'it has none'}")
    sources = [cell.pins[arc.source].name for arc in cell.arcs if arc.target == cell.pin_index[to_pin]]
    from_pin = call.options.get("-from_pin")
    if not sources or from_pin not in (None, *sources):
        raise invalid(f"{cell.name} has no arc from {from_pin or 'any pin'} to {to_pin}")
    return from_pin, to_pin


@COMMANDS.add("set_load", f"{_LANES} -pin_load -wire_load -subtract_pin_load capacitance objects")
def set_load(draft: Draft, call: Call) -> None:
    load = draft.capacitance(call.arguments[0], "the load")
    found = draft.objects(call.arguments[1], ObjectKind.PORT, ObjectKind.NET)
    on_wire = call.one_of("-pin_load", "-wire_load") == "-wire_load"
    lanes = call.lanes
    port_loads = draft.port_wire_loads if on_wire else draft.port_pin_loads
    port_loads.assign(found[ObjectKind.PORT], load, draft.here, lanes)
    if ObjectKind.NET in found.ids:
        nets = draft.design.hierarchy.segment_net[found[ObjectKind.NET]]
        is_total = "-subtract_pin_load" in call
        draft.net_loads.assign(nets, math.nan if is_total else load, draft.here, lanes)
        draft.net_total_loads.assign(nets, load if is_total else math.nan, draft.here, lanes)


@COMMANDS.add("set_resistance", "-min -max resistance nets")
def set_resistance(draft: Draft, call: Call) -> None:
    resistance = number(call.arguments[0], "the resistance", least=0)
    if resistance and draft.objects(call.arguments[1], ObjectKind.NET):
        draft.warn(codes.NOT_APPLIED, "it adds no delay, as in OpenSTA", "give the wires with --spef")


@COMMANDS.add("set_port_fanout_number", "-min -max fanout ports")
def set_port_fanout_number(draft: Draft, call: Call) -> None:
    fanout = integer(call.arguments[0], "the fanout", least=0)
    ports = draft.objects(call.arguments[1], ObjectKind.PORT)[ObjectKind.PORT]
    draft.port_fanouts.assign(ports, fanout, draft.here, outer(call.pair("-min", "-max")))


@COMMANDS.add("set_fanout_load", "fanout ports")
def set_fanout_load(draft: Draft, call: Call) -> None:
    fanout = number(call.arguments[0], "the fanout load", least=0)
    draft.port_fanout_loads.assign(_ports(draft, call.arguments[1], Direction.OUTPUT), fanout, draft.here)


@COMMANDS.add("set_wire_load_model", "-name= -library= -min -max [design]")
def set_wire_load_model(draft: Draft, call: Call) -> None:
    """One model serves every net, so the wire-load mode has nothing to choose between."""
    if ("-min" in call) != ("-max" in call):
        raise unsupported("a model for -min or -max alone is not supported", "leave the option out")
    if call.arguments and not draft.objects(call.arguments[0], ObjectKind.DESIGN):
        raise unsupported("a model for part of the design is not supported")
    name = call.required("-name")
    models = [library.wire_loads[name] for library in _libraries(draft, call) if name in library.wire_loads]
    if not models:
        known = ", ".join(dict.fromkeys(n for library in draft.design.libraries for n in library.wire_loads))
        raise invalid(f"no library has a wire-load model {quoted(name)}", f"they have {known or 'none'}")
    draft.wire_load = models[0]


def _libraries(draft: Draft, call: Call) -> list[Library]:
    """Those that -library names, or all."""
    name = call.options.get("-library", "*")
    found = draft.objects(name, ObjectKind.LIBRARY, quiet=True)[ObjectKind.LIBRARY]
    if not len(found):
        raise invalid(f"no library is called {quoted(name)}")
    return [draft.design.libraries[library] for library in found.tolist()]
