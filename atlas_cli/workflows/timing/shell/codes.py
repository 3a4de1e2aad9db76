"""Diagnostics of the Tcl shell (A0830 to A0869)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

SCRIPT_FAILED = ErrorCode("A0830", Kind.INPUT_REJECTED, "A script of the shell ends with an error")
UNKNOWN_COMMAND = ErrorCode("A0831", Kind.INPUT_REJECTED, "The shell has no such command or method")
OUT_OF_ORDER = ErrorCode("A0832", Kind.INPUT_REJECTED, "A shell command needs another one to come first")
UNKNOWN_NAME = ErrorCode("A0833", Kind.INPUT_REJECTED, "No corner, mode, library or object has that name")

IGNORED_WORD = WarningCode("A0850", "A report was asked for a field or a path group that does not exist")
SMALL_OVERLOADS = WarningCode(
    "A0851", "As in OpenSTA, a load that is less than 1 fF too large is not counted"
)
