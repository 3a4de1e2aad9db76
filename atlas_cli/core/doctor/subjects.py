"""The two kinds of code that doctor judges against a GPU: a build target, and somebody's binaries."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.binary import Binary
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.doctor.packages import LibraryRole, Package, PackageVerdict
from atlas_cli.core.doctor.verdicts import LibraryVerdict, Platform, Verdict, worst
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.codes import RUNTIME_TOO_NEW
from atlas_cli.core.gpu.names import Arch, ImageKind, Version
from atlas_cli.core.gpu.rules import runs_on
from atlas_cli.core.gpu.targets import Target, arch_mismatch
from atlas_cli.core.gpu.toolkits import driver_for, first_toolkit

if TYPE_CHECKING:
    from atlas_cli.core.gpu.build import RecordedBuild


class Judgement(NamedTuple):
    platform: Platform
    verdict: Verdict
    findings: tuple[Finding, ...] = ()  # those of packages are made for all GPUs together
    packages: tuple[PackageVerdict, ...] = ()
    driver_unsuited: bool = False  # to the GPU itself, whatever the code

    @property
    def libraries(self) -> list[tuple[LibraryVerdict, LibraryRole]]:
        return [library for package in self.packages for library in package.libraries]

    def __str__(self) -> str:
        if self.driver_unsuited:
            return "cannot run: the driver does not support this GPU"
        return in_words(self.verdict, self.packages)


def in_words(verdict: Verdict, packages: Sequence[PackageVerdict]) -> str:
    """A verdict with its main cause."""
    if verdict is Verdict.CANNOT_RUN:
        faults = [one.fault for package in packages for one in package.failed if one.fault]
        return f"cannot run: {max(faults, key=lambda fault: fault.rank).value}" if faults else "cannot run"
    if verdict is Verdict.UNKNOWN and any(each.package.incomplete for each in packages):
        return "unknown: a file cannot be read"
    if verdict is not Verdict.PARTIAL:
        return verdict.words
    required = [one for package in packages for one in package.having(LibraryRole.REQUIRED)]
    if partial := [one for one in required if one.verdict is Verdict.PARTIAL]:
        loading, units = sum(one.loading for one in partial), sum(one.units for one in partial)
        return f"{loading:,} of {units:,} units load"
    if not required:
        return "optional, with no code for this GPU"
    lacking = sum(len(package.having(LibraryRole.FEATURE)) for package in packages)
    return f"runs without {lacking} of {lacking + len(required)} libraries"


class Kernels(NamedTuple):
    """Code for one arch, known by its name and not read from a file."""

    target: Target
    source: str  # what named it
    targets: tuple[Target, ...]  # to choose from for a rebuild
    own: bool = True  # false for another project's
    build: "RecordedBuild | None" = None  # which has a cubin, and PTX for where that does not fit

    def findings(self) -> Iterator[Finding]:
        """What is wrong whatever the GPU."""
        if self.target.arch is None:
            place = self.target.file or self.source
            yield Finding(
                codes.NO_VERDICT, f"{place}: {self.target.arch_name!r} is not a CUDA arch: no verdict"
            )
        if self.build and (stale := self.build.staleness):
            yield Finding(codes.STALE_BUILD, stale.message, stale.hint)

    def judge(self, platform: Platform) -> Judgement:
        gpu, capability, driver, _ = platform
        arch = self.target.arch
        if arch is None:
            return Judgement(platform, Verdict.UNKNOWN)
        if self.build and driver:
            from atlas_cli.core.gpu.build import preflight  # loaded already, along with the build

            failure = preflight(arch, self.build.nvrtc, capability, driver, self.targets, gpu)
        else:
            failure = arch_mismatch(arch, capability, self.targets, gpu=gpu, own=self.own)
        if failure := failure or _newer_than_driver(arch, driver):
            return Judgement(platform, Verdict.CANNOT_RUN, (Finding.of(failure),))
        has_cubin = runs_on(arch, capability, ImageKind.CUBIN)
        return Judgement(platform, Verdict.RUNS if has_cubin else Verdict.RUNS_AFTER_JIT)


class Binaries(NamedTuple):
    binaries: tuple[Binary, ...]
    packages: tuple[Package, ...]

    def findings(self) -> Iterator[Finding]:
        """What is wrong whatever the GPU."""
        for binary in self.binaries:
            yield from binary.findings
            has_code = any(library.loadable for library in binary.libraries)
            # Compiled code with nothing for a GPU may be the CPU build, installed by mistake.
            if not has_code and (binary.compiled or not self.packages):
                found = "only empty units or LTO IR" if binary.libraries else "no GPU code"
                hint = "it may be a CPU build, compile at run time, or keep its GPU code in another file"
                if not binary.compiled:
                    hint = "it has no compiled code; `--package NAME --dependencies` judges what it requires"
                yield Finding(
                    codes.NO_GPU_CODE, f"{binary.name}: {found} was found; the answer is unknown", hint
                )

    def judge(self, platform: Platform) -> Judgement:
        packages = tuple(package.judge(platform) for package in self.packages)
        unknown = [Verdict.UNKNOWN for finding in self.findings() if finding.severity == "error"]
        return Judgement(platform, worst([package.verdict for package in packages] + unknown), (), packages)


Subject = Kernels | Binaries


def _newer_than_driver(arch: Arch, driver: Version | None) -> AtlasError | None:
    """Whichever toolkit built the code, it was at least the first that knew the arch."""
    first = first_toolkit(arch)
    if first is None or driver is None or first.major <= driver.major:
        return None
    message = f"code for {arch} is from CUDA {first} or later, and the driver supports only CUDA {driver}"
    return AtlasError(RUNTIME_TOO_NEW, message, f"install {driver_for(first)}")
