"""`timing` groups to arcs between single pins."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product

from atlas_cli.core.codes import OVERSIZED
from atlas_cli.core.timing.design.liberty.cell import Arc, LookupTable, TablePair
from atlas_cli.core.timing.design.liberty.logic import Sense
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.liberty.groups import Group
from atlas_cli.formats.liberty.pinout import Pinout
from atlas_cli.formats.liberty.scaling import Scaling
from atlas_cli.formats.liberty.tables import TableReader

MOST_ARCS = 1_000_000
_PULSE_LEVELS = {
    "min_pulse_width_rise": "min_pulse_width_high",
    "min_pulse_width_fall": "min_pulse_width_low",
}
_OTHER_MODELS = ("intrinsic_{}", "{}_propagation", "output_current_{}")


def read_arcs(cell: Group, pinout: Pinout, tables: TableReader, scaling: Scaling) -> tuple[Arc, ...]:
    every = (
        arc
        for owner, targets in pinout.owners
        for timing in owner.all("timing")
        for arc in _arcs_of(timing, targets, pinout, tables, scaling)
    )
    arcs = tuple(islice(every, MOST_ARCS + 1))
    if len(arcs) > MOST_ARCS:
        raise cell.error(f"cell {cell.name!r} has more arcs than the limit of {MOST_ARCS:,}", cause=OVERSIZED)
    return arcs


@lru_cache
def _rise_and_fall(pattern: str) -> tuple[str, str]:
    return pattern.format("rise"), pattern.format("fall")


def _arcs_of(
    timing: Group, targets: tuple[int, ...], pinout: Pinout, tables: TableReader, scaling: Scaling
) -> Iterator[Arc]:
    def read(keyword: str, subject: str) -> LookupTable | None:
        table, factor = tables.read(timing.last(keyword)), scaling.of(_PULSE_LEVELS.get(subject, subject))
        return replace(table, values=table.values * factor) if table and factor != 1 else table

    def pair(keyword: str, subject: str) -> TablePair:
        """`subject` names the k-factors that scale it."""
        rise, fall = _rise_and_fall(keyword)
        if rise not in timing and fall not in timing:
            return None, None
        rising, falling = _rise_and_fall(subject)
        return read(rise, rising), read(fall, falling)

    kind = (timing.text("timing_type") or "combinational").lower()
    sense = _sense(timing)
    delay, slew = pair("cell_{}", "cell_{}"), pair("{}_transition", "{}_transition")
    retain_delay, retain_slew = pair("retaining_{}", "cell_{}"), pair("retain_{}_slew", "{}_transition")
    check = kind.removeprefix("non_seq_").removesuffix("_rising").removesuffix("_falling")
    constraint = pair("{}_constraint", "min_period" if check == "minimum_period" else check + "_{}")
    if not any(delay) and not any(constraint):
        _refuse_other_models(timing)
    output = timing.text("related_output_pin")
    related_output = pinout.pins_named(output, timing)[0] if output else None
    mode = tuple(word.strip() for word in stated.arguments) if (stated := timing.last("mode")) else ()
    sdf_when = timing.text("sdf_cond") or ""
    sdf_conditions = timing.text("sdf_cond_start") or sdf_when, timing.text("sdf_cond_end") or sdf_when
    for source, target in _pin_pairs(timing, targets, pinout):
        when = pinout.function(timing, "when", pinout.declared[target].position)
        yield Arc(
            source,
            target,
            kind,
            sense,
            when,
            mode,
            delay,
            slew,
            constraint,
            related_output,
            timing.line,
            sdf_conditions=sdf_conditions,
            retain_delay=retain_delay,
            retain_slew=retain_slew,
        )


def _sense(timing: Group) -> Sense | None:
    text = timing.text("timing_sense")
    try:
        return Sense(text.lower()) if text else None
    except ValueError:
        raise timing.error(f"timing_sense {text!r} is not one of {', '.join(Sense)}") from None


def _refuse_other_models(timing: Group) -> None:
    for model, edge in product(_OTHER_MODELS, ("rise", "fall")):
        if (keyword := model.format(edge)) in timing:
            message = f"this arc has {keyword} but no cell_rise, cell_fall or constraint table"
            raise timing.error(message, "use the library's NLDM version", codes.UNSUPPORTED_LIBERTY)


def _pin_pairs(timing: Group, targets: tuple[int, ...], pinout: Pinout) -> Iterator[tuple[int, int]]:
    """Two buses of one width pair up bit by bit, unless `related_bus_pins` relates them."""
    paired, crossed = (
        (timing.text(keyword) or "").split() for keyword in ("related_pin", "related_bus_pins")
    )
    if not paired and not crossed:
        is_insertion_delay = (timing.text("timing_type") or "").endswith("clock_tree_path")
        if ("cell_rise" in timing or "cell_fall" in timing) and not is_insertion_delay:
            raise timing.error("this arc has a delay but no related_pin")
        yield from zip(targets, targets, strict=True)
    for name in paired:
        sources = pinout.pins_named(name, timing)
        yield from (
            zip(sources, targets, strict=True) if len(sources) == len(targets) else product(sources, targets)
        )
    for name in crossed:
        yield from product(pinout.pins_named(name, timing), targets)
