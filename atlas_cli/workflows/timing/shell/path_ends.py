"""Paths that have been found, in the order in which a report lists them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.compiled import CompiledDesign
from atlas_cli.core.timing.analysis.inspection import Inspection
from atlas_cli.core.timing.analysis.paths.clocks import ClockPoints, trace_clocks
from atlas_cli.core.timing.analysis.paths.describe import Description
from atlas_cli.core.timing.analysis.paths.points import PointArrays
from atlas_cli.core.timing.analysis.paths.record import EDGES, ClockEdge
from atlas_cli.core.timing.analysis.paths.search import FoundPaths, PinLists
from atlas_cli.core.timing.arrays import NONE, Codes, Flags, Ints, Reals
from atlas_cli.workflows.timing.design.compiling import Compilation
from atlas_cli.workflows.timing.shell.corners import Corner

_AT_ONCE = 2000  # paths, which bounds the memory that a long report takes


def ignores_clock_latency(made: Compilation) -> Flags:
    """[relations] whether a path delay with `-ignore_clock_latency` governs it."""
    delays = (row.applied.delay for row in made.lowered.check_table.rows)
    return np.array([bool(delay and delay.ignore_clock_latency) for delay in delays], np.bool_)


@frozen(eq=False)
class Batch:
    """The paths that one search found: those of one group at one corner."""

    corner: Corner
    group: str
    made: Compilation
    shown: CompiledDesign  # with each check in the cycle that reports show
    inspection: Inspection
    found: FoundPaths

    def describe(self, rows: Ints) -> Description:
        return Description(self.shown, self.inspection.view(), self.inspection.checker, self.found.take(rows))

    @cached_property
    def arrival(self) -> Reals:
        pins = self.found.pins
        return np.asarray(pins.arrival[pins.offset[1:] - 1] + self.found.launch_shift)

    @cached_property
    def startpoint(self) -> Ints:
        """OpenSTA's, which is a register's output where the path begins at its clock or data pin."""
        pins, instance = self.found.pins, self.made.source.design.pin_instance
        first = pins.offset[:-1]
        second = np.minimum(first + 1, pins.offset[1:] - 1)
        owner = instance[pins.pin[first]]
        is_inside = (owner >= 0) & (owner == instance[pins.pin[second]])
        return np.asarray(pins.pin[np.where(is_inside, second, first)])

    @cached_property
    def ignores_clock_latency(self) -> Flags:
        return np.asarray(np.append(ignores_clock_latency(self.made), False)[self.found.relation])

    def unconstrained_launch(self, found: FoundPaths, row: int) -> ClockEdge | None:
        """The edge that launches a path which no check ends. Its latency is that of a port delay."""
        lowered, point = self.made.lowered, (found.from_tag.item(row), found.from_transition.item(row))
        clocks = lowered.signoff.clocks
        for tag, transition in lowered.reach.at(found.from_node.item(row)):
            if tag.clock != NONE and (lowered.tag_numbers[tag], transition) == point:
                latency = clocks.latency.item(tag.clock, tag.edge, int(not found.hold))
                return ClockEdge(
                    clocks.names[tag.clock], EDGES[tag.edge], clocks.edges.item(tag.clock, tag.edge), latency
                )
        return None

    def clock_network(self, at: ClockPoints, min_max: int | Codes) -> PinLists:
        """From where each clock is defined to its register's pin, through an ideal clock's cells too."""
        node = np.where(at.pin == NONE, at.node, self.made.lowered.structure.graph.pin_node[at.pin])
        return trace_clocks(self.inspection.checker, replace(at, node=node), min_max, with_pins=True).pins

    def port_drives(self, tree: PointArrays, min_max: int) -> Reals:
        """For each point of the clock trees: at a port, the delay of the cell that drives it; elsewhere 0."""
        graph, values = self.made.lowered.structure.graph, self.inspection.view()
        firsts, delays = tree.offset[:-1][np.diff(tree.offset) > 0], np.zeros(len(tree.pin))
        for port in set(tree.pin[firsts].tolist()):
            onward = np.flatnonzero((graph.node_driver == port) & (graph.node_pin == NONE))
            if port < self.made.source.design.port_count and len(onward):
                arrivals = (
                    values.arrival[values.row_start[node] : values.row_start[node + 1], :, min_max]
                    for node in (graph.pin_node[port], onward[-1])
                )
                before, after = (np.where(np.isfinite(each), each, -1e30).max(axis=0) for each in arrivals)
                at = firsts[tree.pin[firsts] == port]
                delays[at] = (after - before)[tree.edge[at]]
        return delays


@frozen(eq=False)
class PathEnds:
    """Each path is a row of a batch."""

    batches: Sequence[Batch]
    batch: Ints
    row: Ints

    def __len__(self) -> int:
        return len(self.row)

    def __iter__(self) -> Iterator[tuple[Batch, int]]:
        return zip(map(self.batches.__getitem__, self.batch.tolist()), self.row.tolist(), strict=True)

    def take(self, rows: slice | Ints) -> "PathEnds":
        return PathEnds(self.batches, self.batch[rows], self.row[rows])

    def texts(self, writer: Callable[[Batch, Ints], Callable[[int], str]]) -> Iterator[list[str]]:
        """A text for each path, many at a time. `writer` takes rows of a batch, and then each one's place."""
        for first in range(0, len(self), _AT_ONCE):
            piece = self.take(slice(first, first + _AT_ONCE))
            texts = [""] * len(piece)
            for number in sorted(set(piece.batch.tolist())):
                places = np.flatnonzero(piece.batch == number)
                write = writer(self.batches[number], piece.row[places])
                for row, place in enumerate(places.tolist()):
                    texts[place] = write(row)
            yield texts

    def gather(self, columns: Sequence[Reals] | Sequence[Ints]) -> Reals:
        """From an array for each batch, the value of each path."""
        firsts = np.cumsum([0, *map(len, columns)])
        return np.asarray(np.concatenate([np.empty(0), *columns])[firsts[self.batch] + self.row])

    @property
    def slack(self) -> Reals:
        return self.gather([batch.found.slack for batch in self.batches])
