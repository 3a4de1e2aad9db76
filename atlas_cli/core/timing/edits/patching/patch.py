"""Where a problem has changed. The new values are in the problem itself."""

from typing import NamedTuple

from atlas_cli.core.timing.arrays import Ints, Reals


class NoPatchError(Exception):
    """The design must be lowered again. The live problem may be half changed, and is of no further use."""


class Reshaping(NamedTuple):
    freed: Ints  # spare nodes that were in use
    shifted: Ints  # spare nodes whose first arc and first row have moved
    arcs: Ints  # those with another source or target
    targets: Ints  # of each of them


class Retimed(NamedTuple):
    """By the delay calculator of RC wires."""

    nodes: Ints  # with another load or start slew
    start_slew: Reals
    arcs: Ints  # with another wire delay or slew
    seeds: Ints  # those nodes, and the targets of those arcs


class Patch(NamedTuple):
    seeds: Ints  # every node that must be evaluated again, perhaps more than once
    loads: list[int]  # nodes
    arcs: list[int]  # with another class
    endpoints: list[int]  # those whose checks have other tables or nodes
    pins: list[int]  # with another node
    retimed: Retimed | None
    reshaping: Reshaping | None
    has_new_tables: bool  # or classes
    has_moved: bool  # whether arrays of the problem or its checks have outgrown their room
    moves_clocks: bool  # whether clocks may take other paths to checks, or reach other checks
