"""Diagnostics of turning a design and its constraints into a problem (A06xx)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

UNSUPPORTED_ARC = ErrorCode(
    "A0601", Kind.INPUT_REJECTED, "A cell in use has a timing arc that Atlas cannot time"
)
NO_MASTER = ErrorCode("A0602", Kind.INPUT_REJECTED, "A generated clock has no master, or no usable waveform")
BAD_DRIVING_CELL = ErrorCode("A0603", Kind.INPUT_REJECTED, "A driving cell has no arc between the pins given")
HALF_LATENCY = ErrorCode("A0604", Kind.INPUT_REJECTED, "A pin of a propagated clock has half a latency")

LOOPS_CUT = WarningCode("A0610", "Combinational loops were cut")
UNCHECKED_ARC = WarningCode("A0611", "A cell in use has a kind of timing group that is not applied")
SEVERAL_MASTERS = WarningCode("A0612", "Several clocks reach the source of a generated clock")
NO_SOURCE_PATH = WarningCode("A0613", "No path leads from a propagated master to its generated clock")
NO_COMMON_PERIOD = WarningCode("A0614", "Two clocks with paths between them have no common period")
NOT_A_PATH_END = WarningCode("A0615", "An exception names a pin where no path starts or ends")
PATHS_BROKEN = WarningCode("A0616", "A path delay starts or ends inside logic, and breaks the paths there")
UNEQUAL_DRIVERS = WarningCode("A0617", "Unlike cells drive one net at the same time")
GATING_HELD_EARLY = WarningCode("A0618", "The hold check of a clock gate follows OpenSTA, which is lenient")
UNLIKE_OPENSTA = WarningCode("A0620", "Atlas departs from OpenSTA here, and may report more slack")
NO_REFERENCE_CLOCK = WarningCode("A0621", "No clock reaches the reference pin of a port delay")
NOT_A_GATE = WarningCode("A0622", "A clock gating check is set where none is inferred")
INCOMPLETE_ARC = WarningCode("A0623", "A cell in use lacks an arc that its function needs, or a slew table")
