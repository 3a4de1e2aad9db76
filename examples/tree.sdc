create_clock -period 0.5 clk
set_propagated_clock clk
set_timing_derate -late 1.1
set_input_delay 0.1 -clock clk in
set_output_delay 0.1 -clock clk out
set_case_analysis 0 mode
set_false_path -hold -from in
group_path -name outputs -to out
