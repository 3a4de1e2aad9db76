"""Every check of doctor, put together: code against machines, and code against the catalogue."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from atlas_cli.core.doctor import checks
from atlas_cli.core.doctor.causes import package_findings
from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.findings import Finding, errors, under_policy
from atlas_cli.core.doctor.machine import ARM, UNNAMED, Driver, Gpu, Machine
from atlas_cli.core.doctor.subjects import Judgement, Kernels, Subject
from atlas_cli.core.doctor.verdicts import Platform, Verdict
from atlas_cli.core.gpu.catalogue import CATALOGUE, find_gpu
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

    @property
    def ok(self) -> bool:
        failing = any(one.judgement and one.judgement.verdict is Verdict.CANNOT_RUN for one in self.gpus)
        return not failing and not errors(self.findings)


class MatrixRow(NamedTuple):
    """The catalogue's GPUs of one capability: those with an Arm CPU built in, or the others."""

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


def judgements(machines: Sequence[MachineResult]) -> list[Judgement]:
    """One for each group of identical GPUs."""
    every = (one.judgement for machine in machines for one in machine.gpus if one.judgement)
    return list({judgement.platform: judgement for judgement in every}.values())


def diagnose(
    subject: Subject | None,
    targets: tuple[Target, ...],
    machines: Sequence[Machine],
    policy: Policy,
    matrix_driver: Driver | None = None,
) -> Diagnosis:
    """With `matrix_driver`, the whole catalogue is judged on that driver too."""
    fleet = len(machines) > 1
    results = tuple(_examine(machine, subject, targets, policy, fleet) for machine in machines)
    findings = [
        finding._replace(message=f"{result.machine.host}: {finding.message}")
        if fleet and result.machine.host
        else finding
        for result in results
        for finding in result.findings
    ]
    findings += package_findings([(each.platform, each.packages) for each in judgements(results)])
    findings += dict.fromkeys(subject.findings()) if subject else ()
    matrix = _catalogue_matrix(subject, targets, matrix_driver) if matrix_driver else ()
    if matrix_driver and all(machine.driver != matrix_driver for machine in machines):
        findings += checks.release_findings(matrix_driver)
    decided = under_policy(findings, strict=policy.strict, allowed=policy.allowed)
    return Diagnosis(subject, targets, results, matrix, tuple(decided))


def _catalogue_matrix(
    subject: Subject | None, targets: Sequence[Target], driver: Driver
) -> tuple[MatrixRow, ...]:
    """It only informs, so its findings are not among those of a diagnosis."""
    rows = []
    for capability, arm in sorted({(gpu.capability, gpu.arm_host) for gpu in CATALOGUE}):
        keys = tuple(gpu.key for gpu in CATALOGUE if (gpu.capability, gpu.arm_host) == (capability, arm))
        platform = Platform(listed(keys), capability, driver.cuda, ARM if arm else None)
        judgement = _judge(subject, Gpu(None, platform.label, capability), platform, driver)
        rows.append(MatrixRow(capability, keys, judgement, _runnable(targets, capability)))
    return tuple(rows)


def _examine(
    machine: Machine, subject: Subject | None, targets: Sequence[Target], policy: Policy, fleet: bool
) -> MachineResult:
    failure = driver_failure(machine.driver)
    findings = [Finding.of(failure)] if failure else []
    findings += checks.release_findings(machine.driver)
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
        if label == UNNAMED and (fleet or len(alike) > 1):
            label = f"GPU {capability}"
        if fleet and machine.host is None and machine.driver.release:
            label += f"@{machine.driver.release}"
        judgement = None
        if capability:
            # The findings of packages are shared among machines, so they name each machine with its GPU.
            named = fleet and machine.host and not isinstance(subject, Kernels)
            place = f"{label} of {machine.host}" if named else label
            platform = Platform(place, capability, machine.driver.cuda, _cpu(machine, group[0]))
            judgement = _judge(subject, group[0], platform, machine.driver)
        findings += judgement.findings if judgement else ()
        findings += _gpu_findings(group[0], label, machine, subject, judgement)
        runnable = _runnable(targets, capability) if capability else ()
        results |= {gpu: GpuResult(gpu, judgement, runnable) for gpu in group}
    return MachineResult(machine, tuple(results[gpu] for gpu in chosen), tuple(dict.fromkeys(findings)))


def _judge(subject: Subject | None, gpu: Gpu, platform: Platform, driver: Driver) -> Judgement | None:
    judgement = subject.judge(platform) if subject else None
    if judgement and checks.driver_unsuited(gpu, platform.label, driver):
        return judgement._replace(verdict=Verdict.CANNOT_RUN, driver_unsuited=True)
    return judgement


def _cpu(machine: Machine, gpu: Gpu) -> str | None:
    """A card that goes into a slot says nothing about its host."""
    known = None if machine.cpu else find_gpu(gpu.name)
    return ARM if known and known.arm_host else machine.cpu


def _gpu_findings(
    gpu: Gpu, label: str, machine: Machine, subject: Subject | None, judgement: Judgement | None
) -> Iterator[Finding]:
    yield from checks.health_findings(gpu, label, machine.driver.cuda)
    if gpu.capability is None:
        return
    if unsuited := checks.driver_unsuited(gpu, label, machine.driver):
        yield unsuited
    if isinstance(subject, Kernels) and judgement and judgement.verdict is not Verdict.CANNOT_RUN:
        yield from checks.sm_count_findings(gpu, label, subject.target)
    if machine.nvrtc:
        yield from checks.nvrtc_findings(machine.nvrtc, gpu.capability, machine.driver.cuda)


def _label(group: Sequence[Gpu]) -> str:
    first = group[0]
    if first.ordinal is None:
        return first.name
    ordinals = listed([gpu.ordinal for gpu in group], at_most=len(group))
    label = f"GPU {ordinals}" if len(group) == 1 else f"each of GPUs {ordinals}"
    return f"{label} ({first.name})" if first.capability else label


def _runnable(targets: Sequence[Target], capability: Version) -> tuple[str, ...]:
    return tuple(target.name for target in targets if target.arch and runs_on(target.arch, capability))
