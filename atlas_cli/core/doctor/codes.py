"""Diagnostics of `atlas doctor` (A0110 to A0199)."""

from atlas_cli.core.errors import ErrorCode, Kind, WarningCode

_FAILED = Kind.PREFLIGHT_FAILED

NO_LIBRARY = ErrorCode("A0110", _FAILED, "libcuda.so.1 cannot be loaded")
STUB_LIBRARY = ErrorCode("A0111", _FAILED, "The toolkit's link-time stub was loaded in place of the driver")
COMPAT_LIBRARY = ErrorCode("A0112", _FAILED, "A forward-compatibility libcuda does not suit this host")
NO_DEVICE = ErrorCode("A0113", _FAILED, "The driver finds no GPU")
HIDDEN_DEVICES = ErrorCode("A0114", _FAILED, "CUDA_VISIBLE_DEVICES hides every GPU")
FABRIC_MANAGER = ErrorCode("A0115", _FAILED, "Fabric Manager is stopped, or is of another version")
MODULE_MISMATCH = ErrorCode("A0116", _FAILED, "libcuda and the kernel module are of different versions")
DRIVER_HUNG = ErrorCode("A0117", _FAILED, "The driver did not answer in time")
DRIVER_FAILED = ErrorCode("A0118", _FAILED, "The driver failed in another way, or crashed")
GPU_UNUSABLE = ErrorCode("A0120", _FAILED, "A GPU does not answer, or its compute mode bars all use")
GPU_MISSING = ErrorCode("A0121", _FAILED, "A GPU that --expect-gpus or --device asks for is missing")
SELF_TEST_FAILED = ErrorCode("A0122", _FAILED, "The self-test kernel failed")
NO_GPU_CODE = ErrorCode(
    "A0132", _FAILED, "No GPU code that can be judged was found, so the answer is unknown"
)
DRIVER_TOO_OLD = ErrorCode(
    "A0133", _FAILED, "The driver is older than the GPU, or too old to be asked about it"
)
STALE_BUILD = ErrorCode("A0134", _FAILED, "The recorded build is from other kernel source")
DRIVER_TOO_NEW = ErrorCode("A0135", _FAILED, "The driver no longer supports the GPU")
COMPRESSION_TOO_NEW = ErrorCode(
    "A0136", _FAILED, "The code is compressed with zstd, which the driver predates"
)
WRONG_CPU = ErrorCode("A0137", Kind.ARCH_MISMATCH, "The library is for another CPU than the GPU's host has")
STRICT = ErrorCode("A0139", _FAILED, "A check warned, and --strict was given")

DAMAGED_BINARY = ErrorCode("A0140", Kind.INPUT_REJECTED, "A binary, archive or wheel is truncated or damaged")
UNSUPPORTED_BINARY = ErrorCode("A0141", Kind.INPUT_REJECTED, "A file is in no format that --binary reads")
NO_PACKAGE = ErrorCode("A0142", Kind.INPUT_REJECTED, "The package is not installed")
BAD_SNAPSHOT = ErrorCode("A0143", Kind.INPUT_REJECTED, "A snapshot is malformed, or is from a newer Atlas")

SM_COUNT = WarningCode("A0150", "The GPU's SM count differs from the target's, or is unknown")
PARTIAL_COVER = WarningCode("A0151", "A library has only part of its general code for the GPU")
TEGRA_CUBIN = WarningCode("A0152", "A desktop cubin probably runs on this Tegra, but is not promised to")
NVRTC_UNSUITED = WarningCode("A0153", "NVRTC cannot build code that this GPU and driver load")
SOME_DEVICES_HIDDEN = WarningCode("A0154", "CUDA_VISIBLE_DEVICES has an entry that names no GPU")
NO_VERDICT = WarningCode("A0155", "The target is not a CUDA arch, so the rules give no verdict")
MORE_GPUS = WarningCode("A0156", "There are more GPUs than --expect-gpus says")
MISSING_FEATURE = WarningCode("A0157", "A package has a library that is built only for other GPUs")
UNKNOWN_DRIVER = WarningCode("A0158", "The driver is unknown, and is judged as the last known one before it")
NOT_INSTALLED = WarningCode("A0159", "A dependency or a library is missing, so it was not judged")
