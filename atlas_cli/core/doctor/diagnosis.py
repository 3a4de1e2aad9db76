"""Every check of doctor, put together: code against machines, and code against the catalogue."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from atlas_cli.core.doctor import checks
from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.findings import Finding, under_policy
from atlas_cli.core.doctor.machine import Gpu, Machine
from atlas_cli.core.doctor.subjects import Judgement, Kernels, Subject
from atlas_cli.core.doctor.verdicts import Verdict
from atlas_cli.core.gpu.catalogue import CATALOGUE
from atlas_cli.core.gpu.names import Version
from atlas_cli.core.gpu.rules import runs_on
from atlas_cli.core.gpu.targets import Target
from atlas_cli.core.words import listed


class Policy(NamedTuple):
    """What the operator demands beyond code that runs."""

    device: int | None = None
    expect_gpus: int | None = None
    strict: bool = False
    allowed: Collection[str] = ()


class GpuResult(NamedTuple):
    gpu: Gpu
    judgement: Judgement | None  # None with no code to judge, or when the GPU did not answer
    runnable_targets: tuple[str, ...]


class MachineResult(NamedTuple):
    machine: Machine
    gpus: tuple[GpuResult, ...]
    findings: tuple[Finding, ...]


class MatrixRow(NamedTuple):
    """The catalogue's GPUs of one capability."""

    capability: Version
    gpus: tuple[str, ...]
    judgement: Judgement | None
    runnable_targets: tuple[str, ...]


class Diagnosis(NamedTuple):
    subject: Subject | None
    targets: tuple[Target, ...]
    machines: tuple[MachineResult, ...]
    matrix: tuple[MatrixRow, ...]
    findings: tuple[Finding, ...]


def diagnose(
    subject: Subject | None,
    targets: tuple[Target, ...],
    machines: Sequence[Machine],
    policy: Policy,
    matrix: tuple[MatrixRow, ...] = (),
) -> Diagnosis:
    results = tuple(_examine(machine, subject, targets, policy) for machine in machines)
    findings = [
        finding._replace(message=f"{result.machine.host}: {finding.message}") if len(results) > 1 else finding
        for result in results
        for finding in result.findings
    ]
    findings += subject.findings() if subject else ()
    decided = under_policy(findings, strict=policy.strict, allowed=policy.allowed)
    return Diagnosis(subject, targets, results, matrix, tuple(decided))


def catalogue_matrix(
    subject: Subject | None, targets: Sequence[Target], driver: Version | None
) -> tuple[MatrixRow, ...]:
    """It only informs, so its findings are not among those of a diagnosis."""
    rows = []
    for capability in sorted({gpu.capability for gpu in CATALOGUE}):
        keys = tuple(gpu.key for gpu in CATALOGUE if gpu.capability == capability)
        judgement = _judge(subject, Gpu(None, listed(keys), capability), listed(keys), driver)
        rows.append(MatrixRow(capability, keys, judgement, _runnable(targets, capability)))
    return tuple(rows)


def _examine(
    machine: Machine, subject: Subject | None, targets: Sequence[Target], policy: Policy
) -> MachineResult:
    failure = driver_failure(machine.driver)
    findings = [Finding.of(failure)] if failure else []
    findings += checks.count_findings(machine.driver, policy.expect_gpus)
    chosen = [gpu for gpu in machine.gpus if policy.device is None or gpu.ordinal == policy.device]
    if policy.device is not None and not chosen and not failure:
        findings.append(checks.missing_device(machine.driver, policy.device))

    # Eight identical cards get one finding between them.
    alike: dict[Gpu, list[Gpu]] = {}
    for gpu in chosen:
        alike.setdefault(gpu._replace(ordinal=None), []).append(gpu)
    results: dict[Gpu, GpuResult] = {}
    for group in alike.values():
        label, capability = _label(group), group[0].capability
        judgement = _judge(subject, group[0], label, machine.driver.cuda)
        findings += judgement.findings if judgement else ()
        findings += _gpu_findings(group[0], label, machine, subject, judgement)
        runnable = _runnable(targets, capability) if capability else ()
        results |= {gpu: GpuResult(gpu, judgement, runnable) for gpu in group}
    return MachineResult(machine, tuple(results[gpu] for gpu in chosen), tuple(dict.fromkeys(findings)))


def _judge(subject: Subject | None, gpu: Gpu, label: str, driver: Version | None) -> Judgement | None:
    if subject is None or gpu.capability is None:
        return None
    judgement = subject.judge(label, gpu.capability, driver)
    if judgement.verdict is not Verdict.CANNOT_RUN and checks.driver_too_old(gpu, label, driver):
        return Judgement(Verdict.CANNOT_RUN, judgement.findings)
    return judgement


def _gpu_findings(
    gpu: Gpu, label: str, machine: Machine, subject: Subject | None, judgement: Judgement | None
) -> Iterator[Finding]:
    yield from checks.health_findings(gpu, label, machine.driver.cuda)
    if gpu.capability is None:
        return
    cuda = machine.driver.cuda
    if old := checks.driver_too_old(gpu, label, cuda):
        yield old
    if isinstance(subject, Kernels) and judgement and judgement.verdict is not Verdict.CANNOT_RUN:
        yield from checks.sm_count_findings(gpu, label, subject.target)
    if machine.nvrtc:
        yield from checks.nvrtc_findings(machine.nvrtc, gpu.capability, cuda)


def _label(group: Sequence[Gpu]) -> str:
    first = group[0]
    if first.ordinal is None:
        return first.name
    ordinals = listed([gpu.ordinal for gpu in group], at_most=len(group))
    label = f"GPU {ordinals}" if len(group) == 1 else f"each of GPUs {ordinals}"
    return f"{label} ({first.name})" if first.capability else label


def _runnable(targets: Sequence[Target], capability: Version) -> tuple[str, ...]:
    return tuple(target.name for target in targets if target.arch and runs_on(target.arch, capability))
