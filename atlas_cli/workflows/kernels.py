"""Where kernel source, the recorded build and the cache live, and the jobs of `atlas kernels`.

Reading the build imports neither numpy nor the CUDA bindings, since `atlas doctor` does it on every run.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from atlas_cli.core import codes
from atlas_cli.core.errors import AtlasError, Notice
from atlas_cli.core.gpu.build import Build, CompiledModule, RecordedBuild
from atlas_cli.core.gpu.codes import CACHE_UNWRITABLE, UNREADABLE_BUILD
from atlas_cli.core.gpu.modules import MODULES, KernelModule, ModuleSource, gather_source
from atlas_cli.core.gpu.names import Arch
from atlas_cli.core.gpu.targets import TARGET_VARIABLE, Target
from atlas_cli.core.gpu.toolkits import toolkit_range
from atlas_cli.core.progress import Progress, silent
from atlas_cli.formats import kernel_build
from atlas_cli.workflows.files import atomic_output, changing, kernels_dir, read_input
from atlas_cli.workflows.targets import build_file, environment_target, flagged_target, load_targets

_SOURCE_LIMIT = 16 << 20
_ENTRY_SUFFIX = ".kernels"
_UNWRITABLE_HINT = "run this as the installation's owner, or set ATLAS_BUILD_DIR here and wherever Atlas runs"


@dataclass(frozen=True)
class KernelFiles:
    """The `KernelLibrary` that the CUDA backend loads from."""

    sources: Path
    build_file: Path
    cache_folder: Path | None  # None for a user with no home

    def targets(self) -> tuple[Target, ...]:
        return load_targets()

    def source(self, module: KernelModule) -> ModuleSource:
        def read(path: str) -> str:
            return read_input(self.sources / path, _SOURCE_LIMIT).decode()

        def read_header(path: str) -> str | None:
            return read(path) if (self.sources / path).is_file() else None

        return gather_source(module, read(module.path), read_header)

    def recorded_build(self) -> RecordedBuild | None:
        """This installation's build, if it has one. One that cannot be read raises."""
        if not os.path.lexists(self.build_file):
            return None
        build = _read_build(self.build_file)
        current = {self.source(module).fingerprint for module in MODULES}
        stale = current != {module.fingerprint for module in build.modules}
        return RecordedBuild(**vars(build), file=str(self.build_file), stale=stale)

    def cache_entries(self) -> list[Path]:
        return sorted(self.cache_folder.glob(f"*{_ENTRY_SUFFIX}")) if self.cache_folder else []

    def read_cached(self, key: str) -> Build | None:
        try:
            return _read_build(self.cache_folder / f"{key}{_ENTRY_SUFFIX}") if self.cache_folder else None
        except AtlasError:
            return None

    def write_cached(self, key: str, build: Build) -> tuple[Notice, ...]:
        cause = "this user has no home folder"
        if self.cache_folder:
            try:
                _write_build(self.cache_folder / f"{key}{_ENTRY_SUFFIX}", build)
                return ()
            except AtlasError as failure:
                cause = failure.message
        hint = "set ATLAS_CACHE_DIR to a writable folder"
        return (CACHE_UNWRITABLE.notice(f"the compiled kernels were not cached: {cause}", hint),)


def kernel_library() -> KernelFiles:
    """The files of this installation and this user."""
    return KernelFiles(kernels_dir(), build_file(), _cache_folder())


def build_kernels(
    target_name: str | None, arch_name: str | None, progress: Progress = silent
) -> RecordedBuild:
    """Compile every module for one arch, and record the result in place of any earlier build."""
    from atlas_cli.backends.cuda import nvrtc

    target, arch = _chosen_target(target_name, arch_name)
    version, supported = nvrtc.nvrtc_version(), nvrtc.supported_capabilities()
    if arch.capability not in supported:
        known = ", ".join(str(Arch(capability)) for capability in supported)
        toolkits = toolkit_range(arch)
        hint = f"choose from {known}" + (f"; {arch} needs {toolkits}" if toolkits else "")
        raise AtlasError(codes.BACKEND_UNAVAILABLE, f"NVRTC {version} cannot build for {arch}", hint)
    library = kernel_library()
    _make_folder(library.build_file)  # better to fail now than after the compiling
    compiled: list[CompiledModule] = []
    for module in MODULES:
        progress(f"compiling {module.path}", len(compiled) / len(MODULES))
        compiled.append(nvrtc.compile_module(library.source(module), arch))
    build = Build(arch, target.name if target.file else None, version, tuple(compiled))
    _write_build(library.build_file, build)
    return RecordedBuild(**vars(build), file=str(library.build_file), stale=False)


def remove_build() -> Path | None:
    """Remove the recorded build, even a damaged one, and return its file if there was one."""
    file = build_file()
    if not os.path.lexists(file):
        return None
    _remove(file)
    return file


def clear_cache() -> int:
    """Remove the cache's entries, and nothing else that may share their folder. Returns how many."""
    entries = kernel_library().cache_entries()
    for entry in entries:
        _remove(entry)
    return len(entries)


def _chosen_target(name: str | None, arch: str | None) -> tuple[Target, Arch]:
    targets = load_targets()
    target = flagged_target(name, arch, targets) or environment_target(targets)
    names = ", ".join(target.name for target in targets)
    hint = f"give --target ({names}) or --arch (such as sm_89), or set {TARGET_VARIABLE}"
    if target is None:
        raise AtlasError(codes.USAGE, "nothing says which GPU to build for", hint)
    if target.arch is None:
        raise AtlasError(
            codes.USAGE, f"{target.arch_name} is not a CUDA arch, and the kernels are CUDA", hint
        )
    return target, target.arch


def _cache_folder() -> Path | None:
    if chosen := os.environ.get("ATLAS_CACHE_DIR"):
        return Path(chosen).absolute()
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "atlas")
    except RuntimeError:  # a container run under a bare user id
        return None


def _read_build(file: Path) -> Build:
    try:
        content = bytes(read_input(file, kernel_build.SIZE_LIMIT))
    except AtlasError as failure:
        raise AtlasError(UNREADABLE_BUILD, failure.message, kernel_build.REBUILD_HINT) from failure
    return kernel_build.decode_build(content, str(file))


def _make_folder(file: Path) -> None:
    with changing(file, _UNWRITABLE_HINT):
        file.parent.mkdir(parents=True, exist_ok=True)


def _write_build(file: Path, build: Build) -> None:
    _make_folder(file)
    with atomic_output(file, _UNWRITABLE_HINT) as stream:
        stream.write(kernel_build.encode_build(build))


def _remove(file: Path) -> None:
    with changing(file, "run this as its owner"):
        file.unlink(missing_ok=True)
