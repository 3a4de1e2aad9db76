"""`library` groups: units, thresholds, defaults and wire-load models."""

import re

from atlas_cli.core.errors import AtlasError
from atlas_cli.core.timing.design.liberty.cell import RiseFall, Thresholds
from atlas_cli.core.timing.design.liberty.library import (
    Conditions,
    Library,
    OperatingCondition,
    Units,
    WireLoad,
)
from atlas_cli.core.timing.design.netlist import codes
from atlas_cli.formats.liberty.cells import Cells
from atlas_cli.formats.liberty.groups import Group
from atlas_cli.formats.liberty.scaling import QUANTITIES, Scaling, default_condition, scaled_to

_NANOSECONDS = {"fs": 1e-6, "ps": 1e-3, "ns": 1.0, "us": 1e3}
_PICOFARADS = {"af": 1e-6, "ff": 1e-3, "pf": 1.0, "nf": 1e3}
_KILOHMS = {"ohm": 1e-3, "kohm": 1.0}
_WATTS = {"fw": 1e-15, "pw": 1e-12, "nw": 1e-9, "uw": 1e-6, "mw": 1e-3, "w": 1.0}
_VOLTS = {"uv": 1e-6, "mv": 1e-3, "v": 1.0}
_AMPERES = {"pa": 1e-12, "na": 1e-9, "ua": 1e-6, "ma": 1e-3, "a": 1.0}
_USUAL_TREE = "balanced_tree"


def libraries_in(whole: Group) -> list[Library]:
    """The libraries of a file that `groups.scan` has read."""
    if groups := whole.all("library"):
        return [_library(group) for group in groups]
    message = f"{whole.file}: there is no library group"
    raise AtlasError(codes.BAD_LIBERTY, message, "give a Liberty (.lib) file")


def _library(group: Group) -> Library:
    if (model := group.text("delay_model")) not in (None, "table_lookup"):
        message = f"the delay model {model!r} is not supported"
        raise group.error(message, "use the library's NLDM (table_lookup) version", codes.UNSUPPORTED_LIBERTY)
    units = Units(
        _unit(group, "time_unit", _NANOSECONDS),
        _unit(group, "capacitive_load_unit", _PICOFARADS),
        _unit(group, "pulling_resistance_unit", _KILOHMS),
        _unit(group, "leakage_power_unit", _WATTS),
        _unit(group, "voltage_unit", _VOLTS),
        _unit(group, "current_unit", _AMPERES),
    )
    thresholds = _thresholds(group)
    conditions = {each.name: each for each in group.all("operating_conditions")}
    default, scaling = default_condition(group), Scaling(group, group)
    stated = default or (next(iter(conditions.values())) if len(conditions) == 1 else None)
    tree = (default and default.text("tree_type")) or _USUAL_TREE
    return Library(
        name=group.name,
        file=group.file,
        units=units,
        thresholds=thresholds,
        wire_loads={model.name: _wire_load(model, units, scaling, tree) for model in group.all("wire_load")},
        cells=Cells(group, units, thresholds, scaling),
        named_conditions={name: _named_condition(group, each) for name, each in conditions.items()},
        scaled_to=scaled_to(group),
        nominal=_conditions(group, units, "nom_"),
        conditions=_conditions(stated, units) if stated else None,
    )


def _conditions(group: Group, units: Units, prefix: str = "") -> Conditions:
    voltage = group.number(f"{prefix}voltage", units.voltage_volts)
    return Conditions(group.number(f"{prefix}process"), voltage, group.number(f"{prefix}temperature"))


def _named_condition(library: Group, condition: Group) -> OperatingCondition:
    return OperatingCondition(
        values={name: value for name in QUANTITIES if (value := condition.number(name)) is not None},
        tree=condition.text("tree_type") or _USUAL_TREE,
        has_own_cells=any(cell.arguments[-1] == condition.name for cell in library.all("scaled_cell")),
    )


def _unit(library: Group, keyword: str, sizes: dict[str, float]) -> float:
    if (statement := library.last(keyword)) is None:
        return 1.0
    text = " ".join(statement.arguments).strip().lower()
    found = re.fullmatch(r"(\d{1,9}(?:\.\d{0,30})?|\.\d{1,30})[\s,]*([a-z]+)", text)
    if not found or found[2] not in sizes or float(found[1]) == 0:
        raise statement.error(f"{keyword} needs a size in {', '.join(sizes)}, not {text[:60]!r}")
    return float(found[1]) * sizes[found[2]]


def _thresholds(library: Group) -> Thresholds:
    def fraction(keyword: str, default: float) -> float:
        percent = library.number(keyword)
        return default if percent is None else percent / 100

    def pair(name: str, default: RiseFall) -> RiseFall:
        return fraction(f"{name}_threshold_pct_rise", default[0]), fraction(
            f"{name}_threshold_pct_fall", default[1]
        )

    usual = Thresholds()
    found = Thresholds(
        input=pair("input", usual.input),
        output=pair("output", usual.output),
        slew_lower=pair("slew_lower", usual.slew_lower),
        slew_upper=pair("slew_upper", usual.slew_upper),
        slew_derate=library.number("slew_derate_from_library") or usual.slew_derate,
    )
    spans = zip(found.slew_lower, found.slew_upper, strict=True)
    if not (
        all(0 <= lower < upper <= 1 for lower, upper in spans)
        and all(0 < level < 1 for level in found.input + found.output)
        and found.slew_derate > 0
    ):
        raise library.error("thresholds need to lie between 0 and 100, in order, and the slew derate above 0")
    return found


def _wire_load(model: Group, units: Units, scaling: Scaling, tree: str) -> WireLoad:
    # Some libraries add statistics after the fanout and the length.
    rows = (row.as_numbers(max(len(row.arguments), 2)) for row in model.all("fanout_length"))
    return WireLoad(
        name=model.name,
        capacitance=model.number("capacitance", units.capacitance_pf * scaling.of("wire_cap")) or 0.0,
        resistance=model.number("resistance", units.resistance_kohm * scaling.of("wire_res")) or 0.0,
        slope=model.number("slope") or 0.0,
        fanout_length=tuple(sorted((row[0], row[1]) for row in rows)),
        tree=tree,
    )
