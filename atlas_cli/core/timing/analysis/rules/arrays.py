"""`Rules` as named arrays in a problem file."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from atlas_cli.core.timing.analysis.rules.record import Inouts, Periods, Rules
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, ArraySpec, flattened, indices
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.problem.record import Problem

VERSION = 1
_PREFIX = "rules"
PERIODS_VERSION = 1
_PERIODS_PREFIX = "periods"
INOUTS_VERSION = 1
_INOUTS_PREFIX = "inouts"
_ANY = 2**31


def _net_specs(rule: str) -> dict[str, ArraySpec]:
    return {
        f"{rule}_count": ArraySpec(np.int32, (), _ANY),
        f"{rule}_pin": indices(rule, "pins"),
        f"{rule}_value": ArraySpec(np.float64, (rule,)),
        f"{rule}_limit": ArraySpec(np.float64, (rule,)),
    }


_SPECS = {
    "max_transition_pin": indices("slews", "pins"),
    "max_transition_limit": ArraySpec(np.float64, ("slews", "transitions"), unbounded=True),
    **_net_specs("max_capacitance"),
    **_net_specs("min_capacitance"),
    **_net_specs("max_fanout"),
    "min_pulse_width_pin": indices("pulses", "pins"),
    "min_pulse_width_node": indices("pulses", "nodes"),
    "min_pulse_width_kind": indices("pulses", "kinds"),
    "min_pulse_width_kinds_transition": ArraySpec(np.int8, ("kinds",), 2),
    "min_pulse_width_kinds_open_tag": indices("kinds", _ANY),
    "min_pulse_width_kinds_close_tag": indices("kinds", _ANY),
    "min_pulse_width_kinds_shift": ArraySpec(np.float64, ("kinds",)),
    "min_pulse_width_kinds_table": indices("kinds", "tables", NONE),
    "min_pulse_width_kinds_width": ArraySpec(np.float64, ("kinds",)),
    "min_pulse_width_kinds_is_propagated": ArraySpec(np.bool_, ("kinds",)),
}


_PERIOD_SPECS = {
    "pin": indices("periods", "pins"),
    "node": indices("periods", "nodes"),
    "transition": ArraySpec(np.int8, ("periods",), 2),
    "period": ArraySpec(np.float64, ("periods",)),
    "table": indices("periods", "tables", NONE),
    "limit": ArraySpec(np.float64, ("periods",)),
}


def rule_arrays(rules: Rules) -> dict[str, Array]:
    periods = flattened(rules.min_period, _PERIODS_PREFIX, PERIODS_VERSION) if rules.min_period else {}
    inouts = flattened(rules.inouts, _INOUTS_PREFIX, INOUTS_VERSION) if rules.inouts else {}
    return flattened(rules, _PREFIX, VERSION) | periods | inouts


def read_rules(arrays: Mapping[str, Array], problem: Problem, signoff: Signoff, file: str) -> Rules:
    """The rules of an imported problem, which always has them."""
    reader = ArrayReader(arrays, _PREFIX, file)
    rules = reader.read(Rules, VERSION)
    if rules is None:
        reader.refuse("format", "is missing")
    pin_node = signoff.layout.pin_node
    counts = {"pins": len(pin_node), "nodes": problem.graph.node_count}
    counts["tables"] = len(problem.lut_bank.table_start)
    reader.check(_SPECS, counts)
    slews = rules.max_transition
    reader.require("max_transition_pin", pin_node[slews.pin] != NONE, "has no node")
    if slews.limit.shape[1] not in (1, 2):
        reader.refuse("max_transition_limit", "must have one or two columns")
    reader = ArrayReader(arrays, _PERIODS_PREFIX, file)
    if periods := reader.read(Periods, PERIODS_VERSION):
        reader.check(_PERIOD_SPECS, counts)
    reader = ArrayReader(arrays, _INOUTS_PREFIX, file)
    if inouts := reader.read(Inouts, INOUTS_VERSION):
        reader.check({"pin": indices("inouts", "pins"), "node": indices("inouts", "nodes")}, counts)
    return replace(rules, min_period=periods, inouts=inouts)
