"""Diagnostics that any command can give (A00xx), and those of the backends (A05xx)."""

from atlas_cli.core.errors import ErrorCode, Kind

USAGE = ErrorCode("A0001", Kind.INVALID_ARGUMENT, "An option or argument is missing or wrong")
UNREADABLE = ErrorCode("A0002", Kind.INPUT_REJECTED, "An input file cannot be read")
OVERSIZED = ErrorCode("A0003", Kind.INPUT_REJECTED, "An input is past a stated limit, or memory ran out")
UNWRITABLE = ErrorCode("A0004", Kind.INPUT_REJECTED, "An output cannot be written")
CHANGED = ErrorCode("A0005", Kind.INPUT_REJECTED, "A problem file was changed during the run")
NO_THREADS = ErrorCode("A0006", Kind.INPUT_REJECTED, "A thread cannot be started, at a limit of the system")
BUG = ErrorCode("A0099", Kind.INTERNAL, "A fault in Atlas itself")

BACKEND_UNAVAILABLE = ErrorCode("A0501", Kind.BACKEND_UNAVAILABLE, "No usable driver, device or compiler")
TOO_LARGE_FOR_DEVICE = ErrorCode("A0502", Kind.INPUT_REJECTED, "The problem does not fit the device's memory")
KERNEL_COMPILATION = ErrorCode("A0503", Kind.INTERNAL, "A kernel did not compile")
DEVICE_FAILURE = ErrorCode("A0504", Kind.INTERNAL, "The device failed")
CORRUPT_FILE = ErrorCode("A0505", Kind.CORRUPT_TABLE, "A problem file fails validation")
INVALID_PROBLEM = ErrorCode("A0505", Kind.INTERNAL, "A problem built in memory fails validation")
CANCELLED = ErrorCode("A0506", Kind.CANCELLED, "Cancelled, for example by Ctrl-C")
