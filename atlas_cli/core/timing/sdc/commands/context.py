"""How the rest of a file is to be read, and the commands that change nothing or are refused."""

import math
import re
from dataclasses import replace

from atlas_cli.core.timing.design.constraints import AnalysisType
from atlas_cli.core.timing.design.liberty.library import OperatingCondition, Units
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.draft import Draft, SdcCommands
from atlas_cli.core.timing.sdc.words import invalid, quoted, separator, unsupported

# Power, area, placement, synthesis and reports. Their arguments are not looked at.
WITHOUT_EFFECT = frozenset(
    """create_voltage_area echo puts set_critical_range set_dont_touch set_dont_touch_network
    set_dont_use set_fix_hold set_fix_multiple_port_nets set_level_shifter_strategy
    set_level_shifter_threshold set_max_area set_max_dynamic_power set_max_leakage_power
    set_size_only set_switching_activity set_wire_load_min_block_size set_wire_load_mode
    unset_dont_touch unset_dont_use check_setup check_timing report_checks report_clock report_clocks
    report_clock_properties report_units suppress_message suppress_msg""".split()  # noqa: SIM905
)

# Known commands that would change the result, with what to do in their place.
REFUSED = {
    "set_ideal_latency": "use set_clock_latency on an ideal clock",
    "set_ideal_transition": "use set_clock_transition on an ideal clock",
    "set_wire_load_selection_group": "name one model with set_wire_load_model",
    "set_path_margin": "use set_clock_uncertainty, or set_max_delay",
    "set_voltage": "give the library of that corner with --liberty",
    "set_pvt": "give the library of that corner with --liberty",
    "read_liberty": "give libraries with --liberty",
    "read_verilog": "give netlists with --verilog",
    "read_spef": "give parasitics with --spef",
}

# OpenSTA's variables, which some constraint files set, each with its default. Most can only keep that.
VARIABLES = {
    "sta_bidirect_inst_paths_enabled": "0",
    "sta_bidirect_net_paths_enabled": "0",
    "sta_clock_through_tristate_enabled": "0",
    "sta_cond_default_arcs_enabled": "1",
    "sta_crpr_enabled": "1",
    "sta_crpr_mode": "same_pin",
    "sta_dynamic_loop_breaking": "0",
    "sta_gated_clock_checks_enabled": "1",
    "sta_input_port_default_clock": "0",
    "sta_internal_bidirect_instance_paths_enabled": "0",
    "sta_pocv_enabled": "0",
    "sta_pocv_mode": "scalar",
    "sta_preset_clear_arcs_enabled": "0",
    "sta_propagate_all_clocks": "0",
    "sta_propagate_gated_clock_enable": "1",
    "sta_recovery_removal_checks_enabled": "1",
}
_SWITCHES = {  # each with its field of `Switches`
    "sta_crpr_enabled": "crpr",
    "sta_gated_clock_checks_enabled": "gating_checks",
    "sta_recovery_removal_checks_enabled": "recovery_checks",
}

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
# Option: the field of Units, the unit's symbol, and the size of that field's unit.
_UNITS = {
    "-time": ("time_ns", "s", 1e-9),
    "-capacitance": ("capacitance_pf", "f", 1e-12),
    "-resistance": ("resistance_kohm", "ohm", 1e3),
}
# No constraint is in these units, so only `report_units` shows them.
_SHOWN_UNITS = {
    "-voltage": ("voltage_volts", "v", 1.0),
    "-current": ("current_amperes", "a", 1.0),
    "-power": ("leakage_watts", "w", 1.0),
}

COMMANDS = SdcCommands()


@COMMANDS.add(
    "set_units set_cmd_units", "-time= -capacitance= -resistance= -voltage= -current= -power= -distance="
)
def set_units(draft: Draft, call: Call) -> None:
    library = draft.design.libraries[0].units if draft.design.libraries else Units()
    settable = _UNITS | _SHOWN_UNITS if draft.command == "set_cmd_units" else _UNITS
    for option, (field, symbol, base) in settable.items():
        if option not in call:
            continue
        size = _unit_size(call.options[option], option, symbol, base)
        if math.isclose(size, getattr(library, field)):
            size = getattr(library, field)
        elif draft.command == "set_units" and option != "-resistance":
            message = (
                f"{option} {call.options[option]} is not the first library's unit; it is used from here on"
            )
            draft.warn(
                codes.MISMATCH, message, "OpenSTA keeps the library's unit, so its results will differ"
            )
        draft.units = replace(draft.units, **{field: size})


def _unit_size(word: str, option: str, symbol: str, base: float) -> float:
    text = word.strip()
    parts = re.fullmatch(rf"([0-9]{{1,9}}(?:\.[0-9]{{0,9}})?)?\s*([fpnumk]?){symbol}s?", text, re.IGNORECASE)
    if not parts or not float(parts[1] or 1):
        raise invalid(f"{option} must be a unit such as 1p{symbol}, not {quoted(word)}")
    prefix = 1e6 if parts[2] == "M" and symbol == "ohm" else _PREFIXES[parts[2].lower()]
    # Rounded, since 1e-12 / 1e-9 is not the double nearest to 0.001.
    return float(f"{float(parts[1] or 1) * prefix / base:.12g}")


@COMMANDS.add("set_hierarchy_separator", "separator")
def set_hierarchy_separator(draft: Draft, call: Call) -> None:
    draft.separator = separator(call.arguments[0])


@COMMANDS.add("current_instance", "[instance]")
def current_instance(draft: Draft, call: Call) -> None:
    if "".join(call.arguments) not in ("", ".", "/"):
        raise unsupported("only the top is supported", "write the instance's path into the patterns")


@COMMANDS.add(
    "set_operating_conditions",
    "-analysis_type= -library= -min= -max= -min_library= -max_library= [condition]",
)
def set_operating_conditions(draft: Draft, call: Call) -> None:
    """A condition can be chosen unless its k-factors would give other tables than the default condition's."""
    names = [*call.arguments, *(call.options[option] for option in ("-min", "-max") if option in call)]
    conditions = [_condition(draft, name) for name in names]
    if len({condition.tree for condition in conditions}) > 1:
        raise unsupported("-min and -max conditions with different tree types are not supported")
    if "-analysis_type" in call:
        if (name := call.options["-analysis_type"]) not in tuple(AnalysisType):
            raise invalid(f"-analysis_type is one of {', '.join(AnalysisType)}, not {quoted(name)}")
        draft.analysis_type = AnalysisType(name)
    elif "-min" in call and "-max" in call:
        draft.analysis_type = AnalysisType.BEST_AND_WORST
    if conditions:
        draft.wire_tree = conditions[0].tree


def _condition(draft: Draft, name: str) -> OperatingCondition:
    libraries = draft.design.libraries
    condition = next(
        (library.named_conditions[name] for library in libraries if name in library.named_conditions), None
    )
    if condition is None:
        known = ", ".join(dict.fromkeys(each for library in libraries for each in library.named_conditions))
        message = f"no library has an operating condition {quoted(name)}; they have {known or 'none'}"
        raise unsupported(message, "import once per corner, with that corner's libraries")
    scaled_to = (each for library in libraries for each in library.scaled_to.items())
    if condition.has_own_cells or any(condition.values.get(key, value) != value for key, value in scaled_to):
        message = f"{quoted(name)} is not the libraries' default condition, and tables are not rescaled to it"
        raise unsupported(message, "make it the default_operating_conditions, or use that corner's libraries")
    return condition


def set_variable(draft: Draft, name: str, text: str) -> None:
    """One of OpenSTA's `sta_*` variables, which are the keys of VARIABLES."""
    value = {"true": "1", "false": "0"}.get(text.strip().lower(), text.strip())
    if name not in (*_SWITCHES, "sta_propagate_all_clocks"):
        if value != VARIABLES[name]:
            raise unsupported(f"only the value {VARIABLES[name]} is supported")
    elif value not in ("0", "1"):
        raise invalid(f"the value must be 0 or 1, not {quoted(text)}")
    elif name in _SWITCHES:
        draft.switches = replace(draft.switches, **{_SWITCHES[name]: value == "1"})
    else:
        draft.propagates_new_clocks = value == "1"
