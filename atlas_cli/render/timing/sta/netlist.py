"""The reports of one net and of one instance."""

from collections.abc import Iterator

import numpy as np

from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.design import UNCONNECTED, Design
from atlas_cli.core.timing.sdc.queries.properties import DIRECTION_NAMES
from atlas_cli.render.timing.sta.numbers import Numbers
from atlas_cli.workflows.timing.design.sources import SourceDesign


def net_report(source: SourceDesign, segment: int, total: Reals, numbers: Numbers) -> Iterator[str]:
    """`total` is the net's whole load, by transition and min/max."""
    design, tree = source.design, source.design.hierarchy
    net = int(tree.segment_net[segment])
    pins = design.pins_on(net)
    loads = design.cell_pin_capacitance()[design.pin_cell_pin[pins]]
    on_ports = source.constraints.port_pin_loads
    _, here, there = np.intersect1d(pins, on_ports.ids, return_indices=True)
    loads[here] = np.nan_to_num(on_ports.value[there])

    def span(values: Reals) -> str:
        least, most = float(values.min()), float(values.max())
        return "-".join(map(numbers.capacitance, [least, most] if most - least > 1e-12 else [most]))

    def described(index: int) -> str:
        pin, load = int(pins[index]), loads[index]
        text = f" {design.pin_name(pin)} {DIRECTION_NAMES[design.pin_direction[pin]]}"
        if pin < design.port_count:
            return f"{text} port pin {span(load)}" if load.any() else f"{text} port"
        text += f" ({design.cell_of(int(design.pin_instance[pin])).name})"
        return f"{text} {span(load)}" if load.any() else text

    drivers, sinks = (np.flatnonzero(side[pins]).tolist() for side in (design.drives(), design.receives()))
    yield f"Net {tree.segment_names[segment]}"
    yield f" Pin capacitance: {span(loads.sum(axis=0))}"
    yield f" Wire capacitance: {span(np.maximum(total - loads.sum(axis=0), 0.0))}"
    yield f" Total capacitance: {span(total)}"
    yield f" Number of drivers: {len(drivers)}"
    yield f" Number of loads: {len(sinks)}"
    yield from (f" Number of pins: {len(pins)}", "")
    crossed = tree.boundaries_on(net)
    crossings = [
        f" {tree.boundary_names[pin]} {DIRECTION_NAMES[tree.boundary_direction[pin]]}"
        for pin in crossed[tree.boundary_outside[crossed] != UNCONNECTED].tolist()
    ]
    sections = (
        ("Driver", [*map(described, drivers)]),
        ("Load", [*map(described, sinks)]),
        ("Hierarchical", crossings),
    )
    for title, lines in sections:
        if lines:
            yield from (f"{title} pins", *sorted(lines), "")


def instance_report(design: Design, instance: int) -> Iterator[str]:
    cell, first = design.cell_of(instance), int(design.pin_start[instance])
    segments = design.hierarchy.pin_segment[first : first + len(cell.pins)].tolist()
    pins = [(pin.name, pin.direction, segment) for pin, segment in zip(cell.pins, segments, strict=True)]
    return _cell_report(design, design.instance_names[instance], cell.name, cell.library or "verilog", pins)


def scope_report(design: Design, scope: int) -> Iterator[str]:
    tree, name = design.hierarchy, design.hierarchy.scope_names[scope]
    pins = [
        (
            tree.boundary_names.local(pin),
            Direction(tree.boundary_direction[pin]),
            int(tree.boundary_outside[pin]),
        )
        for pin in np.flatnonzero(tree.boundary_scope == scope).tolist()
    ]
    yield from _cell_report(design, name, tree.module_names[tree.scope_module[scope]], "verilog", pins)
    leaves = np.flatnonzero(design.instance_scope == scope).tolist()
    children = [(design.instance_names.local(leaf), design.cell_of(leaf).name) for leaf in leaves]
    for inner in tree.scope_names.match(f"{name}/*").tolist():
        children.append((tree.scope_names.local(inner), tree.module_names[tree.scope_module[inner]]))
    yield " Children:"
    yield from (f"  {child} ({cell})" for child, cell in sorted(children))


def _cell_report(
    design: Design, name: str, cell: str, library: str, pins: list[tuple[str, Direction, int]]
) -> Iterator[str]:
    """Each pin comes with its direction and the segment that it is on."""
    yield from (f"Instance {name}", f" Cell: {cell}", f" Library: {library}", f" Path cells: {cell}")
    kinds = {Direction.INPUT: "Input", Direction.INOUT: "Input", Direction.OUTPUT: "Output"}
    for title in "Input", "Output", "Other":
        if own := [pin for pin in pins if kinds.get(pin[1], "Other") == title]:
            yield f" {title} pins:"
        for pin, direction, segment in own:
            net = "(unconnected)" if segment == UNCONNECTED else design.hierarchy.segment_names[segment]
            yield f"  {pin} {DIRECTION_NAMES[direction]} {net}"
