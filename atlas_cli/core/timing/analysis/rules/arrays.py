"""`Rules` as named arrays in a problem file."""

from collections.abc import Mapping
from dataclasses import replace

from atlas_cli.core.timing.analysis.rules.record import Inouts, Periods, Rules
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.analysis.signoff.storage import ArrayReader, flattened
from atlas_cli.core.timing.arrays import NONE, Array
from atlas_cli.core.timing.problem.record import Problem

VERSION = 1
_PREFIX = "rules"
PERIODS_VERSION = 1
_PERIODS_PREFIX = "periods"
INOUTS_VERSION = 1
_INOUTS_PREFIX = "inouts"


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
    reader.check(counts)
    slews = rules.max_transition
    reader.require("max_transition_pin", pin_node[slews.pin] != NONE, "has no node")
    if slews.limit.shape[1] not in (1, 2):
        reader.refuse("max_transition_limit", "must have one or two columns")
    reader = ArrayReader(arrays, _PERIODS_PREFIX, file)
    if periods := reader.read(Periods, PERIODS_VERSION):
        reader.check(counts)
    reader = ArrayReader(arrays, _INOUTS_PREFIX, file)
    if inouts := reader.read(Inouts, INOUTS_VERSION):
        reader.check(counts)
    return replace(rules, min_period=periods, inouts=inouts)
