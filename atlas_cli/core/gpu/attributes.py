"""What a driver says about one GPU."""

from dataclasses import dataclass

from atlas_cli.core.errors import Notice


@dataclass(frozen=True)
class DeviceAttributes:
    """The facts that cannot change while the process lives."""

    ordinal: int
    major: int
    minor: int
    total_memory: int
    warp_size: int
    max_threads_per_block: int
    max_threads_per_sm: int
    max_grid_blocks: int  # along x
    max_shared_memory_per_block: int
    max_registers_per_block: int
    # Optional: 0 where the driver gave no answer, which a caller must treat as the cautious case.
    sm_count: int
    l2_bytes: int
    memory_bus_bits: int
    fp64_ratio: int  # how many times faster f32 is than f64
    concurrent_managed_access: int
    memory_pools: int
    integrated: int  # its memory is the host's
    name: str  # "GPU 0" where the driver gave none
    warnings: tuple[Notice, ...]  # one for each optional field without an answer


@dataclass(frozen=True)
class DeviceState:
    """The facts that an operator can change at any time."""

    sm_clock_khz: int
    memory_clock_khz: int
    compute_mode: int  # CUcomputemode: 0 shared, 2 prohibited, 3 one process at a time


@dataclass(frozen=True)
class MemoryInfo:
    """Bytes of device memory, at one moment."""

    free: int
    total: int
