"""What a backend's backward pass takes and gives. kernels/timing/backward.hpp describes the arrays."""

from collections.abc import Callable
from dataclasses import dataclass

from atlas_cli.core.timing.arrays import Ints, Reals


@dataclass(frozen=True, eq=False)
class FanoutRows:
    """Where the slacks of each node's arcs and endpoints lie. It depends on the graph and on no value."""

    fanout_start: Ints  # [N+1]
    arc_row: Ints  # [A] or NONE
    endpoint_start: Ints  # [E+1] in `endpoint_row`
    endpoint_row: Ints
    count: int


# Given a number of threads, it finds the slacks that the pass starts from: [endpoint rows, 2, 2].
EndpointRowSlacks = Callable[[int], Reals]


@dataclass(frozen=True, eq=False)
class BackwardSlacks:
    """Each is [rows, 2, 2], with +inf where no timed path passes. The next pass may overwrite them."""

    endpoint_slack: Reals
    fanout_slack: Reals
    node_slack: Reals
