"""From the libraries' and the constraints' limits to the `Rules` of a problem."""

from dataclasses import replace

from atlas_cli.core.timing.analysis.rules.record import Rules
from atlas_cli.core.timing.design.constraints import Constraints
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.lowering.lower import Lowered
from atlas_cli.core.timing.lowering.rules.limits import LimitFinder
from atlas_cli.core.timing.lowering.rules.periods import find_periods
from atlas_cli.core.timing.lowering.rules.pulses import find_pulses
from atlas_cli.core.timing.problem.record import Problem


def lower_rules(
    design: Design, constraints: Constraints, lowered: Lowered, finder: LimitFinder
) -> tuple[Problem, Rules]:
    """The rules, and the problem with the tables that they need added after its own."""
    rules = Rules(
        max_transition=finder.max_transition(),
        max_capacitance=finder.max_capacitance(),
        min_capacitance=finder.min_capacitance(),
        max_fanout=finder.max_fanout(),
        min_pulse_width=find_pulses(design, constraints, lowered),
        min_period=find_periods(design, constraints, lowered),
        inouts=finder.inouts,
    )
    return replace(lowered.problem, lut_bank=lowered.bank.packed()), rules
