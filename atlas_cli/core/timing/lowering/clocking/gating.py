"""Clock-gating checks, inferred where data meets a clock in an AND or an OR."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import NONE, Flags, Ints
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.liberty.logic import Function, Operator
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.connecting.graph import TimingGraph
from atlas_cli.core.timing.lowering.connecting.kinds import Action
from atlas_cli.core.timing.lowering.numbering import distinct, ids, joined, marked, take
from atlas_cli.core.timing.lowering.scoped import on_pins
from atlas_cli.core.timing.problem.record import FALL, RISE
from atlas_cli.core.timing.sorted_sets import difference
from atlas_cli.core.words import listed


@frozen(eq=False)
class Gates:
    enable: Ints  # pins
    clock: Ints
    leading: Ints  # the clock pin's transition that begins the pulse which the gate lets through


class _Term(NamedTuple):
    operator: int  # or the index of a variable
    operands: tuple["_Term", ...]


def find_gates(
    graph: TimingGraph, design: Design, constraints: Constraints, is_clock: Flags, register_pins: Ints
) -> Gates:
    """Only a gate that leads to a register is checked."""
    if not constraints.switches.gating_checks:
        return Gates(ids([]), ids([]), ids([]))
    arcs = graph.arcs
    chosen = take(is_clock, arcs.target) & graph.doing(Action.PASS)
    arcs = arcs[chosen & (graph.passes() != 0)]
    leads_on = graph.reached(graph.pin_node[register_pins], arcs[is_clock[arcs.source]], backwards=True)
    allowed = ~marked(constraints.ungated_pins, design.pin_count)
    arcs = arcs[~is_clock[arcs.source] & leads_on[arcs.target] & (arcs.pin != NONE) & allowed[arcs.pin]]
    arcs = arcs[distinct(arcs.pin)[0]]
    output = graph.node_pin[arcs.target]
    firsts, combination = distinct(design.pin_cell_pin[arcs.pin], design.pin_cell_pin[output])

    found: list[tuple[Ints, Ints, Ints]] = []
    for number, first in enumerate(firsts.tolist()):
        instance = int(design.pin_instance[output[first]])
        cell, start = design.cell_of(instance), int(design.pin_start[instance])
        function, enable = cell.pins[output[first] - start].function, int(arcs.pin[first]) - start
        enables = arcs.pin[combination == number]
        for name, leading in _gated_inputs(function, cell.pins[enable].name) if function else ():
            if name in cell.pin_index:
                clocks = enables + (cell.pin_index[name] - enable)
                is_gated = is_clock[graph.pin_node[clocks]] & allowed[clocks]
                found.append((enables[is_gated], clocks[is_gated], ids(np.full(is_gated.sum(), leading))))
    enables, clocks, leadings = (joined([each[column] for each in found]) for column in range(3))
    given = constraints.gating_levels
    level = on_pins(
        (given.pins, enables), (given.instances, design.pin_instance[enables]), (given.pins, clocks)
    )
    return Gates(enables, clocks, ids(np.select([level == 1, level == 0], [RISE, FALL], leadings)))


def missing_gates(design: Design, constraints: Constraints, gates: Gates) -> Ints:
    """The pins, and one of each cell, that have `set_clock_gating_check -high` or `-low` but no check."""
    given = constraints.gating_levels
    pins, instances = (table.ids[table.value >= 0] for table in (given.pins, given.instances))
    lone_instances = difference(instances, design.pin_instance[gates.enable])
    return joined([difference(pins, joined([gates.enable, gates.clock])), design.pin_start[lone_instances]])


def missing_gate_notices(design: Design, constraints: Constraints, gates: Gates) -> Iterator[Notice]:
    if missing := missing_gates(design, constraints, gates).tolist():
        message = f"set_clock_gating_check: no check is made at {listed(missing, 4, design.pin_name)}"
        hint = "only an AND or an OR with a clock input is checked; use set_data_check for other cells"
        yield codes.NOT_A_GATE.notice(f"{constraints.gating_levels.place}: {message}", hint)


def _gated_inputs(function: Function, enable: str) -> list[tuple[str, int]]:
    """The inputs that stand alone in the function's outermost AND or OR, if `enable` is in another term."""
    top = _tree(function)
    while top.operator == Operator.NOT:
        top = top.operands[0]
    if top.operator not in (Operator.AND, Operator.OR) or enable not in function.variables:
        return []
    gated = []
    for term in top.operands:
        is_inverted = term.operator == Operator.NOT
        variable = term.operands[0].operator if is_inverted else term.operator
        if variable >= 0 and function.variables[variable] != enable:
            is_high = (top.operator == Operator.AND) != is_inverted
            gated.append((function.variables[variable], RISE if is_high else FALL))
    return gated


def _tree(function: Function) -> _Term:
    """With each run of one operator flattened."""
    stack: list[_Term] = []
    for step in function.steps:
        operands: tuple[_Term, ...] = ()
        for _ in range(0 if step >= Operator.TRUE else 1 if step == Operator.NOT else 2):
            term = stack.pop()
            operands = (term.operands if term.operator == step != Operator.NOT else (term,)) + operands
        stack.append(_Term(step, operands))
    return stack[0]
