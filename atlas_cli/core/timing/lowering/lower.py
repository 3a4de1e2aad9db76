"""From a design and its constraints to a problem, and the arrays that turn its values into slacks."""

from dataclasses import replace

import numpy as np

from atlas_cli.core.errors import Notice, first_few
from atlas_cli.core.frozen import frozen
from atlas_cli.core.meanwhile import meanwhile
from atlas_cli.core.progress import Progress, silent
from atlas_cli.core.timing.analysis.gaps import Gaps
from atlas_cli.core.timing.analysis.signoff.pin_names import PinNames
from atlas_cli.core.timing.analysis.signoff.record import DesignLayout, Findings, Signoff
from atlas_cli.core.timing.arrays import Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.lowering.assembling.annotation import annotate
from atlas_cli.core.timing.lowering.assembling.packing import Packed, Packer
from atlas_cli.core.timing.lowering.assembling.state import given_slews, node_loads, start_rows
from atlas_cli.core.timing.lowering.assembling.windows import LatchWindows, Propagate
from atlas_cli.core.timing.lowering.checking.checks import CheckTable, tabulate
from atlas_cli.core.timing.lowering.checking.exception_table import exception_table
from atlas_cli.core.timing.lowering.checking.relations import Relater
from atlas_cli.core.timing.lowering.connecting.kinds import Origin
from atlas_cli.core.timing.lowering.differences import Difference
from atlas_cli.core.timing.lowering.numbering import ids, marked, or_none, take
from atlas_cli.core.timing.lowering.structure import Structure, build_structure
from atlas_cli.core.timing.lowering.tables import Bank
from atlas_cli.core.timing.lowering.tagging.arc_rules import ArcRules
from atlas_cli.core.timing.lowering.tagging.exceptions import Exceptions
from atlas_cli.core.timing.lowering.tagging.latches import inverting_latches
from atlas_cli.core.timing.lowering.tagging.origins import Origins
from atlas_cli.core.timing.lowering.tagging.scope import make_mover
from atlas_cli.core.timing.lowering.tags import Reach, Signal, Tag, number_tags
from atlas_cli.core.timing.lowering.untimed import find_gaps
from atlas_cli.core.timing.lowering.wires.calculator import Annotation
from atlas_cli.core.timing.lowering.wires.loads import Wiring, ideal_wiring
from atlas_cli.core.timing.problem.record import Problem, State
from atlas_cli.core.timing.sorted_sets import unique

_WARNINGS_SHOWN = 20  # of each code


@frozen(eq=False)
class Lowered:
    problem: Problem
    signoff: Signoff
    notices: tuple[Notice, ...]
    masters: list[int]  # of each clock, or NONE
    is_constant: Flags  # [P]
    windows: LatchWindows | None  # where the maps hold clock arrivals and CRPR, which an edit can change
    exception_entries: Ints  # the nodes where exception states begin that are dropped once out of reach
    bank: Bank  # of the problem's tables and classes, to which an edit can add
    # What the design rules are made from.
    wiring: Wiring
    clock_node: Ints  # [P] where a pin's clocks are read: an ideal one as registers see it
    reach: Reach
    tag_numbers: dict[Tag, int]
    # The stages that the problem was made from.
    structure: Structure
    packed: Packed  # `packed.recipes[packed.recipe[arc]]` has an arc's Liberty origin and its derate
    check_table: CheckTable  # `check_table.rows[relation]` has the same of a check
    gaps: Gaps
    annotation: Annotation | None  # with RC wires: what a DelayCalculator needs to time a net again

    def check_origin(self, relation: int) -> Origin | None:
        return self.check_table.rows[relation].origin


def lower(
    design: Design,
    constraints: Constraints,
    *,
    propagate: Propagate,
    wiring: Wiring | None = None,
    progress: Progress = silent,
) -> Lowered:
    """`propagate` gives the values of every node. It is called only to find when latches are open."""
    progress("building the timing graph", None)
    wiring = wiring or ideal_wiring(design, constraints)
    built = build_structure(design, constraints, wiring.sink_pins)
    graph, book = built.graph, built.book

    progress("applying the constraints", None)
    with meanwhile(_find_untagged, built, wiring) as finding:
        exceptions = Exceptions(design, constraints.exceptions)
        mover = make_mover(built, exceptions)
        rules = ArcRules(built, mover)
        origins = Origins(built, mover, rules)
        reach = rules.spread(*origins.seeds())
        notices = [*built.notices, *origins.start_untraceable(reach)]

        numbers, bank = number_tags(reach), Bank()
        packed = Packer(built, rules, reach, numbers, bank).pack()
        table = tabulate(built, reach, Relater(mover, numbers, bank), exceptions)
    load, has_slew, clock_node, gaps = finding.result()
    launches = origins.launch_rows(numbers)
    start_node, start_slew = start_rows(built, launches[0], has_slew)
    problem = Problem(packed.graph, bank.packed(), State(load, start_node, start_slew, *launches))
    annotation = None
    if wiring.nets and wiring.is_rc:
        progress("timing the wires", None)
        problem, annotation = annotate(built, wiring.nets, packed, bank, problem)
    applied = exception_table(constraints.exceptions, exceptions, [row.applied for row in table.rows])
    signoff = replace(_signoff(built, packed, table, numbers), exceptions=applied)

    windows = LatchWindows(built, packed, reach, numbers) if packed.windows else None
    if windows:
        progress("finding when the latches are open", None)
        problem = windows.opened(problem, signoff, propagate)
        notices += [Difference.LATCH_MISSED.notice(book[clock]) for clock in windows.missed_clocks]
        notices += inverting_latches(graph)
    unsettled = unique(windows.unsettled_pins if windows else [])
    return Lowered(
        problem=problem,
        signoff=signoff,
        notices=tuple(first_few([*notices, *mover.pairings.notices()], _WARNINGS_SHOWN)),
        masters=book.masters,
        is_constant=built.instances.is_constant,
        windows=windows if windows and windows.follow_delays else None,
        exception_entries=mover.entries,
        wiring=wiring,
        clock_node=clock_node,
        reach=reach,
        tag_numbers=numbers,
        bank=bank,
        structure=built,
        packed=packed,
        check_table=table,
        annotation=annotation,
        gaps=replace(gaps, unconverged_latches=signoff.names.take(unsettled)),
    )


def _find_untagged(built: Structure, wiring: Wiring) -> tuple[Reals, Flags, Ints, Gaps]:
    """What needs only the structure, and so can be found while the tags spread."""
    graph = built.graph
    clock_node = take(built.ideal_clock_nodes.of_node, graph.pin_node)
    return node_loads(graph, built.design, wiring), given_slews(graph), clock_node, find_gaps(built)


def _signoff(built: Structure, packed: Packed, table: CheckTable, numbers: dict[Tag, int]) -> Signoff:
    design, graph, registers = built.design, built.graph, built.register_pins
    unclocked = registers[built.clocks.sets.of[graph.pin_node[registers]] == 0]
    pin_node = graph.pin_node.copy()
    shown_idle = unclocked[~marked(table.endpoint_pin, design.pin_count)[unclocked]]
    pin_node[shown_idle] = built.ideal_clock_nodes.of_node[pin_node[shown_idle]]
    layout = DesignLayout(
        pin_node=pin_node,
        node_pin=graph.node_pin,
        node_is_ideal=built.clocks.nodes_with(lambda tag: tag.is_ideal),
        arc_pin=packed.arcs.pin,
        arc_cell=or_none(design.pin_instance, packed.arcs.pin),
        arc_role=packed.roles,
        hidden_tags=ids(
            [number for tag, number in numbers.items() if tag.is_bare or tag.signal is Signal.SOURCE]
        ),
    )
    findings = Findings(
        unconstrained_pins=table.unconstrained_pins,
        unclocked_pins=unclocked[np.unique(design.pin_instance[unclocked], return_index=True)[1]],
        cut_arcs=built.cuts,
        black_boxes=Names.of(design.cells[box.cell].name for box in design.black_boxes if box.is_connected),
        empty_patterns=Names.of(built.constraints.empty_patterns),
    )
    names = PinNames.from_design(design)
    return Signoff(
        names, layout, built.book.record(), table.endpoint_pin, table.checks, table.relations, findings
    )
