"""Diagnostics of reading libraries and netlists, and of linking them (A0300 to A0349)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

BAD_LIBERTY = ErrorCode("A0301", Kind.INPUT_REJECTED, "A Liberty file is malformed")
UNSUPPORTED_LIBERTY = ErrorCode("A0302", Kind.INPUT_REJECTED, "A library uses what Atlas does not support")
BAD_VERILOG = ErrorCode("A0310", Kind.INPUT_REJECTED, "A Verilog file is malformed")
UNSUPPORTED_VERILOG = ErrorCode("A0311", Kind.INPUT_REJECTED, "The Verilog is not a gate-level netlist")
BAD_LINK = ErrorCode("A0312", Kind.INPUT_REJECTED, "The netlist contradicts itself or its libraries")
NO_TOP = ErrorCode("A0313", Kind.INPUT_REJECTED, "The top module is missing or ambiguous")

BLACK_BOX = WarningCode("A0330", "No library describes a cell, so it is a black box")
WIDTH_MISMATCH = WarningCode("A0331", "The two sides of a connection differ in width")
PIN_ORDER = WarningCode("A0332", "Library cells are connected by position")
SHADOWED_MODULE = WarningCode("A0333", "A library cell stands in for a module of the same name")
REPEATED_CELL = WarningCode("A0334", "More than one library describes a cell")
