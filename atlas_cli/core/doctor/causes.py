"""From the verdicts of every package on every GPU to the few findings that explain them."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.doctor import codes
from atlas_cli.core.doctor.advice import advise, build_flags
from atlas_cli.core.doctor.findings import Finding
from atlas_cli.core.doctor.packages import LibraryRole, PackageVerdict
from atlas_cli.core.doctor.verdicts import Fault, LibraryVerdict, Platform, Verdict
from atlas_cli.core.gpu.names import Arch
from atlas_cli.core.gpu.toolkits import last_driver
from atlas_cli.core.words import listed

Judged = Sequence[tuple[Platform, Sequence[PackageVerdict]]]


def package_findings(judged: Judged) -> Iterator[Finding]:
    yield from _failures(judged)
    yield from _missing_features(judged)
    yield from _doubts(judged)


def _failures(judged: Judged) -> Iterator[Finding]:
    """Libraries that need one fix share a finding, and so do the GPUs on which they need it."""
    merged: dict[object, tuple[str, list[LibraryVerdict], list[Platform]]] = {}
    for platform, packages in judged:
        by_fix: dict[object, list[tuple[str, LibraryVerdict]]] = {}
        for package in packages:
            for one in package.failed:
                fix = advise([one], [platform]).fix if one.fault is Fault.NO_IMAGE else one.fault
                by_fix.setdefault(fix, []).append((package.package.name, one))
        for shared, group in by_fix.items():
            owners, names = dict.fromkeys(owner for owner, _ in group), [one.library.name for _, one in group]
            what = listed(owners) if 1 < len(owners) < len(names) else listed(names, at_most=4)
            key = (shared, *names, *_circumstances(group[0][1].fault, platform))
            _, verdicts, platforms = merged.setdefault(key, (what, [], []))
            verdicts += (one for _, one in group)
            platforms.append(platform)
    for what, verdicts, platforms in merged.values():
        code, cause, fix = advise(verdicts, platforms)
        if len(judged[0][1]) > 1 and verdicts[0].fault is Fault.NO_IMAGE:
            fix += "; --exclude leaves out a package that your program never calls"
        yield Finding(code, f"{what} cannot run on {_places(platforms)}: {cause}", fix)


def _circumstances(fault: Fault | None, platform: Platform) -> tuple[object, ...]:
    """What two GPUs must have in common for one explanation to hold for both."""
    if fault is Fault.WRONG_CPU:
        return (platform.cpu,)
    if fault is Fault.NO_IMAGE:
        return (platform.capability,)
    return platform.driver, last_driver(platform.capability)


def _missing_features(judged: Judged) -> Iterator[Finding]:
    lacking: dict[str, dict[str, list[str]]] = {}  # the GPUs, by package and library
    for platform, packages in judged:
        for package in (each for each in packages if not each.failed):
            for one in package.having(LibraryRole.FEATURE):
                libraries = lacking.setdefault(package.package.name, {})
                libraries.setdefault(one.library.name, []).append(platform.label)
    for name, libraries in lacking.items():
        by_gpus: dict[str, list[str]] = {}
        for library, gpus in libraries.items():
            by_gpus.setdefault(listed(gpus, 4), []).append(library.rpartition("/")[2])
        parts = "; ".join(f"{listed(names)} on {gpus}" for gpus, names in by_gpus.items())
        message = f"{name} lacks the features of libraries that are built for other GPUs: {parts}"
        hint = "none is needed unless you use those features; --exclude leaves a library out"
        yield Finding(codes.MISSING_FEATURE, message, hint)


def _doubts(judged: Judged) -> Iterator[Finding]:
    for platform, packages in judged:
        place = _places([platform])
        for package in (each for each in packages if not each.failed):
            required = package.having(LibraryRole.REQUIRED)
            yield from (_partial_cover(one, platform) for one in required if one.verdict is Verdict.PARTIAL)
            if names := [one.library.name for one in required if one.verdict is Verdict.PROBABLY_RUNS]:
                message = f"{listed(names)}: only desktop cubins suit {place}; from CUDA 13.2 they may load"
                hint = f"to be sure, add {build_flags([Arch(platform.capability)])}"
                yield Finding(codes.TEGRA_CUBIN, message, hint)


def _partial_cover(one: LibraryVerdict, platform: Platform) -> Finding:
    advice, members = advise([one], [platform]), one.library.members_with(one.stopped)
    rest = f"the rest ({listed(members)})" if members else "the rest"
    loading = f"{one.loading:,} of {one.units:,} units load on {_places([platform])}"
    hint = f"those may be meant for other GPUs; if a launch fails, {advice.fix}"
    return Finding(codes.PARTIAL_COVER, f"{one.library.name}: {loading}. In {rest}, {advice.cause}", hint)


def _places(platforms: Sequence[Platform]) -> str:
    labels = listed([platform.label for platform in platforms], at_most=10)
    capability, *others = {platform.capability for platform in platforms}
    return labels if others else f"{labels}, of compute capability {capability}"
