"""Machines that are not this one: described on the command line, or saved as snapshots."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from atlas_cli.core import codes
from atlas_cli.core.doctor.machine import UNNAMED, Driver, Gpu, Machine
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.catalogue import CATALOGUE, find_gpu
from atlas_cli.core.gpu.names import Version, cuda_version, parse_arch, parse_version
from atlas_cli.core.gpu.toolkits import cuda_of_driver
from atlas_cli.formats import snapshot
from atlas_cli.workflows.files import read_input

_DOTTED = re.compile(r"([0-9]{1,5})(?:\.([0-9]{1,3})(?:\.[0-9]{1,3})?)?")
_CAPABILITY_MAJORS = range(1, 100)


def described_machines(names: Sequence[str], default: Driver) -> list[Machine]:
    """One machine for each driver, from names such as `h100` and `t4@535`."""
    gpus: dict[Driver, dict[Gpu, None]] = {}
    for text in names:
        name, at, release = text.partition("@")
        driver = described_driver(release, "--gpu") if at else default
        gpus.setdefault(driver, {})[_described_gpu(name)] = None
    return [Machine(None, driver, tuple(its)) for driver, its in gpus.items()]


def described_driver(text: str, option: str = "--driver") -> Driver:
    """The driver behind `13.0`, `13000` or a release such as `580.65.06`."""
    match = _DOTTED.fullmatch(text.strip())
    major, minor = (int(match[1]), int(match[2] or 0)) if match else (0, 0)
    cuda = None
    if major >= 1000:
        cuda = None if minor else cuda_version(major)
    elif major >= 100:
        cuda = cuda_of_driver(major)
    elif major and minor < 100:
        cuda = Version(major, minor)
    if cuda is None:
        hint = "give the driver's release or the CUDA version that `nvidia-smi` shows, such as 580 or 13.0"
        raise AtlasError(codes.USAGE, f"{option}: {text!r} is no CUDA version or known driver release", hint)
    return Driver(cuda=cuda, release=text.strip())


def snapshot_machines(paths: Sequence[Path]) -> list[Machine]:
    """Containers often share a host name or have none, and are then told apart by their files."""
    found = [
        (path, machine)
        for path in paths
        for machine in snapshot.parse_snapshot(bytes(read_input(path, snapshot.SIZE_LIMIT)), str(path))
    ]
    hosts = Counter(machine.host for _, machine in found)
    return [
        machine
        if machine.host and hosts[machine.host] == 1
        else machine._replace(host=f"{machine.host} ({path})" if machine.host else str(path))
        for path, machine in found
    ]


def _described_gpu(name: str) -> Gpu:
    if known := find_gpu(name):
        return Gpu(None, known.name, known.capability, known.sm_count, known.memory_bytes)
    arch = parse_arch(name)  # PyTorch's errors name a GPU this way
    capability = arch.capability if arch and not arch.suffix else parse_version(name)
    if capability and capability.major in _CAPABILITY_MAJORS and capability.minor < 10:
        return Gpu(None, UNNAMED, capability)
    hint = f"give a compute capability such as 9.0, or one of {', '.join(gpu.key for gpu in CATALOGUE)}"
    hint = "repeat --gpu for each GPU" if "," in name else hint
    raise AtlasError(codes.USAGE, f"--gpu: {name!r} is not in the catalogue", hint)
