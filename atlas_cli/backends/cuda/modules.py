"""From a kernel module's name to its kernels on a GPU: the recorded build, else the caches, else NVRTC."""

import hashlib
import threading
from collections.abc import Sequence
from typing import Protocol

from atlas_cli.backends.cuda import nvrtc
from atlas_cli.backends.cuda.device import Device
from atlas_cli.backends.cuda.driver import INVALID_VALUE, DriverError, driver_version
from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.frozen import frozen
from atlas_cli.core.gpu.build import (
    Build,
    CompiledModule,
    RecordedBuild,
    arch_for_device,
    image_kind,
    preflight,
)
from atlas_cli.core.gpu.codes import ARCH_MISMATCH
from atlas_cli.core.gpu.modules import KernelModule, ModuleSource
from atlas_cli.core.gpu.names import Arch, ImageKind, Version, cuda_version
from atlas_cli.core.gpu.rules import native_arch
from atlas_cli.core.gpu.targets import CUDA_12_SETUP, OLDEST_CAPABILITY, Target

_PARAMETER_INFO_FROM = 12040  # the driver version that brought cuFuncGetParamInfo


class KernelLibrary(Protocol):
    """The files of an installation. Workflows know where they are."""

    def targets(self) -> Sequence[Target]: ...

    def source(self, module: KernelModule) -> ModuleSource: ...

    def recorded_build(self) -> RecordedBuild | None: ...

    def read_cached(self, key: str) -> Build | None:
        """None for an entry that is absent or damaged."""

    def write_cached(self, key: str, build: Build) -> tuple[Notice, ...]:
        """A failure is only a warning."""


@frozen
class Kernel:
    name: str
    handle: object
    parameter_sizes: tuple[int, ...]
    sizes_known: bool = True


@frozen
class Module:
    """A module on a GPU. It stays loaded as long as the process, so its kernels never dangle."""

    device: Device
    handle: object
    arch: Arch
    recorded: bool  # taken from the recorded build
    warnings: tuple[Notice, ...]

    def kernel(self, name: str) -> Kernel:
        """An `extern "C"` kernel."""
        handle = self.device.call("cuModuleGetFunction", self.handle, name.encode())
        if driver_version() < _PARAMETER_INFO_FROM:
            return Kernel(name, handle, (), sizes_known=False)
        sizes: list[int] = []
        while True:
            try:
                sizes.append(self.device.call("cuFuncGetParamInfo", handle, len(sizes))[1])
            except DriverError as failure:
                if failure.result != INVALID_VALUE:  # the answer past the last parameter
                    raise
                return Kernel(name, handle, tuple(sizes))


_lock = threading.RLock()
_compiled: dict[str, tuple[CompiledModule, tuple[Notice, ...]]] = {}
_loaded: dict[tuple[Device, bytes], object] = {}


def load_module(device: Device, module: KernelModule, library: KernelLibrary) -> Module:
    """The module on this GPU. The arch preflight comes first, and NVRTC is loaded only to compile."""
    source = library.source(module)
    if build := library.recorded_build():
        _check(device, build.arch, build.nvrtc, library)
        if stale := build.staleness:
            raise stale
        for compiled in build.modules:
            if compiled.fingerprint == source.fingerprint:
                return Module(device, _load(device, compiled, build.arch), build.arch, True, ())
    # Loading NVRTC takes longer than a small run, so an entry is used whichever release of it made that.
    native = native_arch(device.capability)
    if (entry := library.read_cached(_key(source, native))) and not _obstacle(
        device, native, entry.nvrtc, library
    ):
        return Module(device, _load(device, entry.modules[0], native), native, False, ())
    arch = _arch_for(device)
    _check(device, arch, nvrtc.nvrtc_version(), library)
    compiled, warnings = compile_cached(source, arch, library)
    return Module(device, _load(device, compiled, arch), arch, False, warnings)


def compile_cached(
    source: ModuleSource, arch: Arch, library: KernelLibrary
) -> tuple[CompiledModule, tuple[Notice, ...]]:
    """Compile, unless memory or disk has the result for this source, these options and this compiler."""
    version = nvrtc.nvrtc_version()
    key = _key(source, arch)
    with _lock:
        if key not in _compiled:
            if (entry := library.read_cached(key)) and entry.nvrtc == version:
                _compiled[key] = entry.modules[0], ()
            else:
                compiled = nvrtc.compile_module(source, arch)
                _compiled[key] = compiled, library.write_cached(key, Build(arch, None, version, (compiled,)))
        return _compiled[key]


def clear_kernel_caches() -> None:
    """Forget the compiled modules in memory. Loaded ones keep working, and the attribute cache stays."""
    with _lock:
        _compiled.clear()


def _key(source: ModuleSource, arch: Arch) -> str:
    identity = [source.fingerprint, str(arch), *nvrtc.COMMON_OPTIONS]
    return hashlib.sha256("\0".join(identity).encode()).hexdigest()[:32]


def _obstacle(device: Device, arch: Arch, compiler: Version, library: KernelLibrary) -> AtlasError | None:
    driver = cuda_version(driver_version())
    return preflight(arch, compiler, device.capability, driver, library.targets(), device.label)


def _check(device: Device, arch: Arch, compiler: Version, library: KernelLibrary) -> None:
    if failure := _obstacle(device, arch, compiler, library):
        cause = ARCH_MISMATCH if failure.cause is ARCH_MISMATCH else codes.BACKEND_UNAVAILABLE
        raise AtlasError(cause, failure.message, failure.hint)


def _arch_for(device: Device) -> Arch:
    supported = nvrtc.supported_capabilities()
    if arch := arch_for_device(device.capability, supported):
        return arch
    message = (
        f"{device.label} has compute capability {device.capability}, "
        f"and NVRTC {nvrtc.nvrtc_version()} builds only for {supported[0]} and later"
    )
    way = CUDA_12_SETUP if device.capability >= OLDEST_CAPABILITY else "use a newer GPU"
    raise AtlasError(codes.BACKEND_UNAVAILABLE, message, f"{way}, or use `--backend cpu`")


def _load(device: Device, compiled: CompiledModule, arch: Arch) -> object:
    image = compiled.cubin if image_kind(arch, device.capability) is ImageKind.CUBIN else compiled.ptx
    with _lock:
        if (device, image) not in _loaded:
            _loaded[device, image] = device.call("cuModuleLoadData", image)
        return _loaded[device, image]
