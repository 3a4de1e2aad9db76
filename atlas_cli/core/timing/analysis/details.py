"""What no slack depends on, but explanations and optimisers need: nets, constants and other causes.

P pins and C library cells. The first release did not store these.
"""

from collections.abc import Mapping

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.nets import Nets
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, ArraySpec, flattened, indices
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.problem.record import Problem

VERSION = 1
PREFIX = "details"


@frozen(eq=False)
class LimitedPins:
    pin: Ints
    limit: Reals


@frozen(eq=False)
class Cited:
    """Objects that commands name, each with the "file:line" of its command."""

    ids: Ints
    places: Names


@frozen(eq=False)
class ClockSources:
    roots: Ints  # [n, clock/pin] where each clock is defined
    master: Ints  # [clocks] of a generated clock, or NONE
    tag_clock: Ints  # by the problem's tag, or NONE


@frozen(eq=False)
class PortClocks:
    """The input or output delays that have a clock."""

    pin: Ints
    clock: Ints
    edge: Ints


@frozen(eq=False)
class Details:
    nets: Nets
    max_capacitance: LimitedPins
    max_fanout: LimitedPins
    pin_constant: Codes  # [P] 0 or 1, or NONE
    case_pins: Cited  # set_case_analysis and set_logic_*
    disabled_pins: Ints  # set_disable_timing on a pin or port
    disabled_instances: Cited  # set_disable_timing on all or some of a cell's arcs
    # set_clock_groups: a row for each clock that a command lists, with the command's number and the group's.
    grouped_clocks: Cited
    clock_group: Ints  # [rows, command/group]
    is_black_box: Flags  # [C]
    clocks: ClockSources
    input_delays: PortClocks
    output_delays: PortClocks
    launch_pins: Ints  # the clock pins from which registers and latches launch data
    latch_pins: Ints  # the data pins of latches
    checked_pins: Ints  # [n, data pin/clock pin] of registers and clock gates, whether timed or not
    blocked_arcs: Ints  # [n, from pin/to pin] where a constant on another input lets nothing pass
    path_breaks: Ints  # the pins inside logic at which set_max_delay or set_min_delay starts or ends paths


_ANY = 2**31
_SPECS = {
    "nets_alias_net": indices("aliases", "nets"),
    "nets_net_alias": indices("nets", "aliases"),
    "nets_pin_net": indices("pins", "nets", NONE),
    "nets_pin_direction": ArraySpec(np.int8, ("pins",), len(Direction)),
    "nets_port_count": ArraySpec(np.int32, (), _ANY),
    "nets_total_load": ArraySpec(np.float64, ("routed nets", 2, 2)),
    "max_capacitance_pin": indices("loads", "pins"),
    "max_capacitance_limit": ArraySpec(np.float64, ("loads",)),
    "max_fanout_pin": indices("fanouts", "pins"),
    "max_fanout_limit": ArraySpec(np.float64, ("fanouts",)),
    "pin_constant": ArraySpec(np.int8, ("pins",), 2, NONE),
    "case_pins_ids": indices("cases", "pins"),
    "disabled_pins": indices("disabled pins", "pins"),
    "disabled_instances_ids": indices("disabled instances", "instances"),
    "grouped_clocks_ids": indices("grouped clocks", "clocks"),
    "clock_group": ArraySpec(np.int32, ("grouped clocks", 2), _ANY),
    "is_black_box": ArraySpec(np.bool_, ("cells",)),
    "clocks_roots": ArraySpec(np.int32, ("roots", 2), _ANY),
    "clocks_master": indices("clocks", "clocks", NONE),
    "clocks_tag_clock": indices("tags", "clocks", NONE),
    **{
        f"{side}_delays_{name}": indices(f"{side} delays", limit)
        for side in ("input", "output")
        for name, limit in (("pin", "pins"), ("clock", "clocks"), ("edge", 2))
    },
    "launch_pins": indices("launch pins", "pins"),
    "latch_pins": indices("latch pins", "pins"),
    "checked_pins": ArraySpec(np.int32, ("checked pins", 2), "pins"),
    "blocked_arcs": ArraySpec(np.int32, ("blocked arcs", 2), "pins"),
    "path_breaks": indices("path breaks", "pins"),
}


def detail_arrays(details: Details) -> dict[str, Array]:
    return flattened(details, PREFIX, VERSION)


def read_details(
    arrays: Mapping[str, Array], problem: Problem, signoff: Signoff, file: str
) -> Details | None:
    """None for a file from a release that did not record them."""
    reader = ArrayReader(arrays, PREFIX, file)
    details, names = reader.read(Details, VERSION), signoff.names
    if details is None:
        return None
    counts = {
        "pins": len(names),
        "instances": len(names.instances),
        "cells": len(names.cells),
        "clocks": len(signoff.clocks.names),
        "aliases": len(details.nets.aliases),
        "cases": len(details.case_pins.places),
        "disabled instances": len(details.disabled_instances.places),
        "grouped clocks": len(details.grouped_clocks.places),
    }
    reader.check(_SPECS, counts)
    if len(details.nets.total_load) not in (0, len(details.nets.net_alias)):
        reader.refuse("nets_total_load", "must have a row for every net or for none")
    roots, maps = details.clocks.roots, problem.graph.maps
    reader.require(
        "clocks_roots", (roots[:, 0] < counts["clocks"]) & (roots[:, 1] < counts["pins"]), "is out of range"
    )
    tags = [problem.state.launch_tag, *([maps.map_to] if maps else [])]
    if any(each.max(initial=NONE) >= len(details.clocks.tag_clock) for each in tags):
        reader.refuse("clocks_tag_clock", "must have an entry for every tag")
    return details
