"""A CUDA driver for a test: the stand-in, with the GPUs and faults that the test chooses, or the real one.

A process can hold only one `libcuda.so.1`, so pytest's own never loads one. Pass `driver.env` to `atlas()`,
or have `driver.run` call a function in a child process.
"""

import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

import pytest

from tests.standin import build
from tests.support.child import call_in_child

HANG, CRASH = -1, -2  # results of a call that never returns, and of one that ends the process
DO_NOTHING = -3  # for "run KERNEL", the line that is logged when the GPU gets to a launch

# CUdevice_attribute, without its prefix.
MULTIPROCESSOR_COUNT, COMPUTE_MODE, PCI_BUS_ID, L2_CACHE_SIZE = 16, 20, 33, 38
INTEGRATED, COMPUTE_CAPABILITY_MAJOR, COMPUTE_CAPABILITY_MINOR = 18, 75, 76
_H100 = {
    1: 1024,  # threads in a block
    2: 1024,
    3: 1024,
    4: 64,  # block shape
    5: 2**31 - 1,
    6: 65535,
    7: 65535,  # grid shape
    8: 49152,  # shared memory of a block
    10: 32,  # warp size
    12: 65536,  # registers of a block
    13: 1_980_000,
    36: 2_619_000,  # clocks, kHz
    INTEGRATED: 0,
    COMPUTE_MODE: 0,
    32: 1,  # ECC
    34: 0,
    50: 0,  # PCI device and domain
    37: 5120,  # bus width
    L2_CACHE_SIZE: 50 << 20,
    39: 2048,  # threads on an SM
    87: 2,  # FP32 to FP64 ratio
    89: 1,  # concurrent managed access
    115: 1,  # memory pools
}


@dataclass(frozen=True)
class Gpu:
    """One card of the stand-in. `attributes` replaces answers of cuDeviceGetAttribute, by number."""

    capability: str = "9.0"
    name: str = "NVIDIA H100 80GB HBM3"
    sm_count: int = 132
    memory: int = 85_017_493_504
    attributes: dict = field(default_factory=dict)

    def setting(self, index):
        major, minor = self.capability.split(".")
        own = {COMPUTE_CAPABILITY_MAJOR: major, COMPUTE_CAPABILITY_MINOR: minor}
        own |= {MULTIPROCESSOR_COUNT: self.sm_count, PCI_BUS_ID: 0x18 + index}
        pairs = [f"{number}={value}" for number, value in (_H100 | own | self.attributes).items()]
        uuid = hashlib.sha256(bytes([index])).hexdigest()[:32]
        return ",".join([self.name, uuid, str(self.memory), *pairs])


@dataclass(frozen=True)
class Fault:
    """A result for the matching calls that come after the first `after`, for `times` of them."""

    result: int
    after: int = 0
    times: int = 1 << 40


class RealDriver:
    def __init__(self):
        self.env = {}

    def run(self, function, *arguments, env=None):
        """Call a module-level function in a process of its own, and return or raise what it did."""
        return call_in_child(function, arguments, env or {})


class StandIn:
    """`fail` maps the first words of a line of `calls()` to a CUresult or a `Fault`."""

    def __init__(self, folder, gpus, version, fail):
        self.library = build.library()
        self._calls, self._findings = folder / "calls", folder / "findings"
        self._calls.touch()
        self._findings.touch()
        faults = {call: f if isinstance(f, Fault) else Fault(f) for call, f in fail.items()}
        search_path = [str(self.library.parent), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
        self.env = {
            "LD_LIBRARY_PATH": os.pathsep.join(search_path),
            "STANDIN_GPUS": ";".join(gpu.setting(index) for index, gpu in enumerate(gpus)),
            "STANDIN_VERSION": str(version),
            "STANDIN_FAIL": ";".join(f"{call},{f.result},{f.after},{f.times}" for call, f in faults.items()),
            "STANDIN_CALLS": str(self._calls),
            "STANDIN_FINDINGS": str(self._findings),
            **build.translator_settings(),
        }

    def run(self, function, *arguments, env=None):
        """Call a module-level function in a process of its own, and return or raise what it did."""
        return call_in_child(function, arguments, self.env | (env or {}), self.library)

    def calls(self, name=""):
        """The driver calls so far that start with `name`, such as "cuDeviceGetAttribute 16 0"."""
        return [line for line in self._calls.read_text().splitlines() if line.startswith(name)]

    def take_findings(self):
        """The bugs that the stand-in has caught. Any that the test does not take fail it."""
        findings = self._findings.read_text().splitlines()
        self._findings.write_text("")
        return findings


@pytest.fixture
def standin(tmp_path_factory, monkeypatch):
    """Makes stand-in drivers: `standin(Gpu("12.1"), Gpu(), version=12080, fail={"cuInit": 802})`."""
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    folder, numbers, made = tmp_path_factory.mktemp("standin"), count(), []

    def make(*gpus, version=13000, fail=None):
        own = Path(folder, str(next(numbers)))
        own.mkdir()
        made.append(StandIn(own, gpus or [Gpu()], version, fail or {}))
        return made[-1]

    yield make
    findings = [finding for driver in made for finding in driver.take_findings()]
    assert not findings, "the stand-in driver caught:\n" + "\n".join(findings)


@cache
def _has_real_gpu():
    probe = "import ctypes; raise SystemExit(ctypes.CDLL('libcuda.so.1').cuInit(0) != 0)"
    return subprocess.run([sys.executable, "-c", probe], capture_output=True, timeout=120).returncode == 0


@pytest.fixture
def real_driver():
    """The machine's own driver. Mark a test that asks for it `gpu`."""
    if not _has_real_gpu():
        pytest.skip("no GPU here")
    return RealDriver()


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def driver(request):
    """Runs the test twice: on a stand-in H100, and on the real GPU if there is one."""
    if request.param == "real":
        return request.getfixturevalue("real_driver")
    return request.getfixturevalue("standin")()
