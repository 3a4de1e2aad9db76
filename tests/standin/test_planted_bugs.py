"""Each bug is planted in code that the stand-in otherwise passes, so no finding can be a false alarm."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

from atlas_cli.backends.cuda.device import open_device
from atlas_cli.backends.cuda.driver import call
from atlas_cli.backends.cuda.memory import Buffer, Staging
from atlas_cli.backends.cuda.stream import Event, Stream
from atlas_cli.core.errors import AtlasError
from tests.support.driver import Gpu
from tests.support.kernels import KERNELS, load_source, run_kernel

IN_KERNELS = {
    "write_past_the_end": "out of bounds: 4 bytes at 1024 of allocation 1 (1024 bytes)",
    "read_before_the_start": "out of bounds: 4 bytes at -4 of allocation 1",
    "misaligned_vector": "misaligned: 16 bytes",
    "past_shared_memory": "out of bounds: 4 bytes at 256 of",
    "past_a_local_array": "out of bounds: 4 bytes at 128 of __local_depot",
    "unwritten_shared_memory": "unwritten memory: 4 bytes at 0 of shared",
    "blocks_write_the_same_place": "race: a write to what another thread wrote",
    "blocks_raise_different_flags": "race: a write to what another thread wrote",
    "threads_share_a_byte": "race: a write to what another thread wrote",
    "reads_a_later_block": "race: a read of what another thread wrote",
    "reads_an_earlier_block": "race: a write to what another thread read",
    "missing_barrier": "race: a write to what another thread read",
    "missing_second_barrier": "race: a read of what another thread wrote",
    "shuffle_for_a_barrier": "race: a read of what another thread wrote",
    "warp_barrier_too_narrow": "race: a read of what another thread wrote",
    "plain_add_among_atomics": "race: a read of what another thread wrote",
    "stale_read_only_cache": "race: the read-only cache is used for what this launch wrote",
    "lane_misses_a_shuffle": "deadlock: not every lane of mask 0xffffffff arrives",
    "lane_outside_its_mask": "bad mask: 0xfffffffe lacks this lane",
}


@pytest.mark.parametrize("kernel", IN_KERNELS)
def test_a_bug_in_a_kernel_is_caught(standin, kernel):
    driver = standin()
    launch = (run_kernel, KERNELS / "planted.cu", kernel, 2, 64, np.arange(256, dtype=np.int32))
    driver.run(*launch, np.int32(0))
    assert driver.take_findings() == []
    with pytest.raises(AtlasError) as raised:
        driver.run(*launch, np.int32(1))
    assert raised.value.code == "A0504"
    (finding,) = driver.take_findings()
    assert finding.startswith(IN_KERNELS[kernel])
    assert f"; in {kernel}, block (" in finding


class Host:
    """A stream, 64 ints on the device and in staging, and a kernel that adds 1 to each."""

    def __init__(self, stack):
        self.device = open_device()
        self.increment = load_source(KERNELS / "together.cu").kernel("increment")
        self.stream = stack.enter_context(Stream(self.device))
        self.buffer = stack.enter_context(Buffer(self.device, 256))
        self.staged = stack.enter_context(Staging(self.device, 256)).array(np.int32)


def kernel_reads_unwritten_memory(host, bug):
    host.stream.fill(host.buffer.span(0, 255 if bug else 256))
    host.stream.launch(host.increment, 1, 64, host.buffer)


def download_of_unwritten_memory(host, bug):
    host.stream.fill(host.buffer.span(0, 255 if bug else 256))
    host.stream.download(host.staged, host.buffer)


def result_read_too_early(host, bug):
    host.stream.fill(host.buffer)
    host.stream.download(host.staged, host.buffer)
    if not bug:
        host.stream.synchronize()
    host.staged.sum()


def result_read_after_too_early_an_event(host, bug):
    with Event(host.device) as before, Event(host.device) as after:
        host.stream.fill(host.buffer)
        host.stream.record(before)
        host.stream.download(host.staged, host.buffer)
        host.stream.record(after)
        (before if bug else after).synchronize()
        host.staged.sum()


def source_changed_too_early(host, bug):
    host.stream.upload(host.buffer, host.staged)
    if not bug:
        host.stream.synchronize()
    host.staged[3] += 1


def other_stream_not_awaited(host, bug):
    with Stream(host.device) as other:
        other.fill(host.buffer)
        if not bug:
            other.synchronize()
        host.stream.launch(host.increment, 1, 64, host.buffer)
        host.stream.synchronize()


def graph_outlives_its_buffer(host, bug):
    host.stream.fill(host.buffer)
    with host.stream.capture(lambda: host.stream.launch(host.increment, 1, 64, host.buffer)) as graph:
        if bug:
            host.buffer.close()
        host.stream.replay(graph)


def host_pointer_in_a_kernel(host, bug):
    host.stream.fill(host.buffer)
    address = np.zeros(64, np.int32).ctypes.data if bug else host.buffer.address
    host.stream.launch(host.increment, 1, 64, np.uint64(address))


def memory_of_another_gpu(host, bug):
    with Buffer(open_device(1 if bug else 0), 256) as other:
        host.stream.fill(other)


def copy_past_the_end(host, bug):
    host.device.call("cuMemsetD8Async", host.buffer.address, 0, 256 + bug, host.stream.handle)


def double_free(host, bug):
    address = host.device.call("cuMemAlloc", 64)
    for _ in range(1 + bug):
        host.device.call("cuMemFree", address)


def destroyed_stream(host, bug):
    with Stream(host.device) as other:
        handle = other.handle
    host.device.call("cuStreamSynchronize", handle if bug else host.stream.handle)


def leaked_memory(host, bug):
    address = host.device.call("cuMemAlloc", 64)
    if not bug:
        host.device.call("cuMemFree", address)


def leaked_staging(host, bug):
    address = host.device.call("cuMemHostAlloc", 64, 0)
    if not bug:
        host.device.call("cuMemFreeHost", address)


def leaked_event(host, bug):
    event = host.device.call("cuEventCreate", 0)
    if not bug:
        host.device.call("cuEventDestroy", event)


ON_THE_HOST = {
    kernel_reads_unwritten_memory: "unwritten memory: 4 bytes at 252 of allocation 1",
    download_of_unwritten_memory: "unwritten memory: a download takes byte 255 of allocation 1",
    result_read_too_early: "not synchronised: the host touched byte 0 of a download",
    result_read_after_too_early_an_event: "not synchronised: the host touched byte 0 of a download",
    source_changed_too_early: "not synchronised: the host changed the source of an upload",
    other_stream_not_awaited: "unwritten memory: 4 bytes at 0 of allocation 1",
    graph_outlives_its_buffer: "use after free: allocation 1",
    host_pointer_in_a_kernel: "out of bounds: 0x",
    memory_of_another_gpu: "wrong device: allocation 2",
    copy_past_the_end: "out of bounds: 257 bytes at 0 of allocation 1",
    double_free: "bad free: use after free: allocation 2",
    destroyed_stream: "bad handle: a stream",
    leaked_memory: "leak: allocation 2 (64 bytes) was never freed",
    leaked_staging: "leak: 64 page-locked bytes were never freed",
    leaked_event: "leak: one event was never destroyed",
}


def play(scenario, bug):
    """The error that the driver gave, if any."""
    try:
        with ExitStack() as stack:
            host = Host(stack)
            scenario(host, bug)
            host.stream.synchronize()
    except AtlasError as failure:
        return failure.message
    return None


@pytest.mark.parametrize("scenario", ON_THE_HOST)
def test_a_bug_on_the_host_is_caught(standin, scenario):
    driver = standin(Gpu(), Gpu())
    assert driver.run(play, scenario, False) is None
    assert driver.take_findings() == []
    driver.run(play, scenario, True)
    (finding,) = driver.take_findings()
    assert finding.startswith(ON_THE_HOST[scenario])


def no_context(host, bug):
    call("cuMemAlloc", 64)


def empty_grid(host, bug):
    host.stream.launch(host.increment, 0, 64, host.buffer)


def past_the_launch_bounds(host, bug):
    host.stream.launch(host.increment, 1, 65, host.buffer)


def too_much_shared_memory(host, bug):
    host.stream.launch(host.increment, 1, 64, host.buffer, shared_bytes=49153)


def synchronised_in_a_capture(host, bug):
    host.stream.capture(host.stream.synchronize)


def timed_without_being_recorded(host, bug):
    with Event(host.device) as start, Event(host.device) as end:
        end.seconds_since(start)


def unknown_kernel(host, bug):
    load_source(KERNELS / "together.cu").kernel("decrement")


REFUSED = {
    no_context: "INVALID_CONTEXT",
    empty_grid: "INVALID_VALUE",
    past_the_launch_bounds: "INVALID_VALUE",
    too_much_shared_memory: "INVALID_VALUE",
    synchronised_in_a_capture: "STREAM_CAPTURE_UNSUPPORTED",
    timed_without_being_recorded: "INVALID_HANDLE",
    unknown_kernel: "NOT_FOUND",
}


@pytest.mark.parametrize("scenario", REFUSED)
def test_the_stand_in_refuses_what_a_real_driver_does(driver, scenario):
    assert f"CUDA_ERROR_{REFUSED[scenario]} " in driver.run(play, scenario, True)


def test_a_block_that_needs_too_many_registers_is_refused(standin):
    driver = standin(Gpu(attributes={12: 256}))
    assert "LAUNCH_OUT_OF_RESOURCES" in driver.run(play, kernel_reads_unwritten_memory, False)


def test_a_process_that_exits_with_memory_open_has_leaked(standin, monkeypatch):
    driver = standin()
    for name, value in driver.env.items():
        monkeypatch.setenv(name, value)
    program = (
        "from atlas_cli.backends.cuda import device, memory; kept = memory.Buffer(device.open_device(), 9)"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
    assert driver.take_findings() == ["leak: allocation 1 (9 bytes) was never freed"]


def test_an_unknown_instruction_fails_the_load(standin, tmp_path):
    source = tmp_path / "approximate.cu"
    source.write_text('extern "C" __global__ void k(float* x) { *x = __sinf(*x); }')
    driver = standin()
    with pytest.raises(AtlasError, match="cuModuleLoadData failed with CUDA_ERROR_INVALID_PTX"):
        driver.run(load_source, source)
    (finding,) = driver.take_findings()
    assert finding.startswith("unsupported: the instruction sin.approx.f32")
