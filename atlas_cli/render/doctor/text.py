"""A diagnosis for people: the verdict for each GPU, and the code that was judged."""

from collections.abc import Iterator, Sequence

from atlas_cli.core.doctor.diagnosis import Diagnosis, GpuResult, MachineResult, MatrixRow, judgements
from atlas_cli.core.doctor.driver import driver_failure, is_compat
from atlas_cli.core.doctor.machine import UNNAMED, Gpu, Machine
from atlas_cli.core.doctor.subjects import Binaries, Kernels
from atlas_cli.core.words import listed
from atlas_cli.render.doctor.binaries import binary_sections, in_colour
from atlas_cli.render.layout import (
    BAD,
    BLANK,
    DIM,
    GOOD,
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

_GPUS_SHOWN = 3


def blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    subject = diagnosis.subject
    outcome = Column("verdict" if subject else "targets that run", wrap=True)
    sections = [list(_machines(group, outcome)) for group in _shown_together(diagnosis.machines)]
    if diagnosis.matrix:
        title = "Where it runs" if subject else "Where the targets run"
        sections.append([heading(title), _matrix(diagnosis.matrix, outcome)])
    if isinstance(subject, Binaries):
        sections += binary_sections(subject, judgements(diagnosis.machines))
    else:
        sections.insert(0, list(_target(subject, diagnosis)))
    for index, section in enumerate(sections):
        yield from [BLANK, *section] if index else section
    yield BLANK
    yield _conclusion(diagnosis)


def _target(kernels: Kernels | None, diagnosis: Diagnosis) -> Iterator[Block]:
    if kernels is None:
        yield heading("Code", "none named, so the arch check is skipped")
        known = (f"{target.name} ({target.arch_name or 'no arch'})" for target in diagnosis.targets)
        yield facts([("targets", ", ".join(known))])
        return
    target, build = kernels.target, kernels.build
    yield heading("Code", f"from {'the ' if build else ''}{kernels.source}")
    rows = [("target", f"{target.name} ({target.file})")] if target.file else []
    rows.append(("arch", target.arch_name or "none"))
    yield facts(rows + ([("built by", f"NVRTC {build.nvrtc}")] if build else []))


def _shown_together(results: Sequence[MachineResult]) -> list[Sequence[MachineResult]]:
    """GPUs that were described share one table, whatever their drivers."""
    return [results] if results and results[0].machine.host is None else [[result] for result in results]


def _machines(results: Sequence[MachineResult], outcome: Column) -> Iterator[Block]:
    machine, several = results[0].machine, len(results) > 1
    yield heading("Machines" if several else "Machine", machine.host or "as described")
    if not several:
        yield facts(_driver(machine))
    if gpus := [gpu for result in results for gpu in result.gpus]:
        drivers = [result.machine.driver.release or "any" for result in results for _ in result.gpus]
        yield from [] if several else [BLANK]
        yield _gpus(gpus, drivers if several else [], outcome)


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


def _gpus(results: Sequence[GpuResult], drivers: Sequence[str], outcome: Column) -> Grid:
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
        (Column("driver"), list(drivers)),
        (Column("mode"), ["" if g.compute_mode in (None, "default") else str(g.compute_mode) for g in gpus]),
        (Column("self-test"), [_self_test(gpu) for gpu in gpus]),
        (outcome, [_outcome(result) for result in results]),
    ]
    filled = [(column, cells) for column, cells in columns if any(cells)]
    return table([column for column, _ in filled], zip(*(cells for _, cells in filled), strict=True))


def _name(gpu: Gpu) -> str:
    return "" if gpu.name == UNNAMED or gpu.error else gpu.name


def _self_test(gpu: Gpu) -> Cell:
    if gpu.self_test is None:
        return ""
    return styled("passed", GOOD) if gpu.self_test.passed else styled("failed", BAD)


def _matrix(rows: Sequence[MatrixRow], outcome: Column) -> Grid:
    return table(
        [Column("CC", number=True), Column("GPUs", wrap=True), outcome],
        ([str(row.capability), listed(row.gpus, _GPUS_SHOWN), _outcome(row)] for row in rows),
    )


def _outcome(result: GpuResult | MatrixRow) -> Cell:
    if isinstance(result, GpuResult) and result.gpu.error:
        return styled("does not answer", BAD)
    if result.judgement:
        return in_colour(result.judgement.verdict, str(result.judgement))
    return ", ".join(result.runnable_targets) or styled("none", DIM)


def _conclusion(diagnosis: Diagnosis) -> Styled:
    severities = [finding.severity for finding in diagnosis.findings]
    nouns = {"error": "error", "warning": "warning", "waived": "waived warning"}
    counts = [counted(severities.count(key), noun) for key, noun in nouns.items() if key in severities]
    word = ("Failed", BAD) if "error" in severities else ("Passed", GOOD)
    if not diagnosis.machines and "error" not in severities:
        word = ("Nothing gated: give --gpu for each GPU that the code must run on", DIM)
    return Styled(word, f": {', '.join(counts)}" if counts else "")
