"""The run-time compiler. It needs neither a GPU nor a driver."""

from functools import cache
from typing import Any

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.build import CompiledModule
from atlas_cli.core.gpu.modules import ModuleSource
from atlas_cli.core.gpu.names import Arch, Version

COMMON_OPTIONS = (
    "-lineinfo",  # lets profilers and checkers name source lines, and leaves the machine code as it is
    "--ptxas-options=-v",  # registers and spills, in the log
    "--no-source-include",  # only the headers that the fingerprint covers
)
_NO_CACHE_FROM = Version(12, 9)  # NVRTC's own cache would start the driver; older releases reject the option


@cache
def nvrtc_version() -> Version:
    return Version(*_call("nvrtcVersion"))


@cache
def supported_capabilities() -> tuple[Version, ...]:
    """The compute capabilities that this NVRTC builds for, in increasing order."""
    (numbers,) = _call("nvrtcGetSupportedArchs")
    return tuple(Version(*divmod(number, 10)) for number in sorted(numbers))


def compile_module(source: ModuleSource, arch: Arch) -> CompiledModule:
    path = source.module.path
    names = [name.encode() for name in source.headers]
    texts = [text.encode() for text in source.headers.values()]
    common = (*COMMON_OPTIONS, "--no-cache") if nvrtc_version() >= _NO_CACHE_FROM else COMMON_OPTIONS
    options = [option.encode() for option in (f"-arch={arch}", *common, *source.module.options)]
    (program,) = _call("nvrtcCreateProgram", source.text.encode(), path.encode(), len(names), texts, names)
    try:
        (result,) = _bindings().nvrtcCompileProgram(program, len(options), options)
        log = _output(program, "ProgramLog").rstrip(b"\0").decode(errors="replace").strip()
        if result:
            message = (
                f"{path} did not compile for {arch} with NVRTC {nvrtc_version()} ({result.name}):\n{log}"
            )
            hint = "if the kernel source is as shipped, report this log as a fault in Atlas"
            raise AtlasError(codes.KERNEL_COMPILATION, message, hint)
        cubin, ptx = _output(program, "CUBIN"), _output(program, "PTX")
        return CompiledModule(path, source.fingerprint, cubin, ptx, log)
    finally:
        _call("nvrtcDestroyProgram", program)


@cache
def _bindings() -> Any:
    try:
        from cuda.bindings import nvrtc

        nvrtc.nvrtcVersion()  # the first call loads the library
    except (ImportError, RuntimeError) as failure:
        major = _bindings_major()
        message = (
            f"NVRTC, the CUDA run-time compiler (libnvrtc.so.{major}), is not installed or does not load"
        )
        wheel = "nvidia-cuda-nvrtc-cu12" if major == 12 else f"'nvidia-cuda-nvrtc>={major},<{major + 1}'"
        hint = f"install it with `pip install {wheel}`, or set CUDA_HOME to a CUDA {major} toolkit"
        raise AtlasError(codes.BACKEND_UNAVAILABLE, message, hint) from failure
    return nvrtc


def _bindings_major() -> int:
    """The bindings load only the NVRTC of their own major version."""
    from importlib import metadata

    try:
        return int(metadata.version("cuda-bindings").partition(".")[0])
    except metadata.PackageNotFoundError:
        return 13


def _call(function: str, *arguments: object) -> list[Any]:
    result, *outputs = getattr(_bindings(), function)(*arguments)
    if result:
        raise AtlasError(codes.KERNEL_COMPILATION, f"{function} failed with {result.name}")
    return list(outputs)


def _output(program: object, what: str) -> bytes:
    """The log and the PTX end in a NUL."""
    (size,) = _call(f"nvrtcGet{what}Size", program)
    content = bytearray(size)
    _call(f"nvrtcGet{what}", program, content)
    return bytes(content)
