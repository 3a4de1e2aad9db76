"""Diagnostics of `atlas timing sweep`."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

CLUSTER = ErrorCode(
    "A0901", Kind.BACKEND_UNAVAILABLE, "No Dask, scheduler or usable worker, or they were lost"
)
APPROXIMATED = WarningCode("A0902", "Samples keep the nominal CRPR and latch windows")
UNSETTLED = WarningCode(
    "A0903", "In some samples a loop through latches keeps gaining time; they count as failing"
)
OTHER_DESIGN = WarningCode("A0904", "The corners of a sweep differ in their endpoints, cells or units")
BAD_CORNERS = ErrorCode("A0905", Kind.INPUT_REJECTED, "A corners file is not valid")
