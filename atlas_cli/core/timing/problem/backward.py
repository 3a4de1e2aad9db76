"""What a backend's backward pass takes and gives. kernels/timing/backward.hpp describes the arrays."""

from collections.abc import Callable

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals


@frozen(eq=False)
class FanoutRows:
    """Where the slacks of each node's arcs and endpoints lie. It depends on the graph and on no value."""

    fanout_start: Ints  # [N+1]
    arc_row: Ints  # [A] or NONE
    endpoint_row: Ints  # [E] the first of each
    endpoint_rows: Ints  # [E] how many each has, which is as many as its node
    count: int


# It finds the slacks that the pass starts from. It is given an array for them, each endpoint's first row in
# that array, and a number of threads.
EndpointRowSlacks = Callable[[Reals, Ints, int], None]


@frozen(eq=False)
class BackwardSlacks:
    """Each is [rows, 2, 2], with +inf where no timed path passes. The next pass may overwrite them."""

    fanout_slack: Reals
    node_slack: Reals
