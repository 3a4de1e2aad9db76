"""Design rules against the values of a propagation."""

from dataclasses import fields, replace

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.arcs import open_tables
from atlas_cli.core.timing.analysis.checker import ValueSource, checker_for_slacks
from atlas_cli.core.timing.analysis.ranking import least, least_of_each
from atlas_cli.core.timing.analysis.rules.record import (
    ROUNDING,
    RULE_UNITS,
    Breach,
    Inouts,
    NetLimits,
    Periods,
    Pulses,
    RuleResult,
    Rules,
    SlewLimits,
)
from atlas_cli.core.timing.analysis.signoff.record import CheckKind, Checks, Relations, Signoff
from atlas_cli.core.timing.arrays import Codes, Ints, Reals
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.problem.record import EARLY, FALL, LATE, RISE, Problem


@frozen(eq=False)
class Readings:
    """One for each pin, or for its high and its low pulse. An infinite slack means no limit or no value."""

    pin: Ints
    slack: Reals
    limit: Reals
    count: int | None = None  # of the pins that have a limit, if not all are here
    transition: Codes | None = None  # of a pulse: the edge that opens it


def rule_readings(
    name: str, rules: Rules, signoff: Signoff, problem: Problem, source: ValueSource
) -> Readings:
    """Of one rule, by its field of `Rules`: every pin that breaks it, and the closest pin if none does."""
    if name == "max_transition":
        return _slews(rules.max_transition, rules.inouts, signoff, source)
    if name == "min_pulse_width":
        return _pulses(rules.min_pulse_width, signoff, problem, source)
    if name == "min_period":
        return _periods(rules.min_period, problem, source)
    return _nets(getattr(rules, name), sign=1 if name.startswith("max") else -1)


def evaluate_rules(
    rules: Rules, signoff: Signoff, problem: Problem, source: ValueSource, count: int
) -> tuple[RuleResult, ...]:
    """The rules that bind any pin, each with the `count` pins that break it worst."""
    results = (
        _result(name, unit, rule_readings(name, rules, signoff, problem, source), signoff, count)
        for name, unit in RULE_UNITS.items()
    )
    return tuple(result for result in results if np.isfinite(result.worst_slack))


def _result(name: str, unit: str | None, readings: Readings, signoff: Signoff, count: int) -> RuleResult:
    pin, slack, limit = readings.pin, readings.slack, readings.limit
    if readings.transition is not None:
        worse = least_of_each(pin, slack)
        pin, slack, limit = pin[worse], slack[worse], limit[worse]
    broken = np.flatnonzero(slack < -ROUNDING)
    rows = broken[least(slack[broken], count)]
    values = limit[rows] - slack[rows] if name.startswith("max") else limit[rows] + slack[rows]
    names = signoff.names.take(pin[rows]).tolist()
    worst = float(slack.min(initial=np.inf))
    return RuleResult(
        name=name,
        unit=unit,
        pins=readings.count or int(np.count_nonzero(slack < np.inf)),
        violations=len(broken),
        worst_slack=worst if len(broken) else max(worst, 0.0),
        worst_pins=tuple(map(Breach, names, values.tolist(), limit[rows].tolist(), slack[rows].tolist())),
    )


def _nets(limits: NetLimits, sign: int) -> Readings:
    return Readings(limits.pin, sign * (limits.limit - limits.value), limits.limit, int(limits.count))


def _slews(limits: SlewLimits, inouts: Inouts | None, signoff: Signoff, source: ValueSource) -> Readings:
    if not len(limits.pin):
        return Readings(limits.pin, np.empty(0), np.empty(0))
    slew = source.view().slew[:, :, LATE]
    if limits.limit.shape[1] == 1:
        slew = np.maximum(slew[:, RISE], slew[:, FALL])[:, None]
    at_pins = slew[signoff.layout.pin_node[limits.pin]]
    if inouts:
        _, rows, sending = np.intersect1d(limits.pin, inouts.pin, return_indices=True)
        at_pins[rows] = np.maximum(at_pins[rows], slew[inouts.node[sending]])
    slack = limits.limit - at_pins
    if slack.shape[1] == 1:
        return Readings(limits.pin, slack[:, 0], limits.limit[:, 0])
    worse = np.arange(len(slack)), slack.argmin(axis=1)
    return Readings(limits.pin, slack[worse], limits.limit[worse])


def _pulses(pulses: Pulses, signoff: Signoff, problem: Problem, source: ValueSource) -> Readings:
    if not len(pulses.pin):
        return Readings(pulses.pin, np.empty(0), np.empty(0))
    rows, offset, crpr = checker_for_slacks(_as_checks(pulses, signoff), problem, source).offsets()
    pin, node, kind, kinds = pulses.pin[rows], pulses.node[rows], pulses.kind[rows], pulses.kinds
    values, opening = source.read(node), kinds.transition[kind]
    keys = pair_keys(values.row_node, values.row_tag)
    opens = values.arrival[np.searchsorted(keys, pair_keys(node, kinds.open_tag[kind])), opening, LATE]
    closes = values.arrival[np.searchsorted(keys, pair_keys(node, kinds.close_tag[kind])), 1 - opening, EARLY]
    slack, limit = closes - opens + offset, kinds.shift[kind] + crpr - offset
    worst = least_of_each(2 * pin.astype(np.int64) + opening, slack)
    return Readings(pin[worst], slack[worst], limit[worst], transition=opening[worst])


def _periods(periods: Periods | None, problem: Problem, source: ValueSource) -> Readings:
    if periods is None:
        return Readings(np.empty(0, np.int32), np.empty(0), np.empty(0))
    values = source.read(periods.node)
    slew = values.slew[np.searchsorted(values.nodes, periods.node), periods.transition, LATE]
    limit = periods.limit + open_tables(problem.lut_bank).look_up(periods.table, slew, slew, 0 * slew)
    worst = least_of_each(periods.pin, periods.period - limit)
    return Readings(periods.pin[worst], (periods.period - limit)[worst], limit[worst])


def _as_checks(pulses: Pulses, signoff: Signoff) -> Signoff:
    """A pulse is a setup check of its opening edge against its closing edge, with the width as margin.

    So it gets the same table look-up and the same removal of pessimism as any other.
    """
    kinds, each = pulses.kinds, np.arange(len(pulses.pin), dtype=np.int32)
    count = len(kinds.shift)
    zeros = {f.name: np.zeros(count, getattr(signoff.relations, f.name).dtype) for f in fields(Relations)}
    relations = replace(
        Relations(**zeros),
        kind=np.full(count, CheckKind.SETUP, np.int8),
        data_tag=kinds.open_tag,
        data_transition=kinds.transition,
        capture_tag=kinds.close_tag,
        capture_transition=1 - kinds.transition,
        capture_shift=kinds.shift,
        table=kinds.table,
        margin=kinds.width,
        data_is_clock=np.ones(count, np.bool_),
        earns_credit=kinds.is_propagated,
    )
    checks = Checks(endpoint=each, relation=pulses.kind, capture_node=pulses.node, load_node=pulses.node)
    layout = replace(signoff.layout, pin_node=pulses.node)
    return replace(signoff, layout=layout, endpoint_pin=each, checks=checks, relations=relations)
