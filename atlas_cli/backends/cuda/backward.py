"""The backward pass on a GPU. kernels/timing/cuda/backward.cu is its other half."""

from collections.abc import Iterable
from contextlib import closing

import numpy as np

from atlas_cli.backends.cuda.modules import Kernel, Module
from atlas_cli.backends.cuda.workspace import BLOCK, Form, Workspace
from atlas_cli.core.timing.arrays import Reals
from atlas_cli.core.timing.problem.backward import BackwardSlacks, FanoutRows
from atlas_cli.core.timing.problem.native import field_order

NODES_PER_BLOCK = BLOCK // 2


def pass_backward(
    module: Module,
    kernel: Kernel,
    layout: bytes,
    arrivals: Form,
    launches: Iterable[tuple[int, int, int]],
    rows: FanoutRows,
    endpoint_slack: Reals,
) -> BackwardSlacks:
    """`module` is the propagation's, and `launches` are in its order. The GPU's memory is free afterwards."""
    places = {"fanout_start": rows.fanout_start, "arc_row": rows.arc_row}
    forms = {name: Form(array.shape, array.dtype) for name, array in places.items()}
    forms |= {"fanout_slack": Form((rows.count, 2, 2), arrivals.dtype), "node_slack": arrivals}
    with closing(Workspace(module, forms)) as space:
        space.upload(places)
        space.scatter("fanout_slack", rows.endpoint_row, endpoint_slack)
        slacks = space.addresses(field_order("Backward"))
        for first, last, widest in reversed(list(launches)):
            blocks = -(-widest // NODES_PER_BLOCK)
            space.stream.launch(kernel, blocks, BLOCK, layout, slacks, np.int32(first), np.int32(last))
        return BackwardSlacks(endpoint_slack, space.download("fanout_slack"), space.download("node_slack"))
