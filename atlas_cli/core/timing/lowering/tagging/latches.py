"""Latches: the clock edges that open each, and how much it may borrow."""

from collections.abc import Iterator

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import Scoped
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.connecting.graph import Arcs, TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import EVERY, NEGATIVE, POSITIVE, Action
from atlas_cli.core.timing.lowering.numbering import Numbered, distinct_rows, ids
from atlas_cli.core.timing.lowering.scoped import on_clock, on_pins
from atlas_cli.core.timing.lowering.structure import Structure
from atlas_cli.core.timing.lowering.tagging.exceptions import Exceptions
from atlas_cli.core.timing.lowering.tagging.moves import Latch
from atlas_cli.core.timing.sorted_sets import unique
from atlas_cli.core.words import listed

_EDGES: dict[Sense | None, int] = {Sense.POSITIVE: POSITIVE, Sense.NEGATIVE: NEGATIVE}


def find_latches(built: Structure, exceptions: Exceptions, arcs: Arcs) -> tuple[Numbered[Latch | None], Ints]:
    """The distinct latches, and the number of each arc's. Number 0 is None, for the arcs of other cells."""
    graph, clocks = built.graph, built.clocks
    is_latch = graph.doing(Action.LATCH, among=arcs)
    kind, data = arcs.kind[is_latch], arcs.pin[is_latch]
    enable = data + ids([kind.behaviour.enable for kind in graph.kinds])[kind]
    node, limits = graph.pin_node[enable], built.constraints.borrow_limits
    columns = (
        clocks.sets.of[node],
        ids([kind.behaviour.opening for kind in graph.kinds])[kind],
        borrow_limits(built.design, limits, data, enable),
        exceptions.start_sets.of[enable],
        exceptions.end_sets.of[data],
    )
    rows, combination = distinct_rows(*columns)
    latches: Numbered[Latch | None] = Numbered(None)
    numbers = []
    for clock_set, opening, limit, *rest in rows:
        openers = [tag for tag, transition in clocks.tokens(clock_set) if transition == opening]
        with_limits = tuple((tag, borrow_limit(limits, limit, tag.clock)) for tag in openers)
        numbers.append(latches.number(Latch(with_limits, *rest)))
    of_arc = np.zeros(len(arcs), np.int32)
    of_arc[is_latch] = ids(numbers)[combination]
    return latches, of_arc


def borrow_limits(design: Design, limits: Scoped, data: Ints, enable: Ints) -> Reals:
    """What is set on each latch itself; NaN leaves it to the clock."""
    return on_pins((limits.pins, data), (limits.pins, enable), (limits.instances, design.pin_instance[data]))


def borrow_limit(limits: Scoped, on_latch: float, clock: int) -> float | None:
    limit = float(on_clock(limits, clock)) if np.isnan(on_latch) else on_latch
    return None if np.isnan(limit) else limit


def inverting_latches(graph: TimingGraph) -> Iterator[Notice]:
    """OpenSTA gives every output of a latch the sense of its `data_in`, whatever the timing group says."""
    pins = set()
    for number in unique(graph.arcs.kind[graph.doing(Action.LATCH)]).tolist():
        kind = graph.kinds[number]
        assert kind.origin
        cell, arc = kind.origin
        senses = (each.data.sense(cell.pins[arc.source].name, {}) for each in cell.storage if each.data)
        if any(not kind.edges & _EDGES.get(sense, EVERY) for sense in senses):
            pins.add(f"{cell.name}/{cell.pins[arc.target].name}")
    if pins:
        yield codes.UNLIKE_OPENSTA.notice(
            f"a latch's data reaches {listed(sorted(pins))} with the sense of the library's timing group; "
            "OpenSTA takes the sense of data_in, and so times the opposite edge where the latch borrows"
        )
