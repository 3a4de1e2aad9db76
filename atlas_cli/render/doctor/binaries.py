"""The code that was judged: the libraries of one package, or the packages of an environment."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.doctor.binary import Binary, GpuLibrary
from atlas_cli.core.doctor.packages import LibraryRole, PackageVerdict
from atlas_cli.core.doctor.subjects import Binaries, Judgement, in_words
from atlas_cli.core.doctor.verdicts import LibraryVerdict, Verdict
from atlas_cli.core.gpu.names import ImageKind
from atlas_cli.core.words import listed
from atlas_cli.render.layout import (
    BAD,
    DIM,
    GOOD,
    WARN,
    Block,
    Cell,
    Column,
    Grid,
    Styled,
    facts,
    heading,
    styled,
    table,
)
from atlas_cli.render.words import counted

_STYLES = {Verdict.RUNS: GOOD, Verdict.RUNS_AFTER_JIT: GOOD, Verdict.CANNOT_RUN: BAD}
_KIND_NAMES = {ImageKind.CUBIN: "cubin", ImageKind.PTX: "PTX", ImageKind.LTO: "LTO IR"}

Outcomes = dict[tuple[Verdict, str], list[str]]  # the GPUs that get each verdict, with its words


def in_colour(verdict: Verdict, words: str) -> Styled:
    return styled(words, _STYLES.get(verdict, WARN))


def binary_sections(subject: Binaries, judgements: Sequence[Judgement]) -> Iterator[list[Block]]:
    if len(subject.packages) > 1 and judgements:
        yield [heading("Packages", "worst first"), _packages(judgements)]
    outcomes = (
        _library_outcomes(judgements) if sum(len(one.libraries) for one in subject.binaries) > 1 else {}
    )
    for binary in subject.binaries:
        yield [heading("Code", binary.name), *_listing(binary, outcomes)]
    if notes := list(dict.fromkeys(filter(None, map(_units_note, judgements)))):
        yield [styled(note, DIM) for note in notes]


def _packages(judgements: Sequence[Judgement]) -> Grid:
    by_package: list[tuple[PackageVerdict, ...]] = list(
        zip(*(one.packages for one in judgements), strict=True)
    )
    rows: list[list[Cell]] = []
    for verdicts in sorted(by_package, key=lambda each: sorted(-one.verdict.rank for one in each)):
        outcomes: Outcomes = {}
        for judgement, one in zip(judgements, verdicts, strict=True):
            outcomes.setdefault((one.verdict, in_words(one.verdict, [one])), []).append(
                judgement.platform.label
            )
        for index, ((verdict, words), gpus) in enumerate(_worst_first(outcomes)):
            where = "every GPU" if len(gpus) == len(judgements) > 1 else listed(gpus)
            rows.append(["" if index else verdicts[0].package.name, in_colour(verdict, words), where])
    return table([Column("package", wrap=True), Column("verdict", wrap=True), Column("on", wrap=True)], rows)


def _worst_first(outcomes: Outcomes) -> list[tuple[tuple[Verdict, str], list[str]]]:
    return sorted(outcomes.items(), key=lambda item: -item[0][0].rank)


def _library_outcomes(judgements: Sequence[Judgement]) -> dict[str, Outcomes]:
    """By library, where it does not load."""
    outcomes: dict[str, Outcomes] = {}
    for judgement in judgements:
        for one, role in judgement.libraries:
            if one.fault:
                gpus = outcomes.setdefault(one.library.name, {}).setdefault(_outcome(one, role), [])
                gpus.append(judgement.platform.label)
    return outcomes


def _outcome(one: LibraryVerdict, role: LibraryRole) -> tuple[Verdict, str]:
    if role is LibraryRole.ALTERNATIVE:
        return Verdict.RUNS, "not needed"
    if role is LibraryRole.FEATURE:
        return Verdict.PARTIAL, "no code"
    return one.verdict, one.verdict.words


def _listing(binary: Binary, outcomes: dict[str, Outcomes]) -> Iterator[Block]:
    packages = {library.package for library in binary.libraries}
    if len(packages) > 1:
        found = f"{counted(len(binary.libraries), 'library', 'libraries')} in {len(packages):,} packages"
        yield facts([("found", f"{found}; --json lists them, and --only NAME those of one package")])
    elif binary.libraries:
        yield facts(row for library in binary.libraries for row in _library(library, outcomes))
    else:
        yield facts(
            [("found", "no GPU code" if binary.compiled else "no compiled code, so nothing to judge")]
        )


def _library(library: GpuLibrary, outcomes: dict[str, Outcomes]) -> Iterator[tuple[str, Cell]]:
    units = library.loadable.total()
    notes = [counted(units, "unit") if units else "nothing to load"]
    notes += [library.cpu] if library.cpu else []
    notes += [f"needs CUDA {library.cuda_major}"] if library.cuda_major else []
    notes += [f"PTX {library.ptx_version}"] if library.ptx_version else []
    yield "file", Styled(library.name, (f"  {', '.join(notes)}", DIM))
    for kind, name in _KIND_NAMES.items():
        if (archs := library.archs(kind)) or kind is not ImageKind.LTO:
            yield f"  {name}", " ".join(map(str, archs)) or "none"
    for (verdict, words), gpus in _worst_first(outcomes.get(library.name, {})):
        yield "", in_colour(verdict, f"{words} on {listed(gpus)}")


def _units_note(judgement: Judgement) -> str | None:
    """What the listing hides, since it shows an arch even if only some of the units have it."""
    if judgement.verdict is Verdict.CANNOT_RUN:
        return None
    used = [one for one, role in judgement.libraries if role is LibraryRole.REQUIRED]
    needing, loading = sum(one.needing_jit for one in used), sum(one.loading for one in used)
    parts = [f"JIT is needed for {needing:,} of {loading:,} units"] if 0 < needing < loading else []
    idle = sum(one.units - one.loading for one in used if not one.fault)
    if idle and len(judgement.packages) == 1:
        parts.append(f"Atlas takes {counted(idle, 'unit')} that cannot load to be meant for other GPUs")
    return f"On {judgement.platform.capability}, {', and '.join(parts)}." if parts else None
