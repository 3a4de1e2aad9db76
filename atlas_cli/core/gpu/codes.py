"""Diagnostics about architectures, targets, the CUDA device layer and `atlas kernels`."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

ARCH_MISMATCH = ErrorCode("A0101", Kind.ARCH_MISMATCH, "The code was built for another GPU")
BAD_HARDWARE_FILE = ErrorCode("A0102", Kind.INPUT_REJECTED, "A HARDWARE.toml is malformed")
PTX_TOO_NEW = ErrorCode(
    "A0130", Kind.ARCH_MISMATCH, "The only code for this GPU is PTX newer than the driver"
)
RUNTIME_TOO_NEW = ErrorCode(
    "A0131", Kind.PREFLIGHT_FAILED, "A binary is from a newer major CUDA version than the driver"
)

ATTRIBUTE_UNANSWERED = WarningCode("A0507", "The driver did not give an optional attribute of the GPU")
CACHE_UNWRITABLE = WarningCode("A0508", "Compiled kernels cannot be cached, so each run compiles them again")
STALE_BUILD = ErrorCode("A0509", Kind.BACKEND_UNAVAILABLE, "The recorded build is of other kernel source")
UNREADABLE_BUILD = ErrorCode(
    "A0510", Kind.BACKEND_UNAVAILABLE, "The recorded build is damaged, unreadable or from a newer Atlas"
)
