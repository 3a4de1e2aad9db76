"""Checks reduced to sums of two arrivals and a constant, for those who vary the arrivals."""

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values


@frozen(eq=False)
class CheckSums:
    """The checks whose arrivals are present, by endpoint and then setup before hold.

    A setup slack is `(early capture - late data) + offset` and a hold slack `(early data - late capture)
    + offset`, with 0 for a capture with no node or tag. Where `borrows`, a negative slack counts as 0.
    """

    endpoint: Ints  # into `Signoff.endpoint_pin`
    is_setup: Flags
    data_node: Ints
    data_tag: Ints
    data_transition: Codes
    capture_node: Ints  # or NONE
    capture_tag: Ints  # or NONE
    capture_transition: Codes
    offset: Reals  # cycles, margin, uncertainty and CRPR
    borrows: Flags
    same_min_max: Flags  # the capture is read on the data's own side instead: late for setup, early for hold


def check_sums(signoff: Signoff, problem: Problem, values: Values) -> CheckSums:
    """`values` must cover every node."""
    checks, offset, _ = open_checker(signoff, problem, values).offsets()
    endpoint = signoff.checks.endpoint[checks]
    relation = signoff.checks.relation[checks]
    relations = signoff.relations
    return CheckSums(
        endpoint=endpoint,
        is_setup=relations.kind[relation] & 1 == 0,
        data_node=signoff.endpoint_node[endpoint],
        data_tag=relations.data_tag[relation],
        data_transition=relations.data_transition[relation],
        capture_node=signoff.checks.capture_node[checks],
        capture_tag=relations.capture_tag[relation],
        capture_transition=relations.capture_transition[relation],
        offset=offset,
        borrows=relations.borrows[relation],
        same_min_max=relations.same_min_max[relation],
    )
