"""Commands of OpenSTA that the shell lacks, each with what to do in its place.

They stay undefined, so that a script which asks `info commands` learns the truth.
"""

_HINTS = {
    "read_sdf report_annotated_delay report_annotated_check set_assigned_delay set_assigned_check "
    "set_assigned_transition": "Atlas computes every delay itself; give the wires with read_spef",
    "read_vcd read_saif read_power_activities report_activity_annotation": (
        "give the activities with set_power_activity"
    ),
    "make_port": "add the port in the netlist",
    "set_path_margin": "use set_clock_uncertainty or set_max_delay",
    "define_property set_property": "keep the values in a Tcl array",
    "write_path_spice write_gate_spice": "Atlas writes no SPICE",
    "report_dcalc report_edges get_timing_edges report_disabled_edges": "write_sdf gives each arc's delay",
    "read_db write_db read_lef read_def estimate_parasitics": (
        "it needs OpenROAD's database; time the netlist and the SPEF that OpenROAD writes"
    ),
    "check_timing": "use check_setup",
    "report_clock report_clocks": "use report_clock_properties",
    "report_timing": "use report_checks",
}
LACKING = {name: hint for names, hint in _HINTS.items() for name in names.split()}
