"""Asking this machine's driver from a child process, which may hang or crash without taking doctor along.

Before each step the child sends the machine as far as it is known, with that step as `driver.hung_in`. So
whatever the parent heard last is the answer, whether the child finishes, stalls or dies.
"""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

from atlas_cli.backends.cuda import probe
from atlas_cli.backends.cuda.attributes import device_attributes, device_state
from atlas_cli.backends.cuda.driver import bindings
from atlas_cli.backends.cuda.nvrtc import nvrtc_version, supported_capabilities
from atlas_cli.core import codes
from atlas_cli.core.doctor.driver import driver_failure
from atlas_cli.core.doctor.machine import COMPUTE_MODES, Gpu, Machine, Nvrtc, SelfTest
from atlas_cli.core.errors import AtlasError
from atlas_cli.core.gpu.names import Version
from atlas_cli.core.progress import Progress

_OWN_WORK_SECONDS = 300  # for the steps that leave the driver alone, on a slow file system
_KILL_SECONDS = 1  # a process that is stuck in the kernel module outlives SIGKILL


def survey(device: int | None, self_test: bool, timeout: float | None, progress: Progress) -> Machine:
    """This machine. No context is made unless `self_test` asks for it."""
    reader, writer = Pipe(duplex=False)
    with reader:
        with writer:
            # A child that cannot be killed must not hold on to the pipes that doctor's output goes to.
            child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(writer.fileno()), str(device), str(self_test)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[writer.fileno()],
            )
        try:
            return _follow(reader, timeout or probe.TIMEOUT_SECONDS, progress)
        finally:
            child.kill()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_KILL_SECONDS)


def _follow(reader: Connection, timeout: float, progress: Progress) -> Machine:
    machine: Machine | None = None
    step = None
    try:
        while reader.poll(timeout if step else _OWN_WORK_SECONDS):
            message = reader.recv()
            if isinstance(message, Exception):
                raise message
            if message is None and machine:
                return machine
            machine, step = message, message.driver.hung_in
            progress(f"waiting for {step or 'the CUDA libraries to load'}", None)
    except EOFError:
        if machine and step:
            return machine._replace(driver=machine.driver._replace(hung_in=None, crashed_in=step))
    if machine and step:
        return machine
    hint = "reinstall cuda-bindings and NVRTC"
    raise AtlasError(
        codes.BACKEND_UNAVAILABLE, "the CUDA bindings or NVRTC crashed or hung as they loaded", hint
    )


def _steps(device: int | None, self_test: bool) -> Iterator[Machine]:
    host, cpu = socket.gethostname(), os.uname().machine
    for driver in probe.probe_steps():
        yield Machine(host, driver, cpu=cpu)
    if driver_failure(driver):
        return
    # The slow imports come here, so that their time is not put down to the driver.
    machine = Machine(host, driver, nvrtc=_nvrtc(), cpu=cpu)
    with suppress(AtlasError):
        bindings()
    for ordinal in range(driver.device_count or 0):
        if device in (None, ordinal):
            yield _during(machine, f"the queries of GPU {ordinal}")
            machine = machine._replace(gpus=(*machine.gpus, _gpu(ordinal)))
    yield machine
    if self_test:
        yield from _self_tests(machine)


def _self_tests(machine: Machine) -> Iterator[Machine]:
    from atlas_cli.backends.cuda.self_test import self_test
    from atlas_cli.workflows.kernels import kernel_library

    gpus = list(machine.gpus)
    for index, gpu in enumerate(machine.gpus):
        if gpu.ordinal is None or gpu.error:
            continue
        yield _during(machine._replace(gpus=tuple(gpus)), f"the self-test of GPU {gpu.ordinal}")
        try:
            self_test(gpu.ordinal, kernel_library())
            outcome = SelfTest(passed=True)
        except AtlasError as failure:
            outcome = SelfTest(False, failure.message, failure.hint)
        gpus[index] = gpu._replace(self_test=outcome)
    yield machine._replace(gpus=tuple(gpus))


def _during(machine: Machine, step: str) -> Machine:
    return machine._replace(driver=machine.driver._replace(hung_in=step))


def _gpu(ordinal: int) -> Gpu:
    try:
        found = device_attributes(ordinal)
    except AtlasError as failure:
        return Gpu(ordinal, f"GPU {ordinal}", None, error=failure.message)
    mode = None
    with suppress(AtlasError):
        mode = COMPUTE_MODES.get(device_state(ordinal).compute_mode)
    capability = Version(found.major, found.minor)
    return Gpu(ordinal, found.name, capability, found.sm_count or None, found.total_memory, mode)


def _nvrtc() -> Nvrtc | None:
    try:
        return Nvrtc(nvrtc_version(), supported_capabilities())
    except AtlasError:
        return probe.older_nvrtc()


def _child(descriptor: str, device: str, self_test: str) -> None:
    with Connection(int(descriptor), readable=False) as parent:
        try:
            for machine in _steps(int(device) if device.isdigit() else None, self_test == "True"):
                parent.send(machine)
            parent.send(None)
        except Exception as failure:
            parent.send(RuntimeError(f"{type(failure).__name__} while asking the driver: {failure}"))


if __name__ == "__main__":
    _child(*sys.argv[1:])
