"""Diagnostics about architectures and targets (A0100 to A0109)."""

from atlas_cli.core.errors import ErrorCode, Kind

ARCH_MISMATCH = ErrorCode("A0101", Kind.ARCH_MISMATCH, "The code was built for another GPU")
BAD_HARDWARE_FILE = ErrorCode("A0102", Kind.INPUT_REJECTED, "A HARDWARE.toml is malformed")
