"""A problem compiled for Monte Carlo, on either backend: see kernels/sampling/program.hpp."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from atlas_cli import _native
from atlas_cli.backends.resident import LAYOUT_FIELDS, Resident, aligned, host_addresses, lay_out
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.sums import CheckSums
from atlas_cli.core.timing.arrays import NONE, Array, Ints, Reals
from atlas_cli.core.timing.problem import codes
from atlas_cli.core.timing.problem.record import Problem
from atlas_cli.core.timing.problem.validation import validated
from atlas_cli.core.timing.sweep.variation import Variation

PROGRAM_FIELDS = ("terms", "windows", "steps", "checks", "link_source")


def _struct(reals: str, integers: str, integer: str = "i4") -> np.dtype[np.void]:
    fields = [(name, "f8") for name in reals.split()] + [(name, integer) for name in integers.split()]
    return np.dtype(fields, align=True)


VARIATION = _struct("global_sigma local_sigma", "seed first_sample last_sample", "u4")
_RECORDS = {
    "terms": _struct("delay", "source cell window"),
    "windows": _struct("sign shift open cap", ""),
    "steps": _struct("start", "first_term place"),
    "checks": _struct("offset floor", "data capture endpoint is_hold after"),
    "link_source": np.dtype(np.int32),
    "node_first_step": np.dtype(np.int32),
}


@dataclass(frozen=True, eq=False)
class SampleSource:
    """A problem, and what its nominal propagation has fixed."""

    problem: Problem
    slew: Reals  # [N, 2, 2]
    arc_cell: Ints  # [A] the cell whose factor scales the arc, or -1
    sums: CheckSums


class Sampler(Protocol):
    def run(self, variation: Variation, first: int, count: int) -> Array:
        """The WORST checks of samples `first` up to `first + count`."""

    def close(self) -> None: ...


@dataclass(frozen=True, eq=False)
class Program:
    arrays: dict[str, Array]
    places: int
    most_passes: int


def compile_program(source: SampleSource, *, by_level: bool) -> Program:
    resident = lay_out(validated(source.problem), patchable=False)
    graph = resident.problem.graph
    arrays = resident.inputs | {"slew": aligned(source.slew)}
    layout = host_addresses(arrays.get(name, np.zeros(0)) for name in LAYOUT_FIELDS)
    feedback, none = graph.feedback, np.zeros(0, np.int32)
    fed, feeding = map(
        resident.rows_of, (feedback.feedback_node, feedback.feedback_source) if feedback else (none, none)
    )
    checks = _checks(resident, source.sums).view(np.uint8)
    try:
        made, places = _native.compile_samples(
            layout, source.arc_cell, checks, fed, feeding, graph.node_count, by_level
        )
    except ValueError as failure:
        raise AtlasError(codes.TOO_MANY_ROWS, f"the problem is too large to sample: {failure}") from failure
    most_passes = min(feedback.feedback_limit, 2**31 - 1) if feedback and len(fed) else 1
    return Program({name: made[name].view(record) for name, record in _RECORDS.items()}, places, most_passes)


def variation_record(variation: Variation, first: int, count: int) -> Array:
    fields = variation.global_sigma, variation.local_sigma, variation.seed, first, first + count - 1
    return np.array([fields], VARIATION)


def _checks(resident: Resident, sums: CheckSums) -> Array:
    """The checks with slots, 4 * row + lane, where their places will be."""
    checks = np.zeros(len(sums.endpoint), _RECORDS["checks"])
    checks["offset"], checks["floor"] = sums.offset, np.where(sums.borrows, 0.0, -np.inf)
    checks["endpoint"], checks["is_hold"] = sums.endpoint, ~sums.is_setup
    checks["data"] = (
        4 * resident.find_rows(sums.data_node, sums.data_tag) + 2 * sums.data_transition + sums.is_setup
    )
    clocked = (sums.capture_node != NONE) & (sums.capture_tag != NONE)
    rows = resident.find_rows(sums.capture_node[clocked], sums.capture_tag[clocked])
    checks["capture"] = NONE
    checks["capture"][clocked] = 4 * rows + (2 * sums.capture_transition + ~sums.is_setup)[clocked]
    assert (checks["data"] >= 0).all() and (rows != NONE).all(), "a check's arrivals are present"
    return checks
