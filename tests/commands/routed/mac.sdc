create_clock -name clk -period 1.6 [get_ports clk]
set_propagated_clock clk
set_clock_uncertainty 0.02 clk
set_timing_derate -early 0.95
set_timing_derate -late 1.05
set_driving_cell -lib_cell BUF_X1 [get_ports {clear a[*] b[*]}]
set_input_transition 0.04 [get_ports clk]
set_input_delay 0.15 -clock clk [get_ports {clear a[*] b[*]}]
set_output_delay 0.3 -clock clk [all_outputs]
set_load 0.006 [all_outputs]
set_multicycle_path 2 -setup -from [get_cells b_reg0] -to [get_pins acc3/D]
set_false_path -hold -from [get_ports clear]
