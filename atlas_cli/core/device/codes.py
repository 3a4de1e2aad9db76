"""Diagnostics of the CUDA device layer and of `atlas kernels` (A0507 to A0519)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

ATTRIBUTE_UNANSWERED = WarningCode("A0507", "The driver did not give an optional attribute of the GPU")
CACHE_UNWRITABLE = WarningCode("A0508", "Compiled kernels cannot be cached, so each run compiles them again")
STALE_BUILD = ErrorCode("A0509", Kind.BACKEND_UNAVAILABLE, "The recorded build is of other kernel source")
UNREADABLE_BUILD = ErrorCode(
    "A0510", Kind.BACKEND_UNAVAILABLE, "The recorded build is damaged, unreadable or from a newer Atlas"
)
