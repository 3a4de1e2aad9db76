"""How the rest of a file is to be read, and the commands that change nothing or are refused."""

import math
import re
from dataclasses import replace

from atlas_cli.core.timing.design.liberty.library import Units
from atlas_cli.core.timing.sdc import codes
from atlas_cli.core.timing.sdc.calls import Call
from atlas_cli.core.timing.sdc.draft import Commands, Draft
from atlas_cli.core.timing.sdc.words import invalid, quoted, unsupported

# Power, area, placement, synthesis and reports. Their arguments are not looked at.
WITHOUT_EFFECT = frozenset(
    """create_voltage_area echo puts set_critical_range set_dont_touch set_dont_touch_network
    set_dont_use set_fix_hold set_fix_multiple_port_nets set_level_shifter_strategy
    set_level_shifter_threshold set_logic_dc set_max_area set_max_dynamic_power set_max_leakage_power
    set_size_only set_switching_activity set_wire_load_min_block_size set_wire_load_mode
    unset_dont_touch unset_dont_use check_setup check_timing report_checks report_clock report_clocks
    report_clock_properties report_units suppress_message suppress_msg""".split()  # noqa: SIM905
)

# Known commands that would change the result, with what to do in their place.
REFUSED = {
    "set_data_check": "bound the two paths with set_max_delay and set_min_delay",
    "set_fanout_load": "use set_load for the capacitance",
    "set_port_fanout_number": "use set_load for the capacitance",
    "set_ideal_latency": "use set_clock_latency on an ideal clock",
    "set_ideal_transition": "use set_clock_transition on an ideal clock",
    "set_resistance": "give the wires with --spef",
    "set_wire_load_selection_group": "name one model with set_wire_load_model",
    "set_voltage": "give the library of that corner with --liberty",
    "set_pvt": "give the library of that corner with --liberty",
    "read_liberty": "give libraries with --liberty",
    "read_verilog": "give netlists with --verilog",
    "read_spef": "give parasitics with --spef",
}

# OpenSTA's switches, which some constraint files set, each with the one value that Atlas implements.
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
    "sta_preset_clear_arcs_enabled": "0",
    "sta_propagate_all_clocks": "0",
    "sta_propagate_gated_clock_enable": "1",
    "sta_recovery_removal_checks_enabled": "1",
}

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
# Option: the field of Units, the unit's symbol, and the size of that field's unit.
_UNITS = {
    "-time": ("time_ns", "s", 1e-9),
    "-capacitance": ("capacitance_pf", "f", 1e-12),
    "-resistance": ("resistance_kohm", "ohm", 1e3),
}

COMMANDS = Commands()


@COMMANDS.add(
    "set_units set_cmd_units", "-time= -capacitance= -resistance= -voltage= -current= -power= -distance="
)
def set_units(draft: Draft, call: Call) -> None:
    library = draft.design.libraries[0].units if draft.design.libraries else Units()
    for option, (field, symbol, base) in _UNITS.items():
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


def separator(word: str) -> str:
    if word not in tuple("/@^#.|"):
        raise invalid(f"a hierarchy separator is one of / @ ^ # . |, not {quoted(word)}")
    return word


@COMMANDS.add("current_instance", "[instance]")
def current_instance(draft: Draft, call: Call) -> None:
    if "".join(call.arguments) not in ("", ".", "/"):
        raise unsupported("only the top is supported", "write the instance's path into the patterns")


@COMMANDS.add(
    "set_operating_conditions",
    "-analysis_type= -library= -min= -max= -min_library= -max_library= [condition]",
)
def set_operating_conditions(draft: Draft, call: Call) -> None:
    """Naming a condition that the libraries were made for changes nothing: their tables are for it."""
    if call.options.get("-analysis_type", "on_chip_variation") != "on_chip_variation":
        raise unsupported("only -analysis_type on_chip_variation is supported")
    names = {*call.arguments, *(call.options[option] for option in ("-min", "-max") if option in call)}
    for name in sorted(names):
        if len(names) > 1 or all(name != library.operating_condition for library in draft.design.libraries):
            message = f"{quoted(name)} is not the libraries' own condition, and tables are not rescaled"
            raise unsupported(message, "import once per corner, with that corner's libraries")
    draft.without_effect[draft.command] = None
