"""A diagnosis for people: the code, then each machine, then the matrix."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.doctor.binary import Library
from atlas_cli.core.doctor.diagnosis import Diagnosis, GpuResult, MachineResult, MatrixRow
from atlas_cli.core.doctor.driver import driver_failure, is_compat
from atlas_cli.core.doctor.machine import UNNAMED, Gpu, Machine
from atlas_cli.core.doctor.subjects import Binaries, Kernels
from atlas_cli.core.doctor.verdicts import Verdict
from atlas_cli.core.gpu.names import ImageKind
from atlas_cli.core.words import listed
from atlas_cli.render.layout import (
    BAD,
    BLANK,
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
_GPUS_SHOWN = 3
_KIND_NAMES = {ImageKind.CUBIN: "cubin", ImageKind.PTX: "PTX", ImageKind.LTO: "LTO IR"}


def blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    yield from _code(diagnosis)
    for result in diagnosis.machines:
        yield BLANK
        yield from _machine(result, diagnosis)
    if diagnosis.matrix:
        yield BLANK
        yield heading("Where it runs" if diagnosis.subject else "Where the targets run")
        yield _matrix(diagnosis.matrix, has_code=diagnosis.subject is not None)
    yield BLANK
    yield _conclusion(diagnosis)


def _code(diagnosis: Diagnosis) -> Iterator[Block]:
    match diagnosis.subject:
        case Kernels(target=target, source=source, build=build):
            yield heading("Code", f"from {'the ' if build else ''}{source}")
            rows = [("target", f"{target.name} ({target.file})")] if target.file else []
            rows.append(("arch", target.arch_name or "none"))
            yield facts(rows + ([("built by", f"NVRTC {build.nvrtc}")] if build else []))
        case Binaries(binaries=binaries):
            for index, binary in enumerate(binaries):
                yield from [BLANK] if index else []
                yield heading("Code", binary.name)
                for library in binary.libraries:
                    yield _library(library)
                if not binary.libraries:
                    yield facts([("found", "no GPU code")])
        case None:
            yield heading("Code", "none named, so the arch check is skipped")
            known = (f"{target.name} ({target.arch_name or 'no arch'})" for target in diagnosis.targets)
            yield facts([("targets", ", ".join(known))])


def _library(library: Library) -> Grid:
    units = library.loadable.total()
    notes = [counted(units, "unit") if units else "nothing to load"]
    notes += [f"needs CUDA {library.cuda_major}"] if library.cuda_major else []
    notes += [f"PTX {library.ptx_version}"] if library.ptx_version else []
    rows: list[tuple[str, Cell]] = [("file", Styled(library.name, (f"  {', '.join(notes)}", DIM)))]
    for kind, name in _KIND_NAMES.items():
        if (archs := library.archs(kind)) or kind is not ImageKind.LTO:
            rows.append((f"  {name}", " ".join(map(str, archs)) or "none"))
    return facts(rows)


def _machine(result: MachineResult, diagnosis: Diagnosis) -> Iterator[Block]:
    machine = result.machine
    yield heading("Machine", machine.host or "as described")
    yield facts(_driver(machine))
    if not result.gpus:
        return
    yield BLANK
    yield _gpus(result.gpus, has_code=diagnosis.subject is not None)
    # Cards of one capability share their verdicts on the libraries.
    judgements = {one.gpu.capability: one.judgement for one in result.gpus if one.judgement}
    for capability, judgement in judgements.items():
        if len(judgement.libraries) > 1 and judgement.verdict is not Verdict.RUNS:
            yield BLANK
            yield table(
                [Column(f"on {capability}"), Column("library", wrap=True)],
                ([_in_colour(one.verdict, str(one)), one.library.name] for one in judgement.libraries),
            )
        units = sum(one.units for one in judgement.libraries)
        # The listing then shows a cubin for this GPU, which seems to contradict the verdict.
        if 0 < (needing := sum(one.needing_jit for one in judgement.libraries)) < units:
            yield BLANK
            yield styled(f"On {capability}, JIT is needed for {needing:,} of {units:,} units.", DIM)


def _driver(machine: Machine) -> Iterator[tuple[str, Cell]]:
    driver, failure = machine.driver, driver_failure(machine.driver)
    surveyed = failure is not None or driver.status is not None
    version = f"CUDA {driver.cuda}" if driver.cuda else ""
    if failure:
        state = "not found" if driver.load_error else "failed"
        yield "driver", Styled(version and f"{version}, ", (state, BAD))
    else:
        yield "driver", version or styled("any: give --driver to check PTX and CUDA versions too", DIM)
    if driver.library:
        yield "libcuda", driver.library + (" (a compat library)" if is_compat(driver) else "")
    if driver.kernel_module:
        yield "kernel module", driver.kernel_module
    if driver.visible_devices is not None:
        yield "visible", f"CUDA_VISIBLE_DEVICES={driver.visible_devices}"
    if machine.nvrtc:
        nvrtc, cuda = machine.nvrtc.version, driver.cuda
        ahead = cuda and nvrtc.major == cuda.major and nvrtc > cuda
        yield "NVRTC", f"{nvrtc}" + (", newer than the driver: cubins load, PTX does not" if ahead else "")
    elif surveyed and not failure:
        yield "NVRTC", styled("not installed", DIM)


def _gpus(results: Sequence[GpuResult], *, has_code: bool) -> Grid:
    gpus = [result.gpu for result in results]
    columns: list[tuple[Column, list[Cell]]] = [
        (Column("GPU", number=True), ["" if gpu.ordinal is None else str(gpu.ordinal) for gpu in gpus]),
        (Column("name", wrap=True), [_name(gpu) for gpu in gpus]),
        (Column("CC", number=True), [str(gpu.capability or "?") for gpu in gpus]),
        (Column("SMs", number=True), [str(gpu.sm_count or "") for gpu in gpus]),
        (
            Column("GiB", number=True),
            [f"{g.memory_bytes / 2**30:.1f}" if g.memory_bytes else "" for g in gpus],
        ),
        (Column("mode"), ["" if g.compute_mode in (None, "default") else str(g.compute_mode) for g in gpus]),
        (Column("self-test"), [_self_test(gpu) for gpu in gpus]),
        (_outcome_column(has_code), [_outcome(result) for result in results]),
    ]
    filled = [(column, cells) for column, cells in columns if any(cells)]
    return table([column for column, _ in filled], zip(*(cells for _, cells in filled), strict=True))


def _name(gpu: Gpu) -> str:
    return "" if gpu.name == UNNAMED or gpu.error else gpu.name


def _self_test(gpu: Gpu) -> Cell:
    if gpu.self_test is None:
        return ""
    return styled("passed", GOOD) if gpu.self_test.passed else styled("failed", BAD)


def _matrix(rows: Sequence[MatrixRow], *, has_code: bool) -> Grid:
    return table(
        [Column("CC", number=True), Column("GPUs", wrap=True), _outcome_column(has_code)],
        ([str(row.capability), listed(row.gpus, _GPUS_SHOWN), _outcome(row)] for row in rows),
    )


def _outcome_column(has_code: bool) -> Column:
    return Column("verdict") if has_code else Column("targets that run", wrap=True)


def _outcome(result: GpuResult | MatrixRow) -> Cell:
    if isinstance(result, GpuResult) and result.gpu.error:
        return styled("does not answer", BAD)
    if result.judgement:
        return _in_colour(result.judgement.verdict, str(result.judgement))
    return ", ".join(result.runnable_targets) or styled("none", DIM)


def _in_colour(verdict: Verdict, words: str) -> Styled:
    return styled(words, _STYLES.get(verdict, WARN))


def _conclusion(diagnosis: Diagnosis) -> Styled:
    severities = [finding.severity for finding in diagnosis.findings]
    nouns = {"error": "error", "warning": "warning", "waived": "waived warning"}
    counts = [counted(severities.count(key), noun) for key, noun in nouns.items() if key in severities]
    word = ("Failed", BAD) if "error" in severities else ("Passed", GOOD)
    if not diagnosis.machines and "error" not in severities:
        word = ("Nothing gated: give --gpu for each GPU that the code must run on", DIM)
    return Styled(word, f": {', '.join(counts)}" if counts else "")
