"""The gates and nets of a timed design, arranged for an optimiser that repairs setup timing."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from atlas_cli.core.codes import USAGE
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.analysis.arcs import CLOCK_TO_OUTPUT, GATE, ArcArrays
from atlas_cli.core.timing.analysis.pin_arrays import PinArrays
from atlas_cli.core.timing.arrays import NONE, Array, Flags, Ints, Reals
from atlas_cli.core.timing.design.liberty.cell import Direction
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.edits.datasheet import LibraryCell
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.problem.array_checks import pair_keys
from atlas_cli.core.timing.problem.record import LATE
from atlas_cli.core.timing.sorted_sets import unique

_NEGLIGIBLE = 1e-3  # of the largest weight
_MOST_STEPS = 2_000  # as deep as logic goes, but not round the wires between inout pins for ever


class LogicGraph:
    """Made by `TimedDesign.logic_graph`. Pins and instances are rows of `pins`, and no edit changes it.

    Each value of a pin is the worse of rise and fall, for max paths.
    """

    def __init__(self, design: Design, pins: PinArrays, arcs: ArcArrays, endpoints: Ints) -> None:
        self._design, self.pins, self.endpoints = design, pins, endpoints
        self.slack: Reals = pins.slack[:, :, LATE].min(axis=1)
        self.arrival: Reals = pins.arrival[:, :, LATE].max(axis=1)
        self.slew: Reals = pins.slew[:, :, LATE].max(axis=1).clip(0)
        self.load: Reals = pins.load[:, :, LATE].max(axis=1)

        is_timed = (arcs.kind <= GATE) & ~arcs.is_blocked
        # Conditional arcs count once.
        pairs = unique(pair_keys(arcs.from_pin[is_timed], arcs.to_pin[is_timed]))
        self._source, self._target = source, target = pairs >> 32, pairs & 0xFFFFFFFF
        self.is_clock: Flags = np.zeros(len(pins), np.bool_)
        self.is_clock[arcs.from_pin[arcs.kind == CLOCK_TO_OUTPUT]] = True
        while len(found := source[self.is_clock[target] & ~self.is_clock[source]]):
            self.is_clock[found] = True

        is_wired = (pins.instance != NONE) & (pins.net != NONE)
        self.inputs = where(is_wired & (pins.direction == Direction.INPUT))
        self.outputs = where(is_wired & (pins.direction == Direction.OUTPUT))
        by_net = np.full(design.net_count + 1, NONE, np.int32)  # the last is for the pins on no net
        by_net[pins.net[self.outputs]] = self.outputs
        self.driver: Ints = by_net[pins.net]

    @cached_property
    def slew_limit(self) -> Reals:
        """The tightest of any pin on the same net."""
        own, net = self.pins.max_transition.min(axis=1), self.pins.net
        by_net = np.full(self._design.net_count + 1, np.inf)
        np.minimum.at(by_net, net, own)
        return np.where(net == NONE, own, by_net[net])

    def by_cell(self, pins: ArrayLike) -> Iterator[tuple[LibraryCell, Array]]:
        """Each library cell that some of these pins belong to, with those pins. Ports are left out."""
        design, rows = self._design, np.asarray(pins, np.intp)
        rows = rows[rows >= design.port_count]
        cell = design.instance_cell[design.pin_instance[rows]]
        for number in np.unique(cell).tolist():
            yield LibraryCell.of(design.cells[number]), rows[cell == number]

    def pins_named(self, instances: ArrayLike, name: str) -> Ints:
        """The pin with that name in the library, of each of these instances."""
        design, rows = self._design, np.asarray(instances, np.intp)
        index = ids([cell.pin_index.get(name, NONE) for cell in design.cells])[design.instance_cell[rows]]
        if NONE in index:
            raise AtlasError(USAGE, f"{self.pins.instance_name[rows[index == NONE][0]]} has no pin {name!r}")
        return ids(design.pin_start[rows] + index)

    def criticality(self, endpoint_weights: ArrayLike, softness: float) -> Reals:
        """[pins] how much of the weights of `endpoints` passes through each on its way back.

        A pin shares its weight among those before it. One that arrives `softness` ns before the last gets
        1/e of the last one's share.
        """
        if not softness > 0:
            raise AtlasError(USAGE, f"the softness is {softness} ns, but must be more than 0")
        arrival, count = self.arrival, len(self.arrival)
        source, target = (each[np.isfinite(arrival[self._source])] for each in (self._source, self._target))
        last = np.full(count, -np.inf)
        np.maximum.at(last, target, arrival[source])
        share = np.exp((arrival[source] - last[target]) / softness)
        share /= np.bincount(target, share)[target]
        moving: Array = np.zeros(count)
        moving[self.endpoints] = endpoint_weights
        weight, least = np.zeros(count), _NEGLIGIBLE * moving.max(initial=0)
        for _ in range(_MOST_STEPS):
            weight += moving
            if (moving := np.bincount(source, share * moving[target], count)).max(initial=0) <= least:
                break
        return weight
