"""The two kinds of code that doctor judges against a GPU: a build target, and somebody's binaries."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from atlas_cli.core.arch.names import Arch, ImageKind, Version
from atlas_cli.core.arch.rules import runs_on
from atlas_cli.core.arch.targets import Target, arch_mismatch, rebuild_hint
from atlas_cli.core.arch.toolkits import driver_for
from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.advice import Advice, advise, build_flags
from atlas_cli.core.doctor.binary import Binary
from atlas_cli.core.doctor.findings import Finding, listed
from atlas_cli.core.doctor.verdicts import Fault, LibraryVerdict, Verdict, in_words, judge_library, worst

if TYPE_CHECKING:
    from atlas_cli.core.device.build import RecordedBuild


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
        if self.build and self.build.stale:
            hint = f"rebuild with `{self.build.rebuild_command}`"
            yield Finding(codes.STALE_BUILD, "the recorded build is from other kernel source", hint)

    def judge(self, gpu: str, capability: Version, driver: Version | None) -> Judgement:
        arch = self.target.arch
        if arch is None:
            return Judgement(Verdict.UNKNOWN)
        if mismatch := arch_mismatch(arch, capability, self.targets, gpu=gpu, own=self.own):
            return Judgement(Verdict.CANNOT_RUN, (Finding.of(mismatch),))
        has_cubin = runs_on(arch, capability, ImageKind.CUBIN)
        if too_new := self._too_new(gpu, capability, driver, has_cubin):
            return Judgement(Verdict.CANNOT_RUN, (too_new,))
        return Judgement(Verdict.RUNS if has_cubin else Verdict.RUNS_AFTER_JIT)

    def _too_new(
        self, gpu: str, capability: Version, driver: Version | None, has_cubin: bool
    ) -> Finding | None:
        if self.build is None or driver is None:
            return None
        nvrtc = self.build.nvrtc
        if nvrtc.major > driver.major:
            message = f"the recorded build is from NVRTC {nvrtc}, and the driver supports only CUDA {driver}"
            return Finding(codes.RUNTIME_TOO_NEW, message, f"install {driver_for(Version(nvrtc.major, 0))}")
        if nvrtc > driver and not has_cubin:
            message = (
                f"the kernels are built for {self.target.arch}, so {gpu} needs their PTX for its compute "
                f"capability {capability}, and a CUDA {driver} driver cannot compile PTX from NVRTC {nvrtc}"
            )
            return Finding(codes.PTX_TOO_NEW, message, rebuild_hint(capability, self.targets))
        return None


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
