"""Which image runs on which GPU.

The source is the CUDA Programming Guide's sections on binary and PTX compatibility. The exceptions for
Tegra and for Thor's two numbers are what ptxas and nvlink accept.
"""

from atlas_cli.core.gpu.names import Arch, ImageKind, Version

_THOR_BEFORE_CUDA_13, _THOR = Version(10, 1), Version(11, 0)
# Cubins do not cross between these and the other members of their major version.
_SET_APART = frozenset({Version(5, 3), Version(6, 2), Version(7, 2), Version(8, 7), Version(8, 8), _THOR})
_TEGRA_TAKES_DESKTOP_CUBINS = Version(13, 2)


def renumbered(capability: Version) -> Version:
    """The capability as CUDA 13 numbers it."""
    return _THOR if capability == _THOR_BEFORE_CUDA_13 else capability


def broken_rule(arch: Arch, capability: Version, kind: ImageKind = ImageKind.PTX) -> str | None:
    """The rule that keeps this image off a GPU of this capability, or None when it runs there."""
    built, gpu = renumbered(arch.capability), renumbered(capability)
    later_in_major = gpu.major == built.major and gpu >= built
    if arch.suffix == "a":
        return None if gpu == built else f"{arch} runs only on {built}"
    if arch.suffix == "f":
        return None if later_in_major else f"{arch} runs only on {built} and later {built.major}.x"
    if kind is not ImageKind.CUBIN:
        runs = gpu == built or capability >= arch.capability
        return None if runs else f"{arch} PTX runs only on {arch.capability} and later"
    if gpu == built:
        return None
    if built in _SET_APART:
        return f"an {arch} cubin runs only on {built}"
    if not later_in_major:
        return f"an {arch} cubin runs only on {built} and later {built.major}.x"
    return f"desktop cubins such as {arch} do not run on Tegra ({gpu})" if gpu in _SET_APART else None


def runs_on(arch: Arch, capability: Version, kind: ImageKind = ImageKind.PTX) -> bool:
    return broken_rule(arch, capability, kind) is None


def cubin_may_cross_to_tegra(arch: Arch, capability: Version, driver: Version | None) -> bool:
    """Whether a desktop cubin that the rule refuses probably loads all the same.

    NVIDIA's newer linkers accept the pair and PyTorch relies on it from CUDA 13.2, but it is not documented.
    """
    built = arch.capability
    crossing = capability in _SET_APART and built.major == capability.major == 8 and built < capability
    new_enough = driver is not None and driver >= _TEGRA_TAKES_DESKTOP_CUBINS
    return crossing and new_enough and built not in _SET_APART


def native_arch(capability: Version) -> Arch:
    """The arch that uses every feature of this GPU."""
    specific = Arch(capability, "a")
    return specific if specific.exists else Arch(capability)
