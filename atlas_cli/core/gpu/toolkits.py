"""Which CUDA toolkit builds for which arch, and which driver each toolkit and PTX version needs."""

from atlas_cli.core.gpu.names import Arch, Version

_FIRST_TOOLKIT = {
    (7, 0): "30 32 35 37 50 52 53",  # or an older one
    (8, 0): "60 61 62",
    (9, 0): "70",
    (9, 1): "72",
    (10, 0): "75",
    (11, 0): "80",
    (11, 1): "86",
    (11, 4): "87",
    (11, 8): "89 90",
    (12, 0): "90a",
    (12, 8): "100 100a 101 101a 120 120a",
    (12, 9): "100f 101f 120f 103 103a 103f 121 121a 121f",
    (13, 0): "88 110 110a 110f",
    (13, 4): "107 107a 107f",
}
_LAST_TOOLKIT = {(10, 2): "30 32", (11, 8): "35 37", (12, 9): "50 52 53 60 61 62 70 72 101 101a 101f"}

# The Linux driver branch that came with each release.
_DRIVER_BRANCH = {
    (11, 0): 450, (11, 1): 455, (11, 2): 460, (11, 3): 465, (11, 4): 470, (11, 5): 495, (11, 6): 510,
    (11, 7): 515, (11, 8): 520, (12, 0): 525, (12, 1): 530, (12, 2): 535, (12, 3): 545, (12, 4): 550,
    (12, 5): 555, (12, 6): 560, (12, 7): 565, (12, 8): 570, (12, 9): 575, (13, 0): 580, (13, 1): 590,
    (13, 2): 595, (13, 3): 610, (13, 4): 615, (13, 5): 620,
}  # fmt: skip
ZSTD_CUDA = Version(12, 4)  # the first driver to unpack what nvcc's --compress-mode writes

# From NVIDIA's Unix feature deprecation schedule: below each capability, the CUDA version of the last driver.
_LAST_DRIVER = {Version(5, 0): Version(11, 4), Version(7, 5): Version(13, 0)}

# PTX 7.x is CUDA 11.x, 8.x is 12.x and 9.x is 13.x, except that CUDA 12.6 kept PTX 8.5.
_PTX_TO_CUDA_MAJOR = 4
_SHIFTED_PTX = {(8, 6): Version(12, 7), (8, 7): Version(12, 8), (8, 8): Version(12, 9)}
_OLDEST_MAPPED_PTX = Version(7, 0)


def first_toolkit(arch: Arch) -> Version | None:
    """The first toolkit that builds for `arch`; None for an arch newer than these tables."""
    return _listed(_FIRST_TOOLKIT, arch)


def last_toolkit(arch: Arch) -> Version | None:
    """The last toolkit that builds for `arch`; None while it is still supported."""
    return _listed(_LAST_TOOLKIT, arch)


def toolkit_range(arch: Arch) -> str | None:
    """The toolkits that build for `arch`, in words."""
    first, last = first_toolkit(arch), last_toolkit(arch)
    if first is None:
        return None
    return f"CUDA {first} to {last}" if last else f"CUDA {first} or later"


def cuda_of_ptx(ptx: Version) -> Version | None:
    """The first CUDA version whose driver compiles this PTX; None for PTX from before CUDA 11."""
    if ptx < _OLDEST_MAPPED_PTX:
        return None
    return _SHIFTED_PTX.get(ptx) or Version(ptx.major + _PTX_TO_CUDA_MAJOR, ptx.minor)


def branch_of(release: int) -> int:
    """Windows, and so WSL, counts on within a branch: 572 and 573 are of 570."""
    return release - release % 5


def cuda_of_driver(branch: int) -> Version | None:
    """The CUDA version that a driver such as 580 supports at the least; None for one from before CUDA 11."""
    return max((Version(*cuda) for cuda, known in _DRIVER_BRANCH.items() if known <= branch), default=None)


def driver_branch(cuda: Version) -> int | None:
    return _DRIVER_BRANCH.get(cuda)


def last_driver(capability: Version) -> Version | None:
    """The CUDA version of the last driver that supports this GPU; None while new drivers still do."""
    return next((cuda for below, cuda in _LAST_DRIVER.items() if capability < below), None)


def driver_for(cuda: Version, capability: Version | None = None) -> str:
    """The drivers that support this CUDA version, and this GPU, in words."""
    if capability and (last := last_driver(capability)):
        first, final = driver_branch(cuda), driver_branch(last)
        drivers = f"driver {first} to {final}" if first and cuda < last else f"driver {final}"
        return f"{drivers} (later ones do not support compute capability {capability})"
    if branch := driver_branch(cuda):
        return f"driver {branch} or later (CUDA {cuda})"
    return f"a driver for CUDA {cuda} or later"


def _listed(table: dict[tuple[int, int], str], arch: Arch) -> Version | None:
    return next((Version(*cuda) for cuda, numbers in table.items() if arch.number in numbers.split()), None)
