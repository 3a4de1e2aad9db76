"""A timing model, as it is written to Liberty. Times are in ns and capacitances in pF."""

from collections.abc import Sequence
from typing import NamedTuple

from atlas_cli.core.errors import Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.design.netlist.design import Design


class Drive(NamedTuple):
    """How one transition of an output depends on its load. With no `loads` it has one value of each."""

    loads: tuple[float, ...]
    extra_delays: tuple[float, ...]  # beyond the delay at the load that the output has inside the block
    slews: tuple[float, ...]


class ModelArc(NamedTuple):
    """A `timing` group of a port."""

    kind: str  # `timing_type`
    related: int | None  # a port
    times: Sequence[float | None]  # the delay to, or the margin of, a rise and a fall
    sense: Sense | None = None


@frozen(eq=False)
class TimingModel:
    design: Design
    area: float
    capacitances: Sequence[float]  # by port
    clock_ports: frozenset[int]
    arcs: dict[int, list[ModelArc]]  # by port
    drives: dict[int, tuple[Drive, Drive]]  # by output port: its rise and its fall
    warnings: tuple[Notice, ...]
