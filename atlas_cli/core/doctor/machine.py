"""What is known of one machine. A snapshot is exactly this, so it is judged alike here and elsewhere.

Doctor's records are named tuples because a dataclass takes a millisecond to define, at every start.
"""

from typing import NamedTuple

from atlas_cli.core.gpu.names import Version
from atlas_cli.core.gpu.toolkits import branch_of

UNNAMED = "the GPU"  # one that was described by its capability alone
X86, ARM = "x86_64", "aarch64"
PROHIBITED = "prohibited"
COMPUTE_MODES = {0: "default", 2: PROHIBITED, 3: "exclusive"}  # by CUcomputemode


class Driver(NamedTuple):
    """What loading and starting libcuda showed. Each field is None where nothing was learnt."""

    library: str | None = None  # the file that was mapped
    load_error: str | None = None
    cuda: Version | None = None
    status: int | None = None  # of cuInit, or of counting the devices after it
    status_name: str | None = None
    device_count: int | None = None
    kernel_module: str | None = None  # its version
    visible_devices: str | None = None  # CUDA_VISIBLE_DEVICES
    hung_in: str | None = None  # the step that never ended
    crashed_in: str | None = None
    wsl: bool | None = None  # under Windows, which then has the driver
    release: str | None = None  # as --driver or `--gpu NAME@DRIVER` gave it

    @property
    def branch(self) -> int | None:
        """Such as 580, if it was described by a release and not by a CUDA version."""
        number = (self.release or "").partition(".")[0]
        return branch_of(int(number)) if len(number) == 3 and number.isdecimal() else None


class SelfTest(NamedTuple):
    passed: bool
    detail: str | None = None
    hint: str | None = None


class Gpu(NamedTuple):
    ordinal: int | None  # None for a GPU that was named, not found
    name: str
    capability: Version | None  # None when the GPU did not answer; `error` says why
    sm_count: int | None = None
    memory_bytes: int | None = None
    compute_mode: str | None = None
    error: str | None = None
    self_test: SelfTest | None = None


class Nvrtc(NamedTuple):
    version: Version
    capabilities: tuple[Version, ...]  # that it builds for


class Machine(NamedTuple):
    host: str | None  # None for a machine that was described with --gpu
    driver: Driver
    gpus: tuple[Gpu, ...] = ()
    nvrtc: Nvrtc | None = None
    cpu: str | None = None  # as `uname -m` names it
