# Writes opensta.csv, the slacks of the design in this folder under each wire model: `sta -exit opensta.tcl`.
# The stored file is from OpenSTA 3.1.0.
read_liberty ../../../examples/cells.lib
read_verilog mac.v
link_design mac
read_sdc mac.sdc

set csv [open opensta.csv w]
puts $csv "wires,check,pin,slack"
proc write_slacks {wires} {
  foreach {check delay} {setup max hold min} {
    foreach end [find_timing_paths -path_delay $delay -group_path_count 1000 -sort_by_slack] {
      puts $::csv [format "%s,%s,%s,%.7f" $wires $check [get_full_name [$end pin]] [expr {[$end slack] * 1e9}]]
    }
  }
}
write_slacks ideal
read_spef mac.spef.gz
write_slacks rc
set_delay_calculator lumped_cap
read_spef mac.spef.gz
write_slacks lumped
close $csv
