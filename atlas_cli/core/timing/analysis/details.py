"""What no slack depends on, but explanations and optimisers need: nets, constants and other causes.

The first release did not store these.
"""

from collections.abc import Mapping
from typing import Annotated

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.nets import Nets
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.signoff.storage import (
    OR_NONE,
    ArrayReader,
    Below,
    ClockIds,
    PinIds,
    flattened,
)
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.problem.record import Problem

VERSION = 1
PREFIX = "details"


@frozen(eq=False)
class LimitedPins:
    pin: PinIds
    limit: Reals


@frozen(eq=False)
class Cited:
    """Objects that commands name, each with the "file:line" of its command."""

    ids: Ints
    places: Names


@frozen(eq=False)
class ClockSources:
    roots: Annotated[Ints, "[roots, 2]"]  # each clock, and a pin at which it is defined
    master: Annotated[ClockIds, OR_NONE]  # of a generated clock
    tag_clock: Annotated[ClockIds, "[tags]", OR_NONE]


@frozen(eq=False)
class PortClocks:
    """The input or output delays that have a clock."""

    pin: PinIds
    clock: ClockIds
    edge: Annotated[Ints, Below(2)]


@frozen(eq=False)
class Details:
    nets: Nets
    max_capacitance: LimitedPins
    max_fanout: LimitedPins
    pin_constant: Annotated[Codes, "[pins]", Below(2), OR_NONE]
    case_pins: Annotated[Cited, Below("pins")]  # set_case_analysis and set_logic_*
    disabled_pins: Annotated[PinIds, "[disabled]"]  # set_disable_timing on a pin or port
    disabled_instances: Annotated[Cited, Below("instances")]  # likewise, on all or some of a cell's arcs
    # set_clock_groups: a row for each clock that a command lists, with the command's number and the group's.
    grouped_clocks: Annotated[Cited, Below("clocks")]
    clock_group: Annotated[Ints, "[grouped_clocks, 2]"]
    is_black_box: Annotated[Flags, "[cells]"]
    clocks: ClockSources
    input_delays: PortClocks
    output_delays: PortClocks
    # The clock pins from which registers and latches launch data.
    launch_pins: Annotated[PinIds, "[launches]"]
    latch_pins: Annotated[PinIds, "[latches]"]  # the data pins of latches
    # The data pin and the clock pin of registers and clock gates, whether timed or not.
    checked_pins: Annotated[PinIds, "[checked, 2]"]
    # From pin and to pin, where a constant on another input lets nothing pass.
    blocked_arcs: Annotated[PinIds, "[blocked, 2]"]
    # The pins inside logic at which set_max_delay or set_min_delay starts or ends paths.
    path_breaks: Annotated[PinIds, "[breaks]"]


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
        "case_pins": len(details.case_pins.places),
        "disabled_instances": len(details.disabled_instances.places),
        "grouped_clocks": len(details.grouped_clocks.places),
    }
    reader.check(counts)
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
