"""Diagnostics of a propagation, on any backend."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

OVERFLOW = ErrorCode("A0520", Kind.INPUT_REJECTED, "A delay, slew or arrival overflowed")
UNSETTLED = ErrorCode("A0521", Kind.INPUT_REJECTED, "A loop through latches did not settle within its limit")
TOO_MANY_ROWS = ErrorCode("A0522", Kind.INPUT_REJECTED, "More (node, tag) pairs than memory can hold")
SESSION_MISUSE = ErrorCode("A0523", Kind.INVALID_ARGUMENT, "A session cannot take this call now")
SINGLE_PRECISION = WarningCode("A0524", "An f32 run is outside the range in which its error bound holds")
