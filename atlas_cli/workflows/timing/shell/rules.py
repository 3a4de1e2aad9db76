"""The pins that break a design rule, or come closest to it, over several corners."""

from collections.abc import Sequence

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.rules.evaluate import rule_readings
from atlas_cli.core.timing.analysis.rules.record import ROUNDING
from atlas_cli.core.timing.arrays import Codes, Ints, Reals
from atlas_cli.workflows.timing.timer import Timer


@frozen(eq=False)
class RuleRows:
    """Each pin once, or once for each pulse, at its worst corner, the worst first."""

    rule: str  # a field of `Rules`
    pin: Ints
    limit: Reals
    slack: Reals
    transition: Codes  # of a pulse: the edge that opens it

    def take(self, rows: slice) -> "RuleRows":
        return RuleRows(self.rule, self.pin[rows], self.limit[rows], self.slack[rows], self.transition[rows])

    @property
    def value(self) -> Reals:
        return self.limit - self.slack if self.rule.startswith("max") else self.limit + self.slack


def rule_rows(timers: Sequence[Timer], rule: str, *, violators: bool) -> RuleRows:
    parts = []
    for timer in timers:
        compiled = timer.compiled
        assert compiled.rules and compiled.signoff
        found = rule_readings(rule, compiled.rules, compiled.signoff, compiled.problem, timer.inspection)
        rows = np.flatnonzero(found.slack < (-ROUNDING if violators else np.inf))
        transition = np.zeros(len(found.pin), np.int8) if found.transition is None else found.transition
        parts.append((found.pin[rows], found.limit[rows], found.slack[rows], transition[rows]))
        if rule == "max_fanout":
            parts.append(_overloaded_supplies(timer))
    pin, limit, slack, transition = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(slack, kind="stable")
    order = order[np.sort(np.unique((2 * pin.astype(np.int64) + transition)[order], return_index=True)[1])]
    slack = np.where(slack < -ROUNDING, slack, np.maximum(slack, 0.0))
    return RuleRows(rule, pin[order], limit[order], slack[order], transition[order])


def _overloaded_supplies(timer: Timer) -> tuple[Ints, Reals, Reals, Codes]:
    """OpenSTA takes the power pins of black boxes for loads of a supply port, and flows keep that count."""
    assert timer.compiled.details
    design, details = timer.compilation.source.design, timer.compiled.details
    tree, limits = design.hierarchy, details.max_fanout
    is_port = limits.pin < design.port_count
    ports, limit = limits.pin[is_port], limits.limit[is_port]
    supplied = np.bincount(tree.segment_net[tree.power_segment], minlength=design.net_count + 1)
    nets = design.pin_net[ports]
    slack = limit - supplied[nets] - np.append(details.nets.fanout, 0)[nets]
    broken = np.flatnonzero((supplied[nets] > 0) & (slack < 0))
    return ports[broken], limit[broken], slack[broken], np.zeros(len(broken), np.int8)
