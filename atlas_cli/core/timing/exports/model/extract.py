"""The timing model of a block that has been timed under the constraints of `context.without_context`."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.exports import codes
from atlas_cli.core.timing.exports.model.arrivals import Arrivals, arrivals_at
from atlas_cli.core.timing.exports.model.drives import output_drives
from atlas_cli.core.timing.exports.model.inputs import (
    greatest_times,
    input_checks,
    through_arcs,
    through_spreads,
)
from atlas_cli.core.timing.exports.model.record import ModelArc, TimingModel
from atlas_cli.core.timing.exports.timed import Timed
from atlas_cli.core.timing.lowering.numbering import where
from atlas_cli.core.timing.lowering.tags import Signal
from atlas_cli.core.timing.problem.record import EARLY, LATE
from atlas_cli.core.words import listed

_NEGLIGIBLE_NS = 1e-5


def extract_model(timed: Timed) -> TimingModel:
    design, clocks = timed.design, timed.constraints.clocks
    outputs = where(design.receives()[: design.port_count])
    ports_of = [clock.pins[clock.pins < design.port_count].tolist() for clock in clocks]
    arcs: defaultdict[int, list[ModelArc]] = defaultdict(list)
    for output, arc in through_arcs(timed, outputs):
        arcs[output].append(arc)
    is_input = design.drives()
    left_out: defaultdict[int, dict[int, None]] = defaultdict(dict)
    for port, clock, kind, times in (*input_checks(timed), *_clocked_outputs(timed, outputs)):
        related = [source for source in ports_of[clock] if source != port]
        arcs[port] += (ModelArc(kind, source, times) for source in related)
        if not related and not (ports_of[clock] and is_input[port]):
            left_out[clock][port] = None

    sources = [port for ports in ports_of for port in ports if is_input[port]]
    for clock, arc in _clock_trees(timed):
        for port in ports_of[clock]:
            if sources.count(port) == 1:
                arcs[port].append(arc)

    loads = _port_loads(timed)
    areas = np.array([cell.area for cell in design.cells])[design.instance_cell]
    warnings = tuple(
        codes.NOT_MODELLED.notice(
            f"{clocks[clock].place}: the clock {clocks[clock].name} does not come from an input, so the "
            f"model lacks its paths at {listed(ports, name=design.pin_name)}",
            "time those ports with the block's netlist in the top",
        )
        for clock, ports in left_out.items()
    )
    warnings += tuple(_shorter_paths(timed, outputs))
    drives = output_drives(timed, outputs, loads)
    return TimingModel(design, float(areas.sum()), loads.tolist(), frozenset(sources), arcs, drives, warnings)


def _shorter_paths(timed: Timed, outputs: Ints) -> Iterator[Notice]:
    """A Liberty arc has one delay for min and max, and the model gives it the longest path's."""
    found, (output, spread) = _clocked_arrivals(timed, outputs), through_spreads(timed, outputs)
    clocked = found.pin[found.delay[:, EARLY] + _NEGLIGIBLE_NS < found.delay[:, LATE]]
    if ports := np.union1d(clocked, output[spread > _NEGLIGIBLE_NS]).tolist():
        yield codes.NOT_MODELLED.notice(
            f"the model has only the longest paths to {listed(ports, name=timed.design.pin_name)}, "
            "so hold checks after them may be optimistic",
            "check hold at those outputs with the block's netlist in the top",
        )


def _clocked_arrivals(timed: Timed, outputs: Ints) -> Arrivals:
    launching = len(timed.constraints.clocks) - 1
    return arrivals_at(timed, outputs, lambda tag: tag.signal <= Signal.DATA and tag.clock != launching)


def _clocked_outputs(timed: Timed, outputs: Ints) -> Iterator[tuple[int, int, str, list[float | None]]]:
    """An output, a clock, a `timing_type`, and the delays from the clock's source to a rise and a fall."""
    found = _clocked_arrivals(timed, outputs)
    keys = found.pin, found.clock, found.edge
    firsts, times = greatest_times(found.delay[:, LATE], found.transition, *keys)
    for output, clock, edge, pair in zip(*(key[firsts].tolist() for key in keys), times, strict=True):
        if pair != [None, None]:
            yield output, clock, "falling_edge" if edge else "rising_edge", pair


def _clock_trees(timed: Timed) -> Iterator[tuple[int, ModelArc]]:
    """The least and the greatest latency of each clock's registers, which a top with ideal clocks takes out.

    As in OpenSTA, that includes the way through a divider.
    """
    found = arrivals_at(timed, timed.lowered.structure.register_pins, lambda tag: tag.signal <= Signal.DATA)
    inverts = found.edge != found.transition
    for side, sign, word in (EARLY, -1, "min"), (LATE, 1, "max"):
        firsts, times = greatest_times(sign * found.delay[:, side], found.transition, found.clock, inverts)
        for first, pair in zip(firsts.tolist(), times, strict=True):
            latencies = [time and sign * time for time in pair]
            sense = Sense.NEGATIVE if inverts[first] else Sense.POSITIVE
            yield int(found.clock[first]), ModelArc(f"{word}_clock_tree_path", None, latencies, sense)


def _port_loads(timed: Timed) -> Reals:
    net, loads = timed.design.pin_net[: timed.design.port_count], np.zeros(timed.design.port_count)
    loads[net >= 0] = timed.lowered.wiring.total_load[net[net >= 0], :, LATE].max(axis=1)
    return loads
