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


def described_machine(names: Sequence[str], driver: Version | None) -> Machine:
    return Machine(None, Driver(cuda=driver), tuple(dict.fromkeys(map(_described_gpu, names))))


def described_driver(text: str) -> Version:
    """The CUDA version behind `13.0`, `13000` or a driver release such as `580.65.06`."""
    match = _DOTTED.fullmatch(text.strip())
    major, minor = (int(match[1]), int(match[2] or 0)) if match else (0, 0)
    if major >= 1000 and not minor:
        return cuda_version(major)
    cuda = cuda_of_driver(major) if major >= 100 else Version(major, minor) if major and minor < 100 else None
    if cuda is None:
        hint = "give the CUDA version that `nvidia-smi` shows, such as 13.0"
        raise AtlasError(codes.USAGE, f"--driver: {text!r} is no CUDA version or known driver release", hint)
    return cuda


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
    raise AtlasError(codes.USAGE, f"--gpu: {name!r} is not in the catalogue", hint)
