"""Diagnostics of timing constraints (A04xx)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

NO_TCL = ErrorCode("A0401", Kind.INPUT_REJECTED, "SDC needs Python's tkinter, which is not installed")
TCL_ERROR = ErrorCode("A0402", Kind.INPUT_REJECTED, "A constraint file fails as a Tcl program")
UNSUPPORTED = ErrorCode("A0403", Kind.INPUT_REJECTED, "An SDC command, option or object is not supported")
BAD_ARGUMENT = ErrorCode("A0404", Kind.INPUT_REJECTED, "An SDC command has a missing or wrong argument")
FORBIDDEN = ErrorCode("A0405", Kind.INPUT_REJECTED, "A constraint file tries to reach outside its sandbox")
EXHAUSTED = ErrorCode("A0406", Kind.INPUT_REJECTED, "A constraint file runs past a limit on time or memory")

EMPTY_PATTERN = WarningCode("A0451", "A name, pattern or filter in a constraint file matches nothing")
NO_EFFECT = WarningCode("A0452", "SDC commands with no bearing on the result were accepted")
NOT_APPLIED = WarningCode("A0453", "A constraint does not apply to some or all of its objects")
MISMATCH = WarningCode("A0454", "The constraints name other units or another design than the inputs have")
CLOCK_REPLACED = WarningCode("A0455", "A clock replaces another on the same pin")
OVERLAPPING_GROUPS = WarningCode("A0456", "A clock is in several groups of one set_clock_groups")
UNLIKE_OPENSTA = WarningCode("A0457", "A constraint means something else to Atlas than to OpenSTA")
