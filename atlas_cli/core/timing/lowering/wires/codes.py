"""Diagnostics of parasitics (A0350 to A0399)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

BAD_SPEF = ErrorCode("A0350", Kind.INPUT_REJECTED, "A SPEF file is malformed")
UNSUPPORTED_SPEF = ErrorCode("A0351", Kind.INPUT_REJECTED, "A SPEF file uses what Atlas does not support")
WRONG_SPEF = ErrorCode("A0352", Kind.INPUT_REJECTED, "A SPEF file is for another design, or repeats a net")

UNCOVERED_NETS = WarningCode("A0370", "Nets have no parasitics, so their wires are ideal")
UNKNOWN_TERMINALS = WarningCode("A0371", "A SPEF file connects pins that the netlist does not")
UNREACHED_PINS = WarningCode("A0372", "The parasitics of a net do not reach all its pins")
PINS_INCLUDED = WarningCode("A0373", "A SPEF file says that it includes pin capacitance")
NEGATIVE_CAPACITANCE = WarningCode("A0374", "A SPEF file has a negative capacitance")
PARTIAL_NETS = WarningCode("A0375", "A SPEF file has nets with no *CAP or no *RES")
UNUSED_SPEF = WarningCode("A0376", "A SPEF file has inductors or conditions at ports, which are not used")
RESISTOR_LOOPS = WarningCode("A0377", "Nets have resistor loops, which OpenSTA cuts and Atlas solves")
