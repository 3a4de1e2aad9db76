"""A cell library with round numbers, so that a test can work out its own slacks. Units are ns and pF.

Every input pin is 0.01 pF. Only DRV and DRV2 have an output slew, and only they feel their load.

    BUF  A Y       1                     AND2, OR2, XOR2  A B Y    1
    SLOW A Y       rise 3, fall 2        MUX2  A B S Y             1   (S picks B)
    INV  A Y       0.5                   TBUF  A EN Y              1 from A, 2 from EN
    DRV  A Y       1 + slew + 10 load, with slew 0.1 + 2 load      TIE0, TIE1  Y
    DRV2 A Y       0.5 + slew + 5 load, with slew 0.1 + load; its input is 0.02 pF
    DFF, DFFN  CK D Q     clock to Q 0.5 + clock slew, setup 0.2, hold 0.1; DFFN takes the falling edge
    DFFR  CK D RN Q       likewise, with recovery 0.3 and removal 0.15
    DFF2  CK D Q          clock to Q 0.25, setup 0.4, hold 0.05
    LATCH, LATCHN  G D Q  G to Q 0.5, D to Q 0.4, setup 0.2, hold 0.1; LATCHN is open while G is low
    ICG  CK EN GCK        0.5, with setup 0.2 and hold 0.1 on EN
    MODAL  A M E Y        3 in the mode that M sets, and 1 in the one that E sets without M

WITH_SPECIAL_CELLS adds these:

    RAM  CK D Q           as DFF, but clock to Q 3, slew 0.4; Q keeps its old value for 0.05, slew 0.2
    MACRO  CK D Q         clock to Q 1.5, setup -0.5, hold 1.25, all with an inner clock tree of 0.75 to 1
    PULSE  A Y            rises 0.5 after A rises, and falls 2.5 after that same edge
"""


def _scalar(name, value):
    return f'{name} (scalar) {{ values ("{value}"); }}'


def _plane(name, base, per_slew, per_load):
    rows = [f'"{base + per_slew * slew}, {base + per_slew * slew + per_load}"' for slew in (0, 1)]
    return f"{name} (plane) {{ values ({', '.join(rows)}); }}"


def _arc(
    source, rise, fall=None, *, sense="positive_unate", kind="combinational", per=(0, 0), slew=(0, 0, 0)
):
    delays = [_plane("cell_rise", rise, *per), _plane("cell_fall", fall or rise, *per)]
    slews = [_plane(f"{edge}_transition", *slew) for edge in ("rise", "fall")]
    head = f'related_pin : "{source}"; timing_type : {kind}; timing_sense : {sense};'
    return "\n".join([f"timing () {{ {head}", *delays, *slews, "}"])


def _check(source, kind, value, edges=("rise", "fall")):
    tables = " ".join(_scalar(f"{edge}_constraint", value) for edge in edges)
    return f'timing () {{ related_pin : "{source}"; timing_type : {kind}; {tables} }}'


def _input(name, *groups, capacitance=0.01):
    return "\n".join([f"pin ({name}) {{ direction : input; capacitance : {capacitance};", *groups, "}"])


def _output(name, function, *groups):
    return "\n".join([f'pin ({name}) {{ direction : output; function : "{function}";', *groups, "}"])


def _cell(name, *groups):
    return "\n".join(
        [f"cell ({name}) {{ area : 1; pg_pin (VDD) {{ pg_type : primary_power; }}", *groups, "}"]
    )


def _gate(name, function, senses):
    arcs = (_arc(pin, 1, sense=sense) for pin, sense in senses.items())
    return _cell(name, *map(_input, senses), _output("Y", function, *arcs))


def _checked(pin, clock, edge, setup=0.2, hold=0.1, *attributes):
    return _input(
        pin, *attributes, _check(clock, f"setup_{edge}", setup), _check(clock, f"hold_{edge}", hold)
    )


def _flip_flop(name, edge, *, delay=0.5, setup=0.2, hold=0.1, reset=False):
    clock = "CK" if edge == "rising" else "!CK"
    clear = 'clear : "!RN";' if reset else ""
    checks = _check("CK", "recovery_rising", 0.3, ["rise"]), _check("CK", "removal_rising", 0.15, ["rise"])
    arcs = [_arc("CK", delay, sense="non_unate", kind=f"{edge}_edge", per=(1, 0))]
    return _cell(
        name,
        f'ff (IQ, IQN) {{ clocked_on : "{clock}"; next_state : "D"; {clear} }}',
        _input("CK", "clock : true;"),
        _checked("D", "CK", edge, setup, hold),
        _input("RN", *checks) if reset else "",
        _output("Q", "IQ", *arcs, _arc("RN", 7, kind="clear") if reset else ""),
    )


def _latch(name, enable, opens, closes):
    return _cell(
        name,
        f'latch (IQ, IQN) {{ enable : "{enable}"; data_in : "D"; }}',
        _input("G", "clock : true;"),
        _checked("D", "G", closes),
        _output("Q", "IQ", _arc("G", 0.5, sense="non_unate", kind=f"{opens}_edge"), _arc("D", 0.4)),
    )


_UP, _EITHER = "positive_unate", "non_unate"
_CELLS = [
    _gate("BUF", "A", {"A": _UP}),
    _cell("SLOW", _input("A"), _output("Y", "A", _arc("A", 3, 2))),
    _cell("INV", _input("A"), _output("Y", "!A", _arc("A", 0.5, sense="negative_unate"))),
    _cell("DRV", _input("A"), _output("Y", "A", _arc("A", 1, per=(1, 10), slew=(0.1, 0, 2)))),
    _cell(
        "DRV2", _input("A", capacitance=0.02), _output("Y", "A", _arc("A", 0.5, per=(1, 5), slew=(0.1, 0, 1)))
    ),
    _gate("AND2", "A & B", {"A": _UP, "B": _UP}),
    _gate("OR2", "A | B", {"A": _UP, "B": _UP}),
    _gate("XOR2", "A ^ B", {"A": _EITHER, "B": _EITHER}),
    _gate("MUX2", "(A & !S) | (B & S)", {"A": _UP, "B": _UP, "S": _EITHER}),
    _cell(
        "TBUF",
        _input("A"),
        _input("EN"),
        _output(
            "Y",
            "A",
            'three_state : "!EN";',
            _arc("A", 1),
            _arc("EN", 2, kind="three_state_enable"),
            _arc("EN", 2, sense="negative_unate", kind="three_state_disable"),
        ),
    ),
    _cell(
        "MODAL",
        'mode_definition (use) { mode_value (fast) { when : "!M & E"; } mode_value (slow) { when : "M"; } }',
        *map(_input, "AME"),
        _output(
            "Y",
            "A",
            _arc("A", 1).replace("{", "{ mode (use, fast);", 1),
            _arc("A", 3).replace("{", '{ mode ("use", "slow");', 1),
        ),
    ),
    _cell("TIE0", _output("Y", "0")),
    _cell("TIE1", _output("Y", "1")),
    _flip_flop("DFF", "rising"),
    _flip_flop("DFF2", "rising", delay=0.25, setup=0.4, hold=0.05),
    _flip_flop("DFFN", "falling"),
    _flip_flop("DFFR", "rising", reset=True),
    _latch("LATCH", "G", "rising", "falling"),
    _latch("LATCHN", "!G", "falling", "rising"),
    _cell(
        "ICG",
        "clock_gating_integrated_cell : latch_posedge;",
        'latch (IQ, IQN) { enable : "!CK"; data_in : "EN"; }',
        _input("CK", "clock : true; clock_gate_clock_pin : true;"),
        _checked("EN", "CK", "rising", 0.2, 0.1, "clock_gate_enable_pin : true;"),
        _output("GCK", "CK & IQ", "clock_gate_out_pin : true;", _arc("CK", 0.5)),
    ),
]
_SPECIAL_CELLS = [
    _cell(
        "RAM",
        _input("CK", "clock : true;"),
        _checked("D", "CK", "rising"),
        _output(
            "Q",
            "",
            _arc("CK", 3, sense=_EITHER, kind="rising_edge", slew=(0.4, 0, 0)).removesuffix("}"),
            *(_scalar(f"retaining_{edge}", 0.05) for edge in ("rise", "fall")),
            *(_scalar(f"retain_{edge}_slew", 0.2) for edge in ("rise", "fall")),
            "}",
        ),
    ),
    _cell(
        "MACRO",
        "is_macro_cell : true;",
        _input(
            "CK",
            "clock : true;",
            *(
                f"timing () {{ timing_type : {side}_clock_tree_path; timing_sense : {_UP}; "
                f"{_scalar('cell_rise', delay)} }}"
                for side, delay in (("min", 0.75), ("max", 1))
            ),
        ),
        _checked("D", "CK", "rising", -0.5, 1.25),
        _output("Q", "", _arc("CK", 1.5, sense=_EITHER, kind="rising_edge")),
    ),
    _cell(
        "PULSE",
        _input("A"),
        _output(
            "Y",
            "",
            "pulse_clock : rise_triggered_high_pulse;",
            _arc("A", 0.5, kind="combinational_rise"),
            _arc("A", 2.5, sense="negative_unate", kind="combinational_fall"),
        ),
    ),
]
_THRESHOLDS = {
    "input_threshold": 50,
    "output_threshold": 50,
    "slew_lower_threshold": 20,
    "slew_upper_threshold": 80,
}

LIBERTY = "\n".join(
    [
        "library (round) {",
        'delay_model : table_lookup; time_unit : "1ns"; capacitive_load_unit (1, pf);',
        'pulling_resistance_unit : "1kohm";',
        *(
            f"{name}_pct_{edge} : {value};"
            for name, value in _THRESHOLDS.items()
            for edge in ("rise", "fall")
        ),
        "operating_conditions (typical) { process : 1; voltage : 1; temperature : 25; }",
        "wire_load (tenths) { capacitance : 0.1; resistance : 0; slope : 1; fanout_length (1, 1); }",
        "lu_table_template (plane) {",
        "variable_1 : input_net_transition; variable_2 : total_output_net_capacitance;",
        'index_1 ("0, 1"); index_2 ("0, 1"); }',
        *_CELLS,
        "}\n",
    ]
)
WITH_SPECIAL_CELLS = "\n".join([LIBERTY.removesuffix("}\n"), *_SPECIAL_CELLS, "}\n"])
