"""Diagnostics of netlist edits (A0801 to A0829)."""

from atlas_cli.core.errors import ErrorCode, Kind

REFUSED_EDIT = ErrorCode("A0801", Kind.INVALID_ARGUMENT, "An edit does not fit the netlist, and was not made")
NO_SOURCES = ErrorCode("A0802", Kind.INVALID_ARGUMENT, "The call needs what the design was not loaded with")
WHICH_CORNER = ErrorCode(
    "A0803", Kind.INVALID_ARGUMENT, "The call needs one corner of a design that has several"
)
CORNERS_DIFFER = ErrorCode(
    "A0804", Kind.INPUT_REJECTED, "The corners of a design differ in netlist, cells or pins"
)
