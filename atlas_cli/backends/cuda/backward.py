"""The backward pass on a GPU. kernels/timing/cuda/backward.cu is its other half."""

from collections.abc import Iterable
from contextlib import closing

import numpy as np

from atlas_cli.backends.cuda.modules import Kernel, Module
from atlas_cli.backends.cuda.workspace import BLOCK, Form, Workspace
from atlas_cli.core.timing.problem.backward import BackwardSlacks, EndpointRowSlacks, FanoutRows
from atlas_cli.core.timing.problem.native import field_order
from atlas_cli.core.timing.spans import offsets_of, spanned

NODES_PER_BLOCK = BLOCK // 2


def pass_backward(
    module: Module,
    kernel: Kernel,
    layout: bytes,
    arrivals: Form,
    launches: Iterable[tuple[int, int, int]],
    rows: FanoutRows,
    endpoints: EndpointRowSlacks,
) -> BackwardSlacks:
    """`module` is the propagation's, and `launches` are in its order. The GPU's memory is free afterwards."""
    places = {"fanout_start": rows.fanout_start, "arc_row": rows.arc_row}
    forms = {name: Form(array.shape, array.dtype) for name, array in places.items()}
    forms |= {"fanout_slack": Form((rows.count, 2, 2), arrivals.dtype), "node_slack": arrivals}
    packed_rows = offsets_of(rows.endpoint_rows)
    endpoint_slack = np.empty((packed_rows[-1], 2, 2))
    endpoints(endpoint_slack, packed_rows[:-1], 1)
    with closing(Workspace(module, forms)) as space:
        space.upload(places)
        space.scatter("fanout_slack", spanned(rows.endpoint_row, rows.endpoint_rows), endpoint_slack)
        slacks = space.addresses(field_order("Backward"))
        for first, last, widest in reversed(list(launches)):
            blocks = -(-widest // NODES_PER_BLOCK)
            space.stream.launch(kernel, blocks, BLOCK, layout, slacks, np.int32(first), np.int32(last))
        return BackwardSlacks(space.download("fanout_slack"), space.download("node_slack"))
