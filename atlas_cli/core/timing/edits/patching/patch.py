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
    new_arcs: Ints  # those among them that a spare node has gained


class Patch(NamedTuple):
    seeds: Ints  # every node that must be evaluated again, perhaps more than once
    loads: Ints  # nodes
    arcs: Ints  # with another class
    wires: Ints  # arcs with another wire delay or slew
    starts: Ints  # nodes with another start slew
    start_slew: Reals
    endpoints: Ints  # those whose checks have other tables or nodes
    reshaping: Reshaping | None
    has_new_tables: bool  # or classes
