"""The constraints while their files are still being read, and what every command needs to add to them."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from atlas_cli.core.errors import AtlasError, Notice, WarningCode
from atlas_cli.core.frozen import frozen
from atlas_cli.core.timing.arrays import Ints, Reals
from atlas_cli.core.timing.design.constraints import (
    Activities,
    Activity,
    AnalysisType,
    Clock,
    ClockGroups,
    DataCheck,
    DrivingCell,
    Switches,
)
from atlas_cli.core.timing.design.liberty.library import Units, WireLoad
from atlas_cli.core.timing.design.netlist.design import Design
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call, Syntax
from atlas_cli.core.timing.sdc.connections import Connections
from atlas_cli.core.timing.sdc.exception_set import ExceptionSet
from atlas_cli.core.timing.sdc.finder import Finder, RegexpSearch, Style
from atlas_cli.core.timing.sdc.objects import CELLS, PINS, ObjectKind, Objects, deduplicated, split_handles
from atlas_cli.core.timing.sdc.overlays import DelayCommand, Overlay, as_ids
from atlas_cli.core.timing.sdc.words import invalid, number, quoted, unsupported

MAX_OBJECT_USES = 100_000_000  # bounds what a loop can make this process keep
MAX_WARNINGS = 100_000


class ScopedOverlay:
    def __init__(self, *shape: int) -> None:
        self.design, self.clocks, self.instances, self.pins = (Overlay(*shape) for _ in range(4))
        self.place: str | None = None


class Draft:
    """Here a clock's id is the order of its creation, which outlives the removal of other clocks."""

    def __init__(
        self, design: Design, search: RegexpSearch, checkpoint: Callable[[], None], *, capped: bool
    ) -> None:
        self._capped = capped
        self.design = design
        self.units = design.libraries[0].units if design.libraries else Units()
        self.separator = "/"
        self.place = ""
        self.command = ""
        self.places: dict[str, int] = {}
        self.notices: dict[Notice, None] = {}
        self.empty_patterns: dict[str, None] = {}
        self.without_effect: dict[str, None] = {}
        self.depends_on_cells = self.depends_on_logic = self.depends_on_connections = False
        self.cell_filters: dict[str, None] = {}
        self.last_cone: tuple[Any, ...] = ()  # the graph that `queries/cones.py` last built, and what for
        self._object_uses = 0

        self.clocks: list[Clock | None] = []
        self.clock_ids: dict[str, int] = {}
        self.clocks_at: defaultdict[int, set[int]] = defaultdict(set)
        self.connections = Connections(design, checkpoint)
        self.finder = Finder(self.connections, self.clock_ids, search)

        self.clock_latency, self.source_latency = Overlay(2, 2), Overlay(2, 2, 2)
        self.clock_transition, self.clock_uncertainty = Overlay(2, 2), Overlay(2)
        self.pin_latencies: dict[int, tuple[Overlay, Overlay]] = {}  # network and source, by clock
        self.pin_uncertainty = Overlay(2)
        self.inter_clock_uncertainties: dict[tuple[int, int], Reals] = {}
        self.clock_groups: list[ClockGroups] = []
        self.clock_senses: dict[tuple[int, int], str] = {}
        self.ideal_networks: list[tuple[Ints, str]] = []
        # For each constraint that names library cells: those cells, each with its place and command.
        self.constrained_cells: dict[tuple[object, ...], dict[int, str]] = {}
        self.propagated_at_source: dict[int, str] = {}  # clocks that were named by their pins, and where
        self.propagates_new_clocks = False
        self.analysis_type, self.switches = AnalysisType.ON_CHIP_VARIATION, Switches()
        self.data_checks: dict[tuple[int, int, int], DataCheck] = {}  # by -from, -to and -clock
        self.gating_levels = ScopedOverlay()
        self.gating_margins, self.borrow_limits = ScopedOverlay(2, 2), ScopedOverlay()
        self.ungated_pins = Overlay()

        self.input_delays: list[DelayCommand] = []
        self.output_delays: list[DelayCommand] = []
        self.input_slews, self.drive_resistances = Overlay(2, 2), Overlay(2, 2)
        self.drivers: list[DrivingCell] = []  # without their pins
        self.port_drivers = Overlay(2, 2)  # an index into `drivers`
        self.port_pin_loads, self.port_wire_loads = Overlay(2, 2), Overlay(2, 2)
        self.net_loads, self.net_total_loads = Overlay(2, 2), Overlay(2, 2)
        self.port_fanouts, self.port_fanout_loads = Overlay(2), Overlay()
        self.wire_load: WireLoad | None = None
        self.wire_tree: str | None = None  # the `tree_type` of the operating condition that was chosen

        self.logic_values, self.case_values, self.disabled_pins = Overlay(), Overlay(), Overlay()
        self.disabled_arcs: dict[tuple[str | None, str | None], Overlay] = {}
        self.exceptions = ExceptionSet()
        self.derates = ScopedOverlay(3, 2, 2, 2)  # cell delay, cell check, net delay
        self.cell_derates = Overlay(3, 2, 2, 2)  # by instance, from its library cell
        self.max_transition, self.min_pulse_width = ScopedOverlay(2, 2), ScopedOverlay(2)
        self.max_capacitance, self.min_capacitance, self.max_fanout = (ScopedOverlay() for _ in range(3))
        self.activities = Activities()  # without those of pins
        self.pin_activities: dict[int, Activity] = {}

    def rebind(self, design: Design) -> None:
        """Go on with an edited design, in which the pins, instances and nets so far have kept their ids."""
        self.design = design
        self.connections = Connections(design, self.connections.checkpoint)
        self.finder = self.finder.rebound(self.connections)

    @property
    def here(self) -> int:
        """The current place, as a table holds it."""
        return self.places.setdefault(self.place, len(self.places))

    def warn(self, code: WarningCode, message: str, hint: str | None = None) -> None:
        self.notices[code.notice(f"{self.place}: {self.command}: {message}", hint)] = None
        if self._capped and len(self.notices) > MAX_WARNINGS:
            raise AtlasError(
                codes.EXHAUSTED, f"more than {MAX_WARNINGS:,} warnings", "is this the right design?"
            )

    def warn_empty(self, message: str) -> None:
        self.warn(codes.EMPTY_PATTERN, message)
        self.empty_patterns[f"{self.place}: {message}"] = None

    def time(self, word: str, what: str, *, signed: bool = False) -> float:
        return (number(word, what) if signed else number(word, what, least=0)) * self.units.time_ns

    @property
    def is_setting(self) -> bool:
        """Whether the present command sets a constraint, rather than taking it back."""
        return self.command.startswith("set_")

    def time_or_unset(self, call: Call, what: str, *, signed: bool = False) -> float:
        """The first argument of a `set_` command. One that takes the constraint back has NaN in its place."""
        return self.time(call.arguments[0], what, signed=signed) if self.is_setting else np.nan

    def capacitance(self, word: str, what: str) -> float:
        return number(word, what, least=0) * self.units.capacitance_pf

    def clock(self, clock_id: int) -> Clock:
        clock = self.clocks[clock_id]
        assert clock is not None
        return clock

    def is_propagated(self, clock_id: int) -> bool:
        return self.clock(clock_id).propagated or clock_id in self.propagated_at_source

    def clocks_in(self, text: str) -> Ints:
        return self.objects(text, ObjectKind.CLOCK)[ObjectKind.CLOCK]

    def one_clock(self, text: str, option: str) -> int | None:
        clocks = self.clocks_in(text)
        if len(clocks) > 1:
            raise invalid(f"{option} takes one clock, not {len(clocks)}")
        return int(clocks[0]) if len(clocks) else None

    def one_pin(self, text: str, option: str) -> int:
        pins = self.objects(text, ObjectKind.PORT, ObjectKind.PIN).ports_and_pins
        if len(pins) != 1:
            raise invalid(
                f"{option} takes one pin or port, not {len(pins)}", None if len(pins) else self.last_miss()
            )
        return int(pins[0])

    def last_miss(self) -> str | None:
        """The pattern that last matched nothing, as a hint, since an error leaves the warnings unshown."""
        return next(reversed(self.empty_patterns), None)

    def objects(
        self, text: str, *kinds: ObjectKind, style: Style | None = None, quiet: bool = False
    ) -> Objects:
        """The objects of a list of handles and patterns. A pattern takes the first kind that it matches."""
        handles, patterns = split_handles(text)
        parts = [Objects({kind: self._held(kind, ids) for kind, ids in handles.items()})] if handles else []
        parts += (
            self._matching(word, kinds, style or Style(separator=self.separator), quiet) for word in patterns
        )
        found = parts[0] if len(parts) == 1 else Objects.union(parts)
        for kind in found.ids:
            if kind not in kinds:
                name = self.finder.full_names(kind, found[kind][:1])[0]
                hint = f"it takes these here: {', '.join(kind.noun for kind in kinds)}"
                raise unsupported(f"the {kind.noun} {name} is not supported as its object", hint)
        self.count(len(found))
        return found

    def count(self, object_uses: int) -> None:
        self._object_uses += object_uses
        if self._capped and self._object_uses > MAX_OBJECT_USES:
            raise AtlasError(
                codes.EXHAUSTED, f"the commands name more than {MAX_OBJECT_USES:,} objects in all"
            )

    def _held(self, kind: ObjectKind, ids: list[int]) -> Ints:
        valid = range(len(self.clocks)) if kind == ObjectKind.CLOCK else self.finder.ids_of(kind)
        if min(ids) not in valid or max(ids) not in valid:
            raise invalid(f"a handle {kind}@... is not one that a query returned")
        if kind == ObjectKind.CLOCK:
            ids = [clock for clock in ids if self.clocks[clock]]
        return deduplicated(as_ids(ids))

    def _matching(self, pattern: str, kinds: tuple[ObjectKind, ...], style: Style, quiet: bool) -> Objects:
        # A name of a kind that is refused here is looked up too, so that it is refused and not just missed.
        families = dict.fromkeys(
            PINS if kind in PINS else CELLS if kind in CELLS else (kind,) for kind in kinds
        )
        for family in families:
            if found := Objects({kind: self.finder.find(kind, pattern, style) for kind in family}):
                return found
        if not quiet:
            nouns = [family[0].noun for family in families]
            self.warn_empty(f"no {' or '.join(nouns)} matches {quoted(pattern)}")
        return Objects()

    def skip(self, kind: ObjectKind, ids: Ints, reason: str) -> None:
        """Warn that the command leaves these objects alone."""
        if len(ids):
            others = f" and {len(ids) - 1:,} more" if len(ids) > 1 else ""
            name = self.finder.full_names(kind, ids[:1])[0]
            self.warn(codes.NOT_APPLIED, f"not applied to {name}{others}: {reason}")

    def clock_pins(self) -> Ints:
        return np.fromiter((pin for pin, clocks in self.clocks_at.items() if clocks), np.int32)


Handler = Callable[[Draft, Call], str | None]


@frozen
class SdcCommand:
    syntax: Syntax
    run: Handler


class SdcCommands(dict[str, SdcCommand]):
    """The commands of one module, by name."""

    def add(self, names: str, usage: str) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.update(dict.fromkeys(names.split(), SdcCommand(Syntax(usage), handler)))
            return handler

        return register
