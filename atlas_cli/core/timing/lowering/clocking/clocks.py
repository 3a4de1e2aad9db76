"""Clocks as the constraints define them: waveforms, masters, latencies and what pins change on the way."""

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations, product

import numpy as np

from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.analysis.signoff.record import Clocks
from atlas_cli.core.timing.arrays import NONE, Flags, Ints, Reals
from atlas_cli.core.timing.design.constraints import (
    NO_CLOCK,
    AnalysisType,
    Clock,
    Constraints,
    Generation,
    PinLatency,
)
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.design.netlist.names import Names
from atlas_cli.core.timing.design.waveforms import Waveform, derive
from atlas_cli.core.timing.lowering import codes
from atlas_cli.core.timing.lowering.clocking.cycles import Edge
from atlas_cli.core.timing.lowering.numbering import ids, where
from atlas_cli.core.timing.lowering.tags import ClockNetwork, PulseEdge, Signal, Tag
from atlas_cli.core.timing.sorted_sets import intersection, unique


class ClockPins:
    """The pins at which clocks begin or change."""

    def __init__(self, design: Design, constraints: Constraints) -> None:
        self._clocks = constraints.clocks
        self.defined_at: dict[int, list[int]] = {}
        for number, clock in enumerate(constraints.clocks):
            for pin in clock.pins.tolist():
                self.defined_at.setdefault(pin, []).append(number)
        self._latencies = {(each.pin, each.clock): each for each in constraints.pin_latencies}
        self._senses = constraints.clock_senses
        uncertainties = constraints.pin_uncertainties
        self._uncertainties = dict(zip(uncertainties.ids.tolist(), uncertainties.value, strict=True))
        sources = [clock.generation.source for clock in constraints.clocks if clock.generation]
        changing = [pin for pin, _ in (*self._latencies, *self._senses)]
        self._pulse_starts = _pulse_starts(design)
        self.pins: Ints = unique(
            ids([*self.defined_at, *sources, *changing, *self._uncertainties, *self._pulse_starts])
        )

    def first_tag(self, number: int, root: int, edge: int) -> Tag:
        """A clock's edge where it is defined."""
        clock = self._clocks[number]
        latency = _given(clock.latency[edge], (0.0, 0.0)) if not clock.propagated else (0.0, 0.0)
        network = ClockNetwork(root, clock.propagated, latency, _given(clock.uncertainty, (0.0, 0.0)))
        return self._changed(Tag(Signal.CLOCK, number, edge, network=network), root)

    def onward(self, tag: Tag, pin: int, transition: int) -> Tag | None:
        """A clock's tag from `pin` on, or None if it ends there as a clock."""
        sense = self.sense(tag.clock, pin)
        if sense and sense != ("positive" if transition == tag.edge else "negative"):
            return None
        if tag.network and pin in self._pulse_starts:
            part = PulseEdge.START if transition == self._pulse_starts[pin] else PulseEdge.END
            tag = tag._replace(network=tag.network._replace(pulse=part))
        return self._changed(tag, pin)

    def sense(self, clock: int, pin: int) -> str | None:
        return self._senses.get((pin, clock)) or self._senses.get((pin, NO_CLOCK))

    def source_latency(self, number: int, root: int, *, crossed: bool = False) -> Reals:
        """[edge, early/late], NaN where none is set: early of -min and late of -max, or else `crossed`."""
        given = self._clocks[number].source_latency
        for on_pin in self._pin_latencies(root, number):
            given = np.where(np.isnan(on_pin.source_latency), given, on_pin.source_latency)
        return np.diagonal(given[:, ::-1] if crossed else given, axis1=1, axis2=2)

    def _pin_latencies(self, pin: int, clock: int) -> list[PinLatency]:
        return [self._latencies[key] for key in ((pin, NO_CLOCK), (pin, clock)) if key in self._latencies]

    def _changed(self, tag: Tag, pin: int) -> Tag:
        network = tag.network
        assert network
        latencies = self._pin_latencies(pin, tag.clock)
        if latencies and network.propagated:
            is_unset = np.isnan([each.latency[tag.edge] for each in latencies]).all(axis=0)
            if is_unset.any() and not is_unset.all():
                given = next(each for each in latencies if not np.isnan(each.latency).all())
                raise _half_latency(given, self._clocks[tag.clock])
        for on_pin in latencies:
            if not np.isnan(on_pin.latency[tag.edge]).all():
                latency = _given(on_pin.latency[tag.edge], network.latency)
                network = network._replace(propagated=False, latency=latency)
        if pin in self._uncertainties:
            network = network._replace(uncertainty=_given(self._uncertainties[pin], network.uncertainty))
        return tag._replace(network=network)


def _half_latency(latency: PinLatency, clock: Clock) -> AtlasError:
    """A clock is ideal or propagated for both min and max, and any value for the other would be a guess."""
    message = f"set_clock_latency on a pin of the propagated clock {clock.name} gives only -min or only -max"
    return AtlasError(codes.HALF_LATENCY, f"{latency.place}: {message}", "give the pin both")


def _pulse_starts(design: Design) -> dict[int, int]:
    """The outputs of pulse generators, each with the transition that begins its pulse."""
    starts = [
        NONE if pin.pulse_start is None else pin.pulse_start for cell in design.cells for pin in cell.pins
    ]
    if max(starts, default=NONE) == NONE:
        return {}
    of_pin = ids([*starts, NONE])[design.pin_cell_pin]
    return {pin: int(of_pin[pin]) for pin in where(of_pin != NONE).tolist()}


def _given(values: Reals, otherwise: Sequence[float]) -> tuple[float, ...]:
    return tuple(np.where(np.isnan(values), otherwise, values).tolist())


@frozen(eq=False)
class ClockBook:
    """The clocks once every generated one has its master and its waveform."""

    constraints: Constraints
    pins: ClockPins
    masters: list[int]  # NONE for a clock that is not generated
    waveforms: list[Waveform]

    def __getitem__(self, number: int) -> Clock:
        return self.constraints.clocks[number]

    def __len__(self) -> int:
        return len(self.masters)

    def edge(self, number: int, edge: int) -> Edge:
        period, times = self.waveforms[number]
        return Edge(period, times[edge], times[1 - edge])

    def is_traced(self, number: int, root: int) -> bool:
        """Whether some of the clock's source latency is the delay of a path from its master."""
        master = self.masters[number]
        if master == NONE or not self[master].propagated or master in self.pins.defined_at[root]:
            return False
        return bool(self.unset_latency(number, root).any())

    def unset_latency(self, number: int, root: int) -> Flags:
        """[edge, min/max] where no command gives the source latency."""
        return np.isnan(self.pins.source_latency(number, root))

    @cached_property
    def traced(self) -> list[tuple[int, int]]:
        """Each such clock and pin."""
        defined = self.pins.defined_at.items()
        return [
            (number, root) for root, numbers in defined for number in numbers if self.is_traced(number, root)
        ]

    def traced_children(self, master: int) -> list[int]:
        return sorted({number for number, _ in self.traced if self.masters[number] == master})

    def follows(self, number: int, edge: int, master_edge: int) -> bool:
        """Whether that edge of the master can be what causes this edge of a generated clock."""
        generation = self.generation(number)
        if generation.edges:
            return (generation.edges[edge ^ generation.invert] - 1) % 2 == master_edge
        return not generation.combinational or (edge != master_edge) == generation.invert

    def generation(self, number: int) -> Generation:
        generation = self[number].generation
        assert generation
        return generation

    def source_latency(self, number: int, root: int, *, crossed: bool = False) -> Reals:
        """[edge, early/late], 0 where it is traced. A virtual clock's root is NONE."""
        latency = self.pins.source_latency(number, root, crossed=crossed)
        while np.isnan(latency).all() and self.masters[number] in self.pins.defined_at.get(root, ()):
            number = self.masters[number]
            latency = self.pins.source_latency(number, root, crossed=crossed)
        return np.nan_to_num(latency)

    @property
    def has_variation(self) -> bool:
        return self.constraints.analysis_type is AnalysisType.ON_CHIP_VARIATION

    def same_side_shift(self, capture: Tag, min_max: int) -> float | None:
        """What to add to a capturing clock's arrival that is read on the data's own side.

        Source latency is early for a max check all the same. None if it is traced, and so is part of the
        arrival: that clock is read on the opposite side as a whole, which is never optimistic.
        """
        root = capture.network.root if capture.network else self.port_root(capture.clock)
        if self.is_traced(capture.clock, root):
            return None
        included = self.source_latency(capture.clock, root)[capture.edge, min_max]
        return float(
            self.source_latency(capture.clock, root, crossed=True)[capture.edge, 1 - min_max] - included
        )

    def open_time(self, opener: Tag) -> float:
        """From the edge that opens a latch to the one that closes it. A pulse has only its delays."""
        return 0.0 if opener.is_pulse else self.edge(opener.clock, opener.edge).width

    def port_root(self, number: int) -> int:
        """The pin whose source latency a port delay takes."""
        return int(self[number].pins[0]) if len(self[number].pins) else NONE

    def network_latency(self, number: int) -> Reals:
        """[edge, min/max], as a port delay sees it. A clock that is propagated by its source pin keeps it."""
        return np.nan_to_num(self[number].latency)

    def may_share_path(self, first: int, second: int) -> bool:
        """Whether CRPR is on, and the two clocks can have a common path."""
        a, b = self[first], self[second]
        if not (self.has_variation and self.constraints.switches.crpr and len(a.pins) and len(b.pins)):
            return False
        return bool(first == second or a.generation or b.generation or intersection(a.pins, b.pins).size)

    def unrelated(self) -> set[tuple[int, int]]:
        """The (launch, capture) pairs that clock groups keep apart."""
        return {
            (launch, capture)
            for groups in self.constraints.clock_groups
            for one, other in permutations(groups.groups, 2)
            for launch, capture in product(one.tolist(), other.tolist())
            if launch != capture
        }

    def record(self) -> Clocks:
        numbers = range(len(self))
        latency = [self.source_latency(n, self.port_root(n)) + self.network_latency(n) for n in numbers]
        return Clocks(
            names=Names.of(self[number].name for number in numbers),
            period=np.array([period for period, _ in self.waveforms], np.float64),
            edges=np.array([edges for _, edges in self.waveforms], np.float64).reshape(-1, 2),
            latency=np.array(latency, np.float64).reshape(-1, 2, 2),
        )


def resolve_clocks(
    constraints: Constraints, pins: ClockPins, candidates: dict[int, list[int]]
) -> tuple[ClockBook, list[Notice]]:
    """`candidates` has the clocks that could be the master of each generated one."""
    clocks, notices = constraints.clocks, []
    masters = [NONE] * len(clocks)
    known = {n: (clock.period, clock.edges) for n, clock in enumerate(clocks) if not clock.generation}
    while waiting := [number for number in candidates if number not in known]:
        ready = [n for n in waiting if candidates[n] and all(master in known for master in candidates[n])]
        ready = ready or [n for n in waiting if any(master in known for master in candidates[n])][:1]
        if not ready:
            clock = clocks[min(waiting, key=lambda number: len(candidates[number]))]
            message = f"{clock.place}: no clock reaches the -source pin of the generated clock {clock.name}"
            raise AtlasError(codes.NO_MASTER, message, "define the master clock, or correct -source")
        for number in ready:
            choices = [master for master in candidates[number] if master in known]
            masters[number] = min(choices, key=lambda master: known[master][0])
            known[number] = _waveform(clocks[number], known[masters[number]])
            if len(choices) > 1:
                notices.append(_several_masters(clocks, number, choices, masters[number]))
    return ClockBook(constraints, pins, masters, [known[number] for number in range(len(clocks))]), notices


def _waveform(clock: Clock, master: Waveform) -> Waveform:
    assert clock.generation
    period, (rise, fall) = derive(clock.generation, *master)
    if not (0 < period < np.inf and np.isfinite([rise, fall]).all()):
        message = f"{clock.place}: the generated clock {clock.name} would have a period of {period:g} ns"
        raise AtlasError(codes.NO_MASTER, message, "correct -edges or -edge_shift")
    return period, (rise, fall)


def _several_masters(clocks: Sequence[Clock], number: int, choices: list[int], chosen: int) -> Notice:
    names = ", ".join(clocks[master].name for master in choices)
    message = f"{clocks[number].place}: {names} all reach the source of {clocks[number].name}"
    return codes.SEVERAL_MASTERS.notice(
        f"{message}; its master is taken to be the fastest, {clocks[chosen].name}",
        "choose with -master_clock",
    )
