"""From the draft to the frozen record: overrides are applied and the surviving clocks renumbered."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from atlas_cli.core.errors import Notice
from atlas_cli.core.timing.arrays import Ints
from atlas_cli.core.timing.design.constraints import (
    NO_CLOCK,
    Clock,
    ClockGroups,
    Constraints,
    Derates,
    DisabledArcs,
    DrivingCell,
    Limits,
    PathException,
    PinLatency,
    Points,
    Scoped,
    Settings,
)
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.draft import Draft, ScopedOverlay
from atlas_cli.core.timing.sdc.library_cells import review_namesakes
from atlas_cli.core.timing.sdc.overlays import (
    Overlay,
    as_ids,
    overriding,
    renumbered,
    resolve_delays,
    value_of,
)
from atlas_cli.core.timing.sorted_sets import difference, unique


def finish(draft: Draft) -> Constraints:
    alive = np.array([clock is not None for clock in draft.clocks], np.bool_)
    number = as_ids([*np.where(alive, np.cumsum(alive) - 1, -1), NO_CLOCK])  # so that NO_CLOCK maps to itself
    final = {clock: int(number[clock]) for clock in (NO_CLOCK, *draft.clock_ids.values())}
    places = tuple(draft.places)
    drivers = draft.port_drivers.resolve()

    def scoped(table: ScopedOverlay) -> Scoped:
        clocks = renumbered(table.clocks.resolve(), number)
        whole = value_of(table.design.resolve(), 0)
        return Scoped(whole, clocks, table.instances.resolve(), table.pins.resolve(), table.place)

    return replace(
        logic_constraints(draft),
        places=places,
        clocks=tuple(_clocks(draft, number)),
        pin_latencies=tuple(_pin_latencies(draft, final, places)),
        pin_uncertainties=draft.pin_uncertainty.resolve(),
        inter_clock_uncertainties={
            (final[launch], final[capture]): value
            for (launch, capture), value in draft.inter_clock_uncertainties.items()
            if launch in final and capture in final
        },
        clock_groups=tuple(_clock_groups(draft, number)),
        clock_senses={
            (pin, final[clock]): sense for (pin, clock), sense in draft.clock_senses.items() if clock in final
        },
        gating_margins=scoped(draft.gating_margins),
        gating_levels=scoped(draft.gating_levels),
        data_checks=tuple(check for check in draft.data_checks.values() if not np.isnan(check.margin).all()),
        analysis_type=draft.analysis_type,
        switches=draft.switches,
        ungated_pins=draft.ungated_pins.resolve().ids,
        borrow_limits=scoped(draft.borrow_limits),
        input_delays=resolve_delays(draft.input_delays, number),
        output_delays=resolve_delays(draft.output_delays, number),
        input_slews=_unless_driven(draft.input_slews, drivers),
        driving_cells=tuple(_driving_cells(draft, drivers)),
        drive_resistances=_unless_driven(draft.drive_resistances, drivers),
        port_pin_loads=draft.port_pin_loads.resolve(),
        port_wire_loads=draft.port_wire_loads.resolve(),
        net_loads=draft.net_loads.resolve(),
        net_total_loads=draft.net_total_loads.resolve(),
        port_fanouts=draft.port_fanouts.resolve(),
        port_fanout_loads=draft.port_fanout_loads.resolve(),
        wire_load=draft.wire_load and replace(draft.wire_load, tree=draft.wire_tree or draft.wire_load.tree),
        exceptions=tuple(_exceptions(draft, number)),
        derates=_derates(draft),
        activities=replace(draft.activities, pins=tuple(draft.pin_activities.items())),
        limits=Limits(
            max_transition=scoped(draft.max_transition),
            max_capacitance=scoped(draft.max_capacitance),
            min_capacitance=scoped(draft.min_capacitance),
            max_fanout=scoped(draft.max_fanout),
            min_pulse_width=scoped(draft.min_pulse_width),
        ),
        empty_patterns=tuple(draft.empty_patterns),
        depends_on_cells=draft.depends_on_cells,
        depends_on_logic=draft.depends_on_logic,
        depends_on_connections=draft.depends_on_connections,
        cell_filters=tuple(draft.cell_filters),
    )


def logic_constraints(draft: Draft) -> Constraints:
    """The constants and disables alone, which say where a signal can go."""
    places = tuple(draft.places)
    return Constraints(
        constants=overriding(draft.case_values.resolve(), draft.logic_values.resolve()),
        disabled_pins=draft.disabled_pins.resolve().ids,
        disabled_arcs=tuple(
            DisabledArcs(table.ids, *pins, places[table.place[0]])
            for pins, overlay in draft.disabled_arcs.items()
            if len((table := overlay.resolve()).ids)
        ),
    )


def _surviving(clocks: Ints, number: Ints) -> Ints:
    return number[clocks][number[clocks] >= 0]


def closing_notices(draft: Draft) -> Iterator[Notice]:
    """The warnings that depend on what the constraints are in the end."""
    yield from review_namesakes(draft)
    if (model := draft.wire_load) and not draft.wire_tree and model.tree != "balanced_tree":
        message = (
            f"the wire-load model {model.name} has the {model.tree} of its library's default condition; "
            "OpenSTA takes a balanced tree"
        )
        yield codes.UNLIKE_OPENSTA.notice(message, "name the condition with set_operating_conditions")
    for pins, place in draft.ideal_networks:
        for pin in pins.tolist():
            clocks = draft.clocks_at.get(pin)
            if not clocks or any(map(draft.is_propagated, clocks)):
                message = f"the network of {draft.design.pin_name(pin)} is timed as built, as in OpenSTA"
                hint = "use set_false_path to leave it out"
                yield codes.NOT_APPLIED.notice(f"{place}: set_ideal_network: {message}", hint)
                break
    has_generated = any(clock and clock.generation for clock in draft.clocks)
    for clock_id, place in draft.propagated_at_source.items() if has_generated else ():
        if (clock := draft.clocks[clock_id]) and not clock.propagated:
            message = (
                f"{place}: set_propagated_clock: {clock.name} is propagated by its source pin; unlike "
                "OpenSTA, Atlas then also traces the source latency of clocks that are generated from it"
            )
            yield codes.UNLIKE_OPENSTA.notice(message, "name the clock, with get_clocks")


def _clocks(draft: Draft, number: Ints) -> Iterator[Clock]:
    overlays = (draft.clock_latency, draft.source_latency, draft.clock_transition, draft.clock_uncertainty)
    latency, source_latency, transition, uncertainty = (overlay.resolve() for overlay in overlays)
    for clock_id, clock in enumerate(draft.clocks):
        if clock:
            generation = clock.generation
            yield replace(
                clock,
                propagated=draft.is_propagated(clock_id),
                generation=generation and replace(generation, master=int(number[generation.master])),
                latency=value_of(latency, clock_id),
                source_latency=value_of(source_latency, clock_id),
                transition=value_of(transition, clock_id),
                uncertainty=value_of(uncertainty, clock_id),
            )


def _pin_latencies(draft: Draft, final: dict[int, int], places: tuple[str, ...]) -> Iterator[PinLatency]:
    for clock, overlays in draft.pin_latencies.items():
        network, source = (overlay.resolve() for overlay in overlays)
        place_of = {
            pin: at for table in (source, network) for pin, at in zip(table.ids, table.place, strict=True)
        }
        for pin in sorted(map(int, place_of)) if clock in final else []:
            values = value_of(network, pin), value_of(source, pin)
            yield PinLatency(pin, final[clock], *values, places[place_of[pin]])


def _clock_groups(draft: Draft, number: Ints) -> Iterator[ClockGroups]:
    for record in draft.clock_groups:
        groups = [_surviving(group, number) for group in record.groups]
        if len(groups) == 1:
            groups.append(as_ids(difference(number[number >= 0], groups[0])))
        if len(filled := tuple(group for group in groups if len(group))) > 1:
            yield replace(record, groups=filled)


def _unless_driven(overlay: Overlay, drivers: Settings) -> Settings:
    """As in OpenSTA, a driving cell prevails whichever command came last."""
    table = overlay.resolve()
    _, own, driven = np.intersect1d(table.ids, drivers.ids, assume_unique=True, return_indices=True)
    table.value[own] = np.where(np.isnan(drivers.value[driven]), table.value[own], np.nan)
    kept = ~np.isnan(table.value).all(axis=(1, 2))
    return Settings(table.ids[kept], table.value[kept], table.place[kept])


def _driving_cells(draft: Draft, drivers: Settings) -> Iterator[DrivingCell]:
    """One record for the ports that are driven alike, however many commands set them."""
    first: dict[object, int] = {}
    alike = [
        first.setdefault((cell.cell, cell.library, cell.from_pin, cell.to_pin, cell.input_slew), index)
        for index, cell in enumerate(draft.drivers)
    ]
    driver = as_ids([*alike, -1])[np.nan_to_num(drivers.value, nan=-1).astype(np.int32)].reshape(-1, 4)
    patterns, rows = np.unique(driver, axis=0, return_inverse=True)
    pins = np.split(drivers.ids[np.argsort(rows, kind="stable")], np.cumsum(np.bincount(rows)))
    for pattern, ports in zip(patterns, pins, strict=False):
        for index in unique(pattern[pattern >= 0]).tolist():
            yield replace(draft.drivers[index], pins=ports, applies=(pattern == index).reshape(2, 2))


def _exceptions(draft: Draft, number: Ints) -> Iterator[PathException]:
    def renumber(points: Points | None) -> Points | None:
        if points and len(points.clocks):
            return replace(points, clocks=_surviving(points.clocks, number))
        return points

    for exception in draft.exceptions:
        start, end = renumber(exception.start), renumber(exception.end)
        if start is exception.start and end is exception.end:
            yield exception
        elif all(points.size for points in (start, end) if points):
            yield replace(exception, start=start, end=end)


def _derates(draft: Draft) -> Derates:
    cell_delay, cell_check, net_delay = np.nan_to_num(value_of(draft.derates.design.resolve(), 0), nan=1.0)
    # An instance's own factor prevails over its library cell's. Neither has one for nets.
    own = overriding(draft.derates.instances.resolve(), draft.cell_derates.resolve())
    instances = replace(own, value=own.value[:, :2])
    return Derates(cell_delay, cell_check, net_delay, instances, draft.derates.place)
