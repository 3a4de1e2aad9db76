"""Diagnostics of a timing run's report (A07xx)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

VIOLATED = ErrorCode(
    "A0701", Kind.TIMING_VIOLATED, "Under `--check`, a slack is negative or a rule is broken"
)
INCOMPLETE = ErrorCode("A0702", Kind.TIMING_VIOLATED, "Under `--strict`, part of the design is not timed")
NO_DESIGN = ErrorCode(
    "A0703", Kind.INVALID_ARGUMENT, "Slacks were asked of a problem that did not come from `timing import`"
)
NOTHING_TIMED = WarningCode("A0704", "No endpoint has a slack")
NO_PATHS = WarningCode("A0705", "No timed path fits `--from`, `--through` and `--to`")
FILE_TOO_OLD = ErrorCode(
    "A0710", Kind.INPUT_REJECTED, "The problem file is too old to hold the nets, constants or clock sources"
)
SLACKS_BOUNDED = WarningCode("A0711", "Some pins' slacks lack part of their CRPR, and so are too small")
SLACKS_DIFFER = WarningCode(
    "A0712", "Before a latch that borrows, or on an ideal clock, a pin may have more slack than its paths"
)
NOTHING_CHECKED = ErrorCode("A0730", Kind.TIMING_VIOLATED, "Under `--check`, no endpoint has a slack")
GAPS_UNKNOWN = WarningCode("A0731", "The problem file is too old to record all that `--strict` fails on")
