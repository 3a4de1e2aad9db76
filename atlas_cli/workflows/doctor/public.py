"""`atlas doctor` for programs."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from atlas_cli.core.errors import AtlasError, Notice


@dataclass(frozen=True)
class DoctorResult:
    """The failed checks, the most basic first, and the warnings."""

    errors: tuple[AtlasError, ...]
    warnings: tuple[Notice, ...]

    @property
    def ok(self) -> bool:
        return not self.errors


def run_doctor(
    *,
    target: str | None = None,
    arch: str | None = None,
    binary: str | os.PathLike[str] | None = None,
    package: str | None = None,
    dependencies: bool = False,
    env: str | os.PathLike[str] | None = None,
    image: str | os.PathLike[str] | None = None,
    only: Iterable[str] = (),
    exclude: Iterable[str] = (),
    gpu: str | None = None,
    driver: str | None = None,
    device: int | None = None,
    self_test: bool = False,
    expect_gpus: int | None = None,
    strict: bool = False,
    allow: Iterable[str] = (),
) -> DoctorResult:
    """Run the checks of `atlas doctor`, whose options these are.

    A failed check is returned; only wrong usage and unreadable input raise. The driver is asked from a child
    process, so the caller's own stays free of CUDA and may still fork.
    """
    from atlas_cli.core.doctor.findings import errors, warnings
    from atlas_cli.workflows.doctor.run import DoctorRequest, examine

    request = DoctorRequest(
        target=target,
        arch=arch,
        binaries=() if binary is None else (Path(binary),),
        packages=() if package is None else (package,),
        dependencies=dependencies,
        environment=None if env is None else Path(env),
        image=None if image is None else Path(image),
        only=_several(only),
        exclude=_several(exclude),
        gpus=() if gpu is None else (gpu,),
        driver=driver,
        device=device,
        self_test=self_test,
        expect_gpus=expect_gpus,
        strict=strict,
        allow=_several(allow),
    )
    findings = examine(request).findings
    return DoctorResult(tuple(errors(findings)), tuple(warnings(findings)))


def _several(values: Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
