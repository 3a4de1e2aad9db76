"""A library, a netlist and parasitics that use most of what their formats allow."""

LIBERTY = r"""
/* In ps and fF. */
library (sample) {
  delay_model : table_lookup;
  time_unit : "1ps";
  capacitive_load_unit (1, ff);
  pulling_resistance_unit : "1ohm";
  slew_lower_threshold_pct_rise : 10; slew_upper_threshold_pct_rise : 90;
  slew_derate_from_library : 0.5
  default_input_pin_cap : 7;
  default_max_transition : 900;
  default_fanout_load : 2;
  input_voltage (cmos) { vimax : VDD + 0.5; }
  operating_conditions (typical) { voltage : 1.1; }
  wire_load ("small") { capacitance : 2; resistance : 30; slope : 5;
                        fanout_length (3, 9); fanout_length (1, 3); }
  lu_table_template (load_by_slew) {
    variable_1 : total_output_net_capacitance; variable_2 : input_net_transition;
    index_1 ("1, 2"); index_2 ("10, 20, 40");
  }
  type (pair) { base_type : array; bit_width : 2; bit_from : 1; bit_to : 0; }
  cell (AND) {
    pg_pin (PWR) { pg_type : primary_power; }
    leakage_power () { when : "A } B"; /* } */ value : 1; }
    pin (A) { direction : input; capacitance : 1; rise_capacitance : 2; rise_capacitance_range (3, 4); }
    pin (B) { direction : input; }
    pin (Y) {
      direction : output; function : "A B"; max_capacitance : 60;
      timing () {
        related_pin : "A B"; timing_sense : positive_unate; when : "A";
        cell_rise (load_by_slew) { index_1 ("5, 50"); values ( \
          "11, 12, 13", \
          "21, 22, \
           23"); }
        rise_transition (scalar) { values ("+2e1"); }
      }
    }
  }
  cell (FLOP) {
    ff (IQ, IQN) { clocked_on : "CK"; next_state : "D"; clear : "RN'"; }
    pin (CK) { direction : input; clock : true; min_pulse_width_high : 50;
               min_pulse_width () { constraint_high : 70; constraint_low : 40; } }
    pin (D, RN) { direction : input; }
    pin (Q) { direction : output; function : IQ; }
    test_cell () { pin (HIDDEN) { direction : input; } }
  }
  cell (RAM) {
    memory () { type : ram; }
    bus (D) { bus_type : pair; direction : input; capacitance : 3; pin (D[0]) { capacitance : 4; } }
    bus (ADDR) { bus_type : pair; pin (ADDR[1:0]) { direction : input; } }
    bus (Q) {
      bus_type : pair; direction : output; function : "!D";
      timing () { related_pin : "D"; cell_fall (scalar) { values ("100"); } }
      timing () { related_bus_pins : "ADDR"; cell_fall (scalar) { values ("200"); } }
    }
  }
  cell (BANK) {
    latch_bank (S, SN, 2) { enable : G; data_in : D; }
    pin (G) { direction : input; clock_gate_clock_pin : true; }
    bundle (D) { members (D0, D1); direction : input; }
  }
}
"""

VERILOG = r"""
`timescale 1ns / 1ps
`define POWER
(* keep = "*)" *) module half #(parameter W = 2) (input wire [1:0] a, b, output y, z);
  AND g (.A(a[1]), .B(b[0]), .Y(y) `ifdef POWER , .PWR(vdd) `else , .NO(no) `endif );
  assign z = a[0];
endmodule

module top (clk, \in/put , .pair({p, q}), out);
  input clk, \in/put , p, q;
  output [0:3] out;
  wire [0:3] out;
  supply1 vdd;
  tri [3:0] t;
  wire same = p;
  half #(.W(2)) left ({p, q}, {2{clk}}, t[3], t[2]), right (.a(t[3:2]), .b(2'b10), .y(out[0]), .z());
  FLOP bits [1:0] (.CK(clk), .D(t[3:2]), .RN(vdd), .Q(out[1:2]));
  defparam ram.INIT = 4'hF;
  RAM ram (.D({\in/put , 1'bz}), .ADDR(0), .Q(t[1:0]));
  TAP tap (.VDD(vdd));
  assign {out[3], late} = {t[0], 1 'h 1};
  wire late;
  specify (clk => out) = 1; endspecify
endmodule

module AND (Y, A, B);
  output Y; input A, B;
  always @(*) Y = A & B;
endmodule
"""

ROUTED_VERILOG = r"""
module block (input i, output o);
  DRV inner (.A(i), .Y(o));
endmodule
module top (input [0:0] a, output y);
  DRV \u.1 (.A(a[0]), .Y(n));
  DRV u2 (.A(n), .Y());
  block b (.i(n), .o(y));
endmodule
"""

SPEF_HEADER = """*SPEF "IEEE 1481-1998"
*DESIGN "top"
*DESIGN_FLOW "NAME_SCOPE LOCAL" "PIN_CAP NONE"
*DIVIDER .
*DELIMITER :
*BUS_DELIMITER < >
*T_UNIT 1 NS
*C_UNIT 10 FF
*R_UNIT 1 OHM
"""

# With the pins' 0.01 pF, net n has 0.1 pF early and 0.12 pF late, before the block's own part.
TOP_SPEF = (
    SPEF_HEADER
    + r"""*NAME_MAP
*1 n
*2 u\.1
*3 a<0>
*PORTS
*3 I *C 0 0
*D_PNET VDD 9 *CAP 1 VDD:1 9 *END
*D_NET *1 8 *V 90
*CONN
*I *2:Y O *C 1.5 2 *D DRV
*I u2:A I *L 1
*I b:i I
*N *1:1 *C 3 4
*CAP
1 *1:1 4:5:6 *SC 1:0.5
2 u2:A *3:7 1 // coupling
3 *3:7 n:1 3
*RES
1 u\.1:Y *1:1 1000
2 *1:1 u2:A 2000
3 *1:1 b:i 500
*INDUC
*END
*D_NET *3 5
*CONN
*P *3 I
*I *2:A I
*CAP 1 *3 5
*RES 1 *3 *2:A 0
*END
*D_NET y 1
*CONN
*P y O
*I b:o O
*CAP
1 y 1
*RES
1 y b:o 100
*END
"""
)

BLOCK_SPEF = (
    SPEF_HEADER
    + """*D_NET i 2 *CONN *P i I *I inner:A I *CAP 1 inner:A 2 *RES 1 i inner:A 500 *END
*D_NET o 3 *CONN *P o O *I inner:Y O *CAP 1 o 3 *RES 1 inner:Y o 100 *END
"""
)
