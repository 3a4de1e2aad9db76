# Time the circuit that make_circuit.py writes, make one change, and time it again.
read_liberty examples/cells.lib
read_verilog circuit.v
link_design top
read_sdc circuit.sdc

report_checks -format end -group_path_count 3
report_checks -fields {slew cap fanout} > worst.rpt
report_tns

set driver [get_cells stage2/en_buf]
puts "[get_full_name $driver] is a [get_property $driver ref_name]"
replace_cell $driver BUF_X1
report_tns
