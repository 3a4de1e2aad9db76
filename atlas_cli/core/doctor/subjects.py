"""The two kinds of code that doctor judges against a GPU: a build target, and somebody's binaries."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.advice import Advice, advise, build_flags
from atlas_cli.core.doctor.binary import Binary
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.doctor.verdicts import Fault, LibraryVerdict, Verdict, in_words, judge_library, worst
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.codes import RUNTIME_TOO_NEW
from atlas_cli.core.gpu.names import Arch, ImageKind, Version
from atlas_cli.core.gpu.rules import runs_on
from atlas_cli.core.gpu.targets import Target, arch_mismatch
from atlas_cli.core.gpu.toolkits import driver_for, first_toolkit
from atlas_cli.core.words import listed

if TYPE_CHECKING:
    from atlas_cli.core.gpu.build import RecordedBuild


class Judgement(NamedTuple):
    verdict: Verdict
    findings: tuple[Finding, ...] = ()
    libraries: tuple[LibraryVerdict, ...] = ()

    def __str__(self) -> str:
        libraries = self.libraries
        words = in_words(
            self.verdict, sum(one.loading for one in libraries), sum(one.units for one in libraries)
        )
        at_fault = sum(one.verdict is Verdict.CANNOT_RUN for one in libraries)
        return f"{words}: {at_fault} of {len(libraries)} files" if 0 < at_fault < len(libraries) else words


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

    def judge(self, gpu: str, capability: Version, driver: Version | None) -> Judgement:
        arch = self.target.arch
        if arch is None:
            return Judgement(Verdict.UNKNOWN)
        if self.build and driver:
            from atlas_cli.core.gpu.build import preflight  # loaded already, along with the build

            failure = preflight(arch, self.build.nvrtc, capability, driver, self.targets, gpu)
        else:
            failure = arch_mismatch(arch, capability, self.targets, gpu=gpu, own=self.own)
        if failure := failure or _newer_than_driver(arch, driver):
            return Judgement(Verdict.CANNOT_RUN, (Finding.of(failure),))
        has_cubin = runs_on(arch, capability, ImageKind.CUBIN)
        return Judgement(Verdict.RUNS if has_cubin else Verdict.RUNS_AFTER_JIT)


class Binaries(NamedTuple):
    binaries: tuple[Binary, ...]

    def findings(self) -> Iterator[Finding]:
        """What is wrong whatever the GPU."""
        for binary in self.binaries:
            if not any(library.loadable for library in binary.libraries):
                found = "only empty units or LTO IR" if binary.libraries else "no GPU code"
                hint = "it may be a CPU build, compile at run time, or keep its GPU code in another file"
                yield Finding(
                    codes.NO_GPU_CODE, f"{binary.name}: {found} was found; the answer is unknown", hint
                )

    def judge(self, gpu: str, capability: Version, driver: Version | None) -> Judgement:
        libraries = [library for binary in self.binaries for library in binary.libraries if library.loadable]
        verdicts = tuple(judge_library(library, capability, driver) for library in libraries)
        overall = [library.verdict for library in verdicts] + [Verdict.UNKNOWN for _ in self.findings()]
        place = f"{gpu}, of compute capability {capability}"
        return Judgement(
            worst(overall), tuple(_library_findings(verdicts, place, capability, driver)), verdicts
        )


Subject = Kernels | Binaries


def _newer_than_driver(arch: Arch, driver: Version | None) -> AtlasError | None:
    """Whichever toolkit built the code, it was at least the first that knew the arch."""
    first = first_toolkit(arch)
    if first is None or driver is None or first.major <= driver.major:
        return None
    message = f"code for {arch} is from CUDA {first} or later, and the driver supports only CUDA {driver}"
    return AtlasError(RUNTIME_TOO_NEW, message, f"install {driver_for(first)}")


def _library_findings(
    verdicts: Sequence[LibraryVerdict], place: str, capability: Version, driver: Version | None
) -> Iterator[Finding]:
    # The libraries of one package mostly need the same fix, and then share a finding.
    failed: dict[str, list[LibraryVerdict]] = {}
    for one in verdicts:
        if one.verdict is Verdict.CANNOT_RUN:
            failed.setdefault(advise([one], capability, driver).fix, []).append(one)
        elif one.verdict is Verdict.PARTIAL:
            yield _partial_cover(one, place, advise([one], capability, driver))
        elif one.verdict is Verdict.PROBABLY_RUNS:
            message = f"{one.library.name} has only desktop cubins for {place}; from CUDA 13.2 they may load"
            yield Finding(codes.TEGRA_CUBIN, message, f"to be sure, add {build_flags(Arch(capability))}")
    for group in failed.values():
        advice, names = advise(group, capability, driver), listed([one.library.name for one in group])
        yield Finding(advice.code, f"{names} cannot run on {place}: {advice.cause}", advice.fix)


def _partial_cover(one: LibraryVerdict, place: str, advice: Advice) -> Finding:
    rest = "the rest" if len(set(one.faults.values())) == 1 else "most of the rest"
    if members := one.library.members_with(one.faults):
        rest += f" ({listed(members)})"
    message = f"{one.library.name}: {one} on {place}. In {rest}, {advice.cause}"
    hint = advice.fix
    if set(one.faults.values()) == {Fault.NO_IMAGE}:
        hint = f"those may be meant for other GPUs; if a launch fails, {hint}"
    return Finding(codes.PARTIAL_COVER, message, hint)
