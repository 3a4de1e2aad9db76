"""Diagnostics of power, SDF and timing models (A087x)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

LIBRARY_CHANGED = ErrorCode(
    "A0870", Kind.INPUT_REJECTED, "A library cannot be read a second time for its power tables"
)
NO_POWER_DATA = WarningCode("A0871", "Some cells have no power data that applies, so the power is too low")
NOT_MODELLED = WarningCode("A0872", "A timing model leaves out paths that Liberty cannot express")
NO_WIRE_DELAYS = ErrorCode("A0873", Kind.INPUT_REJECTED, "SDF cannot be written under a net derate of 0")
NO_CYCLE = WarningCode("A0874", "Power is estimated with no clock, at an arbitrary rate of switching")
