"""The report of `atlas doctor`, and its JSON."""

from atlas_cli.core.doctor import findings
from atlas_cli.core.doctor.binary import GpuLibrary
from atlas_cli.core.doctor.diagnosis import Diagnosis, GpuResult, MachineResult, MatrixRow
from atlas_cli.core.doctor.subjects import Binaries, Kernels, in_words
from atlas_cli.core.gpu.names import ImageKind
from atlas_cli.core.gpu.targets import Target
from atlas_cli.formats.snapshot import gpu_fields, machine_fields
from atlas_cli.render.doctor.text import blocks
from atlas_cli.render.report import Report

Fields = dict[str, object]


def doctor_report(diagnosis: Diagnosis) -> Report:
    errors = findings.errors(diagnosis.findings)
    return Report(
        fields=lambda: _fields(diagnosis),
        text=lambda: blocks(diagnosis),
        warnings=findings.warnings(diagnosis.findings),
        error=errors[0] if errors else None,
        other_errors=errors[1:],
        warns_last=True,
    )


def _fields(diagnosis: Diagnosis) -> Fields:
    subject = diagnosis.subject
    return {
        "target": _target(subject.target) | {"source": subject.source}
        if isinstance(subject, Kernels)
        else None,
        "binaries": [
            {"name": binary.name, "libraries": [_library(library) for library in binary.libraries]}
            for binary in (subject.binaries if isinstance(subject, Binaries) else ())
        ],
        "targets": [_target(target) for target in diagnosis.targets],
        "machines": [_machine(machine) for machine in diagnosis.machines],
        "matrix": [
            {"capability": str(row.capability), "gpus": row.gpus} | _judged(row) for row in diagnosis.matrix
        ],
        "findings": [
            {"severity": f.severity, "code": f.cause.code, "message": f.message, "hint": f.hint}
            for f in diagnosis.findings
        ],
    }


def _target(target: Target) -> Fields:
    return {"name": target.name, "arch": target.arch_name, "sm_count": target.sm_count, "file": target.file}


def _library(library: GpuLibrary) -> Fields:
    listing = {kind.value: {str(arch): n for arch, n in library.archs(kind).items()} for kind in ImageKind}
    return {
        "name": library.name,
        "package": library.package,
        "cpu": library.cpu,
        "units": library.loadable.total(),
        "needs_cuda_major": library.cuda_major,
        "ptx_version": library.ptx_version and str(library.ptx_version),
        **listing,
    }


def _machine(result: MachineResult) -> Fields:
    gpus = [gpu_fields(one.gpu) | _judged(one) for one in result.gpus]
    return machine_fields(result.machine) | {"ok": result.ok, "gpus": gpus}


def _judged(result: GpuResult | MatrixRow) -> Fields:
    judgement = result.judgement
    return {
        "verdict": judgement and judgement.verdict,
        "summary": judgement and str(judgement),
        "libraries": [
            {"name": one.library.name, "verdict": one.verdict, "units": one.units, "loading": one.loading}
            | {"role": role}
            for one, role in (judgement.libraries if judgement else ())
        ],
        "packages": [
            {"name": one.package.name, "verdict": one.verdict, "summary": in_words(one.verdict, [one])}
            for one in sorted(judgement.packages if judgement else (), key=lambda one: -one.verdict.rank)
        ],
        "runnable_targets": result.runnable_targets,
    }
