"""Checks reduced to sums of two arrivals and a constant, for those who vary the arrivals."""

from dataclasses import dataclass

import numpy as np

from atlas_cli.core.timing.analysis.checker import open_checker
from atlas_cli.core.timing.analysis.signoff.record import Signoff
from atlas_cli.core.timing.arrays import NONE, Array, Codes, Flags, Ints, Reals
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.values import Values, rows_of


@dataclass(frozen=True, eq=False)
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
    crpr: Reals  # the part of the offset that removes pessimism, which holds only for these values
    borrows: Flags


def check_sums(signoff: Signoff, problem: Problem, values: Values) -> CheckSums:
    """`values` must cover every node."""
    checks, offset, crpr = open_checker(signoff, problem, values).offsets()
    endpoint, relation, relations = (
        signoff.checks.endpoint[checks],
        signoff.checks.relation[checks],
        signoff.relations,
    )
    sums = CheckSums(
        endpoint=endpoint,
        is_setup=relations.kind[relation] & 1 == 0,
        data_node=signoff.endpoint_node[endpoint],
        data_tag=relations.data_tag[relation],
        data_transition=relations.data_transition[relation],
        capture_node=signoff.checks.capture_node[checks],
        capture_tag=relations.capture_tag[relation],
        capture_transition=relations.capture_transition[relation],
        offset=offset,
        crpr=crpr,
        borrows=relations.borrows[relation],
    )
    _move_to_opposite_side(sums, np.flatnonzero(relations.same_min_max[relation]), values)
    return sums


def _move_to_opposite_side(sums: CheckSums, rows: Array, values: Values) -> None:
    """These checks read their capture on the data's own side. The difference joins the offset, as CRPR does.

    A capture that has no arrival on the opposite side joins it whole.
    """
    both = values.arrival[
        rows_of(values, sums.capture_node[rows], sums.capture_tag[rows]), sums.capture_transition[rows]
    ]
    is_setup = sums.is_setup[rows]
    own, opposite = np.where(is_setup, both.T[::-1], both.T)
    is_absent = np.isinf(opposite)
    sums.offset[rows] += np.where(is_setup, 1, -1) * (own - np.where(is_absent, 0.0, opposite))
    sums.capture_node[rows[is_absent]] = NONE
