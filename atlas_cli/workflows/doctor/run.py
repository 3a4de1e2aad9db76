"""From what was asked to a diagnosis."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from atlas_cli.core import codes
from atlas_cli.core.doctor.diagnosis import Diagnosis, Policy, diagnose
from atlas_cli.core.doctor.findings import WARNING_CODES
from atlas_cli.core.doctor.machine import Driver, Machine
from atlas_cli.core.doctor.packages import packages_of
from atlas_cli.core.doctor.subjects import Binaries, Kernels, Subject
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.targets import TARGET_VARIABLE, Target, bare_target
from atlas_cli.core.progress import Progress, silent
from atlas_cli.workflows.doctor.machines import described_driver, described_machines, snapshot_machines
from atlas_cli.workflows.targets import build_file, environment_target, flagged_target, load_targets

_LONGEST_TIMEOUT = 86_400


class DoctorRequest(NamedTuple):
    """The options of `atlas doctor`."""

    target: str | None = None
    arch: str | None = None
    binaries: Sequence[Path] = ()
    packages: Sequence[str] = ()
    dependencies: bool = False
    environment: Path | None = None
    image: Path | None = None
    only: Sequence[str] = ()
    exclude: Sequence[str] = ()
    kernels_dir: Path | None = None
    gpus: Sequence[str] = ()
    driver: str | None = None
    snapshots: Sequence[Path] = ()
    matrix: bool = False
    device: int | None = None
    self_test: bool = False
    timeout: float | None = None
    expect_gpus: int | None = None
    strict: bool = False
    allow: Sequence[str] = ()

    @property
    def names_binaries(self) -> bool:
        return bool(self.binaries or self.packages or self.environment or self.image)

    @property
    def asks_this_machine(self) -> bool:
        return not (self.gpus or self.snapshots or self.matrix)


def examine(request: DoctorRequest, progress: Progress = silent) -> Diagnosis:
    _check_usage(request)
    policy = Policy(request.device, request.expect_gpus, request.strict, _allowed(request.allow))
    driver = Driver() if request.driver is None else described_driver(request.driver)
    targets = load_targets(request.kernels_dir)
    elsewhere = described_machines(request.gpus, driver) + snapshot_machines(request.snapshots)
    subject = _subject(request, targets, progress)
    machines = [_this_machine(request, progress)] if request.asks_this_machine else elsewhere
    # With no GPU to judge against, where the code would run is the next best answer.
    wants_matrix = request.matrix or (subject and not any(machine.gpus for machine in machines))
    return diagnose(subject, targets, machines, policy, driver if wants_matrix else None)


def _check_usage(request: DoctorRequest) -> None:
    has_target = request.target is not None or request.arch is not None
    real_machines = request.asks_this_machine or request.snapshots
    timeout = request.timeout
    conflicts = {
        "--binary, --package, --env and --image do not go with --target or --arch": (
            has_target and request.names_binaries
        ),
        "--env does not go with --image": request.environment and request.image,
        "--dependencies follows those of --package": request.dependencies and not request.packages,
        "--only and --exclude choose among the libraries of --binary, --package, --env or --image": (
            (request.only or request.exclude) and not request.names_binaries
        ),
        "--gpu does not go with --snapshot": request.gpus and request.snapshots,
        "--driver describes the driver of --gpu or --matrix": request.driver is not None and real_machines,
        "--self-test needs this machine's GPUs, not those of --gpu, --snapshot or --matrix": (
            request.self_test and not request.asks_this_machine
        ),
        "--device and --expect-gpus need this machine or a snapshot, not --gpu or --matrix": (
            (request.device is not None or request.expect_gpus is not None) and not real_machines
        ),
        "--device counts from 0": (request.device or 0) < 0,
        "--expect-gpus is at least 1": request.expect_gpus is not None and request.expect_gpus < 1,
        "--timeout is above 0 and at most a day": timeout is not None and not 0 < timeout <= _LONGEST_TIMEOUT,
    }
    for message, applies in conflicts.items():
        if applies:
            raise AtlasError(codes.USAGE, message, "see `atlas doctor --help`")


def _allowed(options: Sequence[str]) -> frozenset[str]:
    allowed = frozenset(code.strip().upper() for option in options for code in option.split(","))
    if wrong := sorted(allowed.difference(WARNING_CODES)):
        message = f"--allow: {wrong[0]!r} is not a warning of doctor; a failed check cannot be waived"
        raise AtlasError(codes.USAGE, message, f"choose from {', '.join(WARNING_CODES)}")
    return allowed


def _this_machine(request: DoctorRequest, progress: Progress) -> Machine:
    from atlas_cli.workflows.doctor.survey import survey

    return survey(request.device, request.self_test, request.timeout, progress)


def _subject(request: DoctorRequest, targets: tuple[Target, ...], progress: Progress) -> Subject | None:
    """A flag's code, else the recorded build, else the variable's target."""
    if request.names_binaries:
        return _binaries(request, progress)
    own = request.kernels_dir is None
    if target := flagged_target(request.target, request.arch, targets):
        return Kernels(target, "--arch" if request.target is None else "--target", targets, own)
    if own and (recorded := _recorded(targets)):
        return recorded
    target = environment_target(targets)
    return Kernels(target, TARGET_VARIABLE, targets, own) if target else None


def _binaries(request: DoctorRequest, progress: Progress) -> Binaries:
    from atlas_cli.workflows.doctor.binaries import BinaryReader, told_apart
    from atlas_cli.workflows.doctor.selection import NameFilter

    reader = BinaryReader(progress, NameFilter(request.only, request.exclude))
    found = [reader.read_path(path) for path in dict.fromkeys(request.binaries)]
    if request.packages or request.environment or request.image:
        from atlas_cli.workflows.doctor.environments import Environment

        environment = Environment.find(request.environment, request.image)
        names = dict.fromkeys(request.packages)
        found += (reader.read_files(environment.package(name, request.dependencies)) for name in names)
        found += [] if names else [reader.read_files(environment.everything())]
    reader.selection.require_matches()
    binaries = told_apart(found)
    return Binaries(binaries, packages_of(binaries))


def _recorded(targets: tuple[Target, ...]) -> Kernels | None:
    if not os.path.lexists(build_file()):
        return None  # before the import, which takes as long as the rest of a quick run
    from atlas_cli.workflows.kernels import kernel_library

    build = kernel_library().recorded_build()
    if build is None:
        return None
    bare = bare_target(build.arch)
    named = next((target for target in targets if target.name == build.target), bare)
    target = named._replace(arch_name=bare.arch_name, arch=bare.arch)
    return Kernels(target, "recorded build", targets, build=build)
