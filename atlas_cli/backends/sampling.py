"""A problem compiled for Monte Carlo, on either backend: see kernels/sampling/program.hpp."""

from typing import Protocol

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.packed_graph import LAYOUT_FIELDS, PackedGraph, aligned, host_addresses, pack_graph
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Array, Bytes, Ints, Reals
from atlas_cli.core.timing.problem import codes
from atlas_cli.core.timing.problem.native import field_order, native_arrays, struct_type
from atlas_cli.core.timing.sweep.variation import Variation

PROGRAM_FIELDS = field_order("Program")
VARIATION = struct_type("Variation")


@frozen(eq=False)
class SampleSource:
    """A packed problem, and what its nominal propagation has fixed."""

    packed: PackedGraph
    slew: Reals  # [N, 2, 2]
    arc_cell: Ints  # [A] the cell whose factor scales the arc, or -1
    checks: Bytes  # from `Checker.sample_checks`


class Sampler(Protocol):
    def run(self, variation: Variation, first: int, count: int) -> Array:
        """The WORST checks of samples `first` up to `first + count`."""

    def close(self) -> None: ...


def compile_program(source: SampleSource, *, by_level: bool) -> tuple[dict[str, Array], _native.SampleSizes]:
    """The program's arrays by name, with structs as their bytes, and how many there are of each."""
    packed, graph = source.packed, source.packed.problem.graph
    if graph.feedback:  # the nominal propagation has left its arrivals in the start rows
        packed = pack_graph(packed.problem, patchable=False)
    arrays = dict.fromkeys(packed.outputs(np.float64), np.zeros(0)) | packed.inputs
    arrays["slew"] = aligned(source.slew)
    layout = host_addresses(arrays[name] for name in LAYOUT_FIELDS)
    feedback, none = graph.feedback, np.zeros(0, np.int32)
    fed, feeding = map(
        packed.rows_of, (feedback.feedback_node, feedback.feedback_source) if feedback else (none, none)
    )
    named = {"arc_cell": source.arc_cell, "checks": source.checks, "fed_rows": fed, "feeding_rows": feeding}
    most_passes = min(feedback.feedback_limit, 2**31 - 1) if feedback and len(fed) else 1
    try:
        return _native.compile_samples(layout, native_arrays(packed.problem) | named, most_passes, by_level)
    except ValueError as failure:
        raise AtlasError(codes.TOO_MANY_ROWS, f"the problem is too large to sample: {failure}") from failure


def variation_record(variation: Variation, first: int, count: int) -> Array:
    record = np.zeros(1, VARIATION)
    record["global_sigma"], record["local_sigma"] = variation.global_sigma, variation.local_sigma
    record["seed"], record["first_sample"], record["last_sample"] = variation.seed, first, first + count - 1
    return record
